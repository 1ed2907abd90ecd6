"""Summaries of our scores, and the paper's printed tables, in one layout."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import pandas as pd

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.papers.wang.protocol import METHODS

BASELINES = ("Training mean", "Baseline score")
CELL = ["target", "protocol", "tuning", "metric", "visit", "method"]
HEADINGS = {"target": "Score", "tuning": "Tuned by", "measure": "Measure", "protocol": "Protocol"}


def printed(table: str) -> pd.DataFrame:
    """Return Table "I", "II" or "III" as Wang et al. print it (CC BY 4.0), misprints included."""
    with (files(__package__) / "printed.csv").open() as file:
        cells = pd.read_csv(file, keep_default_na=False)
    return cells[cells.pop("table") == table].assign(protocol="printed (ADNI)")


def misprints(table: str) -> pd.DataFrame:
    """The doubtful cells of a printed table, each with its reason."""
    cells = printed(table).query("misprint != ''")
    cells = cells.assign(Measure=_measures(cells), Printed=_text(cells), Doubt=cells["misprint"])
    columns = ["target", "tuning", "Measure", "method", "Printed", "Doubt"]
    return cells[columns].rename(columns=HEADINGS | {"method": "Method"})


def summarise(scores: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return each method's mean and standard deviation over the repeats, in each group."""
    groups = scores.groupby([*by, "method"], sort=False)["value"]
    return groups.agg(mean="mean", sd="std").reset_index()


def beside_printed(table: str, scores: pd.DataFrame, cohorts: Sequence[Cohort]) -> pd.DataFrame:
    """Summarise our scores, after those printed cells that describe the same scores and visits."""
    targets = scores["cohort"].map({cohort.name: cohort.target for cohort in cohorts})
    ours = summarise(scores.assign(target=targets).query("metric != 'visit nMSE'"), CELL[:-1])
    theirs = printed(table).merge(ours[["target", "visit"]].drop_duplicates())
    return pd.concat([theirs, ours], ignore_index=True).fillna({"misprint": ""})


def lay_out(cells: pd.DataFrame, methods: Sequence[str] = METHODS) -> pd.DataFrame:
    """Arrange cells as the paper does, with a column for each method. A dagger marks a misprint."""
    cells = cells[cells["method"].isin(methods)]
    cells = cells.assign(measure=_measures(cells))
    rows = [row for row in HEADINGS if row != "tuning" or cells["tuning"].nunique() > 1]
    table = _pivot(cells, rows)
    table = table[[method for method in methods if method in table]]
    return table.rename_axis(index=[HEADINGS[row] for row in rows], columns=None)


def compare(scores: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Tabulate overall nMSE, with a row for each group and a column for each method."""
    cells = summarise(scores.query("metric == 'nMSE'"), by).assign(misprint="")
    table = _pivot(cells, list(by))[cells["method"].unique()]
    headings = [key.removeprefix("n_").replace("_", " ").capitalize() for key in by]
    return table.rename_axis(index=headings, columns=None)


def _pivot(cells: pd.DataFrame, rows: list[str]) -> pd.DataFrame:
    """Spread the methods over columns. Labels keep the order in which they first appear."""
    cells = cells.assign(**{key: pd.Categorical(cells[key], cells[key].unique()) for key in rows})
    return (
        cells.assign(text=_text(cells))
        .pivot(index=rows, columns="method", values="text")
        .sort_index()
    )


def _measures(cells: pd.DataFrame) -> pd.Series:
    return cells["metric"].where(cells["metric"] != "rMSE", "rMSE " + cells["visit"])


def _text(cells: pd.DataFrame) -> list[str]:
    return [
        "undefined"
        if np.isnan(mean)
        else f"{mean:.3f}" + f" ± {sd:.3f}" * bool(np.isfinite(sd)) + " †" * bool(misprint)
        for mean, sd, misprint in zip(cells["mean"], cells["sd"], cells["misprint"], strict=True)
    ]
