"""Predictors that are no multi-task model. Each maps a holdout to predictions for its test rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from mtlrepro.evaluation.fits import FitSummary
from mtlrepro.evaluation.search import Fold, mean_over_folds
from mtlrepro.experiments.folds import Holdout, Prediction
from mtlrepro.solvers.spectrum import Tridiagonal

# On the scale of the mean squared difference per feature. The widest kernel is nearly linear.
KERNEL_GAMMAS = (0.01, 0.1, 1.0)
KERNEL_ALPHAS = np.logspace(-4, 2, 13)


def training_mean(holdout: Holdout) -> Prediction:
    fold = holdout.whole
    return Prediction([np.tile(np.nanmean(fold.Y_train, axis=0), (len(fold.X_valid), 1))])


def baseline_score(holdout: Holdout) -> Prediction:
    """Fit a straight line from the baseline score, the last feature, to each visit."""
    if not holdout.data.ends_with_baseline:
        raise ValueError('"Baseline score" needs a cohort with one, used as a feature.')
    fold, predictions = holdout.whole, []
    for y, seen in _tasks(fold):
        x = fold.X_train[seen, -1]
        slope = np.linalg.lstsq((x - x.mean())[:, None], y - y.mean())[0]
        predictions.append(y.mean() + slope * (fold.X_valid[:, -1] - x.mean()))
    return Prediction([np.column_stack(predictions)])


def site_alone(holdout: Holdout) -> Prediction:
    """The training mean of the subject's site, or of everyone if that site was not trained on."""
    if holdout.data.sites is None:
        raise ValueError('"Site alone" needs a cohort with sites.')
    train, test = (holdout.data.sites[mask.any(axis=1)] for mask in holdout.masks[0])
    Y = pd.DataFrame(holdout.whole.Y_train)
    return Prediction([Y.groupby(train).mean().reindex(test).fillna(Y.mean()).to_numpy()])


def kernel_ridge(holdout: Holdout) -> Prediction:
    """Tune Gaussian-kernel ridge by nMSE."""
    whole, *inner = holdout.folds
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
    return Prediction([kernel_ridge_path(whole, KERNEL_GAMMAS[gamma])[alpha]], fits)


def kernel_ridge_path(fold: Fold, gamma: float) -> np.ndarray:
    """Predict by Gaussian-kernel ridge, for each of `KERNEL_ALPHAS`: alphas × rows × tasks."""
    rows = np.vstack([fold.X_train, fold.X_valid])
    squares = np.square(rows).sum(axis=1)
    n_train = len(fold.X_train)
    distances = squares[:, None] + squares[:n_train] - 2 * rows @ fold.X_train.T
    train, valid = np.split(np.exp(-gamma / rows.shape[1] * distances), [n_train])
    # If RᵀR is the kernel matrix with the least alpha, the duals are ridge's weights of R⁻ᵀy on R.
    train += KERNEL_ALPHAS[0] * np.eye(n_train)
    alphas, ridges, predictions = KERNEL_ALPHAS[:, None] - KERNEL_ALPHAS[0], {}, []
    for y, seen in _tasks(fold):
        if (key := seen.tobytes()) not in ridges:
            R = cholesky(train[seen][:, seen], check_finite=False)
            ridges[key] = R, Tridiagonal(R)
        R, tridiagonal = ridges[key]
        target = solve_triangular(R, y[:, None] - y.mean(), trans="T", check_finite=False)
        duals = tridiagonal.ridge(target, alphas)[:, 0]
        predictions.append(y.mean() + duals @ valid[:, seen].T)
    return np.stack(predictions, axis=-1)


def _tasks(fold: Fold) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for column in fold.Y_train.T:
        seen = ~np.isnan(column)
        yield column[seen], seen
