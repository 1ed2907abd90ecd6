"""The subjects that a task was observed on, with the unpenalised part of the model taken out."""

import numpy as np

from mtlrepro.penalties.jit import kernel

ALL = slice(None)
# Centring 2010 + months/12 leaves rounding errors in proportion to 2010, not to the spread.
ROUNDING = 1e-11


def rounding_levels(A: np.ndarray) -> np.ndarray:
    """For each column as it was given, the spread below which what is left of it is only noise."""
    return ROUNDING * np.sqrt(np.einsum("ij,ij->j", A, A) / len(A))


def pseudo_inverse(A: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """U and S with A⁺ = SUᵀ. U is an orthonormal basis of what A spans, above rounding `levels`."""
    levels = np.where(levels > 0, levels, 1.0)
    U, values, Vt = np.linalg.svd(A / levels, full_matrices=False)
    rank = np.count_nonzero(values > 1)
    return U[:, :rank], Vt[:rank].T / values[:rank] / levels[:, None]


class Sample:
    """The subjects that one or more tasks were observed on, and their weights."""

    def __init__(self, weights: np.ndarray, tasks: slice, free: np.ndarray, centred: bool) -> None:
        self.places = np.flatnonzero(weights)
        self.rows = ALL if weights.all() else self.places
        self.weights, self.tasks, self.centred = weights[self.rows], tasks, centred
        self.roots = np.sqrt(self.weights)[:, None]
        self.shares = self.weights / self.weights.sum() * centred
        self.free_basis = np.empty((len(self.weights), 0))
        if free.size:
            levels = rounding_levels(free[self.rows])
            self.free_basis, self.free_slopes = pseudo_inverse(self.centre(free), levels)
        self.free_mean = self.mean(free)

    def mean(self, A: np.ndarray) -> np.ndarray:
        shares = np.zeros(len(A))
        shares[self.rows] = self.shares
        return shares @ A

    def origin(self, A: np.ndarray) -> np.ndarray:
        """A row that an intercept lets one take from all of A, so that no large mean is left."""
        return A[self.places[0]] * self.centred

    def shift(self, A: np.ndarray) -> np.ndarray:
        return A - self.origin(A)

    def centre(self, A: np.ndarray) -> np.ndarray:
        """This sample's rows of A, centred, and scaled so that inner products are weighted."""
        out = np.empty((len(self.weights), A.shape[1]))
        _centre(out, A, self.places, self.origin(A), self.shares, self.roots.ravel())
        return out

    def project(self, A: np.ndarray) -> np.ndarray:
        """What of A neither the intercept nor the unpenalised covariates explain."""
        A = self.centre(A)
        return A - self.free_basis @ (self.free_basis.T @ A) if self.free_basis.size else A

    def regress(self, A: np.ndarray) -> np.ndarray:
        """For each column of A, its intercept and its slopes on the unpenalised covariates."""
        if not self.free_mean.size:
            return self.mean(A)[:, None]
        slopes = self.free_slopes @ (self.free_basis.T @ self.centre(A))
        return np.column_stack([self.mean(A) - self.free_mean @ slopes, slopes.T])


@kernel
def _centre(
    out: np.ndarray,
    A: np.ndarray,
    rows: np.ndarray,
    origin: np.ndarray,
    shares: np.ndarray,
    roots: np.ndarray,
) -> None:
    """The origin comes off first, so that a constant column ends as exactly zero."""
    means = np.zeros(len(origin))
    for i, row in enumerate(rows):
        for j in range(len(origin)):
            out[i, j] = A[row, j] - origin[j]
        for j in range(len(origin)):
            means[j] += shares[i] * out[i, j]
    for i, root in enumerate(roots):
        for j in range(len(origin)):
            out[i, j] = root * (out[i, j] - means[j])
