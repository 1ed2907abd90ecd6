"""Follow a penalty from scale to scale on one Gram matrix, starting each fit from the last two."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties import L1, RowPenalty
from mtlrepro.solvers.active_set import ActiveSets
from mtlrepro.solvers.admm import admm
from mtlrepro.solvers.coordinate_descent import coordinate_descent
from mtlrepro.solvers.duality import Solution, Term
from mtlrepro.solvers.gram import Gram

LONGEST_STRIDE = 4  # in lengths of the last step


class Point(NamedTuple):
    """A place on a path. A start has an infinite scale."""

    scale: float
    W: np.ndarray
    correlation: np.ndarray


class Follower:
    """Coordinate descent until it first stalls, and ADMM from then on.

    After its first fit a Lasso path goes on by active sets, for as long as they succeed.
    """

    def __init__(
        self,
        gram: Gram,
        penalty: RowPenalty,
        term: Term,
        tol: float,
        max_iter: int,
        recent: Iterable[Point],
    ) -> None:
        self.gram, self.penalty, self.term = gram, penalty, term
        self.tol, self.max_iter = tol, max_iter
        self.recent = deque(recent, maxlen=2)
        self.has_stalled = term.ignores_level  # only ADMM certifies such a penalty
        self.sets = ActiveSets(gram, penalty) if type(penalty) is L1 else None

    def solve(self, scale: float) -> Solution:
        term = self.term.times(scale)
        solution = self._solve_on_sets(term) or self._solve_from(predict(self.recent, scale), term)
        self.recent.append(Point(scale, solution.W, solution.correlation))
        return solution

    def _solve_on_sets(self, term: Term) -> Solution | None:
        if self.sets and self.recent[-1].scale < np.inf:
            solution = self.sets.solve(term, self.recent[-1].W, self.tol, self.max_iter)
            if solution.converged:
                return solution
            self.sets = None
        return None

    def _solve_from(self, guess: Point, term: Term) -> Solution:
        _, W, correlation = guess
        task, n_sweeps = (self.gram, self.penalty, term), 0
        if not self.has_stalled:
            solution = coordinate_descent(*task, W, self.tol, self.max_iter)
            if solution.converged or solution.n_iter >= self.max_iter:
                return solution
            self.has_stalled = True
            W, correlation, n_sweeps = solution.W, solution.correlation, solution.n_iter
        solution = admm(*task, W, correlation, self.tol, self.max_iter - n_sweeps)
        return solution._replace(n_iter=n_sweeps + solution.n_iter)


def predict(recent: Sequence[Point], scale: float) -> Point:
    """Go on along the line through the last two points: a path is nearly straight."""
    older, last = recent[0], recent[-1]
    if not np.inf > older.scale > last.scale > scale:
        return last
    stride = min((last.scale - scale) / (older.scale - last.scale), LONGEST_STRIDE)
    W = last.W + stride * (last.W - older.W)
    W *= W * last.W > 0  # a weight that would cross zero stops there
    return Point(scale, W, last.correlation + stride * (last.correlation - older.correlation))
