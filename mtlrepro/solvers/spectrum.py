"""One decomposition of a design matrix gives ridge regression for every weight."""

from typing import NamedTuple

import numpy as np


class Spectrum(NamedTuple):
    """(AᵀA + αI)⁻¹Aᵀ = right · diag(1 / (eigenvalues + α)) · left."""

    right: np.ndarray
    eigenvalues: np.ndarray
    left: np.ndarray

    @classmethod
    def quick(cls, A: np.ndarray) -> "Spectrum":
        """From the smaller of AᵀA and AAᵀ, which squares the condition number."""
        if len(A) < A.shape[1]:
            eigenvalues, U = np.linalg.eigh(A @ A.T)
            return cls(A.T @ U, eigenvalues.clip(min=0), U.T)
        eigenvalues, V = np.linalg.eigh(A.T @ A)
        return cls(V, eigenvalues.clip(min=0), V.T @ A.T)

    @classmethod
    def accurate(cls, A: np.ndarray) -> "Spectrum":
        U, singular_values, Vt = np.linalg.svd(A, full_matrices=False)
        return cls(Vt.T * singular_values, singular_values**2, U.T)

    def ridge(self, Y: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """Features × columns of Y, with a weight for each column."""
        return self.right @ (self.left @ Y / (self.eigenvalues[:, None] + alphas).clip(min=1e-200))
