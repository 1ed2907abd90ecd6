"""Follow a penalty through a sequence of scales, starting each fit from the ones before."""

from collections import deque

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers.admm import admm
from mtlrepro.solvers.coordinate_descent import coordinate_descent
from mtlrepro.solvers.duality import Solution, Term
from mtlrepro.solvers.fista import restarted_fista
from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.ridge import solve_quadratic
from mtlrepro.solvers.screening import Shortlist, TooManyFeatures
from mtlrepro.solvers.statistics import LeastSquares


class PathSolver:
    """Minimises L + scale · Σⱼ factorⱼ · h(wⱼ), for one scale after another."""

    def __init__(
        self,
        problem: LeastSquares,
        penalty: RowPenalty,
        tol: float,
        max_iter: int,
        start: np.ndarray | None = None,
    ) -> None:
        self.problem, self.penalty, self.tol, self.max_iter = problem, penalty, tol, max_iter
        self.term = Term.of(penalty, problem.shape[0], problem.factors)
        self.start = start
        self.recent: deque[tuple[float, Solution]] = deque(maxlen=2)
        self.shortlist = Shortlist(problem, penalty)
        self.has_stalled = self.term.ignores_level

    def solve(self, scale: float) -> Solution:
        if scale == 0 or self.term.radius == 0 or not len(self.problem.factors):
            return solve_quadratic(self.problem, scale * self.term.curvature, self.tol)
        term = self.term.weighted(scale * self.problem.factors)
        W, correlation = self._predict(scale)
        if not self.problem.is_wide:
            solution = self._solve_gram(self.problem.gram, term, W, correlation)
        else:
            try:
                solution = self.shortlist.solve(self._solve_gram, term, W, correlation)
            except TooManyFeatures:
                solution = restarted_fista(
                    self.problem, self.penalty, term, W, self.tol, self.max_iter
                )
        self.recent.append((scale, solution))
        return solution

    def _solve_gram(
        self, gram: Gram, term: Term, W: np.ndarray, correlation: np.ndarray
    ) -> Solution:
        """Coordinate descent until it first stalls, and ADMM from then on."""
        n_sweeps = 0
        if not self.has_stalled:
            solution = coordinate_descent(gram, self.penalty, term, W, self.tol, self.max_iter)
            if solution.converged or solution.n_iter >= self.max_iter:
                return solution
            self.has_stalled = True
            W, correlation, n_sweeps = solution.W, solution.correlation, solution.n_iter
        solution = admm(
            gram, self.penalty, term, W, correlation, self.tol, self.max_iter - n_sweeps
        )
        return solution._replace(n_iter=n_sweeps + solution.n_iter)

    def _predict(self, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """Guess W and its correlation: between changes of support the path is nearly straight."""
        if not self.recent:
            return self._first_guess()
        (older_scale, older), (last_scale, last) = self.recent[0], self.recent[-1]
        stride = (
            (scale - last_scale) / (last_scale - older_scale) if last_scale != older_scale else 0
        )
        if not 0 < stride <= 2:
            return last.W, last.correlation
        W = last.W + stride * (last.W - older.W)
        W *= W * last.W > 0
        return W, last.correlation + stride * (last.correlation - older.correlation)

    def _first_guess(self) -> tuple[np.ndarray, np.ndarray]:
        """The warm start, unless it fits these data worse than zero does."""
        if self.start is not None:
            correlation = self.problem.correlation(self.start)
            if np.vdot(self.problem.cross + correlation, self.start) > 0:
                return np.ascontiguousarray(self.start), correlation
        return np.zeros(self.problem.shape), self.problem.cross
