"""The way in to the solvers: it picks the one that suits the problem and the penalty."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers.duality import Solution, Term
from mtlrepro.solvers.follower import Follower, Point
from mtlrepro.solvers.ridge import solve_quadratic
from mtlrepro.solvers.screening import Screener
from mtlrepro.solvers.statistics import LeastSquares


class PathSolver:
    """Minimises L + scale · Σⱼ factorⱼ · h(wⱼ). Each fit starts from the ones before it."""

    def __init__(
        self,
        problem: LeastSquares,
        penalty: RowPenalty,
        tol: float,
        max_iter: int,
        start: np.ndarray | None = None,
    ) -> None:
        self.problem, self.start = problem, start
        self.term = Term.of(penalty, problem.shape[0], problem.factors)
        self.settings = penalty, self.term, tol, max_iter
        self.tol = tol

    def solve(self, scale: float) -> Solution:
        return self.follow([scale])[0]

    def follow(self, scales: Sequence[float] | np.ndarray) -> list[Solution]:
        """A solution for each scale. They must come strongest first."""
        has_norm = self.term.radius > 0 and len(self.problem.factors) > 0
        sparse = [float(scale) for scale in scales if has_norm and scale > 0]
        if self.problem.is_wide and sparse:
            solutions = self.screener.follow(sparse)
        else:
            solutions = [self.follower.solve(scale) for scale in sparse]
        curvatures = (scale * self.term.curvature for scale in scales[len(sparse) :])
        return solutions + [solve_quadratic(self.problem, Q, self.tol) for Q in curvatures]

    @cached_property
    def follower(self) -> Follower:
        return Follower(self.problem.gram, *self.settings, [self._first_guess()])

    @cached_property
    def screener(self) -> Screener:
        return Screener(self.problem, *self.settings, self._first_guess())

    def _first_guess(self) -> Point:
        """The warm start, unless it fits these data worse than zero does."""
        if self.start is not None:
            W = np.ascontiguousarray(self.start)
            correlation = self.problem.correlation(W)
            if np.vdot(self.problem.cross + correlation, W) > 0:
                return Point(np.inf, W, correlation)
        return Point(np.inf, np.zeros(self.problem.shape), self.problem.cross)
