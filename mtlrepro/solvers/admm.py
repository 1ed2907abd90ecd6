"""ADMM, written as a fixed-point iteration on one matrix:

    W      = prox(state)                        the penalty's copy, with exact zeros
    U      = ridge fit drawn to 2W − state      the loss's copy
    state += U − W

The ridge fit is found as a step from a nearby `anchor`, and the state as an offset from its start.
Rounding errors shrink with those, so single precision serves for all but the prox.
"""

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, leaf
from mtlrepro.penalties.lanes import lane_max, lanes
from mtlrepro.penalties.rows import apply_prox, zeros
from mtlrepro.solvers.anderson import accelerate, empty_history
from mtlrepro.solvers.duality import Term
from mtlrepro.solvers.products import Inverse, add, dot, subtract_solution

RELAXATION = 1.7
LONGEST_JUMP = 0.25  # in lengths of the state
PROGRESS = 1e-4  # the share of the first disagreement at which to stop for a new anchor


@inner_kernel
def admm(
    term: Term,
    scale: float,
    inverse: Inverse,
    anchor: np.ndarray,
    at_anchor: np.ndarray,
    guess: np.ndarray,
    target: float,
    max_iter: int,
) -> tuple[np.ndarray, int]:
    """Iterate until the two copies agree. Returns W with U below it, and the number of iterations.

    `at_anchor` is the correlation at the anchor, and `guess` a guess at the optimum's.
    """
    rho, single, (n_tasks, width) = inverse.rho, inverse.single.matrices[0], anchor.shape
    start, copies = zeros(anchor.shape, anchor), zeros((2 * n_tasks, width), anchor)
    W, U = copies[:n_tasks], copies[n_tasks:]
    offset, gradient = zeros(anchor.shape, single), zeros(anchor.shape, single)
    residual, by_feature = zeros(anchor.shape, single), zeros((3, width), anchor)
    per_unit, steps, per_limit = by_feature[0], by_feature[1], by_feature[2]
    for j in range(width):
        per_unit[j], weight = 1 / term.units[j], scale * term.weights[j] / term.units[j]
        steps[j], per_limit[j] = weight * per_unit[j] / rho, rho / (weight * term.radius)
    add(start, anchor, guess, 1 / rho)
    longest = LONGEST_JUMP * np.sqrt(dot(start, start))
    history, count, n_iter = empty_history(offset, anchor), np.intp(0), 0
    flat_offset, flat_residual = offset.reshape(-1), residual.reshape(-1)
    while True:
        for t in range(n_tasks):
            for j, scaling in enumerate(lanes(per_unit)):
                lanes(W)[t, j] = (lanes(start)[t, j] + lanes(offset)[t, j]) * scaling
        apply_prox(term.penalty, W, steps)
        for t in range(n_tasks):
            for j, unit in enumerate(lanes(term.units)):
                lanes(W)[t, j] *= unit
                lanes(residual)[t, j] = way = lanes(anchor)[t, j] - lanes(W)[t, j]
                change = lanes(guess)[t, j] - lanes(at_anchor)[t, j]
                lanes(gradient)[t, j] = rho * (2 * way + lanes(offset)[t, j]) + change
        subtract_solution(residual, inverse, gradient)
        n_iter, error = n_iter + 1, disagreement(residual, per_limit)
        if n_iter == 1:
            target = max(target, PROGRESS * error)
        if not error > target or n_iter >= max_iter:
            add(U, W, residual, 1.0)
            return copies, n_iter
        count = accelerate(history, count, flat_offset, flat_residual, RELAXATION, longest)


@leaf
def disagreement(residual: np.ndarray, per_limit: np.ndarray) -> float:
    """The worst feature's ρ(U − W), the error in its correlation, over what the norm allows."""
    worst = 0.0
    for j, scaling in enumerate(lanes(per_limit)):
        squares = 0.0
        for t in range(len(residual)):
            squares += lanes(residual)[t, j] * lanes(residual)[t, j]
        worst = max(worst, squares * scaling * scaling)
    return np.sqrt(lane_max(worst))
