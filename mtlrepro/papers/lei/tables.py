"""Means over the folds with their intervals, and the layout of the paper's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mtlrepro.evaluation.comparisons import Estimate, mean_interval
from mtlrepro.papers.claims import Verdict
from mtlrepro.papers.lei.protocol import SELECTORS

CELL = ("method", "classifier", "metric")


def estimate(values: pd.Series) -> Estimate:
    """The mean of values indexed by repeat and fold.

    The folds of one cohort overlap, and get Nadeau and Bengio's correction. Where there is one
    fold, each repeat is an independent cohort.
    """
    n_folds = values.index.get_level_values("fold").nunique()
    effect, low, high, n = mean_interval(values, 1 / (n_folds - 1) if n_folds > 1 else 0.0)
    # Methods often tie exactly, and rounding error must not pass for a lead.
    return Estimate(round(effect, 9) + 0.0, round(low, 9), round(high, 9), n)


def by_fold(scores: pd.DataFrame, **where: object) -> pd.Series:
    """Each fold's mean over the scores whose columns hold the given values."""
    chosen = scores[list(where)].eq(pd.Series(where)).all(axis="columns")
    return scores[chosen].groupby(["repeat", "fold"])["value"].mean()


def summarise(scores: pd.DataFrame, by: Sequence[str] = CELL) -> pd.DataFrame:
    """The `mean` of each group, and its 95% interval from `low` to `high`."""
    groups = scores.set_index(["repeat", "fold"]).groupby(list(by), sort=False)["value"]
    rows = [(*key, *estimate(values)[:3]) for key, values in groups]
    return pd.DataFrame(rows, columns=[*by, "mean", "low", "high"])


def differences(scores: pd.DataFrame, column: str, reference: str) -> pd.DataFrame:
    """The other scores, each less the one on the same fold for which `column` is `reference`."""
    keys = [key for key in scores if key not in (column, "value")]
    is_reference = scores[column] == reference
    base = scores.loc[is_reference, [*keys, "value"]].rename(columns={"value": "base"})
    paired = scores[~is_reference].merge(base, on=keys)
    return paired.assign(value=paired["value"] - paired.pop("base"))


def standings(scores: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """For ACC and for AUC, averaged over the classifiers: how the selectors stand on one cohort."""
    return {metric: _standing(scores[scores["metric"] == metric]) for metric in ("ACC", "AUC")}


def _standing(scores: pd.DataFrame) -> dict[str, Any]:
    means = scores.groupby("method", sort=False)["value"].mean()
    selectors = means[list(SELECTORS)]
    ours = by_fold(scores, method="MSLRL")
    rivals = means.index.drop("MSLRL")
    leads = {m: Verdict.above(estimate(ours - by_fold(scores, method=m))).status for m in rivals}
    return {
        "means": means.to_dict(),
        "best": selectors.idxmax(),
        "worst": selectors.idxmin(),
        "place": int((selectors > selectors["MSLRL"] + 1e-9).sum() + 1),
        "clearly_behind": [method for method, lead in leads.items() if lead == "supported"],
        "clearly_ahead": [method for method, lead in leads.items() if lead == "contradicted"],
    }


def lay_out(summary: pd.DataFrame, columns: str = "metric") -> pd.DataFrame:
    """A column for each value of `columns`, with cells such as "67.8 ± 3.1"."""
    half_widths = (summary["high"] - summary["mean"]).to_numpy()
    text = [
        f"{mean:.1f}" + f" ± {half:.1f}" * bool(np.isfinite(half))
        for mean, half in zip(summary["mean"], half_widths, strict=True)
    ]
    rows = [key for key in summary if key not in (columns, "mean", "low", "high")]
    table = summary.assign(text=text).pivot_table("text", rows, columns, "first", sort=False)
    in_order = summary[rows].drop_duplicates().set_index(rows).index
    return table.loc[in_order].rename_axis(index=[row.capitalize() for row in rows], columns=None)
