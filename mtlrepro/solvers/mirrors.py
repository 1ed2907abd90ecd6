"""Householder's reflections, a product of which can make any rotation.

A mirror is a vector u of length √2, or of zeros, and it reflects w to w − (u·w) u. Row k of a
matrix of mirrors starts with k zeros, and is padded to whole Lanes.
"""

from math import copysign, sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.lanes import LANES, lane_sum, lanes
from mtlrepro.penalties.rows import zeros


class Mirrors(NamedTuple):
    """A rotation for each view."""

    vectors: np.ndarray  # views × mirrors × width. They come in fours
    overlaps: np.ndarray  # views × mirrors × 4: the inner products within each four


@inner_kernel
def with_overlaps(vectors: np.ndarray) -> Mirrors:
    U, overlaps = lanes(vectors), np.empty((*vectors.shape[:2], 4))
    for v, k, other in np.ndindex(overlaps.shape):
        products = 0.0
        for j in range(k // LANES, U.shape[2]):
            products += U[v, k, j] * U[v, k - k % 4 + other, j]
        overlaps[v, k, other] = lane_sum(products)
    return Mirrors(vectors, overlaps)


@kernel
def reflect(W: np.ndarray, mirrors: Mirrors, backwards: bool) -> None:
    """Reflect each row of W in all its view's mirrors in turn. Going backwards undoes that.

    One pass over the row serves four mirrors. The overlaps say how each changes what the next sees.
    """
    U, rows = lanes(mirrors.vectors), lanes(W)
    n_views, count, width = U.shape
    for step in range(0, count, 4):
        k, way = (count - 1 - step, -1) if backwards else (step, 1)
        a, b, c, d = np.uintp(k), np.uintp(k + way), np.uintp(k + 2 * way), np.uintp(k + 3 * way)
        span, size = range(np.uintp(k // LANES), np.uintp(width)), len(W) // n_views
        for v in range(np.uintp(n_views)):
            A, B, C, D, overlaps = U[v, a], U[v, b], U[v, c], U[v, d], mirrors.overlaps[v]
            for t in range(np.uintp(v * size), np.uintp((v + 1) * size)):
                with_a = with_b = with_c = with_d = 0.0
                for j in span:
                    with_a, with_b = with_a + rows[t, j] * A[j], with_b + rows[t, j] * B[j]
                    with_c, with_d = with_c + rows[t, j] * C[j], with_d + rows[t, j] * D[j]
                p, q, r, s = lane_sum(with_a), lane_sum(with_b), lane_sum(with_c), lane_sum(with_d)
                q -= overlaps[b, a % 4] * p
                r -= overlaps[c, a % 4] * p + overlaps[c, b % 4] * q
                s -= overlaps[d, a % 4] * p + overlaps[d, b % 4] * q + overlaps[d, c % 4] * r
                for j in span:
                    rows[t, j] -= p * A[j] + q * B[j] + r * C[j] + s * D[j]


@inner_kernel
def tridiagonalise(G: np.ndarray, diagonal: np.ndarray, off_diagonal: np.ndarray) -> None:
    """Overwrite a symmetric G with the mirrors that make it tridiagonal, and fill in the result.

    Reflecting both sides of G in u subtracts uwᵀ + wuᵀ, where w = Gu − (uᵀGu / 2) u. Each pass
    over G does that for the last mirror, and finds Gu for the next. It reads no Lanes that lie
    wholly below the diagonal.
    """
    size, rows, spare = len(diagonal), lanes(G), zeros((3, G.shape[1]), G)
    last, w, Gu, end = spare[0], spare[1], spare[2], np.uintp(rows.shape[1])
    for k in range(size):
        u, lane = G[k], np.uintp(k // LANES)
        for j in range(lane, end):
            lanes(u)[j] -= last[k] * lanes(w)[j] + w[k] * lanes(last)[j]
        diagonal[k], u[: k + 1], Gu[:] = u[k], 0, 0
        if k + 1 < size:
            off_diagonal[k] = _make_mirror(u[k + 1 :])
        for i in range(np.uintp(k + 1), np.uintp(size)):
            own, last_i, w_i, u_i = np.uintp(i // LANES), last[i], w[i], u[i]
            rows[i, own] = entries = rows[i, own] - last_i * lanes(w)[own] - w_i * lanes(last)[own]
            products = entries * lanes(u)[own]
            for j in range(own + np.uintp(1), end):
                rows[i, j] = entries = rows[i, j] - last_i * lanes(w)[j] - w_i * lanes(last)[j]
                products += entries * lanes(u)[j]
                lanes(Gu)[j] += u_i * entries  # on behalf of the entries below the diagonal
            Gu[i] += lane_sum(products)
        products = 0.0
        for j in range(lane, end):
            products += lanes(u)[j] * lanes(Gu)[j]
        for j in range(lane, end):
            lanes(w)[j] = lanes(Gu)[j] - lane_sum(products) / 2 * lanes(u)[j]
            lanes(last)[j] = lanes(u)[j]


@kernel
def _make_mirror(x: np.ndarray) -> float:
    """Overwrite x with the mirror that takes it to the first axis, and return where it lands."""
    square = 0.0
    for j in range(len(x)):
        square += x[j] ** 2
    image = -copysign(sqrt(square), x[0])
    scale = 1 / sqrt(square - image * x[0]) if square > 1e-290 else 0.0
    x[0] -= image
    for j in range(len(x)):
        x[j] *= scale
    return image


def triangularise(A: np.ndarray, mirrors: np.ndarray) -> np.ndarray:
    """Set the mirrors that take row k of a wide A into the first k + 1 axes. Return it there."""
    packed, scales, *_ = lapack.dgeqrf(A.T, lwork=64 * len(A))
    count, width = A.shape
    np.multiply(packed.T, np.sqrt(scales)[:, None], out=mirrors[:count, :width])
    mirrors[:count, :count] = np.triu(mirrors[:count, :count], 1) + np.diag(np.sqrt(scales))
    return np.tril(packed[:count].T)
