"""The loss in sufficient statistics: ½ · energy − ⟨cross, W⟩ + ½ Σₜ wₜᵀGₜwₜ."""

from functools import cached_property

import numpy as np
from scipy import linalg

from mtlrepro.penalties.jit import kernel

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
def subtract_product(out: np.ndarray, matrices: np.ndarray, W: np.ndarray) -> None:
    """outₜ −= Gₜwₜ. Four features at a time, which saves writes to `out`; zeros are skipped."""
    n_tasks, n_features = W.shape
    active = np.empty(n_features + 3, np.uint64)
    n_active = 0
    for j in range(n_features):
        active[n_active] = j
        n_active += is_active(W, j)
    for k in range(0, n_active - 3, 4):
        a, b, c, d = active[k], active[k + 1], active[k + 2], active[k + 3]
        for t in range(n_tasks):
            G = matrices[t % len(matrices)]
            wa, wb, wc, wd = W[t, a], W[t, b], W[t, c], W[t, d]
            for i in range(n_features):
                out[t, i] -= wa * G[a, i] + wb * G[b, i] + wc * G[c, i] + wd * G[d, i]
    for k in range(n_active - n_active % 4, n_active):
        for t in range(n_tasks):
            subtract_column(out, matrices, t, active[k], W[t, active[k]])


@kernel
def subtract_column(out: np.ndarray, matrices: np.ndarray, t: int, j: int, weight: float) -> None:
    k = t if len(matrices) > 1 else 0
    for i in range(out.shape[1]):
        out[t, i] -= weight * matrices[k, j, i]


@kernel
def is_active(W: np.ndarray, j: int) -> bool:
    active = False
    for t in range(len(W)):
        active |= W[t, j] != 0
    return active


@kernel
def correlate(matrices: np.ndarray, cross: np.ndarray, W: np.ndarray) -> np.ndarray:
    correlation = cross.copy()
    subtract_product(correlation, matrices, W)
    return correlation
