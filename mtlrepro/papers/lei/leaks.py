"""Cross-validation done wrongly on purpose, to measure what the mistakes are worth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.subjects import Subjects, stratified_splits
from mtlrepro.experiments.runner import Outcome
from mtlrepro.papers.lei.nested import (
    Candidates,
    FoldReport,
    Selector,
    assess,
    evaluate,
    training_data,
    tune,
)
from mtlrepro.papers.lei.runner import outcome_of
from mtlrepro.papers.lei.selectors import Ranking, Training

# Whether features are ranked on all subjects, and whether the test folds do the tuning.
PROCEDURES = {
    "nested": (False, False),
    "tuned on the test folds": (False, True),
    "selected on all subjects": (True, False),
    "both mistakes": (True, True),
}


def cross_validate(methods: list[Selector], *arguments: Any) -> Iterator[Outcome]:
    return (outcome_of(_fold_reports(method, *arguments)) for method in methods)


def _fold_reports(
    method: Selector,
    subjects: Subjects,
    procedure: str,
    search: Candidates,
    n_folds: int,
    seed: int,
) -> list[FoldReport]:
    selects_outside, tunes_outside = PROCEDURES[procedure]
    splits = stratified_splits(subjects, n_folds, seed)
    if selects_outside:
        method = _ranking_everyone(method, subjects, search)
    if not tunes_outside:
        return [next(evaluate([method], split, search, seed)) for split in splits]
    choice = tune(method, splits, search)
    reused = choice._replace(fits=FitSummary(), n_classifier_fits=0)  # so fits are counted once
    return [assess(method, reused if k else choice, s, search) for k, s in enumerate(splits)]


def _ranking_everyone(method: Selector, subjects: Subjects, search: Candidates) -> Selector:
    everyone = training_data(subjects.scaled_like(subjects), search.one_hot)
    selector, known = method.selector, dict[bytes, np.ndarray]()
    assert selector is not None

    def select(_: Training, grid: np.ndarray) -> Ranking:
        if grid.tobytes() in known:
            return Ranking.without_fits(known[grid.tobytes()])
        ranking = selector(everyone, grid)
        known[grid.tobytes()] = ranking.importances
        return ranking

    return replace(method, selector=select)
