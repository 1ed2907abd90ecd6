"""The loss in sufficient statistics: ½ · energy − ⟨cross, W⟩ + ½ Σₜ wₜᵀGₜwₜ."""

from functools import cached_property

import numpy as np
from scipy import linalg

from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers.products import subtract_product

CACHED_INVERSE_BYTES = 64e6


class Gram:
    """One Gram matrix for all tasks or, with missed visits, one for each."""

    def __init__(self, matrices: np.ndarray, cross: np.ndarray, energy: float) -> None:
        self.matrices, self.cross, self.energy = matrices, cross, energy
        diagonal = np.einsum("kjj->kj", matrices).max(axis=0)
        # A constant column may take any step. A very long one sends its weights straight to zero.
        self.diagonal = np.where(diagonal > 0, diagonal, 1e-100)
        self.units = np.sqrt(self.diagonal)
        self._inverses: dict[float, np.ndarray] = {}

    def correlation(self, W: np.ndarray) -> np.ndarray:
        """Xᵀ(Y − XW)/n, the negative gradient."""
        return correlate(self.matrices, self.cross, W)

    def inverse(self, rho: float) -> np.ndarray:
        """(G + ρI)⁻¹ for the features rescaled by `units`, kept for later fits."""
        inverse = self._inverses.get(rho)
        if inverse is None:
            inverse = self._invert(rho)
            if len(self._inverses) * inverse.nbytes > CACHED_INVERSE_BYTES:
                self._inverses.clear()
            self._inverses[rho] = inverse
        return inverse

    def _invert(self, rho: float) -> np.ndarray:
        # Single precision is twice as fast, and enough while the condition number is moderate.
        dtype = np.float32 if len(self.units) / rho < 2e5 else np.float64
        inverses = np.empty(self.matrices.shape, dtype)
        factorise, invert = linalg.get_lapack_funcs(("potrf", "potri"), (inverses,))
        for matrix, inverse in zip(self.matrices, inverses, strict=True):
            rescale_and_shift(matrix, 1 / self.units, rho, inverse)
            factorise(inverse.T, lower=True, overwrite_a=True)
            invert(inverse.T, lower=True, overwrite_c=True)
            mirror(inverse)
        return inverses

    def levelled(self, W: np.ndarray) -> np.ndarray:
        """W with the best constant added to each feature's weights, by least squares."""
        return W + self._pooled_inverse @ self.correlation(W).mean(axis=0)

    def is_levelled(self, correlation: np.ndarray) -> bool:
        """False if features are so nearly collinear that the Gram matrix cannot level them."""
        return np.abs(correlation.mean(axis=0) / self.units).max() <= 1e-10 * self.energy**0.5

    @cached_property
    def _pooled_inverse(self) -> np.ndarray:
        units = np.outer(self.units, self.units)
        return linalg.pinvh(self.matrices.mean(axis=0) / units) / units


@kernel
def rescale_and_shift(G: np.ndarray, scales: np.ndarray, rho: float, out: np.ndarray) -> None:
    for i in range(len(G)):
        for j in range(len(G)):
            out[i, j] = scales[i] * G[i, j] * scales[j]
        out[i, i] += rho


@kernel
def mirror(upper: np.ndarray) -> None:
    for i in range(len(upper)):
        for j in range(i):
            upper[i, j] = upper[j, i]


@kernel
def correlate(matrices: np.ndarray, cross: np.ndarray, W: np.ndarray) -> np.ndarray:
    correlation = cross.copy()
    subtract_product(correlation, matrices, W)
    return correlation
