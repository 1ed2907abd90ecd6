"""The works whose growth is measured. Three scores in ten are missed, at random."""

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import mtlrepro
from mtlrepro import datasets, studies
from mtlrepro.benchmarks.cases import Case, sized_case
from mtlrepro.benchmarks.growth import Size, Work
from mtlrepro.experiments.protocol import METHODS
from mtlrepro.studies.final import model_of

MISSED = 0.3
# A skipped score is the costly kind, as no two tasks then share a Gram matrix.
SEARCHES = {
    "Ridge search": mtlrepro.TaskwiseRidge(),
    "Lasso search": mtlrepro.TaskwiseLasso(),
    "TGL search": mtlrepro.TemporalGroupLasso(missed="skip"),
    "cFSGL search": mtlrepro.FusedSparseGroupLasso(missed="skip"),
    'cFSGL search, missed="impute"': mtlrepro.FusedSparseGroupLasso(),
}


def regressor_works(size: Size, seed: int) -> Iterator[Work]:
    """The searches, whose memory is that of one fit at the weights that they chose."""
    case = sized_case(*size, seed, MISSED)
    for name, model in SEARCHES.items():
        search = mtlrepro.PathSearchCV(model)
        yield Work(name, partial(search.fit, case.X, case.Y), partial(_refit, search, case))
    smoothing = mtlrepro.TemporalGroupLasso(0, 1, 0.1, missed="skip")
    yield Work("TGL fit, no group term", partial(smoothing.fit, case.X, case.Y))


def classifier_works(size: Size, seed: int) -> Iterator[Work]:
    """One fit of each. There is a class for each task, from the quantiles of a score."""
    case = sized_case(*size, seed)
    X, labels = case.X, pd.qcut(case.Y[:, 0], size.tasks, labels=False)
    selector, one_hot = mtlrepro.SparseLowRank(n_views=3), np.eye(size.tasks)[labels]
    yield Work("SparseLowRank fit", partial(selector.fit, X, one_hot))
    for model in (mtlrepro.CappedSVC(), mtlrepro.MultiKernelSVC([0.5, 0.3, 0.2])):
        yield Work(f"{type(model).__name__} fit", partial(model.fit, X, labels))


def forecast_works(size: Size, seed: int) -> Iterator[Work]:
    """A forecaster, and what `mtlrepro predict` does with its file and a table of subjects."""
    cohort = _cohort(size, seed)
    forecaster, X = mtlrepro.Forecaster(), cohort.with_baseline_feature().X
    yield Work("Forecaster fit", partial(forecaster.fit, X, cohort.Y))
    yield Work("Forecaster intervals", partial(forecaster.predict_interval, X, cohort.Y))
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "model.json"), Path(folder, "new.csv")
        model.write_bytes(model_of(forecaster, cohort).to_json())
        history = cohort.Y.iloc[:, :-1]  # so that everyone has a visit left to predict
        pd.concat([cohort.X, cohort.baseline, history], axis="columns").to_csv(table)
        yield Work("predict", lambda: studies.load_model(model).predict(table))


def study_works(size: Size, seed: int) -> Iterator[Work]:
    """One cross-validation of the papers' four models; and a study with one, short of drawing."""
    cohort = _cohort(size, seed)
    yield Work("compare", partial(afresh, lambda: mtlrepro.compare(METHODS, cohort, n_repeats=1)))
    study = partial(studies.ProgressionStudy, cohort, n_repeats=1)
    yield Work("study", partial(afresh, lambda: study().facts()))


def afresh(work: Callable[[], Any]) -> Any:
    """Run with an empty cache of fits."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, MTLREPRO_CACHE=cache):
        return work()


def _refit(search: mtlrepro.PathSearchCV, case: Case) -> None:
    search.best_estimator_.fit(case.X, case.Y)


def _cohort(size: Size, seed: int) -> datasets.Cohort:
    cohort = datasets.make_progression(
        n_subjects=size.subjects, n_features=size.features, n_visits=size.tasks + 1, seed=seed
    )
    missed = np.random.default_rng(seed).random(cohort.Y.shape) < MISSED
    return replace(cohort, Y=cohort.Y.mask(missed), settings=None)
