"""Lei's nested pipeline as jobs of the runner, and what else its folds can tell."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.evaluation.classification import (
    FALSE_POSITIVE_RATES,
    confusion_rates,
    first_class_rates,
)
from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.parallel import require_memory
from mtlrepro.evaluation.subjects import Split
from mtlrepro.experiments.diagnosis import COPIES_PER_FOLD
from mtlrepro.experiments.methods import Methods
from mtlrepro.experiments.runner import Evaluate, Experiment, Job, Outcome, run_jobs
from mtlrepro.papers.lei.nested import OWN, Assessment, Candidates, FoldReport, evaluate
from mtlrepro.papers.lei.protocol import PROTOCOL, Plan, methods_of

BYTES_PER_FOLD = 200_000  # of every method's outcome


class OuterFold(NamedTuple):
    """A split, its cohort, and the labels of its scores: cohort, repeat and fold at the least."""

    labels: dict[str, Any]
    split: Split
    cohort: Cohort

    def job(self, methods: Methods, plan: Plan) -> Job:
        """One job for all the methods, which share the inner folds."""
        labels: dict[str, Any] = {"protocol": PROTOCOL} | self.labels
        arguments = self.split, plan.search, plan.seed_for(labels["repeat"], labels["fold"])
        return Job(labels, methods_of(methods, self.cohort), arguments)


class Run(Experiment):
    """An experiment whose scores are in per cent, on each test fold.

    SEN, SPEC and AUC are macro averages. "first-class SEN", "first-class SPEC" and "micro AUC" are
    what the paper's columns of those names probably hold.
    """

    @property
    def reports(self) -> list[tuple[str, FoldReport]]:
        """Each method's name and report, fold by fold."""
        return [(labels["method"], each) for labels, folds in self.details for each in folds]

    def roc_curves(self, average: Literal["macro", "micro"] = "macro") -> pd.DataFrame:
        """Each method's mean true positive rate over the folds, at each false positive rate."""
        field = {"macro": "roc", "micro": "micro_roc"}[average]
        return self._by_method(field, FALSE_POSITIVE_RATES).mean()

    def capped_shares(self, classes: Sequence[str]) -> pd.DataFrame:
        """The mean per cent of each class's training subjects that a classifier ignores."""
        return 100 * self._by_method("capped_share", classes).mean()

    def confusions(self, method: str, classes: Sequence[str]) -> dict[str, pd.DataFrame]:
        """Each classifier's counts of true against predicted classes, summed over the folds."""
        totals = self._by_method("confusion", range(len(classes) ** 2)).sum().loc[method]
        return {
            classifier: pd.DataFrame(counts.to_numpy().reshape(len(classes), -1), classes, classes)
            for classifier, counts in totals.iterrows()
        }

    def own_confusions(self, classes: Sequence[str]) -> dict[str, pd.DataFrame]:
        """The same counts for each method that is its own classifier."""
        own = dict.fromkeys(method for method, report in self.reports if not report.choice)
        return {method: self.confusions(method, classes)[OWN] for method in own}

    def choices(self) -> pd.DataFrame:
        """What tuning chose for each selector: medians over the folds, and the share at an edge."""
        rows = pd.DataFrame(
            {
                "Method": method,
                "Features with a weight": np.count_nonzero(importances),
                "Features kept": min(choice.n_features, np.count_nonzero(importances)),
                "edge": choice.fits.n_at_edge / choice.fits.n_choices,
            }
            | dict(zip(["First penalty", "Second penalty"], choice.weights, strict=False))
            for method, (choice, importances, *_) in self.reports
            if choice and choice.weights and choice.n_features
        ).groupby("Method", sort=False)
        medians = rows.quantile(0.5, interpolation="lower").drop(columns="edge")
        edges = {"Choices at the edge of their grid (%)": (100 * rows["edge"].mean()).round()}
        counts = ["Features with a weight", "Features kept", *edges]
        return medians.assign(**edges).astype(dict.fromkeys(counts, int))

    def of_method(self, method: str) -> list[FoldReport]:
        return [report for name, report in self.reports if name == method]

    def facts(self) -> dict[str, float]:
        """How many fits stand behind the run. `n_fits` and the gap are the selectors'."""
        tuned = [report for _, report in self.reports if report.choice]
        n_svms = sum(len(r.assessments) + r.choice.n_classifier_fits for r in tuned if r.choice)
        return super().facts() | {"n_svm_fits": n_svms}

    def _by_method(self, field: str, columns: Any) -> Any:
        found = [
            ((method, classifier), np.ravel(getattr(assessment, field)))
            for method, report in self.reports
            for classifier, assessment in report.assessments.items()
        ]
        keys, values = zip(*found, strict=True)
        index = pd.MultiIndex.from_tuples(keys, names=["method", "classifier"])
        return pd.DataFrame(list(values), index, columns).groupby(level=[0, 1], sort=False)


def check_size(cohort: Cohort, plan: Plan, n_repeats: int) -> None:
    """This process holds every fold's rows and outcomes, and each job the fits of a whole grid."""
    n_subjects, n_features = cohort.X.shape
    require_memory(n_repeats * plan.n_folds * (8 * cohort.X.size + BYTES_PER_FOLD), 1)
    per_fold = 8 * n_features * COPIES_PER_FOLD * (n_subjects + plan.n_weights**2)
    require_memory(plan.n_inner_folds * per_fold, plan.n_jobs)


def run(jobs: Sequence[Job], plan: Plan, description: str, evaluate: Evaluate | None = None) -> Run:
    found = run_jobs(evaluate or _on_fold, jobs, n_jobs=plan.n_jobs, description=description)
    return Run(**vars(found))


def outcome_of(reports: Sequence[FoldReport]) -> Outcome:
    """The scores of one fold, or of the numbered folds of a whole cross-validation."""
    scores = [
        ({"fold": fold} if len(reports) > 1 else {})
        | {"classifier": classifier, "metric": metric, "value": 100 * value}
        for fold, report in enumerate(reports)
        for classifier, found in report.assessments.items()
        for metric, value in _measures(found).items()
    ]
    return Outcome(scores, FitSummary.total(report.fits for report in reports), list(reports))


def _measures(found: Assessment) -> dict[str, float]:
    areas = {"AUC": found.auc, "micro AUC": found.micro_auc}
    return confusion_rates(found.confusion) | first_class_rates(found.confusion) | areas


def _on_fold(methods: list[Any], split: Split, search: Candidates, seed: int) -> Iterator[Outcome]:
    return (outcome_of([report]) for report in evaluate(methods, split, search, seed))
