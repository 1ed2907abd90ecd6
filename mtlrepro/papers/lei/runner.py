"""Run trials through the cache, and lay what they found out as tidy frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.evaluation.classification import FALSE_POSITIVE_RATES, confusion_rates
from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.nested import Assessment, Outcome, evaluate
from mtlrepro.evaluation.parallel import parallel_map, require_memory
from mtlrepro.evaluation.subjects import Split
from mtlrepro.papers.lei.protocol import METHODS, PROTOCOL, Plan

COPIES_PER_FOLD = 12  # of X, as a job splits, scales and decomposes it
BYTES_PER_FOLD = 200_000  # of every method's outcome


class Trial(NamedTuple):
    """One method on one outer fold. `keys`, such as cohort, method and fold, become columns."""

    keys: dict[str, Any]
    split: Split


@dataclass(frozen=True, repr=False)
class Run:
    keys: list[dict[str, Any]]
    outcomes: list[Outcome]

    @property
    def scores(self) -> pd.DataFrame:
        """ACC, SEN, SPEC and AUC, in per cent, on each test fold."""
        return pd.DataFrame(
            {"protocol": PROTOCOL, **keys, "metric": metric, "value": 100 * value}
            for keys, found in self._assessments()
            for metric, value in (confusion_rates(found.confusion) | {"AUC": found.auc}).items()
        )

    def roc_curves(self) -> pd.DataFrame:
        """Each method's mean true positive rate over the folds, at each false positive rate."""
        return self._by_method("roc", FALSE_POSITIVE_RATES).mean()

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

    def choices(self) -> pd.DataFrame:
        """What tuning chose for each selector: medians over the folds, and the share at an edge."""
        rows = pd.DataFrame(
            {
                "Method": keys["method"],
                "Features with a weight": np.count_nonzero(importances),
                "Features kept": min(choice.n_features, np.count_nonzero(importances)),
                "edge": choice.fits.n_at_edge / choice.fits.n_choices,
            }
            | dict(zip(["First weight", "Second weight"], choice.weights, strict=False))
            for keys, (choice, importances, *_) in zip(self.keys, self.outcomes, strict=True)
            if choice.n_features
        ).groupby("Method", sort=False)
        medians = rows.quantile(0.5, interpolation="lower").drop(columns="edge")
        return medians.assign(**{"At an edge (%)": (100 * rows["edge"].mean()).round().astype(int)})

    def of_method(self, method: str) -> list[Outcome]:
        pairs = zip(self.keys, self.outcomes, strict=True)
        return [outcome for keys, outcome in pairs if keys["method"] == method]

    def facts(self) -> dict[str, float]:
        """How many fits stand behind the run. `n_fits` and the gap are the selectors'."""
        n_svms = sum(o.choice.n_classifier_fits + len(o.assessments) for o in self.outcomes)
        return FitSummary.total(o.fits for o in self.outcomes).facts() | {"n_svm_fits": n_svms}

    def _assessments(self) -> list[tuple[dict[str, Any], Assessment]]:
        return [
            (keys | {"classifier": classifier}, assessment)
            for keys, outcome in zip(self.keys, self.outcomes, strict=True)
            for classifier, assessment in outcome.assessments.items()
        ]

    def _by_method(self, field: str, columns: Any) -> Any:
        keys, assessments = zip(*self._assessments(), strict=True)
        index = pd.MultiIndex.from_frame(pd.DataFrame(keys)[["method", "classifier"]])
        values = [np.ravel(getattr(assessment, field)) for assessment in assessments]
        return pd.DataFrame(values, index, columns).groupby(level=[0, 1], sort=False)


def check_memory(cohort: Cohort, plan: Plan, n_repeats: int) -> None:
    """This process holds every fold's rows and outcomes, and each job the fits of a whole grid."""
    n_subjects, n_features = cohort.X.shape
    require_memory(n_repeats * plan.n_folds * (8 * cohort.X.size + BYTES_PER_FOLD), 1)
    per_fold = 8 * n_features * COPIES_PER_FOLD * (n_subjects + plan.n_weights**2)
    require_memory(plan.n_inner_folds * per_fold, plan.n_jobs)


def run(trials: Sequence[Trial], plan: Plan, description: str) -> Run:
    """Tune, fit and test each trial. One that any notebook has run before comes from the cache."""
    jobs = [
        (METHODS[keys["method"]], split, plan.search, plan.seed_for(keys["repeat"], keys["fold"]))
        for keys, split in trials
    ]
    outcomes = parallel_map(evaluate, jobs, n_jobs=plan.n_jobs, description=description)
    return Run([trial.keys for trial in trials], outcomes)
