"""The one shape that data has between a file and an experiment."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Origin = Literal["simulated", "open", "private"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Cohort:
    """Subjects, their features and their outcomes. Every frame is indexed by subject.

    Attributes
    ----------
    name : str
        What tables and figures call the cohort. Never a path.
    origin : {"simulated", "open", "private"}
        Nothing about a single subject of a private cohort is ever saved.
    X : DataFrame, subjects × features
        Unscaled numbers under the file's column names. NaN is a missing value. A diagnosis
        cohort holds its views side by side, in equal blocks.
    Y : DataFrame
        Progression: subjects × follow-up visits, with NaN for a missed visit.
        Diagnosis: one categorical column, whose categories are in the order of the classes.
    target : str
        What Y measures, such as "MMSE" or "diagnosis".
    baseline : Series, optional
        The target at the first visit, held apart so that it is a feature or a task, never both.
    clinical : DataFrame, optional
        Diagnosis: the scores that are appended after feature selection.
    views : tuple of str
        Diagnosis: the name of each block of X.
    labels : dict
        A readable name for each column of X that has one. In a diagnosis cohort, its region.
    coordinates : DataFrame, optional
        MNI x, y and z of each region, indexed by region, in the order of a view's columns.
    true_coef : DataFrame, optional
        Simulated cohorts: features × tasks, with the baseline visit first; or regions × views.
    """

    name: str
    origin: Origin
    X: pd.DataFrame
    Y: pd.DataFrame
    target: str
    baseline: pd.Series | None = None
    clinical: pd.DataFrame | None = None
    views: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    coordinates: pd.DataFrame | None = None
    true_coef: pd.DataFrame | None = None

    @property
    def kind(self) -> Literal["progression", "diagnosis"]:
        is_label = isinstance(self.Y.dtypes.iloc[0], pd.CategoricalDtype)
        return "diagnosis" if is_label else "progression"

    def __repr__(self) -> str:
        # Notebooks echo their last value, so this shows counts and no rows.
        n_subjects, n_features = self.X.shape
        return f"<{self.origin} cohort {self.name}: {n_subjects} subjects × {n_features} features>"
