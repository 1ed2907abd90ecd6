"""One decomposition of a design matrix gives ridge regression for every weight."""

import numpy as np
from scipy.linalg import lapack

FEW = 8  # for so few vectors, gathering the reflectors into blocks takes longer than it saves


class Tridiagonal:
    """The smaller of AᵀA and AAᵀ in a basis that makes it tridiagonal.

    It serves as an eigendecomposition would, for a fraction of the cost. It squares the condition
    number.
    """

    def __init__(self, A: np.ndarray) -> None:
        self.A, self.is_dual = A, len(A) < A.shape[1]
        K = A @ A.T if self.is_dual else A.T @ A
        reflectors, self.diagonal, beside, tau, _ = lapack.dsytrd(K.T, lower=1, lwork=32 * len(K))
        self.beside = np.append(beside, 0.0)[-len(K) :]
        self.reflectors = np.asfortranarray(reflectors[1:, :-1]), tau

    def ridge(self, Y: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """Weights × columns of Y × features. `alphas` has a column for each of Y's."""
        right = self._rotate(Y.T.copy() if self.is_dual else Y.T @ self.A, "T")
        # All the shifted systems, one after another, are one tridiagonal system.
        diagonal = np.append(self.diagonal + alphas[..., None], 1.0)
        right = np.append(np.tile(right, (len(alphas), 1)), 0.0)
        solved = lapack.dptsv(diagonal, np.tile(self.beside, alphas.size), right)[2]
        W = self._rotate(solved[:-1].reshape(alphas.size, -1), "N")
        return (W @ self.A if self.is_dual else W).reshape(*alphas.shape, -1)

    def _rotate(self, rows: np.ndarray, way: str) -> np.ndarray:
        """Into the basis ("T") or back ("N"), in place."""
        if rows.shape[1] > 1:
            room = 64 * (len(rows) + 65) if len(rows) > FEW else len(rows)
            rows[:, 1:] = lapack.dormqr("L", way, *self.reflectors, rows[:, 1:].T, room)[0].T
        return rows


class Spectrum:
    """The singular value decomposition: slower, and accurate however A is conditioned."""

    def __init__(self, A: np.ndarray) -> None:
        self.U, self.values, self.Vt = np.linalg.svd(A, full_matrices=False)

    def ridge(self, Y: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        gains = self.values / (self.values**2 + alphas[..., None]).clip(min=1e-200)
        return (Y.T @ self.U * gains) @ self.Vt
