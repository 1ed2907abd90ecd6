"""The trace norm, alpha · Σ singular values of W, which favours a W of low rank."""

from dataclasses import dataclass

import numpy as np

from mtlrepro.penalties.jit import kernel


@dataclass(frozen=True)
class TraceNorm:
    """alpha ‖W‖_*. It ties all rows together, so unlike the others it is not a row penalty."""

    alpha: float

    def value(self, W: np.ndarray) -> float:
        return self.alpha * float(np.linalg.norm(W, "nuc"))

    def prox(self, W: np.ndarray, step: float) -> np.ndarray:
        """Soft-threshold the singular values of W."""
        return shrink_singular_values(np.array(W.T, dtype=float, order="C"), step * self.alpha).T


@kernel
def shrink_singular_values(A: np.ndarray, threshold: float) -> np.ndarray:
    """Return A with each singular value lowered by `threshold`, or to zero."""
    axes, parts, singular_values = decompose(A)
    for k in range(len(parts)):
        kept = 1 - threshold / singular_values[k] if singular_values[k] > threshold else 0.0
        for j in range(parts.shape[1]):
            parts[k, j] *= kept
    return axes @ parts


@kernel
def decompose(A: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return U, ΣVᵀ and Σ of A's singular value decomposition, quickly if A has few rows.

    Σ is read from the rows of UᵀA, because the eigenvalues of AAᵀ hold only half its digits.
    """
    axes = np.linalg.eigh(A @ A.T)[1]
    parts = axes.T @ A
    singular_values = np.empty(len(A))
    for k in range(len(A)):
        square = 0.0
        for j in range(A.shape[1]):
            square += parts[k, j] ** 2
        singular_values[k] = np.sqrt(square)
    return axes, parts, singular_values
