"""Wide data: solve on a shortlist of features, then check that no other one wants to join.

If none does, the shortlist's certificate holds for the whole problem.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import kernel
from mtlrepro.penalties.rows import padded
from mtlrepro.solvers.duality import Term, excess, levels
from mtlrepro.solvers.follower import Follower, Recorded
from mtlrepro.solvers.statistics import LeastSquares

SHORTEST_BATCH, LONGEST_BATCH = 3, 10  # scales that are checked in one pass over X
NEWCOMERS = 2.5  # times the root of the width, so that a list costs about as much as a pass
GROWTH = 0.6  # or this share of the features that stay, if that is more
LONGEST = 0.45  # a list with more than this share of the features saves too little
GRAM_ENTRIES = 2_000_000  # the Lasso reads single entries, so it likes a square matrix up to this
STEEPEST = 0.8  # a level that falls as fast as the scale would never meet it


class Waypoint(NamedTuple):
    """A place on a path. A start has an infinite scale."""

    scale: float
    W: np.ndarray
    levels: np.ndarray


class Screener:
    """Follows a path a few scales at a time, and keeps a shortlist for as long as it serves."""

    def __init__(
        self,
        problem: LeastSquares,
        term: Term,
        settings: tuple[bool, float, int],
        start: np.ndarray | None,
    ) -> None:
        self.problem, self.term, self.settings = problem, term, settings
        self.recent: deque[Waypoint] = deque(maxlen=2)
        self.listed, self.has_failed = np.zeros(problem.shape[1], bool), True
        if start is None:
            start, residuals = np.zeros(problem.shape), [Y[:, None] for Y in problem.targets]
        else:
            residuals = problem.residuals(start[None])
        # How far rounding can move each feature's level, for residuals of length 1.
        self.errors = problem.panels.errors / problem.factors / term.radius
        R = problem.spread(residuals)
        self._reach(np.inf, start, problem.panels.times(R), float(np.linalg.norm(R)))

    def follow(self, scales: np.ndarray) -> list[Recorded]:
        fits: list[Recorded] = []
        while len(rest := scales[len(fits) :]) and not self.listed.all():
            entries = self._entries()
            if self.has_failed or entries[~self.listed].max() > rest[0]:
                self._draw_up_list(entries)
            if not self.listed.all():
                n_served = np.count_nonzero(rest[:LONGEST_BATCH] > entries[~self.listed].max())
                fits += self._try(rest[: max(n_served, SHORTEST_BATCH)])
        return [*fits, *self.follower.follow(rest)] if len(rest) else fits

    def _entries(self) -> np.ndarray:
        """The scale at which each feature will join, if its level goes on in a straight line."""
        older, last = self.recent[0], self.recent[-1]
        if not np.inf > older.scale > last.scale:
            return last.levels
        slopes = np.minimum((older.levels - last.levels) / (older.scale - last.scale), STEEPEST)
        return last.scale + (last.levels - last.scale) / (1 - slopes)

    def _draw_up_list(self, entries: np.ndarray) -> None:
        """List the active features, and those that will join first."""
        # A list that failed at once is kept whole in the next, so the loop must end.
        keep = self.recent[-1].W.any(axis=0) | (self.listed & self.has_failed)
        n_kept = int(keep.sum())
        size = padded(n_kept + int(max(NEWCOMERS * len(keep) ** 0.5, GROWTH * n_kept)))
        if size < LONGEST * len(keep) and self.term.level_curvature < 0:
            self.listed[:] = False
            self.listed[np.argpartition(np.where(keep, np.inf, entries), -size)[-size:]] = True
            self.chosen = np.flatnonzero(self.listed)
            is_lasso, n_entries = self.settings[0], len(self.problem.samples) * size**2
            gram = self.problem.gram_of(self.chosen, is_lasso and n_entries < GRAM_ENTRIES)
            term = self.term._replace(weights=self.term.weights[self.chosen])
        else:
            self.listed[:], gram, term = True, self.problem.gram, self.term
        recent = [(point.scale, point.W.compress(self.listed, axis=1)) for point in self.recent]
        self.follower = Follower(gram, term, *self.settings, recent)

    def _try(self, scales: np.ndarray) -> list[Recorded]:
        """The fits up to the first scale at which an unlisted feature may be in excess."""
        problem, (few, Us, records) = self.problem, self.follower.fit(scales)
        R = problem.spread(problem.residuals(Us, self.follower.gram.X))
        correlations = problem.panels.times(R).reshape(len(scales), problem.shape[0], -1)
        lengths = np.linalg.norm(R.reshape(len(scales), -1), axis=1)
        allowed = scales - self.errors[~self.listed].max() * lengths
        n_passed = count_passes(self.term, allowed, correlations, self.listed)
        Ws = np.zeros((min(n_passed + 1, len(scales)), *problem.shape))
        Ws[..., self.chosen] = few[: len(Ws)]
        for k in range(len(Ws))[-2:]:
            self._reach(scales[k], Ws[k], correlations[k], lengths[k])
        self.has_failed = n_passed == 0
        return list(zip(Ws[:n_passed], records[:n_passed].tolist(), strict=True))

    def _reach(self, scale: float, W: np.ndarray, correlation: np.ndarray, length: float) -> None:
        """A level includes its error, so a feature that cannot be ruled out gets listed."""
        if self.recent and scale == self.recent[-1].scale:
            self.recent.pop()
        highest = levels(self.term, correlation)[: W.shape[1]] + self.errors * length
        self.recent.append(Waypoint(scale, W, highest))


@kernel
def count_passes(
    term: Term, scales: np.ndarray, correlations: np.ndarray, listed: np.ndarray
) -> int:
    """At how many scales in a row no unlisted feature has more correlation than the norm allows."""
    for k, scale in enumerate(scales):
        shares, n_wanting = excess(term, scale, correlations[k]), 0
        for j in range(len(listed)):
            n_wanting += (shares[j] != 0) > listed[j]
        if n_wanting or not scale > 0:
            return k
    return len(scales)
