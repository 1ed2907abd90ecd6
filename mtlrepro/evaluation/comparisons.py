"""Means of repeated measurements, with 95% intervals that respect how they were repeated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


class Estimate(NamedTuple):
    """A mean and its 95% interval, from `n` values. With one value the interval is NaN."""

    effect: float
    low: float
    high: float
    n: int


def mean_interval(values: ArrayLike, test_to_train: float = 0.0) -> Estimate:
    """Estimate the mean of `values`, leaving out those that are NaN.

    For independent cohorts this is Student's t interval. Splits of one cohort overlap, so their
    spread understates the uncertainty: give the ratio of test rows to training rows, and the
    variance is scaled by 1/n + `test_to_train` instead of 1/n (Nadeau and Bengio, 2003).
    """
    sample = _defined(values)
    n = len(sample)
    if n < 2:
        return Estimate(float(sample[0]) if n else np.nan, np.nan, np.nan, n)
    return _t_interval(sample.mean(), sample.var(ddof=1) * (1 / n + test_to_train), n)


def spread_ratio_interval(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Estimate sd(first) / sd(second) from paired values (Pitman, 1939; Morgan, 1939)."""
    pairs = np.column_stack([first, second]).astype(float)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    n = len(pairs)
    if n < 3 or not np.ptp(pairs, axis=0).all():
        return Estimate(np.nan, np.nan, np.nan, n)
    ratio = np.divide(*pairs.std(axis=0))
    unshared = 1 - np.corrcoef(pairs.T)[0, 1] ** 2
    k = 1 + 2 * unshared * special.stdtrit(n - 2, 0.975) ** 2 / (n - 2)
    width = np.sqrt(k + np.sqrt(k**2 - 1))
    return Estimate(float(ratio), float(ratio / width), float(ratio * width), n)


def _defined(values: ArrayLike) -> np.ndarray:
    sample = np.asarray(values, dtype=float)
    return sample[np.isfinite(sample)]


def _t_interval(mean: float, variance: float, n: int) -> Estimate:
    half_width = special.stdtrit(n - 1, 0.975) * np.sqrt(variance)
    return Estimate(float(mean), float(mean - half_width), float(mean + half_width), n)
