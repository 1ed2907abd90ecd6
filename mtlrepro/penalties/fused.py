"""The fused sparse group penalty, l1 · ‖w‖₁ + fused · ‖Dᵀw‖₁ + group · ‖w‖₂."""

from dataclasses import dataclass

import numpy as np

from mtlrepro.penalties.base import RowPenalty
from mtlrepro.penalties.group import group_shrink, length
from mtlrepro.penalties.jit import inlined, row_norm, row_prox
from mtlrepro.penalties.l1 import soft_threshold


@inlined
def fuse(row: np.ndarray, threshold: float) -> None:
    """The prox of total variation, by pulling a string taut.

    The result is a staircase whose running sum stays within `threshold` of the row's, and meets it
    at the end. Each stair is extended until no level between `low` and `high` is left.
    """
    start, carried, last = 0, 0.0, len(row) - 1
    while start <= last:
        total, low, high, low_end, high_end = carried, -np.inf, np.inf, start, start
        for t in range(start, last + 1):
            total += row[t]
            slack, per_visit = (threshold if t < last else 0.0), 1 / (t - start + 1)
            floor, ceiling = (total - slack) * per_visit, (total + slack) * per_visit
            if floor > high or ceiling < low:
                break
            if floor >= low:
                low, low_end = floor, t
            if ceiling <= high:
                high, high_end = ceiling, t
        steps_up = floor > high
        level, end, carried = (
            (high, high_end, -threshold) if steps_up else (low, low_end, threshold)
        )
        for t in range(start, end + 1):
            row[t] = level
        start = end + 1


@row_norm
def fused_norm(row: np.ndarray, weights: np.ndarray) -> float:
    l1, fused, group = weights[0], weights[1], weights[2]
    total = group * length(row) + l1 * abs(row[0])
    for t in range(1, len(row)):
        total += l1 * abs(row[t]) + fused * abs(row[t] - row[t - 1])
    return total


@row_prox
def fused_prox(row: np.ndarray, step: float, weights: np.ndarray, scratch: np.ndarray) -> None:
    """Exact in this order: no step undoes the ties and zeros of the step before it."""
    l1, fused, group = weights[0], weights[1], weights[2]
    fuse(row, step * fused)
    for t in range(len(row)):
        row[t] = soft_threshold(row[t], step * l1)
    group_shrink(row, step * group)


@dataclass(frozen=True)
class FusedSparseGroup(RowPenalty):
    """Tasks share most features, and a feature's weight changes at few visits."""

    l1: float
    fused: float
    group: float

    compiled_norm = fused_norm
    compiled_prox = fused_prox

    def radius(self, n_tasks: int) -> float:
        if self.l1 + self.group > 0 or n_tasks == 1:
            return self.l1 + self.group
        return 2 * self.fused / np.sqrt(n_tasks)  # a range is at least two standard deviations
