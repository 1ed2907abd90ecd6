"""The sparse low-rank regression of Lei et al. (2018), which is also a feature selector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from mtlrepro.models import validation
from mtlrepro.models.path import Path, warn_unconverged
from mtlrepro.solvers.sparse_low_rank import Copy, solve
from mtlrepro.solvers.views import rotate_views


def ranked(importances: np.ndarray) -> np.ndarray:
    """The positions of the importances above zero, from the largest down."""
    return np.argsort(-importances, kind="stable")[: np.count_nonzero(importances > 0)]


def strongest(importances: np.ndarray, count: int | None) -> np.ndarray:
    """The positions of the `count` largest importances, in ascending order. Zeros never count."""
    return np.sort(ranked(importances)[:count])


def feature_importances(coefs: np.ndarray, n_views: int) -> np.ndarray:
    """The length of each feature's weights, from (…, tasks, regions) to (…, views · regions)."""
    *stack, _, n_regions = coefs.shape
    return np.linalg.norm(coefs.reshape(*stack, n_views, -1, n_regions), axis=-2).reshape(
        *stack, -1
    )


class ViewPath(Path):
    """A path whose tasks are views, or each view's classes, so that `coefs` ends in regions."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Scales × subjects × columns of y."""
        return _average_views(np.asarray(X), self.coefs, self.intercepts)


