"""How a cohort is split, prepared and tuned, and what an experiment may vary."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

METHODS = ("Ridge", "Lasso", "TGL", "cFSGL")
TUNINGS = ("nMSE", "wR", "rMSE", "MSE")
N_FOLDS = 5
TRAIN_SHARE = 0.9


class Grid(NamedTuple):
    """How many strengths of penalty to tune over, for each of how many mixes of its weights."""

    n_scales: int
    n_ratios: int


@dataclass(frozen=True)
class Protocol:
    """Four independent departures from good practice. With none, it is the corrected protocol.

    Attributes
    ----------
    split_per_visit : bool
        Draw the test set and the tuning folds afresh for each visit, so that a subject who is
        tested at one visit is trained on at the others.
    penalise_intercept : bool
        Replace the free intercept by a column of ones, penalised like any feature.
    scale_before_split : bool
        Impute and scale with the statistics of all rows, the held-out ones included.
    tune_on_last_fold : bool
        Let the last fold alone choose the weights of TGL and cFSGL.
    stop_after : int, optional
        Make the final fit by this many steps of FISTA, converged or not.
    """

    split_per_visit: bool = False
    penalise_intercept: bool = False
    scale_before_split: bool = False
    tune_on_last_fold: bool = False
    stop_after: int | None = None


CORRECTED = Protocol()
PUBLISHED = Protocol(
    split_per_visit=True, penalise_intercept=True, scale_before_split=True, tune_on_last_fold=True
)
PROTOCOLS = {"published": PUBLISHED, "corrected": CORRECTED}


@dataclass(frozen=True)
class Condition:
    """One setting of an experiment. The defaults are those of Tables II and III.

    Attributes
    ----------
    baseline_as : {"task", "feature"}
        The use of the baseline score, if the cohort has one.
    n_tasks : int, optional
        Keep only the first visits.
    missed : float
        The share of training scores to hide, at every visit but the first.
    """

    protocol: Protocol = CORRECTED
    methods: tuple[str, ...] = METHODS
    baseline_as: Literal["task", "feature"] = "task"
    train_share: float = TRAIN_SHARE
    n_tasks: int | None = None
    missed: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.train_share < 1:
            raise ValueError(f"A training share must lie between 0 and 1, not {self.train_share}.")
        if not 0 <= self.missed < 1:
            raise ValueError(f"A share of missed visits must lie in [0, 1), not {self.missed}.")

    @property
    def tunings(self) -> tuple[str, ...]:
        """Table III's setting is always tuned by every metric, so that others share its fits."""
        return TUNINGS if self == Condition(self.protocol) else TUNINGS[:1]
