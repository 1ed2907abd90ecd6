"""The loss L = 1/(2n) · Σ over observed entries of (Y − XW − b)², and what solvers need of it.

Intercepts and unpenalised covariates are projected out here, so that no solver meets them.
Inside the solvers W is stored as tasks × features, like ``coef_``.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import linalg

from mtlrepro.solvers.gram import Gram
from mtlrepro.solvers.spectrum import Spectrum

ALL = slice(None)
WIDE = 1000  # with more features than this, a Gram matrix is formed for promising ones only


class Sample:
    """The subjects that one or more tasks were observed on, and their weights."""

    def __init__(self, weights: np.ndarray, tasks: slice, free: np.ndarray, centred: bool) -> None:
        self.rows = ALL if weights.all() else np.flatnonzero(weights)
        self.weights = weights[self.rows]
        self.tasks = tasks
        self.centred = centred
        self.free, self.free_mean = self.centre(free), self.mean(free)
        self.free_inverse = np.zeros_like(self.free.T)
        if self.free.size:
            sizes = column_sizes(self.free)
            self.free_inverse = linalg.pinv(self.free / sizes) / sizes[:, None]

    def mean(self, A: np.ndarray) -> np.ndarray:
        return self.weights @ A[self.rows] / self.weights.sum() * self.centred

    def centre(self, A: np.ndarray) -> np.ndarray:
        """This sample's rows of A, centred, and scaled so that inner products are weighted."""
        A = A[self.rows]
        A = A - A[0] * self.centred  # so that a constant column ends as exactly zero
        if self.centred:
            A -= self.weights @ A / self.weights.sum()
        A *= np.sqrt(self.weights)[:, None]
        return A

    def project(self, A: np.ndarray) -> np.ndarray:
        """What of A neither the intercept nor the unpenalised covariates explain."""
        A = self.centre(A)
        return A - self.free @ (self.free_inverse @ A) if self.free.size else A

    def regress(self, A: np.ndarray) -> np.ndarray:
        """For each column of A, its intercept and its slopes on the unpenalised covariates."""
        if not self.free.size:
            return self.mean(A)[:, None]
        slopes = self.free_inverse @ self.centre(A)
        return np.column_stack([self.mean(A) - self.free_mean @ slopes, slopes.T])


class LeastSquares:
    """One data set, ready for any penalty. NaN in Y is a missed visit."""

    def __init__(
        self,
        X: np.ndarray,
        Y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        *,
        fit_intercept: bool = True,
        penalty_factor: np.ndarray | None = None,
    ) -> None:
        factors = np.ones(X.shape[1]) if penalty_factor is None else penalty_factor
        self.penalised = factors > 0
        self.factors = factors[self.penalised]
        self.X = X if self.penalised.all() else X[:, self.penalised]
        self.Y = Y
        self.shape = Y.shape[1], len(self.factors)
        self.is_wide = len(self.factors) > WIDE

        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        weights = ~np.isnan(Y.T) * weights / weights.sum()
        shared = (weights == weights[0]).all()
        tasks = [ALL] if shared else [slice(t, t + 1) for t in range(len(weights))]
        free = X[:, ~self.penalised]
        self.samples = [Sample(weights[t][0], t, free, fit_intercept) for t in tasks]
        self.targets = [sample.project(Y[:, sample.tasks]) for sample in self.samples]
        self.energy = float(sum(np.vdot(target, target) for target in self.targets))

    def gram_of(self, columns: np.ndarray | slice) -> Gram:
        """The loss as a function of some features' weights, the others being zero."""
        X = self.X[:, columns]
        matrices = np.empty((len(self.samples), X.shape[1], X.shape[1]))
        cross = np.empty((self.shape[0], X.shape[1]))
        for sample, target, matrix in zip(self.samples, self.targets, matrices, strict=True):
            design = sample.project(X)
            np.matmul(design.T, design, out=matrix)
            cross[sample.tasks] = target.T @ design
        return Gram(matrices, cross, self.energy)

    @cached_property
    def gram(self) -> Gram:
        return self.gram_of(ALL)

    @cached_property
    def cross(self) -> np.ndarray:
        """The correlation at W = 0."""
        return self.correlation(np.zeros(self.shape)) if self.is_wide else self.gram.cross

    def correlation(self, W: np.ndarray) -> np.ndarray:
        """Xᵀ(Y − XW)/n, the negative gradient, without a Gram matrix. W may be a stack."""
        Ws = W if W.ndim == 3 else W[None]
        active = np.flatnonzero(Ws.any(axis=(0, 1)))
        fitted = Ws.take(active, axis=2) @ self._shifted[:, active].T
        residuals = np.concatenate([self._residual(one) for one in fitted])
        return (residuals @ self._shifted).reshape(W.shape)

    def _residual(self, fitted: np.ndarray) -> np.ndarray:
        """(Y − XW − b)/n, tasks × subjects, with zero for a missed visit."""
        residual = np.zeros(fitted.shape)
        for sample, target in zip(self.samples, self.targets, strict=True):
            left = target - sample.project(fitted[sample.tasks].T)
            residual[sample.tasks, sample.rows] = left.T * np.sqrt(sample.weights)
        return residual

    @cached_property
    def _shifted(self) -> np.ndarray:
        """Residuals sum to zero, so X may be shifted: that stops large means cancelling."""
        sample = self.samples[0]
        return self.X - self.X[sample.rows][0] * sample.centred

    @cached_property
    def variances(self) -> np.ndarray:
        """Each feature's curvature, in the first task."""
        return np.sum(self.samples[0].project(self.X) ** 2, axis=0)

    def scaled_designs(self) -> Iterator[np.ndarray]:
        """Each sample's design, in units that make every feature's penalty factor 1."""
        return (sample.project(self.X) / np.sqrt(self.factors) for sample in self.samples)

    @cached_property
    def spectra(self) -> list[Spectrum]:
        return [Spectrum.quick(design) for design in self.scaled_designs()]

    @cached_property
    def lipschitz(self) -> float:
        """The largest curvature of the loss."""
        designs = (sample.project(self.X) for sample in self.samples)
        return max(
            np.linalg.eigvalsh(A @ A.T if len(A) < A.shape[1] else A.T @ A)[-1] for A in designs
        )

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
        return [(s.regress(self.Y[:, s.tasks]), s.regress(self.X)) for s in self.samples]


def column_sizes(A: np.ndarray) -> np.ndarray:
    """What to divide the columns by, so that their units cannot hide one from a rank test."""
    sizes = np.linalg.norm(A, axis=0)
    return np.where(sizes > 0, sizes, 1.0)
