"""Imputing and scaling that learn from training rows only."""

import numpy as np


def standardise(X: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Fill gaps with the means of `reference`, then centre and scale as `reference` would be.

    A column that does not vary in `reference` becomes zero.
    """
    known = ~np.isnan(reference)
    mean = reference.sum(axis=0, where=known) / known.sum(axis=0).clip(1)
    spread = np.sqrt(np.square(reference - mean).sum(axis=0, where=known) / len(reference))
    varies = np.fmax.reduce(reference) > np.fmin.reduce(reference)
    return np.divide(X - mean, spread, out=np.zeros_like(X), where=varies & ~np.isnan(X))
