"""Columns whose names show that they were not known at the baseline."""

from collections.abc import Sequence
from itertools import pairwise

from mtlrepro.datasets.readers.features import words
from mtlrepro.datasets.readers.files import fold

FUTURE_NAMES = {"status", "event", "futime", "fu", "nvisits"}
FUTURE_WORDS = {
    *("death", "died", "dead", "survival", "censored", "censor", "dropout", "withdrew"),
    *("converted", "converter", "conversion", "outcome", "followup", "future", "final", "last"),
}


def future_columns(columns: Sequence[str], follow_ups: Sequence[str]) -> list[str]:
    """Those named for an outcome, or for a visit as late as the first of `follow_ups`.

    With follow-ups MMSE_W2 and MMSE_W3, that takes in Weight_W2 and Weight_W4 but not Weight_W1.
    """
    marks = [found[-1] for name in follow_ups if (found := _numbered_words(name))]
    earliest = dict(sorted(marks, reverse=True))
    spelt = {tuple(words(column)) for column in columns}
    bare_numbers = {words(name)[1] for name in follow_ups if len(words(name)) == 2}

    def is_future(column: str) -> bool:
        parts = words(column)
        return (
            fold(column) in FUTURE_NAMES
            or not FUTURE_WORDS.isdisjoint([*parts, *map("".join, pairwise(parts))])
            or any(word in earliest and n >= earliest[word] for word, n in _numbered_words(column))
            # adas_12 goes with mmse_12, unless it is one of a run such as roi_11, roi_12.
            or (len(parts) > 1 and parts[-1] in bare_numbers and not _is_in_run(parts, spelt))
        )

    return [column for column in columns if is_future(column)]


def _numbered_words(name: str) -> list[tuple[str, int]]:
    return [(word, int(number)) for word, number in pairwise(words(name)) if number.isdecimal()]


def _is_in_run(parts: list[str], spelt: set[tuple[str, ...]]) -> bool:
    *stem, last = parts
    return not last.isdecimal() or any((*stem, str(int(last) + d)) in spelt for d in (-1, 1))
