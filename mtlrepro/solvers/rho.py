"""Choose ADMM's ρ. Any converges, and the fastest is near the penalty's slope."""

from math import sqrt

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.lanes import LANES, lane_sum, lanes
from mtlrepro.solvers.duality import Term, gauge

LEAST, MOST = 1e-11, 1e6
MOST_AT_FIRST = 0.5  # each feature's own curvature is 1


@inner_kernel
def first_rho(term: Term, scale: float, W: np.ndarray, correlation: np.ndarray) -> float:
    """Correlation over weight on the active features; with none, it falls with scale / α_max.

    The weights are averaged by their roots, so that one huge row cannot sway the mean.
    """
    dual = primal = count = 0.0
    for j in range(W.shape[1] // LANES):
        size = slope = 0.0
        for t in range(len(W)):
            size += lanes(W)[t, j] * lanes(W)[t, j]
            slope += lanes(correlation)[t, j] * lanes(correlation)[t, j]
        is_active = min(size * 1e24, 1.0)
        dual, primal, count = (
            dual + sqrt(slope) * is_active,
            primal + sqrt(sqrt(size)),
            count + is_active,
        )
    rho = 0.4 * lane_sum(dual) * lane_sum(count) / lane_sum(primal) ** 2
    if lane_sum(count) < 1:  # at α_max, rounding can leave a speck of a weight
        rho = 10 / gauge(term, scale, correlation)
    return max(rho, LEAST) if rho < MOST_AT_FIRST else MOST_AT_FIRST


@inner_kernel
def next_rho(
    rho: float,
    old_W: np.ndarray,
    W: np.ndarray,
    old_correlation: np.ndarray,
    correlation: np.ndarray,
) -> float:
    """After a round that did not finish, move halfway to the slope along the way that it went."""
    primal = dual = 1e-200
    for t in range(len(W)):
        for j in range(W.shape[1]):
            primal += (W[t, j] - old_W[t, j]) ** 2
            dual += (correlation[t, j] - old_correlation[t, j]) ** 2
    factor = sqrt(1.5 * sqrt(dual / primal) / rho)
    return min(max(rho * min(max(factor, 1 / 16), 16.0), LEAST), MOST)


@kernel
def on_ladder(rho: float) -> float:
    """The nearest power of four, so that neighbouring fits share an inverse."""
    return 4.0 ** np.rint(np.log2(rho) / 2)
