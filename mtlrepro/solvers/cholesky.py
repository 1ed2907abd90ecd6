"""Solve with, grow and shrink a Cholesky factor L, which fills the top left of a larger array."""

import numpy as np

from mtlrepro.penalties.jit import kernel

SMALLEST_PIVOT = 1e-9  # the share of a new row's square that the others must leave unexplained


@kernel
def solve_lower(L: np.ndarray, x: np.ndarray) -> None:
    """Overwrite x with L⁻¹x."""
    for i in range(len(x)):
        known = 0.0
        for j in range(i):
            known += L[i, j] * x[j]
        x[i] = (x[i] - known) / L[i, i]


@kernel
def solve(L: np.ndarray, x: np.ndarray) -> None:
    """Overwrite x with (LLᵀ)⁻¹x."""
    solve_lower(L, x)
    for i in range(len(x) - 1, -1, -1):
        x[i] = solved = x[i] / L[i, i]
        for j in range(i):
            x[j] -= L[i, j] * solved


@kernel
def append(L: np.ndarray, size: int, square: float) -> bool:
    """Take in the matrix's new row, which L[size] holds, and `square`, its diagonal entry.

    Returns False if the row depends on the others.
    """
    solve_lower(L, L[size, :size])
    pivot = square
    for j in range(size):
        pivot -= L[size, j] ** 2
    L[size, size] = np.sqrt(pivot)
    return pivot > SMALLEST_PIVOT * square


@kernel
def remove(L: np.ndarray, size: int, row: int) -> None:
    """Close the gap that a row leaves, and rotate the columns until L is triangular again."""
    for i in range(row, size - 1):
        for j in range(i + 2):
            L[i, j] = L[i + 1, j]
    for j in range(row, size - 1):
        length = np.sqrt(L[j, j] ** 2 + L[j, j + 1] ** 2)
        cos, sin = L[j, j] / length, L[j, j + 1] / length
        for i in range(j, size - 1):
            left, right = L[i, j], L[i, j + 1]
            L[i, j], L[i, j + 1] = cos * left + sin * right, cos * right - sin * left
