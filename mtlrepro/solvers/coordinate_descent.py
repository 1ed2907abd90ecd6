"""Block coordinate descent on a working set: the fastest way while few features are active."""

from typing import Any

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers.duality import Solution, Term, allowed_gap, certify
from mtlrepro.solvers.gram import Gram, correlate, is_active, subtract_column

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
) -> float:
    """A proximal gradient step on each feature in turn. Returns the largest move."""
    n_tasks, n_features = W.shape
    row, scratch, largest = np.empty(n_tasks), np.empty(n_tasks), 0.0
    for j in range(n_features):
        step = 1 / diagonal[j]
        for t in range(n_tasks):
            row[t] = W[t, j] + step * correlation[t, j]
        prox(row, step * weights[j], constants, scratch)
        for t in range(n_tasks):
            change = row[t] - W[t, j]
            if change != 0:
                W[t, j] = row[t]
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
def columns(A: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A[:, chosen], which is slow to compile when written so."""
    out = np.empty((len(A), len(chosen)))
    for t in range(len(A)):
        for a in range(len(chosen)):
            out[t, a] = A[t, chosen[a]]
    return out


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
        if gap <= allowed or budget <= 0 or n_sweeps >= max_iter:
            return correlation, objective, gap, n_sweeps, gap <= allowed

        chosen = working_set(W, shares)
        few = restrict(matrices, diagonal, term.weights, chosen)
        few_W, few_correlation = columns(W, chosen), columns(correlation, chosen)
        # The relative gap is about the largest move, counted in radii of the norm.
        move, small_move = np.inf, caution * term.radius * max(allowed, 0.003 * gap) / objective
        while move > small_move and budget > 0 and n_sweeps < max_iter:
            move = sweep(prox, term.constants, *few, few_W, few_correlation)
            n_sweeps += 1
            budget -= (len(chosen) + 1) * (len(chosen) + ROW_OVERHEAD)
        for a in range(len(chosen)):
            for t in range(len(W)):
                W[t, chosen[a]] = few_W[t, a]
        caution *= 0.7


def coordinate_descent(
    gram: Gram, penalty: RowPenalty, term: Term, start: np.ndarray, tol: float, max_iter: int
) -> Solution:
    """Descend until the gap is within `tol`, or until ADMM would have been the cheaper way."""
    W, n_features = start.copy(), start.shape[1]
    budget = 2e5 + n_features**2 * (4 + n_features / 100)
    kernels = penalty.compiled_norm, penalty.compiled_prox
    loss = gram.matrices, gram.diagonal, gram.cross, gram.energy
    return Solution(W, W, *descend(*kernels, term, *loss, W, tol, max_iter, budget))
