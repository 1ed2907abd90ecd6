"""Stability selection (Meinshausen and Bühlmann, 2010), with a bound on the false features.

The bound is Shah and Samworth's (2013), for complementary halves. It assumes that a useless
feature is chosen no more often than an average one, with a frequency whose distribution has one
peak. A feature that stands in for a correlated true one is not useless in this sense.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.parallel import parallel_map
from mtlrepro.evaluation.search_cv import last_step
from mtlrepro.models.validation import check_one_matrix, check_outcomes, check_weights

LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.6, 0.9


@dataclass(frozen=True)
class Stability:
    """What the halves chose. It unpacks as `frequency, fits`.

    Attributes
    ----------
    frequency : DataFrame, features × tasks
        The share of halves in which a weight is not zero.
    fits : FitSummary
        How many fits there were, and how well they converged.
    votes : Series
        The share of halves in which a feature is among the `n_votes` strongest. Unpenalised
        covariates are in every fit, so they get no votes.
    n_votes : int
        How many features each half votes for.
    threshold : float
        The share of votes that a feature needs. It is above 1 if there are too few halves.

    Examples
    --------
    >>> import numpy as np
    >>> from mtlrepro import TaskwiseLasso
    >>> from mtlrepro.evaluation import stability_selection
    >>> X = np.random.default_rng(0).normal(size=(60, 20))
    >>> int(stability_selection(TaskwiseLasso(0.1), X, X[:, [3]]).votes.argmax())
    3
    """

    frequency: pd.DataFrame
    fits: FitSummary
    votes: pd.Series
    n_votes: int
    threshold: float

    @property
    def selected(self) -> list[Any]:
        """The names of the features that reach the threshold, the most stable first."""
        passed = self.votes[self.votes >= self.threshold]
        return passed.sort_values(ascending=False, kind="stable").index.tolist()

    def __iter__(self) -> Iterator[Any]:
        return iter((self.frequency, self.fits))


def stability_selection(
    estimator: BaseEstimator,
    X: pd.DataFrame | np.ndarray,
    Y: pd.DataFrame | np.ndarray,
    *,
    n_subsamples: int = 100,
    max_false: float = 1.0,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Stability:
    """Refit a sparse model on random halves of the subjects, and keep the features that recur.

    Each half votes for its few strongest features, so the error control holds however weak the
    penalty is.

    Parameters
    ----------
    estimator : a multi-task regressor, or a Pipeline that ends in one
        Its weights stay as given. Earlier steps are fitted within each half, and must keep the
        columns of X in place.
    X, Y : subjects × features and subjects × tasks
        NaN in Y is a missed visit. The column names of DataFrames label the result.
    n_subsamples : int
        The number of halves. Fewer of them call for a higher threshold.
    max_false : float
        The bound on the expected number of false features among those selected.
    seed : int
        Draws the halves.
    n_jobs : int, optional
        Processes. The result does not depend on it.

    Returns
    -------
    Stability
        With `selected`, `votes`, `threshold` and `frequency`.

    Examples
    --------
    >>> import numpy as np
    >>> from mtlrepro import TaskwiseLasso
    >>> from mtlrepro.evaluation import stability_selection
    >>> X = np.random.default_rng(0).normal(size=(100, 20))
    >>> stability_selection(TaskwiseLasso(0.2), X, X[:, :2], n_subsamples=20).selected
    [0, 1]
    """
    model, _ = last_step(estimator)
    check_one_matrix(X)
    X, Y = pd.DataFrame(X), pd.DataFrame(Y)
    if len(X) != len(Y):
        raise ValueError(f"X has {len(X)} rows and Y has {len(Y)}.")
    if n_subsamples < 1:
        raise ValueError(f"n_subsamples must be at least 1, not {n_subsamples}.")
    if not 0 < max_false < np.inf:
        raise ValueError(f"max_false must be a positive number, not {max_false}.")
    factors = check_weights(model.penalty_factor, "penalty_factor", X.shape[1], "features")
    outcomes = check_outcomes(Y)
    # Arrays are quicker, but names show whether a pipeline has kept the columns.
    features = X.rename(columns=str) if isinstance(estimator, Pipeline) else np.ascontiguousarray(X)
    halves = _halves(~np.isnan(outcomes), n_subsamples, np.random.default_rng(seed))
    jobs = [(estimator, features, outcomes, rows) for rows in halves]
    results = parallel_map(_refit, jobs, n_jobs=n_jobs, description="Subsamples")
    nonzero, strengths, fits = zip(*results, strict=True)

    # A constant column can never be chosen, so it must not make the others' chances look small.
    competes = (X.max() > X.min()).fillna(False).to_numpy(bool) & (factors is None or factors > 0)
    n_features, n_pairs = max(competes.sum(), 1), max(n_subsamples // 2, 1)
    allowed = max_false * n_features / _false_per_vote(HIGHEST_THRESHOLD, n_pairs)
    n_votes = max(int(np.sqrt(allowed)), 1)
    ballots = _strongest(np.array(strengths) * competes, n_votes)
    thresholds = (
        np.arange(np.ceil(LOWEST_THRESHOLD * n_subsamples), n_subsamples + 1) / n_subsamples
    )
    n_false = ballots.sum(axis=1).mean() ** 2 / n_features * _false_per_vote(thresholds, n_pairs)
    return Stability(
        pd.DataFrame(np.mean(nonzero, axis=0), X.columns, Y.columns),
        FitSummary.total(fits),
        pd.Series(ballots.mean(axis=0), X.columns),
        n_votes,
        float(thresholds[n_false <= max_false].min(initial=np.inf)),
    )


def _false_per_vote(threshold: Any, n_pairs: int) -> np.ndarray:
    """With q votes among d features, at most this times q²/d false ones pass, on average."""
    step = 1 / (2 * n_pairs)
    low = 1 / np.maximum(2 * (2 * threshold - 1 - step), np.finfo(float).eps)
    return np.where(threshold <= 0.75, low, 4 * (1 - threshold + step) / (1 + 2 * step))


def _strongest(strengths: np.ndarray, count: int) -> np.ndarray:
    """A mask of each row's `count` largest entries, but for zeros."""
    ranks = np.argsort(-strengths, axis=1, kind="stable").argsort(axis=1)
    return (ranks < count) & (strengths > 0)


def _halves(observed: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Complementary pairs. Each pattern of attendance is halved, so that late visits keep half."""
    orders = [np.lexsort([rng.random(len(observed)), *observed.T]) for _ in range(0, count, 2)]
    return [order[start::2] for order in orders for start in (0, 1)][:count]


def _refit(
    estimator: BaseEstimator, X: Any, Y: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, FitSummary]:
    """Which weights are not zero, and how far each feature moves the standardised scores."""
    X, Y, estimator = X.take(rows, axis=0), Y[rows], clone(estimator)
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        steps, names = estimator[:-1], list(X)
        X = steps.fit_transform(X, Y)
        if list(steps.get_feature_names_out()) != names:
            raise ValueError("The pipeline must keep the columns of X, with their names and order.")
    model = last_step(estimator)[0].fit(X, Y)
    spreads = np.nanstd(Y, axis=0)
    effects = model.coef_.T / np.where(spreads > 0, spreads, np.inf)
    strengths = np.linalg.norm(effects, axis=1) * np.asarray(X, dtype=float).std(axis=0)
    gap = getattr(model, "dual_gap_", 0.0) / (model.objective_ or 1)
    return model.coef_.T != 0, strengths, FitSummary(1, gap, int(gap > model.tol))
