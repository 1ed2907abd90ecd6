"""Three predictors that the paper lacks. Each maps a split to predictions for its test rows."""

from collections.abc import Iterator

import numpy as np

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.search import Fold, mean_over_folds

# On the scale of the mean squared difference per feature. The widest kernel is nearly linear.
KERNEL_GAMMAS = (0.01, 0.1, 1.0)
KERNEL_ALPHAS = np.logspace(-4, 2, 13)


def training_mean(fold: Fold) -> np.ndarray:
    return np.tile(np.nanmean(fold.Y_train, axis=0), (len(fold.X_valid), 1))


def baseline_score(fold: Fold) -> np.ndarray:
    """Fit a straight line from the baseline score, the last feature, to each visit."""
    predictions = []
    for y, seen in _tasks(fold):
        x = fold.X_train[seen, -1]
        slope = np.linalg.lstsq((x - x.mean())[:, None], y - y.mean())[0]
        predictions.append(y.mean() + slope * (fold.X_valid[:, -1] - x.mean()))
    return np.column_stack(predictions)


UNTUNED = {"Training mean": training_mean, "Baseline score": baseline_score}


def kernel_ridge(folds: list[Fold]) -> tuple[np.ndarray, FitSummary]:
    """Tune kernel ridge by nMSE, and fit the first fold, which is the whole split."""
    whole, *inner = folds
    errors = np.array(
        [
            [fold.truth.score("nmse", kernel_ridge_path(fold, gamma)) for fold in inner]
            for gamma in KERNEL_GAMMAS
        ]
    )
    means = mean_over_folds(errors.mT.reshape(-1, len(inner)))
    gamma, alpha = divmod(int(means.argmin()), len(KERNEL_ALPHAS))
    at_edge = alpha in (0, len(KERNEL_ALPHAS) - 1)
    fits = FitSummary(errors.size + 1, n_choices=1, n_at_edge=int(at_edge))
    return kernel_ridge_path(whole, KERNEL_GAMMAS[gamma])[alpha], fits


def kernel_ridge_path(fold: Fold, gamma: float) -> np.ndarray:
    """Predict by Gaussian-kernel ridge, for each of `KERNEL_ALPHAS`: alphas × rows × tasks."""
    rows = np.vstack([fold.X_train, fold.X_valid])
    squares = np.square(rows).sum(axis=1)
    n_train = len(fold.X_train)
    distances = squares[:, None] + squares[:n_train] - 2 * rows @ fold.X_train.T
    train, valid = np.split(np.exp(-gamma / rows.shape[1] * distances), [n_train])
    spectra, predictions = {}, []
    for y, seen in _tasks(fold):
        if (key := seen.tobytes()) not in spectra:
            spectra[key] = np.linalg.eigh(train[np.ix_(seen, seen)])
        values, vectors = spectra[key]
        duals = (y - y.mean()) @ vectors / (values + KERNEL_ALPHAS[:, None]) @ vectors.T
        predictions.append(y.mean() + duals @ valid[:, seen].T)
    return np.stack(predictions, axis=-1)


def _tasks(fold: Fold) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for column in fold.Y_train.T:
        seen = ~np.isnan(column)
        yield column[seen], seen
