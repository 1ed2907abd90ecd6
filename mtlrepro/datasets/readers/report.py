"""What a reader understood, and the cohort that carries it."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mtlrepro.datasets.cohort import Cohort


@dataclass(repr=False)
class Report:
    """Each choice made, and the flow of counts. It names files, so it is shown and never saved."""

    choices: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)

    def note(self, choice: str) -> None:
        if choice not in self.choices:
            self.choices.append(choice)

    def left_out(self, columns: Iterable[str], reason: str) -> None:
        if columns := list(columns):
            self.note(f"Left out, {reason}: {listing(columns, most=30)}.")

    def count(self, number: int, what: str, paper: int | None = None) -> None:
        self.counts.append(f"{number:>9,}  {what}" + (f" (paper: {paper})" if paper else ""))

    def __str__(self) -> str:
        wrapper = textwrap.TextWrapper(92, "  - ", "    ", break_on_hyphens=False)
        return "\n".join(["Choices", *map(wrapper.fill, self.choices), "Counts", *self.counts])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReadCohort(Cohort):
    """A cohort from a user's files, which remembers how they were read."""

    report: Report
    read_inputs: Callable[[Any], pd.DataFrame]


def read_subjects(path: Any, *, like: Cohort, clinical: bool = False) -> pd.DataFrame:
    """Read new subjects, so that a model fitted on ``like.X`` can predict them.

    They need no follow-up scores and no label. Nothing is learnt from them: columns and
    categories are those of `like`.

    Parameters
    ----------
    path : path or list of paths
        Files, or an ADNI or PPMI folder, in the layout that `like` was read from.
    like : Cohort
        What a reader returned, or its ``with_baseline_feature()``.
    clinical : bool
        Append the columns of ``like.clinical``.

    Returns
    -------
    DataFrame
        A row for each subject, with the columns of ``like.X`` in order. NaN is a missing value.
    """
    if not isinstance(like, ReadCohort):
        raise ValueError(f"{like.name} was not read from files, so it has no layout to follow.")
    columns = list(like.X.columns)
    if clinical and like.clinical is not None:
        columns += list(like.clinical.columns)
    inputs = like.read_inputs(path)
    if absent := [column for column in columns if column not in inputs]:
        raise ValueError(f"The new subjects lack what the model was fitted on: {listing(absent)}.")
    if inputs.empty:
        raise ValueError("The files hold no subject with usable features at baseline.")
    return inputs[columns]


def listing(items: Iterable[object], most: int = 8) -> str:
    """Such as "a, b, c and 4 more"."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more
