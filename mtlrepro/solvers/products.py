"""Products of a large matrix with a few vectors, one for each task.

BLAS would first repack the large matrix, which takes longer than these loops do in all.
"""

import numpy as np

from mtlrepro.penalties.jit import inlined, kernel


@kernel
def subtract_product(out: np.ndarray, matrices: np.ndarray, W: np.ndarray) -> None:
    """outₜ −= Gₜwₜ. Four features at a time, which saves writes to `out`; zeros are skipped."""
    n_tasks, n_features = W.shape
    active = np.empty(n_features + 3, np.uint64)
    n_active = 0
    for j in range(n_features):
        active[n_active] = j
        n_active += is_active(W, j)
    for k in range(0, n_active - 3, 4):
        a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
        for t in range(n_tasks):
            G = matrices[t % len(matrices)]
            wa, wb, wc, wd = W[t, a], W[t, b], W[t, c], W[t, d]
            for i in range(out.shape[1]):
                out[t, i] -= wa * G[a, i] + wb * G[b, i] + wc * G[c, i] + wd * G[d, i]
    for k in range(n_active - n_active % 4, n_active):
        for t in range(n_tasks):
            subtract_column(out, matrices, t, active[k], W[t, active[k]])


@inlined
def subtract_column(out: np.ndarray, matrices: np.ndarray, t: int, j: int, weight: float) -> None:
    k = t if len(matrices) > 1 else 0
    for i in range(out.shape[1]):
        out[t, i] -= weight * matrices[k, j, i]


@inlined
def is_active(W: np.ndarray, j: int) -> bool:
    active = False
    for t in range(len(W)):
        active |= W[t, j] != 0
    return active