@dataclass(eq=False, repr=False)
class SparseLowRank(SelectorMixin, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Minimises 1/(2n) Σ_v ‖y − X_v w_v − b_v‖² + alpha_l1 ‖W‖₁ + alpha_trace ‖W‖_*.

    This is Eq. 5 of Lei et al. (MSLRL). Each view v predicts the same label from its own block of
    X, and W = [w_1, w_2, …] is regions × views. With one-hot labels, a column of y for each class,
    W is regions × (views · classes). `predict` averages the views.

    Parameters
    ----------
    alpha_l1, alpha_trace : float
        The weights of the Lasso term and of the trace norm. Either may be zero.
    n_views : int
        X holds this many equal blocks side by side, each with the same regions in the same order.
    n_features_to_select : int, optional
        `transform` keeps the features with the largest weights, up to this many. It never keeps
        one whose weight is zero.
    fit_intercept : bool
        Whether each view has a free intercept.
    tol : float
        The fit stops once its duality gap is below this share of the objective.
    max_iter : int
        The most steps of ADMM. A fit that needs more warns.
    warm_start : bool
        Whether to start from the last fit.

    Attributes
    ----------
    coef_ : ndarray, views × regions, or (views · classes) × regions
        Wᵀ. Its zeros are exact; so is its rank where alpha_l1 is 0.
    intercept_ : ndarray, one for each row of `coef_`
    feature_importances_ : ndarray
        For each column of X, the length of its weights.
    objective_, dual_gap_, n_iter_
        As in `MultiTaskRegressor`.

    Examples
    --------
    >>> from mtlrepro import SparseLowRank
    >>> X = [[-1, 0, -1, 0], [1, 0, 1, 0]]
    >>> model = SparseLowRank(alpha_l1=0.5, alpha_trace=0, n_views=2, tol=1e-12).fit(X, [1, 3])
    >>> model.coef_.round(3)
    array([[0.5, 0. ],
           [0.5, 0. ]])
    >>> model.get_support()
    array([ True, False,  True, False])
    """

    alpha_l1: float = 0.01
    alpha_trace: float = 0.01
    n_views: int = 1
    n_features_to_select: int | None = None
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 20_000
    warm_start: bool = False

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit with the present weights.

        A pandas categorical is numbered from 1, in the order of its categories.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The views side by side.
        y : array of shape (subjects,) or (subjects, classes)
            The labels, as numbers, categories or one-hot.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        X, Y = validation.check_data(self, X, _number_classes(y))
        start = getattr(self, "_copies", ()) if self.warm_start else ()
        pairs = [(self.alpha_l1, self.alpha_trace)]
        path, self._copies = self._solve(X, Y, pairs, sample_weight, start)
        self.coef_, self.intercept_ = path.coefs[0], path.intercepts[0]
        self.feature_importances_ = feature_importances(self.coef_, self.n_views)
        self.objective_, self.dual_gap_ = float(path.objectives[0]), float(path.dual_gaps[0])
        self.n_iter_, self._label_shape = int(path.n_iters[0]), Y.shape[1:]
        return self

    def path(
        self, X: ArrayLike, y: ArrayLike, scales: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> ViewPath:
        """Fit with both weights multiplied by each scale in turn. The estimator is unchanged.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The views side by side.
        y : array of shape (subjects,) or (subjects, classes)
            The labels, as numbers, categories or one-hot.
        scales : array of shape (scales,)
            The multipliers, none of them negative.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        validation.check_settings(self, "alpha_l1", "alpha_trace")
        weights = np.outer(validation.check_scales(scales), [self.alpha_l1, self.alpha_trace])
        return self.grid(X, y, weights, sample_weight)

    def grid(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> ViewPath:
        """Fit at each pair (alpha_l1, alpha_trace) in turn, each time starting from the last.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The views side by side.
        y : array of shape (subjects,) or (subjects, classes)
            The labels, as numbers, categories or one-hot.
        weights : array of shape (pairs, 2)
            The pairs, none of them negative.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        pairs = np.asarray(weights, dtype=float)
        if pairs.shape[1:] != (2,) or not pairs.size or not np.all((pairs >= 0) & (pairs < np.inf)):
            raise ValueError("weights must be pairs of finite numbers, none of them negative.")
        X, Y = validation.check_data(replace(self), X, _number_classes(y))
        return self._solve(X, Y, pairs, sample_weight)[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The average of the views' predictions.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        """
        check_is_fitted(self)
        predicted = _average_views(validate_data(self, X, reset=False), self.coef_, self.intercept_)
        return predicted.reshape(-1, *self._label_shape)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of the views' average.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        y : array of shape (subjects,) or (subjects, classes)
            The labels, as numbers, categories or one-hot.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        return super().score(X, _number_classes(y), sample_weight)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        chosen = strongest(self.feature_importances_, self.n_features_to_select)
        return np.isin(np.arange(self.n_features_in_), chosen)

    def _solve(
        self,
        X: np.ndarray,
        Y: np.ndarray,
        pairs: ArrayLike,
        sample_weight: ArrayLike | None,
        start: Sequence[Copy] = (),
    ) -> tuple[ViewPath, Sequence[Copy]]:
        self._check_settings(X.shape[1])
        Y = Y.reshape(len(Y), -1)
        if np.isnan(Y).any():
            raise ValueError("y contains NaN, but every subject needs a label.")
        weights = validation.check_weights(sample_weight, "sample_weight", len(X), "rows")
        if weights is None:
            weights = np.ones(len(X))
        elif not weights.all():
            validation.check_observed(Y, weights)
            X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
        views, means, y_means = rotate_views(
            X, Y, weights / weights.sum(), int(self.n_views), bool(self.fit_intercept)
        )
        pairs = np.array(pairs, float, order="C")
        found, copies = solve(views, pairs, float(self.tol), int(self.max_iter), start)

        by_view = found.Ws.reshape(len(pairs), len(means), len(y_means), -1)
        intercepts = y_means - np.vecdot(by_view, means[:, None])
        path = ViewPath(found.Ws, intercepts.reshape(len(pairs), -1), *found[1:])
        if not found.converged.all():
            warn_unconverged(path.relative_gaps.max())
        return path, copies

    def _check_settings(self, n_features: int) -> None:
        validation.check_settings(self, "alpha_l1", "alpha_trace", "tol")
        check_scalar(self.n_views, "n_views", Integral, min_val=1)
        if self.n_features_to_select is not None:
            check_scalar(self.n_features_to_select, "n_features_to_select", Integral, min_val=1)
        if n_features % self.n_views:
            raise ValueError(
                f"{n_features} features do not divide into {self.n_views} equal views."
            )


def _number_classes(y: Any) -> Any:
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        codes = pd.Categorical(y).codes
        return np.where(codes < 0, np.nan, codes + 1.0)
    if y is not None and any(isinstance(label, str) for label in np.asarray(y).flat[:1]):
        raise ValueError(
            "Text labels have no order. Give numbers, one-hot columns or a categorical Series."
        )
    return y


def _average_views(X: np.ndarray, coefs: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
    *stack, _, n_regions = coefs.shape
    n_views = X.shape[1] // n_regions
    by_view = coefs.reshape(*stack, n_views, -1, n_regions)
    side_by_side = by_view.mT.reshape(*stack, X.shape[1], -1)
    return X @ side_by_side / n_views + intercepts.reshape(*stack, 1, n_views, -1).mean(axis=-2)
