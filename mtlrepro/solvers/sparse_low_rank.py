"""Eq. 5 of Lei et al.: minimise loss(W) + alpha_l1 ‖W‖₁ + alpha_trace ‖W‖_*.

Each penalty has a simple proximal operator, but their sum has none. ADMM therefore gives each
penalty its own copy of W, and a dual variable, which adds up how far the copy has strayed from W:

    1. W ← a ridge regression, shrunk towards both copies
    2. sparse copy ← soft-threshold the entries; low-rank copy ← soft-threshold the singular values
    3. each dual ← dual + rho · (W − copy)

After step 3 each dual is a subgradient of its penalty. Their sum is thus a feasible point of
the dual problem, and gives the duality gap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.l1 import soft_threshold
from mtlrepro.penalties.rows import in_lanes, zeros
from mtlrepro.penalties.trace import decompose, shrink_singular_values
from mtlrepro.solvers.duality import allowed_gap
from mtlrepro.solvers.products import add, dot
from mtlrepro.solvers.views import (
    Views,
    add_along_axes,
    coordinates_of,
    factorise,
    for_many_fits,
    loss,
    ridge_step,
    solve_hessian,
)

RELAXATION = 1.6
STEPS_PER_CHECK = 4
STEPS_PER_TUNING = 8


class Copy(NamedTuple):
    """One penalty's share of ADMM's state. Its arrays change in place."""

    alpha: float
    W: np.ndarray
    dual: np.ndarray


class Solutions(NamedTuple):
    """One entry for each pair of weights."""

    Ws: np.ndarray  # pairs × tasks × regions
    gaps: np.ndarray
    objectives: np.ndarray
    n_iters: np.ndarray
    converged: np.ndarray


def solve(
    views: Views, pairs: np.ndarray, tol: float, max_iter: int, start: Sequence[Copy] = ()
) -> tuple[Solutions, list[Copy]]:
    """Solve at each pair (alpha_l1, alpha_trace) in turn, each time starting from the last.

    Also returns the last copies. As the `start` of another call, they serve if they beat W = 0.
    """
    zero, regions = np.zeros((len(views.cross), views.n_regions)), np.s_[..., : views.n_regions]
    fits = start and start[0].W.shape == zero.shape
    if not (fits and loss(views, in_lanes(start[0].W)) < views.at_zero):
        start = [Copy(0.0, zero, zero)] * 2
    copies = [Copy(alpha, in_lanes(W), in_lanes(dual)) for alpha, W, dual in start]
    (Ws, *facts), copies = _solve(for_many_fits(views, len(pairs)), *copies, pairs, tol, max_iter)
    copies = [Copy(alpha, W[regions], dual[regions]) for alpha, W, dual in copies]
    return Solutions(Ws[regions].copy(), *facts), copies


@kernel
def _solve(
    views: Views, sparse: Copy, low_rank: Copy, pairs: np.ndarray, tol: float, max_iter: int
) -> tuple[tuple[np.ndarray, ...], tuple[Copy, Copy]]:
    count = len(pairs)
    Ws, gaps, objectives = np.zeros((count, *sparse.W.shape)), np.zeros(count), np.empty(count)
    n_iters, converged = np.ones(count, np.intp), np.ones(count, np.bool_)
    rhos = np.full(2, views.diagonal.sum() / views.diagonal.size)
    for k in range(count):
        if not (rhos[0] and (pairs[k, 0] or pairs[k, 1])):  # no X or no penalty: least squares
            add_along_axes(views, Ws[k], views.optimum.copy())
            objectives[k] = max(views.floor, 0.0)
            continue
        sparse, low_rank = _reweighted(sparse, pairs[k, 0]), _reweighted(low_rank, pairs[k, 1])
        objective, gap, n_iters[k] = admm(views, sparse, low_rank, rhos, tol, max_iter)
        converged[k] = gap <= allowed_gap(objective, views.at_zero, tol)
        # Where the trace norm drives W to zero, the sparse copy only comes close.
        if not objective >= views.at_zero:
            add(Ws[k], Ws[k], sparse.W if sparse.alpha else low_rank.W, 1.0)
        objectives[k] = max(min(objective, views.at_zero), 0.0)
        gaps[k] = max(gap - (objective - objectives[k]), 0.0)
    return (Ws, gaps, objectives, n_iters, converged), (sparse, low_rank)


@inner_kernel
def _reweighted(copy: Copy, alpha: float) -> Copy:
    """The dual is scaled with the weight, so that it stays a subgradient."""
    return Copy(alpha, copy.W, copy.dual * (alpha / copy.alpha if copy.alpha else 0.0))


@inner_kernel
def admm(
    views: Views, sparse: Copy, low_rank: Copy, rhos: np.ndarray, tol: float, max_iter: int
) -> tuple[float, float, int]:
    """Run until the duality gap is small. Return the objective, the gap and the steps taken."""
    W, point, step = zeros(sparse.W.shape, sparse.W), zeros(sparse.W.shape, sparse.W), 0
    while True:
        # A penalty with no weight should have no say.
        rho_l1 = rhos[0] if sparse.alpha else 1e-9 * rhos[1]
        rho_trace = rhos[1] if low_rank.alpha else 1e-9 * rhos[0]
        pivots = factorise(views, rho_l1 + rho_trace)
        old_sparse, old_low_rank = _snapshot(sparse), _snapshot(low_rank)
        for _ in range(STEPS_PER_TUNING):
            _set_consensus(W, sparse, rho_l1, low_rank, rho_trace)
            ridge_step(views, W, rho_l1 + rho_trace, pivots)
            _set_prox_argument(point, W, sparse, rho_l1)
            _update(sparse, rho_l1, point, _shrink_entries(point, sparse.alpha / rho_l1))
            _set_prox_argument(point, W, low_rank, rho_trace)
            shrunk = shrink_singular_values(point, low_rank.alpha / rho_trace)
            _update(low_rank, rho_trace, point, shrunk)

            step += 1
            if step % STEPS_PER_CHECK == 0 or step == max_iter:
                answer = sparse.W if sparse.alpha else low_rank.W
                objective = _objective(views, answer, sparse.alpha, low_rank.alpha)
                gap = objective - _dual_objective(views, sparse, low_rank)
                if gap <= allowed_gap(objective, views.at_zero, tol) or step == max_iter:
                    return objective, gap, step
        rhos[0] = _tune(rhos[0], sparse, old_sparse, step)
        rhos[1] = _tune(rhos[1], low_rank, old_low_rank, step)


@inner_kernel
def _set_consensus(
    W: np.ndarray, first: Copy, rho_first: float, second: Copy, rho_second: float
) -> None:
    """The point towards which the two copies and their duals draw W."""
    for i in range(W.shape[0]):
        for j in range(W.shape[1]):
            both = rho_first * first.W[i, j] + rho_second * second.W[i, j]
            W[i, j] = (both - first.dual[i, j] - second.dual[i, j]) / (rho_first + rho_second)


@inner_kernel
def _set_prox_argument(point: np.ndarray, W: np.ndarray, copy: Copy, rho: float) -> None:
    """Where the copy would go if it had no penalty. Overshooting W saves steps."""
    for i in range(W.shape[0]):
        for j in range(W.shape[1]):
            relaxed = RELAXATION * W[i, j] + (1 - RELAXATION) * copy.W[i, j]
            point[i, j] = relaxed + copy.dual[i, j] / rho


@inner_kernel
def _shrink_entries(A: np.ndarray, threshold: float) -> np.ndarray:
    shrunk = np.empty(A.shape)
    for i in range(A.shape[0]):
        for j in range(A.shape[1]):
            shrunk[i, j] = soft_threshold(A[i, j], threshold)
    return shrunk


@inner_kernel
def _update(copy: Copy, rho: float, point: np.ndarray, shrunk: np.ndarray) -> None:
    for i in range(point.shape[0]):
        for j in range(point.shape[1]):
            copy.W[i, j] = shrunk[i, j]
            copy.dual[i, j] = rho * (point[i, j] - shrunk[i, j]) if copy.alpha else 0.0


@inner_kernel
def _snapshot(copy: Copy) -> Copy:
    return Copy(copy.alpha, copy.W.copy(), copy.dual.copy())


@inner_kernel
def _tune(rho: float, copy: Copy, earlier: Copy, step: int) -> float:
    """Raise rho if the dual has had further to go than the copy, and lower it otherwise."""
    dual_moved, copy_moved = 0.0, 0.0
    for i in range(copy.W.shape[0]):
        for j in range(copy.W.shape[1]):
            dual_moved += (copy.dual[i, j] - earlier.dual[i, j]) ** 2
            copy_moved += (rho * (copy.W[i, j] - earlier.W[i, j])) ** 2
    if dual_moved == 0 and (copy_moved == 0 or copy.alpha == 0):
        return rho
    ratio = min(max(dual_moved / copy_moved, 1e-4), 1e4) if copy_moved else 1e4
    # The changes fade, because ADMM is sure to converge only once rho has settled.
    return rho * ratio ** (0.25 / (1 + step / 200))


@inner_kernel
def _objective(views: Views, W: np.ndarray, alpha_l1: float, alpha_trace: float) -> float:
    total, singular_values = loss(views, W), decompose(W)[2]
    for i in range(len(W)):
        total += alpha_trace * singular_values[i]
        for j in range(W.shape[1]):
            total += alpha_l1 * abs(W[i, j])
    return total


@inner_kernel
def _dual_objective(views: Views, sparse: Copy, low_rank: Copy) -> float:
    """The least value of loss(W) + ⟨duals, W⟩, which no value of Eq. 5 can lie below."""
    duals = sparse.dual.copy()
    add(duals, duals, low_rank.dual, 1.0)
    coordinates = coordinates_of(views, duals)
    scale = _gauge(views, sparse, low_rank, coordinates) if views.is_singular else 1.0
    moves = coordinates.copy()
    solve_hessian(views, moves, factorise(views, 0.0))
    linear, quadratic = dot(coordinates, views.optimum), dot(coordinates, moves) / 2
    return views.floor + linear / scale - quadratic / scale**2


@inner_kernel
def _gauge(views: Views, sparse: Copy, low_rank: Copy, coordinates: np.ndarray) -> float:
    """What the part of the duals that lies along the axes must be divided by to be feasible.

    The rest would make the dual objective −∞, so it is taken out of one dual or the other.
    """
    rest_for_trace, rest_for_l1 = np.empty(sparse.W.shape), zeros(sparse.W.shape, sparse.W)
    add_along_axes(views, rest_for_l1, coordinates.copy())
    largest_entry, largest_singular_value = 0.0, 0.0
    for i in range(sparse.W.shape[0]):
        for j in range(sparse.W.shape[1]):
            largest_entry = max(largest_entry, abs(rest_for_l1[i, j] - low_rank.dual[i, j]))
            rest_for_trace[i, j] = rest_for_l1[i, j] - sparse.dual[i, j]
    for value in decompose(rest_for_trace)[2]:
        largest_singular_value = max(largest_singular_value, value)
    by_l1 = largest_entry / sparse.alpha if sparse.alpha else np.inf
    by_trace = largest_singular_value / low_rank.alpha if low_rank.alpha else np.inf
    return max(1.0, min(by_l1, by_trace))
