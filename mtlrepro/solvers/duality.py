"""The duality gap: a bound on how far a fit is from the optimum, without knowing the optimum.

Any residual, shrunk until no feature correlates with it more than the norm allows, is a dual point:
it gives a lower bound on the objective. A quadratic penalty counts as extra rows of data.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.base import TINY_STEP, RowPenalty
from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.lanes import LANES, lane_max, lane_sum, lanes
from mtlrepro.penalties.rows import CompiledPenalty, apply_norm, apply_prox, padded, zeros
from mtlrepro.solvers.products import dot


class Term(NamedTuple):
    """A penalty as the kernels take it: feature j costs weights[j] · h(wⱼ / units[j])."""

    penalty: CompiledPenalty
    curvature: np.ndarray
    is_curved: bool
    radius: float
    level_curvature: float  # 1ᵀQ1 if the norm ignores a row's level, and −1 if it does not
    weights: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, penalty: RowPenalty, n_tasks: int, weights: np.ndarray) -> "Term":
        Q, level_curvature = np.array(penalty.curvature(n_tasks), float, order="C"), -1.0
        if penalty.ignores_level(n_tasks):
            level_curvature = float(Q.sum()) if Q.sum() > 1e-12 * Q.trace() else 0.0
        radius, ones = float(penalty.radius(n_tasks)), np.ones(padded(len(weights)))
        weights = np.concatenate([weights, ones[len(weights) :]])
        return cls(
            penalty.compiled(n_tasks), Q, bool(Q.any()), radius, level_curvature, weights, ones
        )


class Solution(NamedTuple):
    """W, tasks × features, and its certificate."""

    W: np.ndarray
    objective: float
    gap: float
    n_iter: int
    converged: bool


@kernel
def allowed_gap(objective: float, objective_at_zero: float, tol: float) -> float:
    """Relative to the objective; with a floor, because the optimum can be zero."""
    return max(tol * objective, 1e-12 * objective_at_zero)


@kernel
def duality_gap(smooth: float, norm: float, alignment: float, gauge: float) -> float:
    """The objective, smooth + norm, minus the dual objective at the residual over `gauge`.

    `alignment` is ⟨correlation, W⟩, and `gauge` bounds the dual norm of the correlation.
    """
    shrink = 1 / max(1.0, gauge)
    gap = (1 - shrink) ** 2 * smooth + norm - shrink * alignment
    return 0.0 if gap < 0 else gap  # rounding can take it below zero; NaN must stay NaN


@kernel
def excess(term: Term, scale: float, correlation: np.ndarray) -> np.ndarray:
    """For each feature, by what share its correlation is more than the norm allows, at most.

    A prox removes the part of a vector that the norm allows, so what it leaves is the excess.
    """
    n_tasks, width = correlation.shape
    rest, shares = zeros((n_tasks, width), correlation), zeros((1, width), correlation)[0]
    left, units, weights = lanes(rest), lanes(term.units), lanes(term.weights)
    for j in range(len(units)):
        lanes(shares)[j], per_weight = TINY_STEP, units[j] / weights[j] * (TINY_STEP / scale)
        for t in range(n_tasks):
            left[t, j] = lanes(correlation)[t, j] * per_weight
    apply_prox(term.penalty, rest, shares)
    for j in range(len(units)):
        squares = 0.0
        for t in range(n_tasks):
            squares += left[t, j] * left[t, j]
        lanes(shares)[j] = sqrt(squares) * (1 / (TINY_STEP * term.radius))
    return shares


@kernel
def levels(term: Term, correlation: np.ndarray) -> np.ndarray:
    """For each feature, nearly the least scale at which the norm would allow its correlation c.

    That is the largest ⟨c, w⟩ / norm(w). What a prox leaves of c is a better w each time.
    """
    W = zeros(correlation.shape, correlation)
    by_feature = zeros((2, W.shape[1]), W)
    found, steps, rise = lanes(by_feature[0]), by_feature[1], 1.0
    while rise > 0.02:
        for t in range(len(W)):
            for j in range(len(found)):
                lanes(W)[t, j] = TINY_STEP * lanes(correlation)[t, j]
        apply_prox(term.penalty, W, steps)
        rises = 0.0
        for j, norm in enumerate(lanes(apply_norm(term.penalty, W))):
            product = 0.0
            for t in range(len(W)):
                product += lanes(W)[t, j] * lanes(correlation)[t, j]
            level = max(found[j], product / (norm + 1e-300))
            rises = max(rises, (level - found[j]) / (level + 1e-300))
            found[j], lanes(steps)[j] = level, TINY_STEP * level
        rise = lane_max(rises)
    return by_feature[0] / term.weights


@inner_kernel
def gauge(term: Term, scale: float, correlation: np.ndarray) -> float:
    """What to divide a residual by, so that the norm allows every feature's correlation."""
    worst = 0.0
    for share in lanes(excess(term, scale, correlation)):
        worst = max(worst, share)
    return 1 + lane_max(worst)


