"""The way in to the solvers: it picks the one that suits the problem and the penalty."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mtlrepro.penalties import L1, RowPenalty
from mtlrepro.solvers.duality import Solution, Term, allowed_gap
from mtlrepro.solvers.follower import Follower
from mtlrepro.solvers.ridge import solve_quadratic
from mtlrepro.solvers.screening import Screener
from mtlrepro.solvers.statistics import LeastSquares


class PathSolver:
    """Minimises L + scale · Σⱼ factorⱼ · h(wⱼ). Each fit starts from the ones before it.

    Parameters
    ----------
    problem : LeastSquares
        The loss L, and each feature's factor.
    penalty : RowPenalty
        h.
    tol : float
        A fit stops once its duality gap is at most this share of its objective.
    max_iter : int
        The most iterations for one fit.
    start : ndarray, tasks × penalised features, optional
        Where the first fit starts.

    Examples
    --------
    >>> import numpy as np
    >>> from mtlrepro.penalties import L1
    >>> from mtlrepro.solvers import LeastSquares, PathSolver
    >>> problem = LeastSquares(np.array([[-1.0], [1.0]]), np.array([[0.0], [8.0]]))
    >>> fits = PathSolver(problem, L1(1.0), 1e-10, 1000).follow([3.0, 1.0])
    >>> [round(fit.W.item(), 4) for fit in fits]
    [1.0, 3.0]
    """

    def __init__(
        self,
        problem: LeastSquares,
        penalty: RowPenalty,
        tol: float,
        max_iter: int,
        start: np.ndarray | None = None,
    ) -> None:
        self.problem, self.start, self.tol = problem, start, float(tol)
        self.term = Term.of(penalty, problem.shape[0], problem.factors)
        self.settings = type(penalty) is L1, self.tol, int(max_iter)
        self.is_direct = self.term.radius == 0 or len(problem.factors) == 0

    def solve(self, scale: float) -> Solution:
        return self.follow([scale])[0]

    def follow(self, scales: Sequence[float] | np.ndarray) -> list[Solution]:
        """A solution for each scale. They must come strongest first."""
        scales, solutions = np.array(scales, dtype=float), []
        n_sparse = 0 if self.is_direct else np.count_nonzero(scales)
        if n_sparse:
            for W, (objective, gap, n_iter) in self.follower.follow(scales[:n_sparse]):
                converged = gap <= allowed_gap(objective, self.problem.energy / 2, self.tol)
                solutions.append(Solution(W, objective, gap, int(n_iter), converged))
        if n_sparse < len(scales):
            Q = self.term.curvature
            solutions += solve_quadratic(self.problem, Q, scales[n_sparse:], self.tol)
        return solutions

    @cached_property
    def follower(self) -> Follower | Screener:
        problem, start = self.problem, self._useful_start()
        if problem.is_wide:
            return Screener(problem, self.term, self.settings, start)
        recent = [] if start is None else [(np.inf, start)]
        return Follower(problem.gram, self.term, *self.settings, recent)

    def _useful_start(self) -> np.ndarray | None:
        """The warm start, unless it fits these data worse than zero does."""
        if self.start is None:
            return None
        loss = self.problem.losses(self.problem.residuals(self.start[None]))[0]
        return self.start if loss < self.problem.energy / 2 else None
