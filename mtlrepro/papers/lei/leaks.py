"""Cross-validation done wrongly on purpose, to measure what the mistakes are worth."""

from dataclasses import replace

import numpy as np

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.nested import (
    Method,
    Outcome,
    Search,
    assess,
    evaluate,
    training_data,
    tune,
)
from mtlrepro.evaluation.subjects import Subjects, stratified_splits
from mtlrepro.models.selectors import Ranking, Training

# Whether features are ranked on all subjects, and whether the test folds do the tuning.
PROCEDURES = {
    "nested": (False, False),
    "tuned on the test folds": (False, True),
    "selected on all subjects": (True, False),
    "both mistakes": (True, True),
}


def cross_validate(
    method: Method, subjects: Subjects, procedure: str, search: Search, n_folds: int, seed: int
) -> list[Outcome]:
    selects_outside, tunes_outside = PROCEDURES[procedure]
    splits = stratified_splits(subjects, n_folds, seed)
    if selects_outside:
        method = _ranking_everyone(method, subjects, search)
    if not tunes_outside:
        return [evaluate(method, split, search, seed) for split in splits]
    choice = tune(method, splits, search)
    reused = choice._replace(fits=FitSummary(), n_classifier_fits=0)  # so fits are counted once
    return [assess(method, reused if k else choice, s, search) for k, s in enumerate(splits)]


def _ranking_everyone(method: Method, subjects: Subjects, search: Search) -> Method:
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
