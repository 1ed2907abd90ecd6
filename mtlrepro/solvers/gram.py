"""The loss in sufficient statistics: ½ · energy − ⟨cross, W⟩ + ½ Σₜ wₜᵀGₜwₜ.

The features and the outcomes are rescaled to length 1, so W is in `units` of the data's own.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from mtlrepro.penalties.rows import DOUBLE, SINGLE, in_lanes, padded, zeros
from mtlrepro.solvers.duality import Term
from mtlrepro.solvers.products import (
    Inverse,
    Operator,
    compact,
    rescale,
    shifted_inverse,
    subtract,
    suits_single,
)
from mtlrepro.solvers.sample import ALL, Sample, rounding_levels

CACHED_INVERSE_BYTES = 64e6
WORST_CONDITION = 1e3  # of a Cholesky factor, beyond which its inverse is too inexact


class Moments(NamedTuple):
    """A Gram as the kernels take it."""

    matrices: np.ndarray
    cross: np.ndarray
    energy: float
    most_members: int  # a larger working set costs more to invert than it saves


class Factorisation(NamedTuple):
    """What ADMM needs to work on all the features, for one ρ."""

    gram: Operator
    inverse: Inverse
    pooled_inverse: Operator  # only for a penalty that leaves each feature's level free


def plain(matrices: np.ndarray) -> Operator:
    no_basis = np.empty((0, 0, 0), matrices.dtype)
    return Operator(matrices, no_basis, no_basis, 0.0)


NOTHING = plain(DOUBLE[None])
NO_INVERSE = Inverse(0.0, plain(SINGLE[None]), NOTHING)
UNFACTORED = Factorisation(NOTHING, NO_INVERSE, NOTHING)


class Gram:
    """One Gram matrix for all tasks or, with missed visits, one for each.

    With far fewer subjects than features, they are taken in an orthonormal basis of the subjects.
    """

    def __init__(
        self,
        X: np.ndarray,
        samples: Sequence[Sample],
        targets: Sequence[np.ndarray],
        must_be_square: bool,
    ) -> None:
        X = X if samples[0].tasks is ALL else np.ascontiguousarray(X)  # each task gathers its rows
        self.X, self.samples = X, samples
        (n_rows, n_features), width = X.shape, padded(X.shape[1])
        in_basis = (2 * width + len(samples) * padded(n_rows)) * padded(n_rows)
        self.is_low_rank = in_basis < 0.75 * len(samples) * width**2
        is_square = must_be_square or not self.is_low_rank
        matrices = _stack(len(samples), width if is_square else 0)
        products, squares = [], np.zeros(n_features)
        for sample, target, matrix in zip(samples, targets, matrices, strict=True):
            design = sample.project(X)
            products.append(target.T @ design)
            if is_square:
                np.matmul(design.T, design, out=matrix[:n_features, :n_features])
            diagonal = matrix.diagonal()[:n_features] if is_square else (design**2).sum(axis=0)
            squares = np.maximum(squares, diagonal)

        self.energy = float(sum(np.vdot(target, target) for target in targets))
        self.size, self.varies = self.energy**0.5 or 1.0, squares > rounding_levels(X) ** 2
        lengths = np.sqrt(np.where(self.varies, squares, 1.0))
        self.units, self.per_length = np.ones(width), np.zeros(width)
        self.units[:n_features] = lengths / self.size
        self.per_length[:n_features] = self.varies / lengths
        rescale(matrices, self.per_length)
        cross = in_lanes(np.vstack(products) * self.varies / (lengths * self.size))
        most = min(int((20 * matrices.shape[1] ** 2) ** (1 / 3)), width // 2)
        self.moments = Moments(matrices, cross, float(self.energy > 0), most)
        self._inverses: dict[float, Operator] = {}

    def rescale(self, term: Term) -> Term:
        """The same penalty, in these units."""
        return term._replace(weights=term.weights / self.size**2, units=self.units)

    def correlation(self, W: np.ndarray) -> np.ndarray:
        """Xᵀ(Y − XW)/n, the negative gradient."""
        correlation, square = in_lanes(self.moments.cross), self.moments.matrices
        if W.any():
            subtract(correlation, plain(square) if square.size else self.full, W)
        return correlation

    def factorise(self, rho: float, with_levels: bool) -> Factorisation:
        """The inverses are kept, for other fits to these data."""
        inverse = self._inverses.get(rho)
        if inverse is None:
            inverse = self._invert(rho)
            if len(self._inverses) * inverse.matrices.nbytes > CACHED_INVERSE_BYTES:
                self._inverses.clear()
            self._inverses[rho] = inverse
        precision = "single" if inverse.matrices.dtype == np.float32 else "double"
        either = NO_INVERSE._replace(rho=rho, **{precision: inverse})
        return Factorisation(self.operator, either, self._pooled if with_levels else NOTHING)

    @cached_property
    def full(self) -> Operator:
        """The Gram matrices as they are or, if that is smaller, in the subjects' basis."""
        if not self.is_low_rank:
            return plain(self.moments.matrices)
        X = self.samples[0].shift(self.X) * self.per_length[: self.X.shape[1]]
        (L, B), rank = _in_orthonormal_rows(X), padded(len(X))
        basis, matrices = zeros((rank, len(self.units)), DOUBLE), _stack(len(self.samples), rank)
        basis[: len(B), : X.shape[1]] = B
        for sample, matrix in zip(self.samples, matrices, strict=True):
            design = sample.project(L)
            np.matmul(design.T, design, out=matrix[: len(B), : len(B)])
        return Operator(matrices, basis[None], in_lanes(basis.T)[None], 0.0)

    @cached_property
    def operator(self) -> Operator:
        """The same, in the form that is quickest to multiply by."""
        return self.full._replace(matrices=compact(self.full.matrices))

    @cached_property
    def _single_bases(self) -> list[np.ndarray]:
        return [in_lanes(basis[0], SINGLE)[None] for basis in self.full[1:3]]

    def _invert(self, rho: float) -> Operator:
        """(G + ρI)⁻¹. Outside the basis, it is I/ρ."""
        matrices, is_single = self.full.matrices, suits_single(len(self.varies), rho)
        everything = np.arange(matrices.shape[1], dtype=np.uintp)
        inverses = shifted_inverse(matrices, everything, rho, SINGLE if is_single else DOUBLE)
        if not self.is_low_rank:
            return plain(compact(inverses))
        inverses[:, everything, everything] -= 1 / rho
        basis, transposed = self._single_bases if is_single else self.full[1:3]
        return Operator(compact(inverses), basis, transposed, 1 / rho)

    @cached_property
    def _pooled(self) -> Operator:
        inverse = linalg.pinvh(self.full.matrices.mean(axis=0))
        return self.full._replace(matrices=in_lanes(inverse)[None])


def _in_orthonormal_rows(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L and B with X = LB. The way by XXᵀ is three times as fast, unless rows nearly depend."""
    K = X @ X.T
    is_zero = K.diagonal() == 0  # as the origin's row is
    L, failed = lapack.dpotrf(K + np.diag(1e-200 * is_zero), lower=True)
    inverse = lapack.dtrtri(L, lower=True)[0]
    if not failed and np.abs(inverse[~is_zero]).max(initial=0) * K.trace() ** 0.5 < WORST_CONDITION:
        return L, blas.dtrmm(1, inverse.T, X.T, side=1).T
    Q, R = linalg.qr(X.T, mode="economic", check_finite=False)
    return R.T, Q.T


def _stack(count: int, size: int) -> np.ndarray:
    return zeros((count * size, size), DOUBLE).reshape(count, size, size)
