"""Products of a thin matrix, with a row for each class or task, and a large one.

BLAS would first repack the large matrix, which takes longer than these loops do in all. They take
four of its rows at a time, which saves reading and writing the thin one.
"""

import numpy as np

from mtlrepro.penalties.jit import kernel
from mtlrepro.penalties.rows import zeros


@kernel
def set_inner_products(out: np.ndarray, V: np.ndarray, A: np.ndarray) -> None:
    """out = V Aᵀ."""
    last = len(A) - 1
    for a in range(0, len(A), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for t in range(len(V)):
            with_a = with_b = with_c = with_d = 0.0
            for j in range(V.shape[1]):
                with_a += V[t, j] * A[a, j]
                with_b += V[t, j] * A[b, j]
                with_c += V[t, j] * A[c, j]
                with_d += V[t, j] * A[d, j]
            out[t, a], out[t, b], out[t, c], out[t, d] = with_a, with_b, with_c, with_d


@kernel
def add_combinations(out: np.ndarray, V: np.ndarray, A: np.ndarray) -> None:
    """out += V A."""
    n_in_fours = len(A) - len(A) % 4
    for k in range(0, n_in_fours, 4):
        for t in range(len(V)):
            a, b, c, d = V[t, k], V[t, k + 1], V[t, k + 2], V[t, k + 3]
            for j in range(A.shape[1]):
                out[t, j] += a * A[k, j] + b * A[k + 1, j] + c * A[k + 2, j] + d * A[k + 3, j]
    for k in range(n_in_fours, len(A)):
        for t in range(len(V)):
            a = V[t, k]
            for j in range(A.shape[1]):
                out[t, j] += a * A[k, j]


@kernel
def add_multiple(out: np.ndarray, multiple: float, V: np.ndarray) -> None:
    """out += multiple · V, with no array in between."""
    for t in range(len(V)):
        for j in range(V.shape[1]):
            out[t, j] += multiple * V[t, j]


@kernel
def take_rows(A: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A[rows], aligned in memory as the products above like it."""
    out = zeros((len(rows), A.shape[1]), A)
    for k, row in enumerate(rows):
        for j in range(A.shape[1]):
            out[k, j] = A[row, j]
    return out


@kernel
def take_square(A: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A[rows][:, rows], with no array in between."""
    out = np.empty((len(rows), len(rows)))
    for k, row in enumerate(rows):
        for j, column in enumerate(rows):
            out[k, j] = A[row, np.uintp(column)]
    return out
