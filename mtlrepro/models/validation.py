"""Checks on data and settings, with messages that name the cause."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

OUTCOMES = {"dtype": np.float64, "ensure_2d": False, "ensure_all_finite": "allow-nan"}


def check_data(estimator: BaseEstimator, X: Any, Y: Any) -> tuple[np.ndarray, np.ndarray]:
    """X and Y as floats. Y keeps its dimensions, and may hold NaN."""
    X, Y = validate_data(estimator, X, Y, validate_separately=({"dtype": np.float64}, OUTCOMES))
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows but Y has {len(Y)}: each row is one subject.")
    return X, Y


def check_outcomes(Y: Any) -> np.ndarray:
    """Subjects × tasks, with NaN for a missed visit."""
    Y = check_array(Y, input_name="Y", **OUTCOMES)
    return Y.reshape(len(Y), -1)


def check_weights(values: Any, name: str, size: int, of: str) -> np.ndarray | None:
    """One finite, non-negative number for each row or feature."""
    if values is None:
        return None
    weights = np.asarray(values, dtype=float)
    if weights.shape != (size,):
        raise ValueError(f"{name} has shape {weights.shape}, but X has {size} {of}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    return weights


def check_observed(Y: np.ndarray, sample_weight: np.ndarray | None) -> None:
    if sample_weight is not None and not sample_weight.any():
        raise ValueError(
            "sample_weight is zero in every row: at least one weight must be positive."
        )
    counted = Y if sample_weight is None else Y[sample_weight > 0]
    for task in np.flatnonzero(np.isnan(counted).all(axis=0)):
        raise ValueError(
            f"Task {task} is never observed: column {task} of Y is NaN in every training row."
        )


def check_settings(estimator: BaseEstimator, *names: str) -> None:
    """The named settings are finite and not negative, and max_iter is a count."""
    for name in names:
        value = getattr(estimator, name)
        if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            raise ValueError(f"{name} must be a finite number and not negative; got {value!r}.")
    max_iter = getattr(estimator, "max_iter", 1)
    if not (isinstance(max_iter, Integral) and int(max_iter) > 0):
        raise ValueError(f"max_iter must be a positive integer; got {max_iter!r}.")


def check_scales(scales: Any) -> np.ndarray:
    scales = np.atleast_1d(np.asarray(scales, dtype=float))
    if scales.ndim != 1 or not scales.size or not (np.isfinite(scales) & (scales >= 0)).all():
        raise ValueError("scales must be a list of finite numbers, none of them negative.")
    return scales
