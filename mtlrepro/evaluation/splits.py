"""Splits as masks over the entries of Y: an entry outside a mask is NaN to whoever gets it.

By subject, all of a subject's visits fall on one side. Per visit, each column is drawn afresh, so
a subject who is tested at one visit is trained on at the others.
"""

import numpy as np

Split = tuple[np.ndarray, np.ndarray]


def holdout(
    observed: np.ndarray, train_share: float, rng: np.random.Generator, per_visit: bool = False
) -> Split:
    """Training and test masks, which share out the entries that `observed` marks."""
    if not 0 < train_share < 1:
        raise ValueError(f"The training share must lie between 0 and 1; got {train_share}.")
    places, sizes = _shuffled_places(observed, rng, per_visit)
    train = observed & (places < np.round(train_share * sizes).clip(1, np.maximum(sizes - 1, 1)))
    return train, observed & ~train


def kfold(
    observed: np.ndarray, n_folds: int, rng: np.random.Generator, per_visit: bool = False
) -> list[Split]:
    """A training and a validation mask for each fold."""
    places, sizes = _shuffled_places(observed, rng, per_visit)
    if not 2 <= n_folds <= sizes.max():
        raise ValueError(f"{sizes.max()} subjects cannot be split into {n_folds} folds.")
    folds = places % n_folds
    return [(observed & (folds != k), observed & (folds == k)) for k in range(n_folds)]


def _shuffled_places(
    observed: np.ndarray, rng: np.random.Generator, per_visit: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's place in a random queue of its column, or of the subjects; and their lengths."""
    present = observed if per_visit else observed.any(axis=1, keepdims=True)
    tickets = np.where(present, rng.random(present.shape), np.inf)
    return tickets.argsort(axis=0).argsort(axis=0), present.sum(axis=0)
