"""The paper's table, and the experiments that it lacks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.simulated_diagnosis import EFFECT_SIZE, make_diagnosis
from mtlrepro.evaluation.subjects import Split
from mtlrepro.experiments.diagnosis import subjects_of as subjects_of
from mtlrepro.experiments.methods import Methods
from mtlrepro.experiments.runner import Job
from mtlrepro.models.sparse_low_rank import strongest
from mtlrepro.papers.lei.control import CONTROL
from mtlrepro.papers.lei.folds import (
    independent_folds,
    jobs_on,
    mislabelled,
    outer_folds,
    with_outliers,
)
from mtlrepro.papers.lei.leaks import PROCEDURES, cross_validate
from mtlrepro.papers.lei.nested import CAPPED_SVM
from mtlrepro.papers.lei.protocol import FOR_THE_CAP, METHODS, SELECTORS, Plan, methods_of
from mtlrepro.papers.lei.regions import true_share
from mtlrepro.papers.lei.runner import OuterFold, Run, check_size, run

CLAIMED_NOISE = 0.2
CLAIMED_OUTLIERS = 0.1
LIBSVM = {
    "LIBSVM, linear": ("linear", [2**-8, 2**-6, 2**-4, 2**-2]),
    "LIBSVM, radial": ("rbf", [2**-2, 1, 2**2, 2**4]),
}


def table1(cohorts: Sequence[Cohort], plan: Plan, methods: Methods = tuple(METHODS)) -> Run:
    """Nested cross-validation of each method. The three exhibits all read from these fits.

    Parameters
    ----------
    cohorts : list of Cohort
        Diagnosis cohorts.
    plan : Plan
        The folds and grids.
    methods : list or dict
        Names from `METHODS`, scikit-learn classifiers, or their import paths. A dict names them.
        A baseline is left out on a cohort that lacks the clinical scores or the truth for it.

    Examples
    --------
    >>> from mtlrepro.datasets import make_diagnosis
    >>> from mtlrepro.papers import lei
    >>> cohort = make_diagnosis([30, 90], n_regions=5)
    >>> run = lei.table1([cohort], lei.Plan(n_folds=3), ["Majority class"])
    >>> run.scores.query("metric == 'ACC'")["value"].unique().tolist()
    [75.0]
    """
    if not cohorts:
        raise ValueError("There is no cohort to run on. `mtlrepro download` fetches the open ones.")
    return run(jobs_on(outer_folds(cohorts, plan), methods, plan), plan, "Table 1")


def label_noise(
    cohort: Cohort, plan: Plan, shares: Sequence[float], methods: Methods = ("MSLRL",)
) -> Run:
    """MSLRL with some training labels wrong. The test labels stay as they are."""
    if not shares or not all(0 <= share < 1 for share in shares):
        raise ValueError("The shares of wrong labels must be a list of numbers from 0 to below 1.")
    folds = outer_folds([cohort], plan)
    noisy = [mislabelled(fold, share, plan) for share in sorted(set(shares)) for fold in folds]
    return run(jobs_on(noisy, methods, plan), plan, "Label noise")


def leakage(cohort: Cohort, plan: Plan, n_shuffles: int) -> Run:
    """MSLRL under each procedure, with the true labels and with shuffled ones."""
    plan.check(cohort)
    check_size(cohort, plan, plan.n_repeats + n_shuffles)
    subjects = subjects_of(cohort)
    samples = {("true", repeat): subjects for repeat in range(plan.n_repeats)}
    for repeat in range(n_shuffles):
        labels = np.random.default_rng(plan.seed_for(repeat)).permutation(subjects.labels)
        samples["shuffled", repeat] = replace(subjects, labels=labels)
    jobs = [
        Job(
            {"protocol": procedure, "cohort": cohort.name, "repeat": repeat, "labels": kind},
            methods_of(["MSLRL"], cohort),
            (sample, procedure, plan.search, plan.n_folds, plan.seed_for(repeat)),
        )
        for ((kind, repeat), sample), procedure in product(samples.items(), PROCEDURES)
    ]
    return run(jobs, plan, "Leakage", cross_validate)


def libsvm(cohort: Cohort, plan: Plan) -> Run:
    """The SVM that the paper cites, with C tuned, on the features that MSLRL keeps in each fold."""
    inner_folds = StratifiedKFold(plan.n_inner_folds, shuffle=True, random_state=0)
    machines = {
        name: GridSearchCV(SVC(kernel=kernel), {"C": costs}, cv=inner_folds)
        for name, (kernel, costs) in LIBSVM.items()
    }
    jobs, reports = [], table1([cohort], plan, ["MSLRL"]).of_method("MSLRL")
    for fold, report in zip(outer_folds([cohort], plan), reports, strict=True):
        assert report.choice is not None
        kept = strongest(report.importances, report.choice.n_features)
        # A constant column, so that there is an input even where no feature is kept.
        split = Split(*(replace(p, X=np.pad(p.X[:, kept], [(0, 0), (0, 1)])) for p in fold.split))
        jobs.append(fold._replace(split=split).job(machines, plan))
    return run(jobs, plan, "LIBSVM")


def stronger_disease(plan: Plan, strengths: Sequence[float], n_cohorts: int) -> Run:
    """MSLRL on the frozen simulator with its two effects multiplied, to span many accuracies."""
    folds = []
    for strength in strengths:
        effect = strength * EFFECT_SIZE
        cohort = make_diagnosis(effect_size=effect, clinical_effect=effect)
        drawn = independent_folds(cohort, plan, n_cohorts)
        folds += [fold._replace(labels=fold.labels | {"strength": strength}) for fold in drawn]
    return run(jobs_on(folds, ["MSLRL"], plan), plan, "Stronger disease")


def evidence(cohorts: Sequence[Cohort], plan: Plan, n_cohorts: int) -> tuple[pd.DataFrame, Run]:
    """The scores by which claims 1 to 8 are judged, and the run that they came from.

    A real cohort gives its folds. A simulated one gives `n_cohorts` independent cohorts instead,
    drawn with its own settings. The positive control gives half as many, and tests the selectors
    alone.
    """
    jobs, drawn = [], dict[tuple[str, int], Cohort]()
    for cohort in cohorts:
        folds = independent_folds(
            cohort, plan, (n_cohorts + 1) // 2 if cohort.name == CONTROL else n_cohorts
        )
        drawn |= {(cohort.name, fold.labels["repeat"]): fold.cohort for fold in folds}
        jobs += _trials(cohort, folds or outer_folds([cohort], plan), plan)
    found = run(jobs, plan, "Claims")
    regions = pd.DataFrame(
        labels | {"metric": "true regions", "value": 100 * true_share(truth, report.importances)}
        for labels, (report,) in found.details
        if labels["method"] in ("SLRL", "MSLRL") and not labels["noise"] and not labels["outliers"]
        if (truth := drawn.get((labels["cohort"], labels["repeat"])))
    )
    scores = pd.concat([found.scores, regions], ignore_index=True)
    may_be_mri = {cohort.name: cohort.has_mri is not False for cohort in cohorts}
    return scores.assign(may_be_mri=scores["cohort"].map(may_be_mri)), found


def _trials(cohort: Cohort, folds: Sequence[OuterFold], plan: Plan) -> list[Job]:
    clean = [with_outliers(mislabelled(fold, 0.0, plan), 0.0, plan) for fold in folds]
    methods = {name: METHODS[name] for name in [*SELECTORS, "Random ranking", "True features"]}
    if cohort.name == CONTROL:
        return jobs_on(clean, methods, plan)
    methods |= {name: METHODS[name] for name in ["MRI alone", "Scores alone"]}
    noisy = jobs_on([mislabelled(fold, CLAIMED_NOISE, plan) for fold in clean], ["MSLRL"], plan)
    apart = {FOR_THE_CAP: replace(METHODS["MSLRL"], tuned_for=CAPPED_SVM)}
    if cohort.origin != "simulated":
        return jobs_on(clean, methods | apart, plan) + noisy
    spoilt = [with_outliers(fold, CLAIMED_OUTLIERS, plan) for fold in clean]
    both = apart | {"MSLRL": METHODS["MSLRL"]}
    return jobs_on(clean, methods, plan) + noisy + jobs_on(spoilt, both, plan)
