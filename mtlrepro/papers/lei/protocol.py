"""What is compared, on which folds, and over which grids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.evaluation.nested import Method, Search
from mtlrepro.evaluation.subjects import Split, Subjects, stratified_splits
from mtlrepro.models import selectors

PROTOCOL = "nested"
METHODS = {
    "Elastic net": Method(selectors.elastic_net, n_weights=2),
    "LASSO": Method(selectors.lasso, n_weights=1),
    "M3T": Method(selectors.m3t, n_weights=1, weighs_views=True),
    "Joint sparse": Method(selectors.joint_sparse, n_weights=1),
    "Low-rank": Method(selectors.low_rank, n_weights=1),
    "Sparse": Method(selectors.sparse, n_weights=1),
    "SLRL": Method(selectors.slrl, n_weights=2),
    "MSLRL": Method(selectors.mslrl, n_weights=2),
    "MRI alone": Method(selectors.mslrl, n_weights=2, uses_scores=False),
    "Scores alone": Method(uses_features=False),
    "No selection": Method(),
    "Majority class": Method(uses_features=False, uses_scores=False),
}
SELECTORS, BASELINES = tuple(METHODS)[:8], tuple(METHODS)[8:]


@dataclass(frozen=True)
class Plan:
    """The settings that the notebooks share. A repeat is one whole cross-validation."""

    n_repeats: int = 1
    n_folds: int = 10
    n_inner_folds: int = Search.n_folds
    n_weights: int = len(Search.weights)
    feature_counts: Sequence[int] = Search.feature_counts
    svm_alphas: Sequence[float] = Search.svm_alphas
    one_hot: bool = False
    p: float = Search.p
    cap_fraction: float = Search.cap_fraction
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if min(self.n_folds, self.n_inner_folds) < 2:
            raise ValueError("n_folds and n_inner_folds must each be at least 2.")
        for name in ("feature_counts", "svm_alphas"):
            if not min(getattr(self, name), default=0) > 0:
                raise ValueError(f"{name} must list at least one number, and all must be above 0.")
        if not (0 < self.p <= 2 and 0 <= self.cap_fraction < 1):
            raise ValueError("p must lie in (0, 2], and cap_fraction in [0, 1).")

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """Take the settings from among a notebook's parameters."""
        return cls(**{f.name: parameters[f.name] for f in fields(cls) if f.name in parameters})

    @property
    def search(self) -> Search:
        return Search(
            tuple(np.exp2(np.linspace(5, -5, self.n_weights)).tolist()),
            tuple(sorted(set(self.feature_counts))),
            tuple(sorted(set(map(float, self.svm_alphas)), reverse=True)),
            self.n_inner_folds,
            self.one_hot,
            float(self.p),
            float(self.cap_fraction),
        )

    def seed_for(self, *keys: int) -> int:
        return int(np.random.SeedSequence([self.seed, *keys]).generate_state(1)[0])

    def folds(self, subjects: Subjects, repeat: int) -> list[Split]:
        """The outer folds, which are the same for every method."""
        return stratified_splits(subjects, self.n_folds, self.seed_for(repeat))

    def check(self, cohort: Cohort) -> None:
        """Refuse a class that cannot be in every fold, for then SEN and AUC are undefined."""
        sizes = class_sizes(cohort)
        size = sizes.min()
        if size < self.n_folds or size - ceil(size / self.n_folds) < self.n_inner_folds:
            raise ValueError(
                f"The class {sizes.idxmin()!r} of {cohort.name} has {size} subjects, too few for "
                f"{self.n_folds} folds with {self.n_inner_folds} inside each. "
                "Lower n_folds and n_inner_folds, or merge or drop the class."
            )


def class_sizes(cohort: Cohort) -> pd.Series:
    """How many subjects are in each class, in the classes' order."""
    return _diagnoses(cohort).value_counts(sort=False).rename(index=str)


def subjects_of(cohort: Cohort) -> Subjects:
    """A cohort as plain arrays, without its subjects' ids."""
    diagnoses = _diagnoses(cohort)
    clinical = cohort.X.iloc[:, :0] if cohort.clinical is None else cohort.clinical
    return Subjects(
        cohort.X.to_numpy(dtype=float, na_value=np.nan),
        clinical.to_numpy(dtype=float, na_value=np.nan),
        diagnoses.cat.codes.to_numpy(dtype=int),
        max(1, len(cohort.views)),
        len(diagnoses.cat.categories),
    )


def _diagnoses(cohort: Cohort) -> pd.Series:
    return cohort.Y.iloc[:, 0].cat.remove_unused_categories()
