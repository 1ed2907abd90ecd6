"""The loss L = 1/(2n) · Σ over observed entries of (Y − XW − b)², and what solvers need of it.

Intercepts and unpenalised covariates are projected out here, so that no solver meets them.
Inside the solvers W is stored as tasks × features, like ``coef_``.
"""

from functools import cached_property
from typing import Any

import numpy as np

from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.panels import Panels
from mtlrepro.solvers.sample import ALL, Sample

WIDE = 1000  # with more features than this, a square matrix is formed for promising ones only


class LeastSquares:
    """One data set, ready for any penalty.

    Parameters
    ----------
    X : ndarray, subjects × features
    Y : ndarray, subjects × tasks
        NaN is a missed visit, which the loss leaves out.
    sample_weight : ndarray, optional
        A weight acts as that many copies of the row.
    fit_intercept : bool
        Whether each task has a free intercept.
    penalty_factor : ndarray, optional
        Multiplies each feature's penalty. 0 leaves a covariate unpenalised.

    Examples
    --------
    >>> import numpy as np
    >>> from mtlrepro.solvers import LeastSquares
    >>> LeastSquares(np.array([[-1.0], [1.0]]), np.array([[0.0], [8.0]])).cross.round(6)
    array([[4.]])
    """

    def __init__(
        self,
        X: np.ndarray,
        Y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        *,
        fit_intercept: bool = True,
        penalty_factor: np.ndarray | None = None,
    ) -> None:
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        weights = ~np.isnan(Y.T) * weights / weights.sum()
        if not (counts := weights.any(axis=0)).all():  # such rows must not set a feature's scale
            X, Y, weights = X[counts], Y[counts], weights[:, counts]

        factors = np.ones(X.shape[1]) if penalty_factor is None else penalty_factor
        self.penalised = factors > 0
        self.factors = factors[self.penalised]
        self.X = X if self.penalised.all() else X[:, self.penalised]
        self.Y = Y
        self.shape = Y.shape[1], len(self.factors)
        self.is_wide = len(self.factors) > WIDE

        shared = (weights == weights[0]).all()
        tasks = [ALL] if shared else [slice(t, t + 1) for t in range(len(weights))]
        free = X[:, ~self.penalised]
        self.samples = [Sample(weights[t][0], t, free, fit_intercept) for t in tasks]
        self.targets = [sample.project(Y[:, sample.tasks]) for sample in self.samples]
        self.energy = float(sum(np.vdot(target, target) for target in self.targets))
        self._decompositions: dict[tuple[type, int, bytes], Any] = {}

    def gram_of(self, columns: np.ndarray | slice, must_be_square: bool = False) -> Gram:
        """The loss as a function of some features' weights, the others being zero."""
        return Gram(
            self.X[:, columns], self.samples, self.targets, must_be_square or not self.is_wide
        )

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.X, self.samples[0].origin(self.X))

    @cached_property
    def gram(self) -> Gram:
        return self.gram_of(ALL)

    @cached_property
    def cross(self) -> np.ndarray:
        """The correlation at W = 0."""
        return self.correlate([target[:, None] for target in self.targets])[0]

    def correlation(self, W: np.ndarray) -> np.ndarray:
        """Xᵀ(Y − XW)/n, the negative gradient, without a Gram matrix. W may be a stack."""
        return self.correlate(self.residuals(W if W.ndim == 3 else W[None])).reshape(W.shape)

    def residuals(self, Ws: np.ndarray, X: np.ndarray | None = None) -> list[np.ndarray]:
        """For each sample, the weighted residuals of a stack of W: subjects × stack × tasks.

        If W is for only some of the features, X holds their columns.
        """
        X = self._shifted if X is None else self.samples[0].shift(X)
        fitted = (X @ Ws.reshape(len(Ws) * self.shape[0], -1).T).reshape(len(X), -1, self.shape[0])
        residuals = []
        for sample, target in zip(self.samples, self.targets, strict=True):
            explained = sample.project(fitted[..., sample.tasks].reshape(len(fitted), -1))
            residuals.append(target[:, None] - explained.reshape(len(target), -1, target.shape[1]))
        return residuals

    def losses(self, residuals: list[np.ndarray]) -> np.ndarray:
        return np.sum([np.einsum("ist,ist->s", part, part) for part in residuals], axis=0) / 2

    def correlate(self, residuals: list[np.ndarray]) -> np.ndarray:
        """Stack × tasks × features."""
        return (self.spread(residuals) @ self._shifted).reshape(residuals[0].shape[1], *self.shape)

    def spread(self, residuals: list[np.ndarray]) -> np.ndarray:
        """What X multiplies to give the correlations: (stack · tasks) × all the subjects."""
        spread = np.zeros((len(self.X), residuals[0].shape[1], self.shape[0]))
        for sample, part in zip(self.samples, residuals, strict=True):
            spread[sample.rows, :, sample.tasks] = part * sample.roots[..., None]
        return spread.reshape(len(spread), -1).T

    @cached_property
    def _shifted(self) -> np.ndarray:
        """X, or a shifted copy if a large mean would otherwise cancel in its products."""
        few = self.X[:64]
        is_safe = (np.abs(few[0]) <= 1e3 * np.ptp(few, axis=0)).all()
        return self.X if is_safe else self.samples[0].shift(self.X)

    @cached_property
    def variances(self) -> np.ndarray:
        """Each feature's curvature, in the first task."""
        return np.sum(self.samples[0].project(self.X) ** 2, axis=0)

    def decomposition(self, kind: type, k: int) -> Any:
        """Of sample k's design, in units that make every penalty factor 1. It is made once."""
        key = kind, k, self.factors.tobytes()
        if key not in self._decompositions:
            design = self.samples[k].project(self.X) / np.sqrt(self.factors)
            self._decompositions[key] = kind(design)
        return self._decompositions[key]

    def complete(self, Ws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and intercepts for a stack of solutions, with the free parts put back."""
        coefs = Ws
        if not self.penalised.all():
            coefs = np.zeros((*Ws.shape[:2], len(self.penalised)))
            coefs[:, :, self.penalised] = Ws
        intercepts = np.empty(Ws.shape[:2])
        for sample, (of_Y, of_X) in zip(self.samples, self._free_fits, strict=True):
            free = of_Y - Ws[:, sample.tasks] @ of_X
            intercepts[:, sample.tasks] = free[..., 0]
            coefs[:, sample.tasks, ~self.penalised] = free[..., 1:]
        return coefs, intercepts

    @cached_property
    def _free_fits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [
            (s.regress(np.nan_to_num(self.Y[:, s.tasks])), s.regress(self.X)) for s in self.samples
        ]
