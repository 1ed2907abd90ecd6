"""A square root of a row norm, minimised by a run of convex fits.

The root is concave, so its tangent lies above it. Fitting with each row's tangent in its place,
which is a weight for each feature, can only lower the objective.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties import FusedSparseGroup
from mtlrepro.solvers.duality import Solution, Term, allowed_gap
from mtlrepro.solvers.follower import Follower
from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.path import PathSolver
from mtlrepro.solvers.statistics import LeastSquares

SMOOTHING = 1e-6  # ε, as a share of the size at which the first tangent touches


class LocalSolution(NamedTuple):
    """A W that a further step would hardly improve. Nothing bounds its gap, which is NaN."""

    W: np.ndarray
    objectives: list[float]  # at the convex fit, and after each step
    epsilon: float
    converged: bool
    gap: float = np.nan

    @property
    def objective(self) -> float:
        return self.objectives[-1]

    @property
    def n_iter(self) -> int:
        return len(self.objectives)


class ReweightingSolver:
    """Minimises L + scale · alpha · Σⱼ factorⱼ · (√(hⱼ + ε) − √ε), hⱼ = ‖wⱼD‖₁ + beta ‖wⱼ‖₁."""

    def __init__(
        self, problem: LeastSquares, alpha: float, beta: float, tol: float, max_iter: int
    ) -> None:
        self.problem, self.alpha, self.beta = problem, alpha, beta
        self.tol, self.max_iter = float(tol), max_iter
        self.penalty = FusedSparseGroup(beta, 1.0, 0.0)
        self.convex = PathSolver(problem, self.penalty, tol, max_iter)
        # A lone level row of the usual curvature enters the exact solution with a norm of
        # (alpha · entry)^⅔. The first tangent touches there, so that units do not matter.
        n_tasks, varying = problem.shape[0], problem.variances[problem.variances > 0]
        usual = np.exp(np.log(varying).mean()) if varying.size else 1.0
        self.entry = float(max(beta, 1 / n_tasks) ** 2 * n_tasks / usual)

    def alpha_at(self, slope: float) -> float:
        """The alpha whose first tangent has this slope."""
        return float((2 * slope) ** 1.5 * self.entry**0.5)

    def solve(self, scale: float) -> LocalSolution:
        return self.follow([scale])[0]

    def follow(self, scales: Sequence[float] | np.ndarray) -> list[LocalSolution]:
        """A solution for each scale, strongest first. Each starts from its own convex fit."""
        alphas = self.alpha * np.asarray(scales, dtype=float)
        slopes = (alphas**2 / self.entry) ** (1 / 3) / 2
        fits = zip(alphas, slopes, self.convex.follow(slopes), strict=True)
        return [self._descend(*fit) for fit in fits]

    def _descend(self, alpha: float, slope: float, fit: Solution) -> LocalSolution:
        # The tangent at zero is a thousand times as steep as the first, so an empty row stays so.
        kept, whole = np.flatnonzero(fit.W.any(axis=0)), np.zeros_like(fit.W)
        epsilon, factors = SMOOTHING * (alpha * self.entry) ** (2 / 3), self.problem.factors[kept]
        weights, fit = slope * factors, fit._replace(W=fit.W[:, kept])
        objectives: list[float] = []
        gram = None
        while True:
            sizes = np.abs(np.diff(fit.W, axis=0)).sum(axis=0) + self.beta * np.abs(fit.W).sum(0)
            roots = np.sqrt(sizes + epsilon)
            objective = fit.objective - weights @ sizes + alpha * factors @ (roots - epsilon**0.5)
            fall = objectives[-1] - objective if objectives else np.inf
            if fall > 0:  # a step solved only to `tol` may rise by as much
                whole[:, kept], objectives = fit.W, [*objectives, float(objective)]
            settled = fall <= self.tol * objective or alpha == 0 or not fit.W.any()
            if settled or len(objectives) >= self.max_iter:
                return LocalSolution(whole, objectives, epsilon, bool(settled and fit.converged))
            gram = gram or self._gram_of(kept)
            weights = alpha * factors / (2 * roots)
            fit = self._step(gram, weights, fit.W)

    def _gram_of(self, kept: np.ndarray) -> Gram:
        problem = self.problem
        return problem.gram if len(kept) == problem.shape[1] else problem.gram_of(kept)

    def _step(self, gram: Gram, weights: np.ndarray, W: np.ndarray) -> Solution:
        """The convex fit with these weights, starting from W."""
        term = Term.of(self.penalty, len(W), weights)
        follower = Follower(gram, term, False, self.tol, self.max_iter, [(np.inf, W)])
        [(W, (objective, gap, n_iter))] = follower.follow(np.ones(1))
        converged = gap <= allowed_gap(objective, gram.energy / 2, self.tol)
        return Solution(W, objective, gap, int(n_iter), converged)
