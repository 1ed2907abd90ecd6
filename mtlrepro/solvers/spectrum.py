"""One decomposition of a design matrix gives ridge regression for every weight."""

import numpy as np
from scipy.linalg import lapack

from mtlrepro.penalties.rows import in_lanes
from mtlrepro.solvers.mirrors import (
    BACKWARDS,
    FORWARDS,
    no_mirrors,
    reflect,
    tridiagonalise,
    with_overlaps,
)


class Tridiagonal:
    """The smaller of AᵀA and AAᵀ in a basis that makes it tridiagonal.

    It serves as an eigendecomposition would, for a fraction of the cost. It squares the condition
    number.
    """

    def __init__(self, A: np.ndarray) -> None:
        self.A, self.is_dual = A, len(A) < A.shape[1]
        size, wide = min(A.shape), A if self.is_dual else A.T
        self.diagonal, self.beside, K = np.zeros(size), np.zeros(size), no_mirrors(1, size, size)
        np.matmul(wide, wide.T, out=K[0, :size, :size])
        tridiagonalise(K[0], self.diagonal, self.beside)
        self.mirrors = with_overlaps(K)

    def ridge(self, Y: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """Weights × columns of Y × features. `alphas` has a column for each of Y's."""
        right = self._rotate(Y.T if self.is_dual else Y.T @ self.A, FORWARDS)
        # All the shifted systems, one after another, are one tridiagonal system.
        diagonal = np.append(self.diagonal + alphas[..., None], 1.0)
        right = np.append(np.tile(right, (len(alphas), 1)), 0.0)
        solved = lapack.dptsv(diagonal, np.tile(self.beside, alphas.size), right)[2]
        W = self._rotate(solved[:-1].reshape(alphas.size, -1), BACKWARDS)
        return (W @ self.A if self.is_dual else W).reshape(*alphas.shape, -1)

    def _rotate(self, rows: np.ndarray, way: np.bool_) -> np.ndarray:
        """Into the basis, or back."""
        rotated = in_lanes(rows)
        reflect(rotated, self.mirrors, way)
        return rotated[:, : rows.shape[1]]


class Spectrum:
    """The singular value decomposition: slower, and accurate however A is conditioned."""

    def __init__(self, A: np.ndarray) -> None:
        self.U, self.values, self.Vt = np.linalg.svd(A, full_matrices=False)

    def ridge(self, Y: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        gains = self.values / (self.values**2 + alphas[..., None]).clip(min=1e-200)
        return (Y.T @ self.U * gains) @ self.Vt
