"""From a notebook's ``data`` parameter to cohorts."""

from typing import Literal

from mtlrepro import datasets
from mtlrepro.datasets.cohort import Cohort

SIMULATED = {"progression": ["sim-mmse", "sim-adas"], "diagnosis": ["sim-ppmi"]}


def resolve(data: str, kind: Literal["progression", "diagnosis"]) -> list[Cohort]:
    """Return the cohorts that ``data`` stands for: ``"sim"`` or a cohort's name."""
    cohorts = [datasets.load(name) for name in (SIMULATED[kind] if data == "sim" else [data])]
    if cohorts[0].kind != kind:
        raise ValueError(f"{data} is a {cohorts[0].kind} cohort, but this needs a {kind} cohort.")
    return cohorts
