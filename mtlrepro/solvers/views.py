"""Least squares on several views, each rotated so that its Hessian is tridiagonal.

With X_vᵀX_v / n = QᵀTQ, the loss of weights w on view v is

    floor + ½ (Qw − optimum)ᵀ T (Qw − optimum),

so a ridge step costs two rotations and a tridiagonal solve, whatever the ridge. Principal axes
would make T diagonal, but take far longer to find, so they serve only where a view is nearly
singular. Q is kept as the reflections that make it. A wide view is first rotated into the span of
its subjects, so no regions × regions matrix arises.

A matrix of weights has one row per task, view by view, and one column per region. It is padded
with zeros to whole Lanes.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel, leaf
from mtlrepro.penalties.lanes import LANES, lanes
from mtlrepro.penalties.rows import DOUBLE, in_lanes, padded, zeros
from mtlrepro.solvers.mirrors import Mirrors, reflect, triangularise, tridiagonalise, with_overlaps
from mtlrepro.solvers.products import add, dot
from mtlrepro.solvers.thin import add_combinations, set_inner_products

FORWARDS, BACKWARDS = np.False_, np.True_


class Views(NamedTuple):
    into_span: Mirrors  # the first part of each Q, of which tall views have none
    within_span: Mirrors
    axes: np.ndarray  # views × axes × regions: each Q written out, or else empty
    diagonal: np.ndarray  # of T, views × axes, with zeros for the axes that X lacks
    off_diagonal: np.ndarray  # views × (axes − 1)
    cross: np.ndarray  # tasks × regions: QXᵀy / n, which is T · optimum
    optimum: np.ndarray  # the coordinates of least squares
    at_zero: float  # the loss of W = 0
    floor: float  # the loss of least squares
    n_regions: int
    is_singular: bool


def rotate_views(
    X: np.ndarray, Y: np.ndarray, shares: np.ndarray, n_views: int, centred: bool
) -> tuple[Views, np.ndarray, np.ndarray]:
    """Prepare the loss ½ Σ_v Σ_i share_i ‖y_i − W_v x_vi‖², for positive shares that sum to 1.

    Also returns the means that were taken from each view and from Y, if they are to be `centred`.
    """
    X, n_regions = np.ascontiguousarray(X), X.shape[1] // n_views
    n_axes = min(n_regions, max(len(X) - centred, 1))  # centring makes one subject redundant
    into_span = _no_mirrors(n_views, len(X) if n_axes < n_regions else 0, n_regions)
    within_span = _no_mirrors(n_views, n_axes, n_axes)
    diagonal, off_diagonal = np.zeros((n_views, n_axes)), np.zeros((n_views, n_axes - 1))
    cross = np.zeros((n_views, Y.shape[1], padded(n_regions)))
    means, y_means = np.zeros((n_views, n_regions)), np.zeros(Y.shape[1])
    Y = _centre(np.ascontiguousarray(Y), 0, shares, centred, y_means)[:, : Y.shape[1]].T.copy()
    for v in range(n_views):
        view = _centre(X, v * n_regions, shares, centred, means[v])
        cross[v] = Y @ view
        if n_axes < n_regions:
            view = in_lanes(triangularise(view, into_span[v])[:, :n_axes])
        if not _tridiagonal_axes(view, within_span[v], diagonal[v], off_diagonal[v]):
            _principal_axes(view[:, :n_axes], within_span[v], diagonal[v], off_diagonal[v])

    at_zero = n_views * float(np.vdot(Y, Y)) / 2
    parts = into_span, within_span, diagonal, off_diagonal
    views = _views(*parts, cross.reshape(-1, cross.shape[2]), at_zero, n_regions)
    return views, means, y_means


def _no_mirrors(n_views: int, count: int, width: int) -> np.ndarray:
    count, width = -(-count // 8) * 8, padded(width)
    return zeros((n_views * count, width), DOUBLE).reshape(n_views, count, width)


@kernel
def _centre(
    X: np.ndarray, first: int, shares: np.ndarray, centred: bool, means: np.ndarray
) -> np.ndarray:
    """A padded copy of columns from `first` on, less their `means`, times the shares' roots."""
    count = len(means)
    out = zeros((len(X), -(-count // LANES) * LANES), means)
    # With the first row taken off, a constant column ends as exactly zero.
    origin = X[0, first : first + count] * centred
    for i in range(len(X) * centred):
        row, share = X[i, first:], shares[i]
        for j in range(count):
            means[j] += share * (row[j] - origin[j])
    for i in range(len(X)):
        row, root = X[i, first:], np.sqrt(shares[i])
        for j in range(count):
            out[i, j] = root * (row[j] - origin[j] - means[j])
    for j in range(count):
        means[j] += origin[j]
    return out


@kernel
def _tridiagonal_axes(
    X: np.ndarray, mirrors: np.ndarray, diagonal: np.ndarray, off_diagonal: np.ndarray
) -> bool:
    """Householder's reduction of XᵀX. Returns whether X is conditioned well enough for it."""
    _add_gram(mirrors, X)
    tridiagonalise(mirrors, diagonal, off_diagonal)
    # T less a multiple of I has positive pivots only if every eigenvalue is above the multiple.
    largest = diagonal.max()
    pivots = _inverse_pivots(diagonal[None], off_diagonal[None], -1e-6 * largest)
    return pivots.min() > 0 and 1e-100 < largest < 1e100  # the mirrors square its entries


@leaf
def _add_gram(G: np.ndarray, X: np.ndarray) -> None:
    """G += XᵀX, but for the Lanes that lie wholly below the diagonal. G's rows come in eights."""
    out = lanes(G)
    for start in range(0, len(X), 128):  # as many subjects as stay in the cache
        part = X[start : start + 128]
        for i in range(0, len(G), 8):
            for j in range(np.uintp(i // LANES), np.uintp(out.shape[1])):
                sums = out[i : i + 8, j]
                a, b, c, d, e, f, g, h = sums
                for s in range(len(part)):
                    x, w = lanes(part)[s, j], part[s, i:]
                    a, b, c, d = a + x * w[0], b + x * w[1], c + x * w[2], d + x * w[3]
                    e, f, g, h = e + x * w[4], f + x * w[5], g + x * w[6], h + x * w[7]
                sums[0], sums[1], sums[2], sums[3] = a, b, c, d
                sums[4], sums[5], sums[6], sums[7] = e, f, g, h


def _principal_axes(
    X: np.ndarray, mirrors: np.ndarray, diagonal: np.ndarray, off_diagonal: np.ndarray
) -> None:
    _, singular_values, axes = np.linalg.svd(X, full_matrices=False)
    is_real = singular_values > singular_values[0] * max(X.shape) * np.finfo(float).eps
    mirrors[:], diagonal[:], off_diagonal[:] = 0, singular_values**2 * is_real, 0
    triangularise(axes, mirrors)


@kernel
def _views(
    into_span: np.ndarray,
    within_span: np.ndarray,
    diagonal: np.ndarray,
    off_diagonal: np.ndarray,
    cross: np.ndarray,
    at_zero: float,
    n_regions: int,
) -> Views:
    """Rotate `cross`, and solve least squares."""
    no_axes = np.empty((0, 0, 0))
    parts = with_overlaps(into_span), with_overlaps(within_span), no_axes, diagonal, off_diagonal
    is_singular = bool(np.count_nonzero(diagonal) < len(diagonal) * n_regions)
    views = Views(*parts, cross, cross, at_zero, 0.0, n_regions, is_singular)
    cross = coordinates_of(views, cross)
    optimum = cross.copy()
    solve_hessian(views, optimum, factorise(views, 0.0))
    floor = at_zero - dot(cross, optimum) / 2
    return Views(*parts, cross, optimum, at_zero, floor, n_regions, is_singular)


@kernel
def loss(views: Views, W: np.ndarray) -> float:
    errors, total = coordinates_of(views, W), views.floor
    add(errors, errors, views.optimum, -1.0)
    n_views, n_axes = views.diagonal.shape
    for task in range(len(W)):
        view = task * n_views // len(W)
        for k in range(n_axes):
            total += views.diagonal[view, k] * errors[task, k] ** 2 / 2
        for k in range(n_axes - 1):
            total += views.off_diagonal[view, k] * errors[task, k] * errors[task, k + 1]
    return total


@inner_kernel
def ridge_step(views: Views, W: np.ndarray, ridge: float, inverse_pivots: np.ndarray) -> None:
    """Replace W by the V that minimises loss(V) + ridge/2 ‖V − W‖²."""
    old, moves = coordinates_of(views, W), zeros(W.shape, W)
    add(moves, views.cross, old, ridge)
    solve_hessian(views, moves, inverse_pivots)
    add(moves, moves, old, -1.0)
    add_along_axes(views, W, moves)


@inner_kernel
def factorise(views: Views, ridge: float) -> np.ndarray:
    """What `solve_hessian` needs for this ridge."""
    return _inverse_pivots(views.diagonal, views.off_diagonal, ridge)


@inner_kernel
def _inverse_pivots(diagonal: np.ndarray, off: np.ndarray, ridge: float) -> np.ndarray:
    inverses = np.empty(diagonal.shape)
    for k in range(diagonal.shape[1]):
        for v in range(len(diagonal)):
            pivot = diagonal[v, k] + ridge - (off[v, k - 1] ** 2 * inverses[v, k - 1] if k else 0.0)
            inverses[v, k] = 1 / pivot if pivot else 0.0
    return inverses


@leaf
def solve_hessian(views: Views, B: np.ndarray, inverse_pivots: np.ndarray) -> None:
    """Multiply each row of B by its view's (T + ridge · I)⁻¹: eliminate, then substitute back."""
    n_views, n_axes = views.diagonal.shape
    for task in range(len(B)):
        view = task * n_views // len(B)
        b, off, inverses = B[task], views.off_diagonal[view], inverse_pivots[view]
        last = b[0]
        for k in range(n_axes - 1):
            b[k + 1] = last = b[k + 1] - off[k] * inverses[k] * last
        b[n_axes - 1] = last = last * inverses[n_axes - 1]
        for k in range(n_axes - 2, -1, -1):
            b[k] = last = b[k] * inverses[k] - off[k] * inverses[k] * last


@inner_kernel
def coordinates_of(views: Views, W: np.ndarray) -> np.ndarray:
    """Each row of W along its view's axes, with zeros for those that X lacks."""
    (n_views, n_axes), coordinates = views.diagonal.shape, zeros(W.shape, W)
    size = len(W) // n_views
    for view in range(len(views.axes)):
        tasks = slice(view * size, (view + 1) * size)
        set_inner_products(coordinates[tasks], W[tasks], views.axes[view])
    if not len(views.axes):
        add(coordinates, coordinates, W, 1.0)
        reflect(coordinates, views.into_span, FORWARDS)
        reflect(coordinates, views.within_span, FORWARDS)
    for task in range(len(W) * views.is_singular):
        coordinates[task, n_axes:] = 0
        for k in range(n_axes):
            coordinates[task, k] *= views.diagonal[task // size, k] != 0
    return coordinates


@inner_kernel
def add_along_axes(views: Views, W: np.ndarray, moves: np.ndarray) -> None:
    """Move each row of W along its view's axes. `moves` may be overwritten."""
    size = len(W) // len(views.diagonal)
    for view in range(len(views.axes)):
        tasks = slice(view * size, (view + 1) * size)
        add_combinations(W[tasks], moves[tasks], views.axes[view])
    if not len(views.axes):
        reflect(moves, views.within_span, BACKWARDS)
        reflect(moves, views.into_span, BACKWARDS)
        add(W, W, moves, 1.0)


def for_many_fits(views: Views, n_fits: int) -> Views:
    """Write out a wide view's Q, which halves the work of a rotation, if the fits will repay it."""
    (n_views, n_axes), (n_tasks, width) = views.diagonal.shape, views.cross.shape
    if not views.into_span.vectors.size or 16 * n_fits * n_tasks < n_views * n_axes:
        return views
    axes = zeros((n_views * n_axes, width), DOUBLE).reshape(n_views, n_axes, width)
    for k in range(0, n_axes, LANES):  # as many axes at a time as stay in the cache
        some = in_lanes(np.tile(np.eye(min(LANES, n_axes - k), width, k), (n_views, 1)))
        reflect(some, views.within_span, BACKWARDS)
        reflect(some, views.into_span, BACKWARDS)
        axes[:, k : k + LANES] = some.reshape(n_views, -1, width)
    return views._replace(axes=axes)
