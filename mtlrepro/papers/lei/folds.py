"""The folds that the experiments test on, and how their training subjects are spoilt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.simulated_diagnosis import make_diagnosis
from mtlrepro.evaluation.subjects import Split
from mtlrepro.experiments.diagnosis import subjects_of
from mtlrepro.experiments.methods import Methods
from mtlrepro.experiments.runner import Job
from mtlrepro.experiments.trajectories import settings_of
from mtlrepro.papers.lei.control import CONTROL, make_control
from mtlrepro.papers.lei.protocol import Plan
from mtlrepro.papers.lei.runner import OuterFold, check_size

SURPLUS = 3  # a simulated cohort is drawn this much larger, and the surplus is for testing
WILDNESS = 5  # how many times further from the mean a heavy outlier lies


def outer_folds(cohorts: Sequence[Cohort], plan: Plan) -> list[OuterFold]:
    for cohort in cohorts:
        plan.check(cohort)
        check_size(cohort, plan, plan.n_repeats * len(cohorts))
    return [
        OuterFold({"cohort": cohort.name, "repeat": repeat, "fold": fold}, split, cohort)
        for cohort, repeat in product(cohorts, range(plan.n_repeats))
        for fold, split in enumerate(plan.folds(subjects_of(cohort), repeat))
    ]


def independent_folds(cohort: Cohort, plan: Plan, n_cohorts: int) -> list[OuterFold]:
    """One split each of new cohorts with a simulated one's settings; none for any other cohort."""
    simulate: Any = make_control if cohort.name == CONTROL else make_diagnosis
    if not (settings := settings_of(cohort, simulate)):
        return []
    check_size(cohort, plan, n_cohorts)
    sizes = {name: SURPLUS * size for name, size in settings["class_sizes"].items()}
    seeds = map(plan.seed_for, range(n_cohorts))
    drawn = (simulate(**settings | {"class_sizes": sizes, "seed": seed}) for seed in seeds)
    return [_hold_out(replace(each, name=cohort.name), plan, k) for k, each in enumerate(drawn)]


def _hold_out(cohort: Cohort, plan: Plan, repeat: int) -> OuterFold:
    """Train on as many subjects as one of the paper's folds does."""
    subjects, share = subjects_of(cohort), (1 - 1 / plan.n_folds) / SURPLUS
    train, test = train_test_split(
        np.arange(len(subjects.X)), train_size=share, stratify=subjects.labels, random_state=repeat
    )
    labels = {"cohort": cohort.name, "repeat": repeat, "fold": 0}
    return OuterFold(labels, Split(subjects[train], subjects[test]), cohort)


def jobs_on(folds: Iterable[OuterFold], methods: Methods, plan: Plan) -> list[Job]:
    return [job for fold in folds if (job := fold.job(methods, plan)).methods]


def mislabelled(fold: OuterFold, share: float, plan: Plan) -> OuterFold:
    train = fold.split.train.mislabelled(share, _stream(fold, plan))
    split = fold.split._replace(train=train)
    return fold._replace(labels=fold.labels | {"noise": share}, split=split)


def with_outliers(fold: OuterFold, share: float, plan: Plan) -> OuterFold:
    """Some training labels wrong (light outliers), and every other one with wild values too."""
    train = fold.split.train.mislabelled(share, _stream(fold, plan))
    heavy = np.flatnonzero(train.labels != fold.split.train.labels)[::2]
    if len(heavy):
        train = replace(train, X=train.X.copy(), clinical=train.clinical.copy())
        for values in (train.X, train.clinical):
            values[heavy] += (WILDNESS - 1) * (values[heavy] - np.nanmean(values, axis=0))
    split = fold.split._replace(train=train)
    return fold._replace(labels=fold.labels | {"outliers": share}, split=split)


def _stream(fold: OuterFold, plan: Plan) -> np.random.Generator:
    """One stream for all shares, so that the wrong labels at 10% are among those at 20%."""
    return np.random.default_rng([plan.seed, fold.labels["repeat"], fold.labels["fold"]])
