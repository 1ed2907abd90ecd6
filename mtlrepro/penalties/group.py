"""The temporal group penalty, group · ‖w‖₂ + smooth/2 · ‖Dᵀw‖² + ridge/2 · ‖w‖²."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

from mtlrepro.penalties.base import RowPenalty, difference_costs
from mtlrepro.penalties.jit import inlined, lane_norm, lane_prox
from mtlrepro.penalties.lanes import lane_max

TINY = 1e-150  # keeps a row of zeros from a division by zero


@inlined
def length(row: np.ndarray) -> float:
    total = 0.0
    for t in range(len(row)):
        total += row[t] * row[t]
    return sqrt(total)


@inlined
def group_shrink(row: np.ndarray, threshold: float) -> None:
    """Shorten the row by `threshold`, and stop at zero."""
    size = length(row)
    factor = max(size - threshold, 0.0) / max(size, TINY)
    for t in range(len(row)):
        row[t] *= factor


@inlined
def shrunk_length(row: np.ndarray, threshold: float, step: float, eigenvalues: np.ndarray) -> float:
    """Solve ‖row / ((1 + step · eigenvalues) · r + threshold)‖ = 1 for r, by Newton's method.

    The reciprocal of that norm is concave and almost linear in r, so the steps rise to the root.
    """
    r = squares = 0.0
    for t in range(len(row)):  # the flattest coordinates alone give a start below the root
        squares += row[t] * row[t]
        r = max(r, (sqrt(squares) - threshold) / (1 + step * eigenvalues[t]))
    while True:
        squares = slope = 0.0
        for t in range(len(row)):
            damping = 1 + step * eigenvalues[t]
            inverse = 1 / (damping * r + threshold)
            ratio = row[t] * inverse
            squares += ratio * ratio
            slope += ratio * ratio * inverse * damping
        rise = squares * max(sqrt(squares) - 1, 0.0) / max(slope, TINY)
        r += rise
        if not lane_max(min(rise - 1e-7 * r, squares - (1 + 1e-14))) > 0:
            return r


@lane_norm
def group_norm(row: np.ndarray, constants: np.ndarray) -> float:
    return constants[0] * length(row)


@lane_prox
def group_prox(row: np.ndarray, step: float, constants: np.ndarray, scratch: np.ndarray) -> None:
    """In the eigenbasis of Q the prox rescales each coordinate, by an amount that r fixes."""
    n, threshold = len(row), max(step * constants[0], TINY)
    if len(constants) == 1 or lane_max(length(row) - threshold) <= 0:
        group_shrink(row, threshold)
        return
    eigenvalues, basis, rotated = constants[1 : n + 1], constants[n + 1 :], scratch[:n]
    for k in range(n):
        total = 0.0
        for t in range(n):
            total += basis[k * n + t] * row[t]
        rotated[k] = total
    r = shrunk_length(rotated, threshold, step, eigenvalues)
    for k in range(n):
        rotated[k] *= r / ((1 + step * eigenvalues[k]) * r + threshold)
    for t in range(n):
        total = 0.0
        for k in range(n):
            total += basis[k * n + t] * rotated[k]
        row[t] = total


@dataclass(frozen=True)
class TemporalGroup(RowPenalty):
    """All tasks pick the same features, and a feature's weight drifts slowly between visits.

    Parameters
    ----------
    group, smooth, ridge : float
        The weights of ‖w‖₂, of half the squared differences between adjacent tasks, and of ½‖w‖².
    difference_weights : tuple of tasks − 1 positive floats, optional
        Multiplies each difference's term. For uneven visits, it is the mean gap over each gap.

    Examples
    --------
    >>> from mtlrepro.penalties import TemporalGroup
    >>> TemporalGroup(0, 1, difference_weights=(1.5, 0.75)).value([[0, 2, 6]])
    9.0
    """

    group: float
    smooth: float = 0.0
    ridge: float = 0.0
    difference_weights: tuple[float, ...] | None = None

    compiled_norm = group_norm
    compiled_prox = group_prox

    def radius(self, n_tasks: int) -> float:
        return self.group

    def curvature(self, n_tasks: int) -> np.ndarray:
        return self.smooth * self._roughness(n_tasks)[0] + self.ridge * np.eye(n_tasks)

    def constants(self, n_tasks: int) -> np.ndarray:
        """The group weight; then, unless Q is zero, its eigenvalues and eigenvectors."""
        if self.smooth == self.ridge == 0:
            return np.array([self.group], dtype=float)
        _, eigenvalues, basis = self._roughness(n_tasks)
        return np.concatenate([[self.group], self.smooth * eigenvalues + self.ridge, basis])

    def _roughness(self, n_tasks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _roughness(tuple(difference_costs(1.0, self.difference_weights, n_tasks).tolist()))


@lru_cache(maxsize=16)
def _roughness(costs: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix of the weighted squared differences, its eigenvalues and its eigenvectors."""
    D = np.diff(np.eye(len(costs) + 1))
    matrix = costs * D @ D.T
    eigenvalues, basis = np.linalg.eigh(matrix)
    return matrix, eigenvalues.clip(min=0), basis.T.ravel()
