"""ADMM with a cached inverse: the fastest way once many correlated features are active.

It is written as a fixed-point iteration on one matrix, state = W + correlation/ρ:

    W      = prox(state)                        the penalty's copy, with exact zeros
    smooth = ridge fit pulled to 2W − state     the loss's copy
    state += smooth − W
"""

from typing import Any

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers.anderson import accelerate, empty_history
from mtlrepro.solvers.duality import Solution, Term, allowed_gap, certify, inner
from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.products import subtract_product

ROUND = 100  # iterations before ρ is reconsidered


@kernel
def prox_step(
    prox: Any, term: Term, units: np.ndarray, rho: float, state: np.ndarray, W: np.ndarray
) -> None:
    row, scratch = np.empty(len(W)), np.empty(len(W))
    for j in range(len(units)):
        per_unit = 1 / units[j]
        for t in range(len(W)):
            row[t] = state[t, j] * per_unit
        prox(row, term.weights[j] * per_unit**2 / rho, term.constants, scratch)
        for t in range(len(W)):
            W[t, j] = row[t] * units[j]


@kernel
def ridge_step(
    inverse: np.ndarray,
    rho: float,
    anchor: np.ndarray,
    anchor_correlation: np.ndarray,
    state: np.ndarray,
    W: np.ndarray,
    residual: np.ndarray,
) -> None:
    """Write smooth − W to `residual`.

    Only the way from `anchor` is multiplied by the inverse, so its rounding errors shrink with it.
    """
    pull, back = np.empty(W.shape, inverse.dtype), np.zeros(W.shape, inverse.dtype)
    for t in range(W.shape[0]):
        for j in range(W.shape[1]):
            pull[t, j] = anchor_correlation[t, j] + rho * (2 * W[t, j] - state[t, j] - anchor[t, j])
    subtract_product(back, inverse, pull)
    for t in range(W.shape[0]):
        for j in range(W.shape[1]):
            residual[t, j] = anchor[t, j] - back[t, j] - W[t, j]


@kernel
def longest_row(residual: np.ndarray, units: np.ndarray, weights: np.ndarray) -> float:
    longest = 0.0
    for j in range(len(units)):
        squares = 0.0
        for t in range(len(residual)):
            squares += residual[t, j] ** 2
        longest = max(longest, squares * (units[j] / weights[j]) ** 2)
    return np.sqrt(longest)


@kernel
def iterate(
    prox: Any,
    term: Term,
    inverse: np.ndarray,
    units: np.ndarray,
    rho: float,
    anchor: np.ndarray,
    anchor_correlation: np.ndarray,
    state: np.ndarray,
    target: float,
    max_iter: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Advance `state` until the two copies agree. Returns W, smooth − W and the iterations."""
    W, residual = np.empty(state.shape), np.empty(state.shape)
    history, count, n_iter = empty_history(state.size, state.size), np.int64(0), 0
    while True:
        prox_step(prox, term, units, rho, state, W)
        ridge_step(inverse, rho, anchor, anchor_correlation, state, W, residual)
        n_iter += 1
        if rho * longest_row(residual, units, term.weights) <= target or n_iter >= max_iter:
            return W, residual, n_iter
        for t in range(len(state)):
            for j in range(len(units)):
                state[t, j] += residual[t, j]
        count = accelerate(history, count, state.ravel(), residual.ravel())


def steepness(primal: np.ndarray, dual: np.ndarray) -> float:
    """ADMM is fastest when ρ is near the penalty's slope, correlation over weight."""
    return 1.5 * ((inner(dual, dual) + 1e-200) / (inner(primal, primal) + 1e-200)) ** 0.5


def on_ladder(rho: float) -> float:
    """The nearest power of four, so that neighbouring fits share an inverse."""
    return 4.0 ** min(max(round(np.log2(rho) / 2), -18), 10)


def admm(
    gram: Gram,
    penalty: RowPenalty,
    term: Term,
    W: np.ndarray,
    guess: np.ndarray,
    tol: float,
    max_iter: int,
) -> Solution:
    """Solve from W and a guess at the optimum's correlation, until the gap is within `tol`."""
    norm, prox, units = penalty.compiled_norm, penalty.compiled_prox, gram.units
    primal, dual, correlation = W * units, guess / units, gram.correlation(W)
    rho = on_ladder(min(1.0, steepness(primal, dual)))
    target, n_iter = 2 * tol * term.radius, 0  # the relative gap is about the residual, in radii
    while True:
        anchor, old_dual, state = primal, dual, primal + dual / rho
        length = min(ROUND, max_iter - n_iter)
        primal, residual, steps = iterate(
            prox,
            term,
            gram.inverse(rho),
            units,
            rho,
            anchor,
            correlation / units,
            state,
            target,
            length,
        )
        n_iter += steps
        dual = rho * (state - primal)

        # The loss's copy has the better residual: its correlation is off by only ρ · (smooth − W).
        W, witness = primal / units, (primal + residual) / units
        if term.ignores_level:
            witness = gram.levelled(witness)
        correlation, at_witness = gram.correlation(W), gram.correlation(witness)
        objective, gap, _ = certify(
            norm, prox, term, gram.cross, gram.energy, W, correlation, witness, at_witness
        )
        if term.ignores_level and not gram.is_levelled(at_witness):
            gap = objective  # zero is the only lower bound that is left
        allowed = allowed_gap(objective, gram.energy / 2, tol)
        if gap <= allowed or n_iter >= max_iter:
            return Solution(W, witness, at_witness, objective, gap, n_iter, gap <= allowed)
        if steps < ROUND:
            target *= 0.6 * allowed / gap
        else:
            suggested = steepness(primal - anchor, dual - old_dual)
            rho = on_ladder(rho * np.clip(np.sqrt(suggested / rho), 1 / 16, 16))
