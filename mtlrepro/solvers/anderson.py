"""Anderson acceleration: mix the last few iterates so that their residuals cancel."""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.group import length
from mtlrepro.penalties.jit import kernel

MEMORY = 8
TOLERATED_RISE = 1.2
LONGEST_JUMP = 0.25  # in lengths of the state


class History(NamedTuple):
    """Rings of recent iterates and residuals, and the residuals' inner products."""

    iterates: np.ndarray
    residuals: np.ndarray
    products: np.ndarray


@kernel
def empty_history(iterate_size: int, residual_size: int) -> History:
    iterates, residuals = np.empty((MEMORY, iterate_size)), np.empty((MEMORY, residual_size))
    return History(iterates, residuals, np.zeros((MEMORY, MEMORY)))


@kernel
def accelerate(history: History, count: int, state: np.ndarray, residual: np.ndarray) -> int:
    """Improve `state`, which has just moved by `residual`. Returns the next call's `count`.

    If the last mix lengthened the residual, it is undone and the history starts afresh.
    """
    iterates, residuals, products = history
    now, before, size = count % MEMORY, (count - 1) % MEMORY, min(count + 1, MEMORY)
    for i in range(len(state)):
        iterates[now, i] = state[i]
    for i in range(len(residual)):
        residuals[now, i] = residual[i]
    for k in range(size):
        product = 0.0
        for i in range(len(residual)):
            product += residuals[k, i] * residual[i]
        products[k, now] = products[now, k] = product

    if count > 1 and not products[now, now] < TOLERATED_RISE * products[before, before]:
        for i in range(len(state)):
            state[i] = iterates[before, i]
        return 0
    weights = mixing_weights(products, size)
    jump = np.zeros(len(state))
    for k in range(size):
        weight = weights[k] - (k == now)
        for i in range(len(state)):
            jump[i] += weight * iterates[k, i]
    # Where the objective is flat, as between duplicated features, the jump could be endless.
    share = min(
        1.0,
        LONGEST_JUMP * length(state[: len(residual)]) / (length(jump[: len(residual)]) + 1e-300),
    )
    for i in range(len(state)):
        state[i] += share * jump[i]
    return count + 1


@kernel
def mixing_weights(products: np.ndarray, size: int) -> np.ndarray:
    """Minimise cᵀPc subject to Σc = 1. Elimination by hand: LAPACK's overhead would dominate."""
    P, weights, total = products.copy(), np.empty(size), 0.0
    for k in range(size):
        P[k, k] = P[k, k] * (1 + 1e-10) + 1e-300
        weights[k] = 1.0
    for k in range(size):
        for i in range(size):
            factor = P[i, k] / P[k, k] if i != k else 0.0
            weights[i] -= factor * weights[k]
            for j in range(k, size):
                P[i, j] -= factor * P[k, j]
    for k in range(size):
        weights[k] /= P[k, k]
        total += weights[k]
    for k in range(size):
        weights[k] /= total
    return weights
