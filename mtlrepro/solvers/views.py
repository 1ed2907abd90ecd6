"""Least squares on several views, each rotated to its principal axes.

With X_v / √n = U diag(spreads) Q, the loss of weights w on view v is

    floor + ½ ‖targets − spreads ∘ Qw‖²,   where targets = Uᵀy / √n.

Its Hessian is diagonal there, so a ridge step costs two rotations whatever the ridge. Q has
min(subjects, regions) rows: a wide view never gives rise to a regions × regions matrix.

A matrix of weights has one row per task, view by view, and one column per region.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import kernel


class Views(NamedTuple):
    axes: np.ndarray  # views × axes × regions: each Q, with zeros for the axes that X lacks
    spreads: np.ndarray  # tasks × axes
    targets: np.ndarray  # tasks × axes
    floor: float  # the loss of least squares
    is_singular: bool


def rotate_views(X: np.ndarray, Y: np.ndarray, n_views: int) -> Views:
    """Prepare the loss ½ Σ_v ‖Y − X_v W_v‖². The caller has centred X and Y, and divided by √n."""
    parts = [_rotate_view(view, Y) for view in np.hsplit(X, n_views)]
    axes, spreads, targets, floors = (np.array(part) for part in zip(*parts, strict=True))
    return Views(
        np.ascontiguousarray(axes),
        np.repeat(spreads, Y.shape[1], axis=0),
        np.ascontiguousarray(targets.reshape(-1, spreads.shape[1])),
        float(floors.sum()),
        bool(np.count_nonzero(spreads) < X.shape[1]),
    )


def _rotate_view(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    spreads, axes = _principal_axes(X)
    inverse = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
    targets = (Y.T @ X) @ axes.T * inverse
    residual = Y - X @ (targets * inverse @ axes).T
    return axes, spreads, targets, float(np.sum(residual**2) / 2)


def _principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(X) > X.shape[1]:
        # Three times as fast as the SVD, but accurate only if X is well conditioned.
        variances, axes = np.linalg.eigh(X.T @ X)
        if variances[0] > 1e-6 * variances[-1]:
            return np.sqrt(variances), axes.T
    _, spreads, axes = np.linalg.svd(X, full_matrices=False)
    is_real = spreads > spreads[0] * max(X.shape) * np.finfo(float).eps
    return spreads * is_real, axes * is_real[:, None]


@kernel
def ridge_step(views: Views, W: np.ndarray, ridge: float) -> None:
    """Replace W by the V that minimises loss(V) + ridge/2 ‖V − W‖²."""
    moves = rotate(views, W)
    for task in range(len(W)):
        for k in range(moves.shape[1]):
            spread = views.spreads[task, k]
            residual = views.targets[task, k] - spread * moves[task, k]
            moves[task, k] = spread * residual / (spread**2 + ridge)
    add_along_axes(views, W, moves)


@kernel
def rotate(views: Views, W: np.ndarray) -> np.ndarray:
    """Return the coordinates of each row of W along its view's axes."""
    n_views, n_axes, n_regions = views.axes.shape
    tasks_per_view = len(W) // n_views
    coordinates = np.empty((len(W), n_axes))
    for view in range(n_views):
        for k in range(n_axes):
            for task in range(view * tasks_per_view, (view + 1) * tasks_per_view):
                total = 0.0
                for j in range(n_regions):
                    total += views.axes[view, k, j] * W[task, j]
                coordinates[task, k] = total
    return coordinates


@kernel
def add_along_axes(views: Views, W: np.ndarray, moves: np.ndarray) -> None:
    """Move each row of W along its view's axes."""
    n_views, n_axes, n_regions = views.axes.shape
    tasks_per_view = len(W) // n_views
    for view in range(n_views):
        for k in range(n_axes):
            for task in range(view * tasks_per_view, (view + 1) * tasks_per_view):
                move = moves[task, k]
                for j in range(n_regions):
                    W[task, j] += move * views.axes[view, k, j]
