"""Cohorts by name."""

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.simulated_diagnosis import make_diagnosis
from mtlrepro.datasets.simulated_progression import make_progression


def load(name: str) -> Cohort:
    """Load a cohort by name."""
    return make_diagnosis() if name == "sim-ppmi" else make_progression(name)
