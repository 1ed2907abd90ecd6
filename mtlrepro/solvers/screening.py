"""Wide data: solve on a shortlist of features, then check that no other one wants to join."""

from collections.abc import Callable

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers.duality import Solution, Term, excess
from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.statistics import LeastSquares

NEWCOMERS = 150  # the fewest features that join when the list is redrawn
GRAM_ENTRIES = 20_000_000  # Gram matrices may always take this much; or as much as X does


class TooManyFeatures(ValueError):
    """The shortlist's Gram matrices would take too much memory."""


class Shortlist:
    """The features that a fit may use, and their Gram matrix. Both carry over along a path."""

    def __init__(self, problem: LeastSquares, penalty: RowPenalty) -> None:
        self.problem, self.penalty = problem, penalty
        self.listed = np.zeros(problem.shape[1], bool)
        self.gram: Gram | None = None
        self.longest = int((max(GRAM_ENTRIES, problem.X.size) / len(problem.samples)) ** 0.5)

    def solve(
        self,
        solve_gram: Callable[[Gram, Term, np.ndarray, np.ndarray], Solution],
        term: Term,
        W: np.ndarray,
        correlation: np.ndarray,
    ) -> Solution:
        """If no unlisted feature is in excess, the shortlist's certificate holds for all."""
        solution, n_iter, keep = None, 0, W.any(axis=0) | term.ignores_level
        while True:
            shares = excess(self.penalty.compiled_prox, term, W, correlation)
            if self.gram is None or (keep | (shares > 0))[~self.listed].any():
                self.gram = self._redraw(
                    keep, shares, np.abs(correlation).sum(axis=0) / term.weights
                )
            elif solution is not None:
                return solution._replace(n_iter=n_iter)
            keep = listed = self.listed
            few = solve_gram(
                self.gram,
                term.weighted(term.weights[listed]),
                W.compress(listed, axis=1),
                correlation.compress(listed, axis=1),
            )
            W, witness = np.zeros((2, *self.problem.shape))
            W[:, listed], witness[:, listed] = few.W, few.witness
            correlation = self.problem.correlation(witness)
            solution = few._replace(W=W, witness=witness, correlation=correlation)
            n_iter += few.n_iter

    def _redraw(self, keep: np.ndarray, shares: np.ndarray, promise: np.ndarray) -> Gram:
        """List the features to keep, then those in excess, then the most promising others."""
        n_kept = np.count_nonzero(keep)
        size = min(n_kept + max(NEWCOMERS, n_kept // 2), len(keep))
        if size > self.longest:
            raise TooManyFeatures
        self.listed = np.zeros_like(keep)
        self.listed[np.lexsort((promise, shares, keep))[-size:]] = True
        return self.problem.gram_of(np.flatnonzero(self.listed))
