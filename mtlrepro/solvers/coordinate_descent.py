"""Block coordinate descent on a working set: the fastest way while few features are active."""

from typing import Any

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers.anderson import accelerate, empty_history
from mtlrepro.solvers.duality import Solution, Term, allowed_gap, certify
from mtlrepro.solvers.gram import Gram, correlate
from mtlrepro.solvers.products import is_active, subtract_column

ROW_OVERHEAD = 60  # a prox costs about as much as updating this many features' correlations


@kernel
def sweep(
    prox: Any,
    constants: np.ndarray,
    matrices: np.ndarray,
    diagonal: np.ndarray,
    weights: np.ndarray,
    W: np.ndarray,
    correlation: np.ndarray,
    moves: np.ndarray,
) -> float:
    """A proximal gradient step on each feature in turn. Records the moves; returns the largest."""
    n_tasks, n_features = W.shape
    row, scratch, largest = np.empty(n_tasks), np.empty(n_tasks), 0.0
    for j in range(n_features):
        step, unit = 1 / diagonal[j], np.sqrt(diagonal[j])
        for t in range(n_tasks):
            row[t] = W[t, j] + step * correlation[t, j]
        prox(row, step * weights[j], constants, scratch)
        for t in range(n_tasks):
            change = row[t] - W[t, j]
            W[t, j], moves[t, j] = row[t], change * unit
            if change != 0:
                subtract_column(correlation, matrices, t, j, change)
                largest = max(largest, abs(change) / (step * weights[j]))
    return largest


@kernel
def working_set(W: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The active features and those that most want to join them, about as many again at most."""
    n_features = len(shares)
    n_active, bar = 0, 0.0
    for j in range(n_features):
        n_active += is_active(W, j)
    rows = np.empty(n_features, np.int64)
    while True:
        size, worst = 0, 0.0
        for j in range(n_features):
            rows[size] = j
            size += is_active(W, j) or shares[j] > bar
            worst = max(worst, 0.0 if is_active(W, j) else shares[j])
        if size <= 2 * n_active + 20 or not bar < 0.9 * worst:
            return rows[:size]
        bar += (worst - bar) / 4


@kernel
def restrict(
    matrices: np.ndarray, diagonal: np.ndarray, weights: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Contiguous copies for the chosen features, so that a sweep stays in the cache."""
    size = len(chosen)
    blocks, few_diagonal, few_weights = (
        np.empty((len(matrices), size, size)),
        np.empty(size),
        np.empty(size),
    )
    for a in range(size):
        few_diagonal[a], few_weights[a] = diagonal[chosen[a]], weights[chosen[a]]
        for k in range(len(matrices)):
            for b in range(size):
                blocks[k, a, b] = matrices[k, chosen[a], chosen[b]]
    return blocks, few_diagonal, few_weights


@kernel
def settle(
    prox: Any,
    term: Term,
    matrices: np.ndarray,
    diagonal: np.ndarray,
    chosen: np.ndarray,
    W: np.ndarray,
    correlation: np.ndarray,
    small_move: float,
    max_sweeps: int,
) -> int:
    """Sweep over the chosen features until no move is large. Overwrites W; returns the sweeps."""
    n_tasks, size = len(W), len(chosen)
    blocks, diagonal, weights = restrict(matrices, diagonal, term.weights, chosen)
    # The correlations are affine in W, so the two can be extrapolated together.
    state, moves = np.empty((2, n_tasks, size)), np.empty((n_tasks, size))
    for t in range(n_tasks):
        for a in range(size):
            state[0, t, a], state[1, t, a] = W[t, chosen[a]], correlation[t, chosen[a]]
    history, count, n_sweeps = empty_history(state.size, moves.size), np.int64(0), 0
    while True:
        move = sweep(prox, term.constants, blocks, diagonal, weights, state[0], state[1], moves)
        n_sweeps += 1
        if move <= small_move or n_sweeps >= max_sweeps:
            break
        count = accelerate(history, count, state.ravel(), moves.ravel())
    for t in range(n_tasks):
        for a in range(size):
            W[t, chosen[a]] = state[0, t, a]
    return n_sweeps


@kernel
def descend(
    norm: Any,
    prox: Any,
    term: Term,
    matrices: np.ndarray,
    diagonal: np.ndarray,
    cross: np.ndarray,
    energy: float,
    W: np.ndarray,
    tol: float,
    max_iter: int,
    budget: float,
) -> tuple[np.ndarray, float, float, int, bool]:
    """Check the gap on all features, sweep over a few, and repeat. Overwrites W."""
    n_sweeps, caution = 0, 1.0
    while True:
        correlation = correlate(matrices, cross, W)
        objective, gap, shares = certify(
            norm, prox, term, cross, energy, W, correlation, W, correlation
        )
        allowed = allowed_gap(objective, energy / 2, tol)
        if (gap <= allowed and n_sweeps > 0) or budget <= 0 or n_sweeps >= max_iter:
            return correlation, objective, gap, n_sweeps, gap <= allowed

        chosen = working_set(W, shares)
        cost = (len(chosen) + 1) * (len(chosen) + ROW_OVERHEAD)
        affordable = min(int(budget / cost) + 1, max_iter - n_sweeps)
        # The relative gap is about the largest move, counted in radii of the norm.
        small = caution * term.radius * max(allowed, 0.003 * gap) / objective
        sweeps = settle(prox, term, matrices, diagonal, chosen, W, correlation, small, affordable)
        n_sweeps, budget, caution = n_sweeps + sweeps, budget - sweeps * cost, 0.7 * caution


def coordinate_descent(
    gram: Gram, penalty: RowPenalty, term: Term, start: np.ndarray, tol: float, max_iter: int
) -> Solution:
    """Descend until the gap is within `tol`, or until ADMM would have been the cheaper way."""
    W, n_features = start.copy(), start.shape[1]
    budget = 2e5 + n_features**2 * (5 + n_features / 100)
    kernels = penalty.compiled_norm, penalty.compiled_prox
    loss = gram.matrices, gram.diagonal, gram.cross, gram.energy
    return Solution(W, W, *descend(*kernels, term, *loss, W, tol, max_iter, budget))
