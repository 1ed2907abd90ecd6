"""Which columns become features, and how categories become numbers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from mtlrepro.datasets.readers.cells import is_text
from mtlrepro.datasets.readers.files import fold
from mtlrepro.datasets.readers.report import Report, listing
from mtlrepro.datasets.readers.source import Joined

MAX_LEVELS = 20
MAX_MISSING_SHARE = 0.5
ID_NAME = re.compile(
    r"(subject|subj|sub|patient|participant|record|case|row|image|scan|site|study|s|pt|pat|r|p|e)"
    r"(u?id|no|num|number|#|names?)|subject|patient|participant|u?id|mrn|index|row|#|no\.?|\.+\d+"
    r"|unnamed:?\d+"
)
DATE_WORDS = {"date", "dob", "examdate", "rundate", "scandate", "visitdate", "birthdate"}
DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*")


def words(name: str) -> list[str]:
    """The words and numbers of a name: "CogW02_total" has cog, w, 2 and total."""
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return [str(int(word)) if word.isdecimal() else word.lower() for word in found]


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.fullmatch(fold(name))) or words(name)[-1:] == ["id"]


def matching(joined: Joined, patterns: Sequence[str]) -> list[str]:
    """The columns that `patterns` name, where * stands for any text. Each must name one."""
    columns = []
    for pattern in patterns:
        if "*" in pattern and not joined.has(pattern):
            glob = pattern.casefold().replace("[", "[[]")
            found = [column for column in joined.columns if fnmatchcase(column.casefold(), glob)]
            if not found:
                raise ValueError(f"No column matches {pattern!r}: {listing(joined.columns)}.")
            columns += found
        else:
            columns.append(joined.spelling(pattern))
    return list(dict.fromkeys(columns))


def choose_columns(
    joined: Joined,
    features: Sequence[str],
    exclude: Sequence[str],
    outcomes: Collection[str],
    suspects: dict[str, list[str]],
    report: Report,
) -> list[str]:
    """The columns asked for, or all. Ids and `suspects`, by reason, stay only if named in full."""
    taken = {joined.spelling(name) for name in outcomes if joined.has(name)}
    named = set(matching(joined, [pattern for pattern in features if "*" not in pattern]))
    if both := named & taken:
        raise ValueError(f"Column {both.pop()!r} has another role, so it cannot be a feature too.")
    asked = matching(joined, features) if features else joined.columns
    columns = [column for column in asked if column not in taken]
    report.left_out([c for c in joined.columns if c not in {*asked, *taken}], "not asked for")
    reasons = {"as excluded": matching(joined, exclude)}
    suspects = {
        "as ids or row numbers": [column for column in columns if _is_id(joined, column)],
        "as named for a date": [column for column in columns if DATE_WORDS & {*words(column)}],
        **suspects,
    }
    for reason, found in suspects.items():
        reasons[f"{reason} (name one under features to keep it)"] = [*set(found) - named]
    for reason, found in reasons.items():
        unwanted = set(found)
        report.left_out([column for column in columns if column in unwanted], reason)
        columns = [column for column in columns if column not in unwanted]
    return columns


def _is_id(joined: Joined, column: str) -> bool:
    if is_id_name(column):
        return True
    table = joined.first(column)
    cells = table.cells[column].to_numpy()
    if cells.dtype.kind != "f" or len(cells) < 5 or (cells[:50] != cells[:50].round()).any():
        return False
    if not np.isfinite(cells).all():
        return False
    follows_rows = np.ptp(cells - table.cells.index) == 0 and cells.min() <= table.cells.index.min()
    counts_rows = cells.min() <= 1 and (np.diff(np.sort(cells)) == 1).all()
    return bool(follows_rows or counts_rows or (cells == table.subjects.to_numpy()).all())


@dataclass(frozen=True)
class Encoding:
    """The feature columns in order, with the levels of each category, or None for numbers."""

    levels: dict[str, list[str] | None]

    def apply(self, joined: Joined) -> pd.DataFrame:
        encoded = {}
        for column, levels in self.levels.items():
            if levels is None:
                encoded[column] = joined.numbers(column).to_numpy()
            else:
                encoded |= _indicators(joined, column, levels)
        return pd.DataFrame(encoded, joined.subjects)


def learn_encoding(
    joined: Joined, columns: Sequence[str], categorical: Sequence[str], report: Report
) -> Encoding:
    """Keep numbers and categories. Leave out what is mostly empty, dates and free text."""
    categories = set(matching(joined, categorical))
    levels: dict[str, list[str] | None] = {}
    dropped: dict[str, list[str]] = {}
    for column in columns:
        cells = joined.first(column).cells[column]
        if is_mostly_empty(cells):
            dropped.setdefault("as mostly empty", []).append(column)
        elif column not in categories and 2 * is_text(cells).sum() <= cells.count():
            levels[column] = None
        else:
            found = distinct_levels(joined.first(column).text(column))
            if reason := _why_not_categories(found, cells.count(), column in categories):
                dropped.setdefault(reason, []).append(column)
            else:
                levels[column] = found
                report.note(f"Encoded {column!r} as categories: {listing(found, MAX_LEVELS)}.")
    for reason, names in dropped.items():
        report.left_out(names, reason)
    return Encoding(levels)


def is_mostly_empty(cells: pd.Series | pd.DataFrame) -> pd.Series:
    return cells.isna().mean() > MAX_MISSING_SHARE


def distinct_levels(text: pd.Series) -> list[str]:
    """The commonest spelling of each value, with numbers first and in order of size."""
    spellings = text[text != ""].value_counts().index
    levels = {fold(level): level for level in reversed(spellings)}
    sizes = pd.to_numeric(pd.Series(list(levels), list(levels), dtype=object), errors="coerce")
    return [levels[key] for key in sizes.sort_index().sort_values(kind="stable").index]


def _why_not_categories(levels: list[str], n_filled: int, is_asked: bool) -> str | None:
    if len(levels) < 2:
        return "as the same text for everyone"
    if is_asked:
        return None
    if all(map(DATE.fullmatch, levels)):
        return "as dates"
    if len(levels) > min(MAX_LEVELS, max(3, n_filled // 2)):
        return "as text with too many values to be categories"
    return None


def _indicators(joined: Joined, column: str, levels: list[str]) -> dict[str, np.ndarray]:
    table = joined.holder(column)
    keys = table.text(column).map(fold)
    unknown = ~keys.isin(["", *map(fold, levels)])
    table.refuse(unknown, column, f"was not seen in training, which had {listing(levels)}.")
    return {
        f"{column}={level}": np.where(keys == "", np.nan, keys == fold(level))
        for level in (levels[1:] if len(levels) == 2 else levels)
    }


def report_features(X: pd.DataFrame, report: Report, paper: int | None = None) -> None:
    if X.columns.empty:
        raise ValueError(f"No column is left as a feature. {' '.join(report.choices)}")
    report.count(X.shape[1], "features", paper)
    report.count(X.isna().to_numpy().sum(), "missing feature values, to be imputed when fitting")
