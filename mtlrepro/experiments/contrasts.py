"""Means and paired differences of scores, with the interval that their sampling calls for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mtlrepro.evaluation.comparisons import Estimate, mean_interval
from mtlrepro.experiments.out_of_fold import by_fold, fold_columns

SAMPLE = ["repeat", "fold"]


def samples(scores: pd.DataFrame, **where: object) -> pd.Series:
    """Each repeat's and fold's mean over the scores whose columns hold the given values."""
    chosen = np.ones(len(scores), bool)
    for column, value in where.items():
        chosen &= scores[column].isin([value]).to_numpy()
    return by_fold(scores[chosen]).groupby(SAMPLE)["value"].mean()


def estimate(values: pd.Series, scores: pd.DataFrame | None = None) -> Estimate:
    """The mean of `samples`, or of their differences. `scores` are those that they came from.

    Folds and splits of one cohort overlap, and get Nadeau and Bengio's correction at the smallest
    training share. Otherwise each repeat is an independent cohort.
    """
    n_folds = values.index.get_level_values("fold").nunique()
    test_share = 1 / n_folds if n_folds > 1 else 0.0
    train_share = 1 - test_share
    if scores is not None and "resampled" in scores and (scores["resampled"] == "splits").any():
        train_share = scores["train_share"].min()
        test_share = test_share or 1 - train_share
    effect, low, high, n = mean_interval(values, test_share / train_share)
    # Methods often tie exactly, and rounding error must not pass for a lead.
    return Estimate(round(effect, 9) + 0.0, round(low, 9) + 0.0, round(high, 9) + 0.0, n)


def summarise(scores: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Each group's `mean`, its 95% interval from `low` to `high`, and the scores' `sd`."""
    summary = scores.groupby(list(by), sort=False)["value"].agg(mean="mean", sd="std")
    groups = by_fold(scores).set_index("fold").groupby(list(by), sort=False)
    ends = {key: estimate(group["value"], group)[1:3] for key, group in groups}
    summary[["low", "high"]] = [ends[key if len(by) > 1 else (key,)] for key in summary.index]
    return summary.reset_index()


def differences(scores: pd.DataFrame, column: str, reference: str) -> pd.DataFrame:
    """The other scores, each less the one on the same split for which `column` is `reference`."""
    numbers = ["value", *fold_columns(scores)]
    keys = [key for key in scores if key not in (column, *numbers)]
    is_reference = scores[column] == reference
    if not is_reference.any():
        known = ", ".join(map(str, scores[column].unique()))
        raise ValueError(f"There is no {column} {reference!r}. Choose from {known}.")
    base = scores.loc[is_reference, [*keys, *numbers]]
    paired = scores[~is_reference].merge(base, on=keys, suffixes=("", " base"))
    return paired.assign(**{n: paired[n] - paired[f"{n} base"] for n in numbers})[list(scores)]
