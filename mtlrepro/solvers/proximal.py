"""The general solver: any smooth loss, and any norm with a prox.

It minimises loss(MV) + scale · norm(V), where the small matrix M mixes the rows of V into the
tasks' weights. It is ADMM, written as a fixed-point iteration on state = V − gradient/ρ:

    V      = prox(state)                     the norm's copy, with exact zeros
    smooth = fit pulled to 2V − state        the loss's copy
    state += smooth − V

The second line minimises a quadratic that lies above the loss and touches it at the last smooth
copy. Along the principal axes of X that takes one division, whatever the loss and ρ.
The iteration runs on a working set of features, and the duality gap is taken over them all.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mtlrepro.penalties import Norm
from mtlrepro.solvers.axes import Axes, Majorant, times, times_transpose
from mtlrepro.solvers.design import SmoothProblem
from mtlrepro.solvers.fixed_point import advance, empty_rings

ROUND = 50  # the most iterations between two looks at the gap and at ρ
FIRST_SET = 32  # features


class ProximalSolution(NamedTuple):
    """W = MV, with a bound on how far its objective is above the optimum."""

    W: np.ndarray
    V: np.ndarray
    objective: float
    gap: float
    n_iter: int
    converged: bool


class Iterate(NamedTuple):
    """The norm's copy, a subgradient of the norm there, and the predictions of the loss's copy."""

    V: np.ndarray
    subgradient: np.ndarray
    Z: np.ndarray


class ProximalSolver:
    """Minimises loss(MV) + scale · norm(V). Each fit starts from the ones before it.

    Parameters
    ----------
    problem : SmoothProblem
    norm : Norm
        It is given V as features × columns. None leaves W unpenalised.
    tol : float
        A fit stops once the duality gap is at most this share of the objective.
    max_iter : int
    mixing : ndarray, tasks × columns, optional
        M, of full row rank. By default V is W.
    start : ndarray, tasks × penalised features, optional
    """

    def __init__(
        self,
        problem: SmoothProblem,
        norm: Norm | None,
        tol: float,
        max_iter: int,
        mixing: np.ndarray | None = None,
        start: np.ndarray | None = None,
    ) -> None:
        self.problem, self.tol, self.max_iter = problem, tol, max_iter
        self.norm: Any = norm
        self.mixing = (
            np.eye(problem.shape[0]) if mixing is None else np.array(mixing, float, order="C")
        )
        self.level_is_free = getattr(norm, "ignores_level", lambda _: False)(self.mixing.shape[1])
        self.start = np.zeros(problem.shape) if start is None else start * problem.factors
        self.axes = problem.axes if self.level_is_free else Axes(problem, np.arange(0))
        self.path: deque[tuple[float, Iterate]] = deque(maxlen=2)
        self.gap_per_residual = 1.0

    def solve(self, scale: float) -> ProximalSolution:
        return self.follow([scale])[0]

    def follow(self, scales: Sequence[float] | np.ndarray) -> list[ProximalSolution]:
        """A solution for each scale. They must come strongest first."""
        is_penalised = self.norm is not None and self.problem.X.any()
        return [self._solve(s) if s and is_penalised else self._unpenalised() for s in scales]

    def _unpenalised(self) -> ProximalSolution:
        W = self.problem.unpenalised()
        value = self.problem.least_value(W @ self.problem.X)
        return ProximalSolution(W, np.linalg.pinv(self.mixing) @ W, value, 0.0, 1, True)

    def _solve(self, scale: float) -> ProximalSolution:
        now, n_iter, rho = self._guess(scale), 0, 0.0
        objective, gap, allowed = 0.0, np.inf, 0.0
        if not (self.path and now.V.any()):  # or it is sure to need a round
            objective, gap, allowed = self._certify(now, scale)
        while gap > allowed and n_iter < self.max_iter:
            inside = self.axes.is_in
            rho = rho or min(_steepness(now.V, now.subgradient * inside), self._curvature())
            wanted = allowed / objective if objective else self.tol
            target, length = (
                0.6 * wanted / self.gap_per_residual,
                min(ROUND, self.max_iter - n_iter),
            )
            old_gap = gap
            before, (now, residual, steps) = now, self._iterate(now, scale, rho, target, length)
            objective, gap, allowed = self._certify(now, scale)
            n_iter += steps
            if residual > 0 and objective > 0:
                seen = max(gap / objective / residual, 1e-3)
                self.gap_per_residual = min(seen, 5 * self.gap_per_residual, 1e12)
            if steps == ROUND:
                seen = _steepness(now.V - before.V, inside * (now.subgradient - before.subgradient))
                rho *= np.clip(np.sqrt(seen / rho), 1 / 8, 8) if seen < np.inf else 2
                if not self.problem.is_quadratic:
                    near = now.Z if gap < 2 * old_gap else None
                    self.axes = Axes(self.problem, self.axes.features, near)
        self.path.append((scale, now))
        W = self.mixing @ now.V
        return ProximalSolution(W, now.V, objective, gap, max(n_iter, 1), gap <= allowed)

    def _guess(self, scale: float) -> Iterate:
        """Go on along the line through the last two fits: a path is nearly straight."""
        problem = self.problem
        if not self.path:
            Z = self.start @ problem.X + problem.null_fit @ problem.free
            subgradient = -self.mixing.T @ problem.slopes(Z) @ problem.X.T
            return Iterate(np.linalg.pinv(self.mixing) @ self.start, subgradient, Z)
        (older_scale, older), (last_scale, last) = self.path[0], self.path[-1]
        if not older_scale > last_scale > scale:
            return last._replace(subgradient=last.subgradient.copy())
        stride = min((last_scale - scale) / (older_scale - last_scale), 2)
        return Iterate(*(b + stride * (b - a) for a, b in zip(older, last, strict=True)))

    def _curvature(self) -> float:
        """The loss's mean curvature along an entry of V, which is the largest ρ to start from."""
        variance = self.axes.values @ self.axes.values / len(self.axes.features)
        gain = np.vdot(self.mixing, self.mixing) / len(self.mixing)
        return float(self.problem.loss.largest_curvature * variance * gain)

    def _iterate(
        self, start: Iterate, scale: float, rho: float, target: float, length: int
    ) -> tuple[Iterate, float, int]:
        """Iterate until the copies differ by `target`, as a share of the subgradient."""
        axes, features = self.axes, self.axes.features
        state = (start.V + start.subgradient / rho)[:, features]
        point = np.append(state, axes.coordinates(start.Z))
        state = point[: state.size].reshape(state.shape)
        coordinates = point[state.size :].reshape(len(start.Z), -1)
        majorant = tuple(Majorant.of(axes, self.mixing, rho))  # numba reads a plain one faster
        rings, count = empty_rings(len(point)), 0
        for n_iter in range(1, length + 1):
            V = np.ascontiguousarray(self.norm.prox(state.T, scale / rho).T)
            gradient, enough = axes.gradient(coordinates), target if n_iter < length else np.inf
            residual, count = advance(majorant, rho, point, V, gradient, enough, rings, count)
            if residual <= enough:
                break
        Z = times(coordinates, axes.basis)
        found = Iterate(np.zeros_like(start.V), start.subgradient.copy(), Z)
        found.V[:, features], found.subgradient[:, features] = V, rho * (state - V)
        return found, residual, n_iter

    def _certify(self, now: Iterate, scale: float) -> tuple[float, float, float]:
        """The objective at V, its gap and the gap allowed. A failure may widen the working set."""
        problem, is_active = self.problem, np.asarray(now.V.any(axis=0))
        rows = slice(None) if is_active.mean() > 0.5 else is_active  # gathering most saves nothing
        Z = times(self.mixing @ now.V[:, rows], problem.X[rows])
        objective = problem.least_value(Z, now.Z) + scale * self.norm.value(now.V.T)
        slopes = problem.dual_point(now.Z, self.level_is_free)
        descent = -self.mixing.T @ times_transpose(slopes, problem.X)
        gauge = self.norm.dual_norm(descent.T / scale)
        lower = max(0.0, problem.dual_value(slopes / max(gauge, 1.0)))
        gap, allowed = max(objective - lower, 0.0), max(self.tol * objective, problem.negligible)
        if not self.axes.is_in.all():
            np.copyto(now.subgradient, descent, where=~self.axes.is_in)
            if gap > allowed or is_active[~self.axes.is_in].any():
                self._widen(is_active, descent.T, scale)
        return objective, gap, allowed

    def _widen(self, is_active: np.ndarray, descent: np.ndarray, scale: float) -> None:
        """Double the working set, with the likeliest features, if one outside it would enter."""
        is_in, is_entering = self.axes.is_in | is_active, self.norm.prox(descent, scale).any(axis=1)
        n_new = np.sum((is_entering | is_active) & ~self.axes.is_in)
        size = max(2 * is_in.sum(), FIRST_SET)
        if not n_new and is_in.any():
            return
        if max(size, 1.5 * n_new) > 0.75 * len(is_in):
            self.axes = self.problem.axes
        else:
            urges = np.linalg.norm(self.norm.prox(descent, scale / 4), axis=1)
            self.axes = Axes(self.problem, np.lexsort((urges, is_entering, is_in))[-size:])


def _steepness(V: np.ndarray, subgradient: np.ndarray) -> float:
    """ADMM is fastest when ρ is near the norm's slope, subgradient over weight."""
    rise, run = np.linalg.norm(subgradient), np.linalg.norm(V)
    return float(1.5 * rise / run) if rise > 0 and run > 0 else np.inf
