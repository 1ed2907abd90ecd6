"""The paper's table, and the experiments that it lacks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.simulated_diagnosis import PPMI_CLASSES, make_diagnosis
from mtlrepro.evaluation.parallel import parallel_map
from mtlrepro.evaluation.subjects import Split
from mtlrepro.papers.lei.leaks import PROCEDURES, cross_validate
from mtlrepro.papers.lei.protocol import METHODS, PROTOCOL, SELECTORS, Plan, subjects_of
from mtlrepro.papers.lei.regions import true_share
from mtlrepro.papers.lei.runner import Run, Trial, check_memory, run

CLAIMED_NOISE = 0.2
# A simulated cohort is drawn this much larger than the paper's. The surplus is for testing.
SURPLUS = 3


def table1(cohorts: Sequence[Cohort], plan: Plan, methods: Iterable[str] = METHODS) -> Run:
    """Nested cross-validation of each method. The three exhibits all read from these fits."""
    if not cohorts:
        raise ValueError("There is no cohort to run on. `mtlrepro download` fetches the open ones.")
    return run(_with_methods(_folds(cohorts, plan), methods), plan, "Table 1")


def label_noise(cohort: Cohort, plan: Plan, shares: Sequence[float]) -> Run:
    """MSLRL with some training labels wrong. The test labels stay as they are."""
    if not shares or not all(0 <= share < 1 for share in shares):
        raise ValueError("The shares of wrong labels must be a list of numbers from 0 to below 1.")
    folds = list(_folds([cohort], plan))
    noisy = [_mislabel(fold, share, plan) for share in sorted(set(shares)) for fold in folds]
    return run(_with_methods(noisy, ["MSLRL"]), plan, "Label noise")


def leakage(cohort: Cohort, plan: Plan, n_shuffles: int) -> Run:
    """MSLRL under each procedure, with the true labels and with shuffled ones."""
    plan.check(cohort)
    check_memory(cohort, plan, plan.n_repeats + n_shuffles)
    subjects = subjects_of(cohort)
    samples = {("true", repeat): subjects for repeat in range(plan.n_repeats)}
    for repeat in range(n_shuffles):
        labels = np.random.default_rng(plan.seed_for(repeat)).permutation(subjects.labels)
        samples["shuffled", repeat] = replace(subjects, labels=labels)
    cases = list(product(samples, PROCEDURES))
    jobs = [
        (
            METHODS["MSLRL"],
            samples[key],
            procedure,
            plan.search,
            plan.n_folds,
            plan.seed_for(key[1]),
        )
        for key, procedure in cases
    ]
    found = parallel_map(cross_validate, jobs, n_jobs=plan.n_jobs, description="Leakage")
    keys = [
        {"cohort": cohort.name, "method": "MSLRL", "repeat": repeat, "fold": fold}
        | {"protocol": procedure, "labels": labels}
        for ((labels, repeat), procedure), fold in product(cases, range(plan.n_folds))
    ]
    return Run(keys, [outcome for outcomes in found for outcome in outcomes])


def evidence(cohorts: Sequence[Cohort], plan: Plan, n_cohorts: int) -> tuple[pd.DataFrame, Run]:
    """The scores by which claims 1 to 8 are judged, and the run that they came from.

    A real cohort gives its folds. The simulator gives `n_cohorts` independent cohorts instead.
    """
    drawn = []
    if simulated := [cohort for cohort in cohorts if cohort.origin == "simulated"]:
        check_memory(simulated[0], plan, n_cohorts)
        drawn = [_draw_cohort(plan, repeat) for repeat in range(n_cohorts)]
    folds = [_hold_out(cohort, plan, repeat) for repeat, cohort in enumerate(drawn)]
    folds += _folds([cohort for cohort in cohorts if cohort.origin != "simulated"], plan)
    clean = [_mislabel(fold, 0.0, plan) for fold in folds]
    noisy = [_mislabel(fold, CLAIMED_NOISE, plan) for fold in folds]
    trials = _with_methods(clean, [*SELECTORS, "MRI alone", "Scores alone"])
    found = run(trials + _with_methods(noisy, ["MSLRL"]), plan, "Claims")
    regions = pd.DataFrame(
        {"protocol": PROTOCOL, **fold.keys, "method": "MSLRL", "metric": "true regions"}
        | {"value": 100 * true_share(cohort, outcome.importances)}
        for cohort, fold, outcome in zip(drawn, clean, found.of_method("MSLRL"), strict=False)
    )
    scores = pd.concat([found.scores, regions], ignore_index=True)
    has_scores = {cohort.name: cohort.clinical is not None for cohort in [*cohorts, *drawn]}
    return scores.assign(has_scores=scores["cohort"].map(has_scores)), found


def _folds(cohorts: Sequence[Cohort], plan: Plan) -> Iterator[Trial]:
    for cohort in cohorts:
        plan.check(cohort)
        check_memory(cohort, plan, plan.n_repeats * len(cohorts))
    for cohort, repeat in product(cohorts, range(plan.n_repeats)):
        for fold, split in enumerate(plan.folds(subjects_of(cohort), repeat)):
            yield Trial({"cohort": cohort.name, "repeat": repeat, "fold": fold}, split)


def _with_methods(folds: Iterable[Trial], methods: Iterable[str]) -> list[Trial]:
    return [Trial(keys | {"method": m}, split) for (keys, split), m in product(folds, methods)]


def _mislabel(fold: Trial, share: float, plan: Plan) -> Trial:
    # One stream for all shares, so that the wrong labels at 10% are among those at 20%.
    rng = np.random.default_rng([plan.seed, fold.keys["repeat"], fold.keys["fold"]])
    split = fold.split._replace(train=fold.split.train.mislabelled(share, rng))
    return Trial(fold.keys | {"noise": share}, split)


def _draw_cohort(plan: Plan, repeat: int) -> Cohort:
    sizes = {name: SURPLUS * size for name, size in PPMI_CLASSES.items()}
    return make_diagnosis(sizes, seed=plan.seed_for(repeat))


def _hold_out(cohort: Cohort, plan: Plan, repeat: int) -> Trial:
    """Train on as many subjects as one of the paper's folds does."""
    subjects, share = subjects_of(cohort), (1 - 1 / plan.n_folds) / SURPLUS
    train, test = train_test_split(
        np.arange(len(subjects.X)), train_size=share, stratify=subjects.labels, random_state=repeat
    )
    keys = {"cohort": cohort.name, "repeat": repeat, "fold": 0}
    return Trial(keys, Split(subjects[train], subjects[test]))
