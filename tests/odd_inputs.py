"""Legal ways to spoil a design matrix, which a model must survive at its default settings."""

import numpy as np


def _repeat_first(X):
    return X[:, [0, 0, *range(2, X.shape[1])]]


ODD_INPUTS = {
    "shifted": lambda X: X + 1e5,
    "large": lambda X: X * 1e3,
    "mixed units": lambda X: X * np.geomspace(1e-3, 1e3, X.shape[1]),
    "duplicate": _repeat_first,
    "large duplicate": lambda X: 1e4 * _repeat_first(X),
    "near duplicate": lambda X: _repeat_first(X) + 1e-7 * X,
    "constant column": lambda X: np.where(np.arange(X.shape[1]) == 1, 0.1, X),
    "all constant": np.ones_like,
    "integer": lambda X: (3 * X).astype(int),
    "float32": lambda X: X.astype(np.float32),
}
