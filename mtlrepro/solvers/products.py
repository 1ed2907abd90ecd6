"""Products of a large matrix with a few vectors, one for each task; and inverses.

BLAS would first repack the large matrix, which takes longer than these loops do in all.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel, leaf
from mtlrepro.penalties.lanes import LANES, lane_sum, lanes
from mtlrepro.penalties.rows import zeros

BLOCK = 8  # rows of the matrix that one pass holds in registers
SINGLE_CONDITION = 2e5  # the worst condition number that is inverted in single precision


class Operator(NamedTuple):
    """A matrix for each task, or one for all: Mₜ itself, or shift · I + BᵀMₜB if there is a B."""

    matrices: np.ndarray
    basis: np.ndarray  # B, as a stack of one
    transposed: np.ndarray
    shift: float


class Inverse(NamedTuple):
    """(G + ρI)⁻¹ in single precision or, if it is too ill-conditioned for that, in double."""

    rho: float
    single: Operator
    double: Operator


@kernel
def suits_single(n_features: int, rho: float) -> bool:
    """Whether G + ρI can be inverted in single precision. G's diagonal is at most 1."""
    return n_features / rho <= SINGLE_CONDITION


@leaf
def dot(A: np.ndarray, B: np.ndarray) -> float:
    total = 0.0
    for t in range(len(A)):
        for j in range(A.shape[1] // LANES):
            total += lanes(A)[t, j] * lanes(B)[t, j]
    return lane_sum(total)


@leaf
def add(out: np.ndarray, A: np.ndarray, B: np.ndarray, weight: float) -> None:
    """out = A + weight · B, in any mix of precisions."""
    for t in range(len(out)):
        for j in range(out.shape[1] // LANES):
            lanes(out)[t, j] = lanes(A)[t, j] + weight * lanes(B)[t, j]


@inner_kernel
def subtract_solution(out: np.ndarray, inverse: Inverse, x: np.ndarray) -> None:
    """outₜ −= (Gₜ + ρI)⁻¹xₜ, for x and `out` in single precision."""
    if inverse.single.matrices.size:
        subtract(out, inverse.single, x)
        return
    double = inverse.double.matrices[0]
    long_x, solution = zeros(x.shape, double), zeros(x.shape, double)
    add(long_x, long_x, x, 1.0)
    subtract(solution, inverse.double, long_x)
    add(out, out, solution, 1.0)


@kernel
def subtract(out: np.ndarray, operator: Operator, x: np.ndarray) -> None:
    """outₜ −= the operator times xₜ."""
    if not operator.basis.size:
        subtract_symmetric(out, operator.matrices, x)
        return
    rank = operator.basis.shape[1]
    coordinates, products = zeros((len(x), rank), x), zeros((len(x), rank), x)
    subtract_product(coordinates, operator.transposed, x, None)
    subtract_symmetric(products, operator.matrices, coordinates)
    subtract_product(out, operator.basis, products, None)
    add(out, out, x, -operator.shift)


@inner_kernel
def subtract_symmetric(out: np.ndarray, matrices: np.ndarray, x: np.ndarray) -> None:
    """outₜ −= Mₜxₜ, for square matrices or their `compact` form."""
    if matrices.shape[1] > 1:
        subtract_product(out, matrices, x, None)
        return
    mirrored = zeros(x.shape, x)
    subtract_triangles(out, mirrored, matrices, x)
    add(out, out, mirrored, -1.0)


@leaf
def subtract_product(
    out: np.ndarray, matrices: np.ndarray, x: np.ndarray, rows: np.ndarray | None
) -> None:
    """outₜ −= xₜ @ Mₜ[rows], or xₜ @ Mₜ. With more vectors than matrices, those take turns."""
    sums, last = lanes(out), out.shape[1] // LANES - 1
    step = 64 // np.finfo(matrices.dtype).bits  # in single precision, registers hold twice as much
    for k, M in enumerate(lanes(matrices)):
        for i in range(0, x.shape[1], BLOCK):
            block = _four_rows(M, rows, i) + _four_rows(M, rows, i + 4)
            for j in range(0, last + 1, step):
                p, q = np.uintp(j), np.uintp(min(j + 1, last) if step > 1 else j)
                left, right = _column(block, p), _column(block, q)
                for t in range(k, len(out), len(matrices)):
                    w, total = x[np.uintp(t), i:], sums[np.uintp(t)]
                    at_p, at_q = total[p], total[q]
                    for r in range(BLOCK):
                        at_p, at_q = at_p - left[r] * w[r], at_q - right[r] * w[r]
                    total[p], total[q] = at_p, at_q


@leaf
def _four_rows(M: np.ndarray, rows: np.ndarray | None, i: int) -> tuple[np.ndarray, ...]:
    if rows is None:
        return M[i], M[i + 1], M[i + 2], M[i + 3]
    return M[rows[i]], M[rows[i + 1]], M[rows[i + 2]], M[rows[i + 3]]


@leaf
def _column(block: tuple[np.ndarray, ...], j: np.uintp) -> tuple[float, ...]:
    A, B, C, D, E, F, G, H = block
    return A[j], B[j], C[j], D[j], E[j], F[j], G[j], H[j]


@kernel
def compact(matrices: np.ndarray) -> np.ndarray:
    """With a symmetric matrix for each task, a product waits for memory. So keep half of each.

    It becomes one row, which takes four of its rows at a time, as far as the diagonal's Lanes.
    """
    count, size, _ = matrices.shape
    if count == 1:
        return matrices
    packed = zeros((count, size * (size + LANES) // 2), matrices)
    for k, M in enumerate(lanes(matrices)):
        place = 0
        for i in range(0, size, 4):
            for j in range(i // LANES + 1):
                for r in range(i, i + 4):
                    lanes(packed)[k, place], place = M[r, j], place + 1
    return packed.reshape(count, 1, -1)


@leaf
def subtract_triangles(
    out: np.ndarray, mirrored: np.ndarray, packed: np.ndarray, x: np.ndarray
) -> None:
    """Subtract the stored part's product from `out`, and leave its mirror image's in `mirrored`."""
    sums, vectors = lanes(out), lanes(x)
    for k in range(len(packed)):
        rest = lanes(packed)[k, 0]
        for i in range(0, x.shape[1], 4):
            diagonal = i // LANES
            for t in range(np.uintp(k), np.uintp(len(out)), np.uintp(len(packed))):
                w, p = x[t, i:], vectors[t, 0] - vectors[t, 0]
                w0, w1, w2, w3, q, r, s = w[0], w[1], w[2], w[3], p, p, p
                for j in range(diagonal + 1):
                    four = rest[np.uintp(4 * j) :]
                    a, b, c, d, v = four[0], four[1], four[2], four[3], vectors[t, j]
                    sums[t, j] = sums[t, j] - a * w0 - b * w1 - c * w2 - d * w3
                    if j < diagonal:
                        p, q, r, s = p + a * v, q + b * v, r + c * v, s + d * v
                for row, total in enumerate((p, q, r, s)):
                    mirrored[t, i + row] = lane_sum(total)
            rest = rest[4 * (diagonal + 1) :]


@kernel
def rescale(matrices: np.ndarray, scales: np.ndarray) -> None:
    """Multiply each matrix's rows and columns by `scales`."""
    for M in lanes(matrices):
        for i in range(len(M)):
            for j, scale in enumerate(lanes(scales)):
                M[i, j] *= scale * scales[i]


@kernel
def shifted_inverse(
    matrices: np.ndarray, chosen: np.ndarray, rho: float, like: np.ndarray
) -> np.ndarray:
    """(G + ρI)⁻¹ for the chosen rows and columns of each G, in `like`'s precision."""
    count, size = len(matrices), len(chosen)
    inverses = zeros((count * size, size), like).reshape(count, size, size)
    for k in range(count):
        for a in range(size):
            row = matrices[k, chosen[a]]
            for b in range(size):
                inverses[k, a, b] = row[chosen[b]]
            inverses[k, a, a] += rho
        invert(inverses[k])
    return inverses


@inner_kernel
def invert(A: np.ndarray) -> None:
    """Gauss–Jordan elimination in place, a block of pivots at a time. A is positive definite."""
    size, rows = len(A), lanes(A)
    pivots, columns = zeros((LANES, size), A).reshape(1, LANES, size), zeros((LANES, LANES), A)
    for block in range(size // LANES):
        first = block * LANES
        for p in range(first, first + LANES):  # eliminate among the block's own rows
            scale, A[p, p] = 1 / A[p, p], 1
            for j in range(rows.shape[1]):
                rows[p, j] *= scale
            for i in range(first, first + LANES):
                if i != p:
                    factor, A[i, p] = A[i, p], 0
                    for j in range(rows.shape[1]):
                        rows[i, j] -= factor * rows[p, j]
        for i in range(LANES):
            for j in range(rows.shape[1]):
                lanes(pivots)[0, i, j] = rows[first + i, j]
        for start in range(0, size, LANES):  # then from the other rows, all sixteen pivots at once
            if start != first:
                for i in range(LANES):
                    lanes(columns)[i, 0], rows[start + i, block] = rows[start + i, block], 0
                subtract_product(A[start : start + LANES], pivots, columns, None)
