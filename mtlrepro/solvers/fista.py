"""FISTA, the accelerated proximal gradient method (Beck and Teboulle, 2009)."""

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers.admm import prox_step
from mtlrepro.solvers.duality import Solution, Term, allowed_gap, certify
from mtlrepro.solvers.statistics import LeastSquares


def fista(X: np.ndarray, Y: np.ndarray, penalty: RowPenalty, n_iter: int) -> np.ndarray:
    """The textbook algorithm for 1/(2n) ‖Y − XW‖² + penalty(W). NaN in Y is a missed visit."""
    n = len(X)
    step = n / np.linalg.norm(X, 2) ** 2
    W = lookahead = np.zeros((X.shape[1], Y.shape[1]))
    t = 1.0
    for _ in range(n_iter):
        gradient = X.T @ np.nan_to_num(X @ lookahead - Y) / n
        W_next = penalty.prox(lookahead - step * gradient, step)
        t_next = (1 + np.sqrt(1 + 4 * t**2)) / 2
        lookahead = W_next + (t - 1) / t_next * (W_next - W)
        W, t = W_next, t_next
    return W


def restarted_fista(
    problem: LeastSquares, penalty: RowPenalty, term: Term, W: np.ndarray, tol: float, max_iter: int
) -> Solution:
    """FISTA that drops its momentum when it points uphill, and stops on the duality gap.

    It needs no Gram matrix, so it takes over when wide data has thousands of active features.
    """
    if term.ignores_level:
        raise ValueError(
            f"A fused penalty alone leaves all {W.shape[1]} features free, which is too many. "
            "Add a small l1 or group weight."
        )
    norm, prox = penalty.compiled_norm, penalty.compiled_prox
    correlate = problem.correlation if problem.is_wide else problem.gram.correlation
    lipschitz, units = problem.lipschitz, np.ones(W.shape[1])
    lookahead, t, n_iter = W, 1.0, 0
    while True:
        if n_iter % 10 == 0 or n_iter >= max_iter:
            correlation = correlate(W)
            objective, gap, _ = certify(
                norm, prox, term, problem.cross, problem.energy, W, correlation, W, correlation
            )
            converged = gap <= allowed_gap(objective, problem.energy / 2, tol)
            if converged or n_iter >= max_iter:
                return Solution(W, W, correlation, objective, gap, n_iter, converged)
        W_next = np.empty_like(W)
        prox_step(
            prox, term, units, lipschitz, lookahead + correlate(lookahead) / lipschitz, W_next
        )
        move = W_next - W
        if np.vdot(lookahead - W_next, move) > 0:
            t = 1.0
        t_next = (1 + (1 + 4 * t**2) ** 0.5) / 2
        lookahead = W_next + (t - 1) / t_next * move
        W, t, n_iter = W_next, t_next, n_iter + 1
