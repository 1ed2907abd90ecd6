"""Score the out-of-fold predictions of a whole cross-validation together."""

from collections.abc import Callable

import numpy as np
import pandas as pd

FOLD = "fold_"


def pooled(measure: Callable[[list[int]], np.ndarray], n_folds: int) -> list[dict[str, float]]:
    """The `value` of each number that `measure` takes of a list of folds, when given them all.

    Repeats of a cross-validation test the same subjects, so their spread says little. Each value
    therefore comes with every fold's share in it, as jackknife pseudo-values whose mean it is.
    They are what a fold would score alone, if a fold were large enough to score.
    """
    folds = list(range(n_folds))
    values = measure(folds)
    if n_folds == 1:
        return [{"value": value} for value in values.tolist()]
    without = np.array([measure(folds[:k] + folds[k + 1 :]) for k in folds])
    shares = values + (n_folds - 1) * (without.mean(axis=0) - without)
    return [
        {"value": value} | {f"{FOLD}{k}": share for k, share in enumerate(column)}
        for value, column in zip(values.tolist(), shares.T.tolist(), strict=True)
    ]


def fold_columns(scores: pd.DataFrame) -> list[str]:
    return [column for column in scores.columns.tolist() if column.startswith(FOLD)]


def by_fold(scores: pd.DataFrame) -> pd.DataFrame:
    """The scores with a row for each fold. A single split is fold 0."""
    if not (shares := fold_columns(scores)):
        return scores if "fold" in scores else scores.assign(fold=0)
    is_pooled = scores[shares].notna().any(axis="columns")
    plain = scores[~is_pooled].drop(columns=shares)
    plain = plain if "fold" in plain else plain.assign(fold=0)
    if not is_pooled.any():
        return plain
    labels = [column for column in plain if column not in ("fold", "value")]
    folds = (
        scores.loc[is_pooled, labels + shares].melt(labels, var_name="fold").dropna(subset="value")
    )
    return pd.concat([plain, folds.assign(fold=folds["fold"].map(shares.index))], ignore_index=True)
