"""The open cohorts that a build can use without the network."""

from collections.abc import Sequence

from mtlrepro.datasets import is_available, load, names
from mtlrepro.datasets.cohort import Cohort, Kind


def downloaded(open_cohorts: Sequence[str], kind: Kind) -> tuple[list[Cohort], list[str]]:
    """Return those of the named cohorts that load without the network, and the others' names."""
    known = names(kind, "open")
    if unknown := [name for name in open_cohorts if name not in known]:
        raise ValueError(f"{unknown[0]!r} is not one of the open cohorts {', '.join(known)}.")
    left_out = [name for name in open_cohorts if not is_available(name)]
    return [load(name) for name in dict.fromkeys(open_cohorts) if name not in left_out], left_out
