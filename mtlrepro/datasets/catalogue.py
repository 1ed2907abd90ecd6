"""Cohorts by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mtlrepro.datasets.cohort import Cohort, Kind, Origin
from mtlrepro.datasets.downloads import is_downloaded
from mtlrepro.datasets.open_diagnosis import load_abide, load_pd_speech
from mtlrepro.datasets.open_progression import load_dlbs, load_paquid, load_pbc
from mtlrepro.datasets.simulated_diagnosis import make_diagnosis
from mtlrepro.datasets.simulated_progression import make_progression


class Entry(NamedTuple):
    kind: Kind
    origin: Origin
    load: Callable[[], Cohort]


CATALOGUE = {
    "sim-mmse": Entry("progression", "simulated", partial(make_progression, "sim-mmse")),
    "sim-adas": Entry("progression", "simulated", partial(make_progression, "sim-adas")),
    "sim-ppmi": Entry("diagnosis", "simulated", make_diagnosis),
    "pbc": Entry("progression", "open", load_pbc),
    "dlbs": Entry("progression", "open", load_dlbs),
    "paquid": Entry("progression", "open", load_paquid),
    "pd-speech": Entry("diagnosis", "open", load_pd_speech),
    "abide": Entry("diagnosis", "open", load_abide),
}


def load(name: str) -> Cohort:
    """Load one of the cohorts that :func:`names` lists.

    "dlbs", "paquid" and "abide" are downloaded on first use, into the folder that the environment
    variable MTLREPRO_DATA names, or else the user's cache. The others need no network.

    Examples
    --------
    >>> load("pbc")
    <open cohort pbc: 312 subjects × 14 features>
    """
    _check_name(name, names())
    return CATALOGUE[name].load()


def names(kind: Kind | None = None, origin: Origin | None = None) -> list[str]:
    """The names that :func:`load` knows, optionally of one kind or one origin.

    Examples
    --------
    >>> names("diagnosis", "open")
    ['pd-speech', 'abide']
    """
    return [
        name
        for name, entry in CATALOGUE.items()
        if kind in (None, entry.kind) and origin in (None, entry.origin)
    ]


def is_available(name: str) -> bool:
    """Whether a cohort, or "aomic", would load without the network. Asking does not use it."""
    _check_name(name, [*names(), "aomic"])
    return is_downloaded(name)


def _check_name(name: str, known: list[str]) -> None:
    if name not in known:
        raise ValueError(f"There is no cohort named {name!r}. Choose from {', '.join(known)}.")
