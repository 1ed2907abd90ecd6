"""What a split is drawn from: a cohort's arrays, or a simulator that draws them afresh."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtlrepro.datasets.cohort import Cohort
from mtlrepro.datasets.simulated_progression import PRESETS, make_progression
from mtlrepro.papers.wang.protocol import Condition

# A split by subject can be tested on any number of new subjects, which sharpens every contrast.
ENLARGEMENT = 4


class Problem(NamedTuple):
    """A cohort as plain arrays, without its subjects' ids.

    A cohort with `enlargement` times the usual subjects is still trained on the usual number.
    """

    X: np.ndarray
    Y: np.ndarray
    visits: tuple[str, ...]
    ends_with_baseline: bool
    enlargement: int = 1

    @classmethod
    def of(cls, cohort: Cohort, baseline_as: str) -> "Problem":
        as_feature = cohort.baseline is not None and baseline_as == "feature"
        if cohort.baseline is not None:
            cohort = cohort.with_baseline_feature() if as_feature else cohort.with_baseline_task()
        X, Y = (np.ascontiguousarray(part.to_numpy(dtype=float)) for part in (cohort.X, cohort.Y))
        return cls(X, Y, tuple(map(str, cohort.Y.columns)), as_feature)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.X), self.X.shape[1], len(self.visits)


@dataclass(frozen=True)
class Simulation:
    """A simulated cohort that each repeat draws anew: other subjects and other true weights."""

    name: str
    rank: int | None = None
    persistence: float | None = None

    def draw(self, condition: Condition, seed: int, repeat: int) -> Problem:
        factor = 1 if condition.protocol.split_per_visit else ENLARGEMENT
        cohort = make_progression(
            self.name,
            n_subjects=factor * PRESETS[self.name].n_subjects,
            rank=self.rank,
            persistence=self.persistence,
            seed=int(np.random.SeedSequence([seed, repeat]).generate_state(1)[0]),
        )
        return Problem.of(cohort, condition.baseline_as)._replace(enlargement=factor)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.draw(Condition(), 0, 0).shape
