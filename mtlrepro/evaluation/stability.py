"""Stability selection (Meinshausen and Bühlmann, 2010), for each feature at each visit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.parallel import parallel_map
from mtlrepro.evaluation.search_cv import last_step


class Stability(NamedTuple):
    """`frequency` is features × tasks: the share of subsamples in which a weight is not zero."""

    frequency: pd.DataFrame
    fits: FitSummary


def stability_selection(
    estimator: BaseEstimator,
    X: pd.DataFrame | np.ndarray,
    Y: pd.DataFrame | np.ndarray,
    *,
    n_subsamples: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Stability:
    """Refit a sparse model on random halves of the subjects, and count what it selects.

    Parameters
    ----------
    estimator : a multi-task regressor, or a Pipeline that ends in one
        Its weights stay as given. Earlier steps are fitted within each half, and must keep the
        columns of X in place.
    X, Y : subjects × features and subjects × tasks
        NaN in Y is a missed visit. The column names of DataFrames label the result.

    Examples
    --------
    >>> from mtlrepro import TaskwiseLasso
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> stability_selection(TaskwiseLasso(0.2), X, X[:, :2], n_subsamples=10).frequency
         0    1
    0  1.0  0.0
    1  0.0  1.0
    2  0.0  0.0
    """
    last_step(estimator)
    X, Y = pd.DataFrame(X), pd.DataFrame(Y)
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows and Y has {len(Y)}.")
    if n_subsamples < 1:
        raise ValueError(f"n_subsamples must be at least 1, not {n_subsamples}.")
    rng, observed = np.random.default_rng(seed), Y.notna().to_numpy()
    # Arrays are quicker, but names show whether a pipeline has kept the columns.
    features = X.rename(columns=str) if isinstance(estimator, Pipeline) else X.to_numpy()
    jobs = [(estimator, features, Y.to_numpy(), _half(observed, rng)) for _ in range(n_subsamples)]
    selected, fits = zip(
        *parallel_map(_select, jobs, n_jobs=n_jobs, description="Subsamples", cached=False),
        strict=True,
    )
    frequency = pd.DataFrame(np.mean(selected, axis=0), X.columns, Y.columns)
    return Stability(frequency, FitSummary.total(fits))


def _half(observed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Take every second subject of each pattern of attendance, so that late visits keep half."""
    return np.lexsort([rng.random(len(observed)), *observed.T])[rng.integers(2) :: 2]


def _select(
    estimator: BaseEstimator, X: Any, Y: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, FitSummary]:
    fitted = clone(estimator).fit(X.take(rows, axis=0), Y[rows])
    model, _ = last_step(fitted)
    if isinstance(fitted, Pipeline) and list(fitted[:-1].get_feature_names_out()) != list(X):
        raise ValueError("The pipeline must keep the columns of X, with their names and order.")
    gap = model.dual_gap_ / (model.objective_ or 1)
    return model.coef_.T != 0, FitSummary(1, gap, int(gap > model.tol))
