"""Wide data: solve on a shortlist of features, then check that no other one wants to join.

If none does, the shortlist's certificate holds for the whole problem.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers.duality import Solution, Term, excess
from mtlrepro.solvers.fista import restarted_fista
from mtlrepro.solvers.follower import Follower, Point, predict
from mtlrepro.solvers.statistics import LeastSquares

BATCH = 5  # scales that are checked in one pass over X
NEWCOMERS = 250  # the fewest features that join when the list is drawn up
GRAM_ENTRIES = 20_000_000  # Gram matrices may always take this much; or as much as X does


class Screener:
    """Follows a path a few scales at a time, with a fresh shortlist for each batch."""

    def __init__(
        self,
        problem: LeastSquares,
        penalty: RowPenalty,
        term: Term,
        tol: float,
        max_iter: int,
        start: Point,
    ) -> None:
        self.problem, self.penalty, self.term = problem, penalty, term
        self.tol, self.max_iter = tol, max_iter
        self.recent = deque([start], maxlen=2)
        self.longest = (max(GRAM_ENTRIES, problem.X.size) / len(problem.samples)) ** 0.5

    def follow(self, scales: Sequence[float]) -> list[Solution]:
        solutions: list[Solution] = []
        listed, accepted = np.zeros(self.problem.shape[1], bool), True
        while batch := scales[len(solutions) : len(solutions) + BATCH]:
            # A list that failed at once is kept whole in the next, so the loop must end.
            keep = np.any(self.recent[-1].W, axis=0) if accepted else listed
            listed = self._draw_up(np.logical_or(keep, self.term.ignores_level), batch[-1])
            is_too_long = np.count_nonzero(listed) > self.longest
            found = [self._solve_unlisted(batch[0])] if is_too_long else self._try(listed, batch)
            solutions, accepted = solutions + found, bool(found)
        return solutions

    def _draw_up(self, keep: np.ndarray, scale: float) -> np.ndarray:
        """List the features to keep, then those most in excess, then the most correlated."""
        ahead, n_kept = predict(self.recent, scale), int(keep.sum())
        shares = self._excess(scale, ahead)
        pull = np.abs(ahead.correlation).sum(axis=0) / self.term.weights
        priority = np.where(keep, np.inf, np.where(shares > 0, shares, -1 / (pull + 1e-300)))
        size = min(n_kept + max(NEWCOMERS, n_kept // 2), len(keep))
        listed = np.zeros_like(keep)
        listed[np.argpartition(priority, -size)[-size:]] = True
        return listed

    def _try(self, listed: np.ndarray, scales: Sequence[float]) -> list[Solution]:
        """The solutions up to the first scale at which an unlisted feature is in excess."""
        chosen = np.flatnonzero(listed)
        term = self.term._replace(weights=self.term.weights[chosen])
        recent = [Point(s, W.take(chosen, 1), c.take(chosen, 1)) for s, W, c in self.recent]
        gram = self.problem.gram_of(chosen)
        follower = Follower(gram, self.penalty, term, self.tol, self.max_iter, recent)
        fits = [follower.solve(scale) for scale in scales]

        Ws, witnesses = np.zeros((2, len(fits), *self.problem.shape))
        Ws[..., chosen], witnesses[..., chosen] = [f.W for f in fits], [f.witness for f in fits]
        correlations, solutions = self.problem.correlation(witnesses), []
        for scale, fit, W, witness, correlation in zip(
            scales, fits, Ws, witnesses, correlations, strict=True
        ):
            self.recent.append(Point(scale, W, correlation))
            if self._excess(scale, self.recent[-1])[~listed].any():
                break
            solutions.append(fit._replace(W=W, witness=witness, correlation=correlation))
        return solutions

    def _solve_unlisted(self, scale: float) -> Solution:
        term, start = self.term.times(scale), self.recent[-1].W
        fit = restarted_fista(self.problem, self.penalty, term, start, self.tol, self.max_iter)
        self.recent.append(Point(scale, fit.W, fit.correlation))
        return fit

    def _excess(self, scale: float, at: Point) -> np.ndarray:
        return excess(self.penalty.compiled_prox, self.term.times(scale), at.W, at.correlation)
