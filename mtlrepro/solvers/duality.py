"""The duality gap: a bound on how far a fit is from the optimum, without knowing the optimum.

Any residual, shrunk until no feature correlates with it more than the norm allows, gives a lower
bound on the objective. A quadratic penalty counts as extra rows of data.
"""

from typing import Any, NamedTuple

import numpy as np

from mtlrepro.penalties.base import TINY_STEP, RowPenalty
from mtlrepro.penalties.group import length
from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers.products import is_active


class Term(NamedTuple):
    """A penalty as the kernels take it: feature j costs weights[j] · h(wⱼ)."""

    constants: np.ndarray
    curvature: np.ndarray
    radius: float
    ignores_level: bool
    weights: np.ndarray

    @classmethod
    def of(cls, penalty: RowPenalty, n_tasks: int, weights: np.ndarray) -> "Term":
        constants, curvature = penalty.constants(n_tasks), penalty.curvature(n_tasks)
        radius, ignores_level = float(penalty.radius(n_tasks)), penalty.ignores_level(n_tasks)
        return cls(constants, curvature, radius, ignores_level, weights)

    def times(self, scale: float) -> "Term":
        return Term(*self[:-1], scale * self.weights)


class Solution(NamedTuple):
    """W and its certificate, which came from the residual at `witness`."""

    W: np.ndarray
    witness: np.ndarray
    correlation: np.ndarray  # of the features with that residual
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
def excess(prox: Any, term: Term, W: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """For each feature, by what share its correlation is more than the norm allows, at most.

    A prox removes the part of a vector that the norm allows, so what it leaves is the excess.
    """
    n_tasks, n_features = W.shape
    shares, row, scratch = np.zeros(n_features), np.empty(n_tasks), np.empty(n_tasks)
    is_curved = term.curvature[0, 0] > 0
    for j in range(n_features):
        per_weight, squares = 1 / term.weights[j], 0.0
        for t in range(n_tasks):
            pull = correlation[t, j] * per_weight
            for u in range(n_tasks if is_curved else 0):
                pull -= term.curvature[t, u] * W[u, j]
            row[t], squares = TINY_STEP * pull, squares + pull**2
        if squares > term.radius**2:
            prox(row, TINY_STEP, term.constants, scratch)
            shares[j] = length(row) / (TINY_STEP * term.radius)
    return shares


@kernel
def penalty_parts(norm: Any, term: Term, W: np.ndarray) -> tuple[float, float]:
    """The penalty's norm and its quadratic."""
    n_tasks, n_features = W.shape
    norms, quadratic, row = 0.0, 0.0, np.empty(n_tasks)
    for j in range(n_features):
        if is_active(W, j):
            for t in range(n_tasks):
                row[t] = W[t, j]
                for u in range(n_tasks if term.curvature[0, 0] > 0 else 0):
                    quadratic += term.weights[j] * W[t, j] * term.curvature[t, u] * W[u, j] / 2
            norms += term.weights[j] * norm(row, term.constants)
    return norms, quadratic


@kernel
def inner(A: np.ndarray, B: np.ndarray) -> float:
    total = 0.0
    for t in range(A.shape[0]):
        for j in range(A.shape[1]):
            total += A[t, j] * B[t, j]
    return total


@kernel
def loss(cross: np.ndarray, energy: float, W: np.ndarray, correlation: np.ndarray) -> float:
    return max(0.0, (energy - inner(cross, W) - inner(correlation, W)) / 2)


@kernel
def certify(
    norm: Any,
    prox: Any,
    term: Term,
    cross: np.ndarray,
    energy: float,
    W: np.ndarray,
    correlation: np.ndarray,
    witness: np.ndarray,
    witness_correlation: np.ndarray,
) -> tuple[float, float, np.ndarray]:
    """The objective at W; its gap, from the residual at `witness`; and each feature's excess."""
    norms, quadratic = penalty_parts(norm, term, W)
    objective = loss(cross, energy, W, correlation) + quadratic + norms
    shares, gauge = excess(prox, term, W, witness_correlation), 1.0
    for share in shares:
        gauge = max(gauge, 1 + share)
    smooth = loss(cross, energy, witness, witness_correlation) + quadratic
    alignment = inner(witness_correlation, witness) - 2 * quadratic
    return objective, duality_gap(smooth, objective - smooth, alignment, gauge), shares
