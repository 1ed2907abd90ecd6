"""A wide X in single precision, for a quick look at every feature's correlation.

The products come with a bound on their rounding, so a feature can be ruled out for certain.
"""

import numpy as np

from mtlrepro.penalties.jit import kernel
from mtlrepro.penalties.lanes import LANES, lanes
from mtlrepro.penalties.rows import SINGLE, in_lanes, padded, zeros
from mtlrepro.solvers.products import subtract_product

WIDTH = 8 * LANES  # features in a panel, whose products stay in the fastest cache
SHORTEST = 1e-15  # a column's length, at which its squares could vanish in single precision


class Panels:
    """The columns of X less `origin`, a few at a time."""

    def __init__(self, X: np.ndarray, origin: np.ndarray) -> None:
        self.n_features, count = X.shape[1], -(-X.shape[1] // WIDTH)
        # NumPy's own allocation gets large pages, which are quicker to fill.
        rows = zeros.py_func((count * padded(len(X)), WIDTH), SINGLE)
        self.panels = rows.reshape(count, -1, WIDTH)
        lengths = np.sqrt(fill(self.panels, X, origin)[: self.n_features]) + SHORTEST
        # Each of a sum's terms can add one rounding. `eps` is two of those.
        self.errors = lengths * (len(X) + 2) * np.finfo(np.float32).eps

    def times(self, R: np.ndarray) -> np.ndarray:
        """R @ X, padded. An entry is off by at most its feature's error times its row's length."""
        size = np.abs(R).max() or 1.0
        products = np.empty((len(R), padded(self.n_features)))
        multiply(products, in_lanes(R / size, SINGLE), size, self.panels)
        return products


@kernel
def fill(panels: np.ndarray, X: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Returns each column's sum of squares."""
    squares = np.zeros((len(panels), WIDTH))
    for p in range(len(panels)):
        panel, columns, centres = panels[p], X[:, p * WIDTH : (p + 1) * WIDTH], origin[p * WIDTH :]
        for i in range(len(X)):
            for j in range(columns.shape[1]):
                panel[i, j] = columns[i, j] - centres[j]
        for j in range(WIDTH // LANES):
            total = 0.0
            for value in lanes(panel)[:, j]:
                total += value * value
            lanes(squares)[p, j] = total
    return squares.reshape(-1)


@kernel
def multiply(out: np.ndarray, R: np.ndarray, size: float, panels: np.ndarray) -> None:
    """out = size · R @ X."""
    negatives = zeros((len(R), WIDTH), R)
    for p in range(len(panels)):
        subtract_product(negatives, panels[p : p + 1], R, None)
        for t in range(len(R)):
            part, sums = lanes(out)[t, p * WIDTH // LANES :], lanes(negatives)[t]
            for j in range(min(len(sums), len(part))):
                part[j], sums[j] = -size * sums[j], 0
