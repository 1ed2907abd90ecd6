"""Columns whose names show that they were not known at the baseline."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mtlrepro.datasets.readers.features import words
from mtlrepro.datasets.readers.files import fold

OUTCOME_NAMES = {"status", "event", "futime", "fu", "nvisits"}
OUTCOME_WORDS = {
    *("death", "died", "dead", "survival", "censored", "censor", "dropout", "withdrew"),
    *("converted", "converter", "conversion", "outcome", "followup", "future", "final", "last"),
}
NUMBER_APART = re.compile(r"(.+[_. ])(\d+)")


def future_in_wide(columns: Sequence[str], targets: Sequence[str]) -> list[str]:
    """With targets MMSE_W2 and MMSE_W3: Weight_W2 and Weight_W4, but not Weight_W1."""
    numbers = {found[2] for name in targets if (found := NUMBER_APART.fullmatch(name))}
    present = set(columns)

    def ends_like_a_target(column: str) -> bool:
        """adas_12 goes with mmse_12, unless it is one of a run such as roi_11, roi_12."""
        found = NUMBER_APART.fullmatch(column)
        if not found or found[2] not in numbers:
            return False
        return not any(f"{found[1]}{int(found[2]) + step}" in present for step in (-1, 1))

    earliest = _earliest(targets)
    return [c for c in columns if _is_outcome(c) or _is_later(c, earliest) or ends_like_a_target(c)]


def future_in_long(columns: Sequence[str], visit: str, visits: Sequence[str]) -> list[str]:
    """With visits 2 and 3 in a column Wave: YearsToW2 and wave3_score, but not a plain W2."""
    names = [*visits, *(f"{word}_{label}" for label in visits for word in (visit, visit[0]))]
    earliest = _earliest(names)
    return [c for c in columns if _is_outcome(c) or (len(words(c)) > 2 and _is_later(c, earliest))]


def _is_outcome(column: str) -> bool:
    parts = words(column)
    pairs = map("".join, pairwise(parts))
    return fold(column) in OUTCOME_NAMES or not OUTCOME_WORDS.isdisjoint([*parts, *pairs])


def _earliest(visits: Sequence[str]) -> dict[str, int]:
    """The lowest number after each word that marks a visit: {"m": 6} for M06 and M12."""
    marks = [found[-1] for name in visits if (found := _numbered_words(name))]
    return dict(sorted(marks, reverse=True))


def _is_later(column: str, earliest: dict[str, int]) -> bool:
    return any(word in earliest and n >= earliest[word] for word, n in _numbered_words(column))


def _numbered_words(name: str) -> list[tuple[str, int]]:
    return [(word, int(number)) for word, number in pairwise(words(name)) if number.isdecimal()]