@kernel
def inner(A: np.ndarray, B: np.ndarray) -> float:
    total = 0.0
    for t in range(A.shape[0]):
        for j in range(A.shape[1]):
            total += A[t, j] * B[t, j]
    return total


@inner_kernel
def mean_over_tasks(A: np.ndarray, j: int) -> float:
    total = 0.0
    for t in range(len(A)):
        total += A[t, j]
    return total / len(A)


@inner_kernel
def loss(cross: np.ndarray, energy: float, W: np.ndarray, correlation: np.ndarray) -> float:
    return max(0.0, (energy - dot(cross, W) - dot(correlation, W)) / 2)


@inner_kernel
def with_quadratic(
    term: Term, scale: float, W: np.ndarray, correlation: np.ndarray
) -> tuple[float, np.ndarray]:
    """The quadratic penalty at W, in the data's units; and the correlation less its gradient."""
    if not term.is_curved:
        return 0.0, correlation
    net, total = zeros(W.shape, W), 0.0
    rows, units, weights = lanes(W), lanes(term.units), lanes(term.weights)
    for j in range(len(units)):
        per_unit = scale * weights[j] / units[j]
        for t in range(len(W)):
            gradient = 0.0
            for u in range(len(W)):
                gradient += term.curvature[t, u] * rows[u, j]
            total += gradient * rows[t, j] * weights[j]
            lanes(net)[t, j] = lanes(correlation)[t, j] - gradient * per_unit
    return scale * lane_sum(total) / 2, net


@kernel
def certify(
    term: Term,
    scale: float,
    cross: np.ndarray,
    energy: float,
    W: np.ndarray,
    at_W: np.ndarray,
    U: np.ndarray,
    at_U: np.ndarray,
) -> tuple[float, float]:
    """The objective at W, and its gap from the residual at U. Each comes with its correlation."""
    raw, norms = zeros(W.shape, W), 0.0
    for t in range(len(W)):
        for j in range(W.shape[1] // LANES):
            lanes(raw)[t, j] = lanes(W)[t, j] / lanes(term.units)[j]
    for j, norm in enumerate(apply_norm(term.penalty, raw)):
        norms += scale * term.weights[j] * norm
    quadratic, net = with_quadratic(term, scale, raw, at_U)
    objective = loss(cross, energy, W, at_W) + quadratic + norms
    if term.level_curvature > 0:  # the norm allows no correlation with a level, so Q must take it
        for j in range(W.shape[1]):
            level = len(W) * mean_over_tasks(net, j) * term.units[j] / (scale * term.weights[j])
            for t in range(len(W)):
                raw[t, j] += level / term.level_curvature
        quadratic, net = with_quadratic(term, scale, raw, at_U)
    for j in range(W.shape[1] if term.level_curvature == 0 else 0):
        if (
            abs(mean_over_tasks(net, j)) > 1e-10
        ):  # features too collinear for a Gram matrix to level
            return objective, objective
    smooth, alignment = loss(cross, energy, U, at_U) + quadratic, dot(at_U, U) - 2 * quadratic
    return objective, duality_gap(smooth, objective - smooth, alignment, gauge(term, scale, net))
