"""Linear support vector classifiers: capped, and on a weighted sum of kernels."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mtlrepro.models import validation
from mtlrepro.penalties.rows import in_lanes
from mtlrepro.solvers.svm import SVMFit, fit_svm
from mtlrepro.solvers.svm_descent import SVMProblem, losses


def class_signs(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class against the rest, as rows of ±1. Two classes need only the second one's row."""
    classes = np.arange(n_classes == 2, n_classes)
    return np.where(labels == classes[:, None], 1.0, -1.0)


def class_scores(decisions: np.ndarray) -> np.ndarray:
    """One column of scores for each class, also where two classes have shared a column."""
    decisions = decisions.reshape(len(decisions), -1)
    return np.hstack([-decisions, decisions]) if decisions.shape[1] == 1 else decisions


class Design:
    """Training data on which to fit a `CappedSVC` at any parameters, with no checks.

    X has a row for each centred feature and a last row of ones. X, `signs` and `shares` have a
    column for each subject, padded by `in_lanes`. `gram` is X's weighted Gram matrix, if at hand.
    """

    def __init__(
        self, X: np.ndarray, signs: np.ndarray, shares: np.ndarray, gram: np.ndarray | None = None
    ) -> None:
        self.axes = None
        if len(X) > len(shares) + 1:
            # W lies in the span of the subjects, so a wide design is rotated into that span.
            self.axes, coordinates = linalg.qr(X[:-1], mode="economic", check_finite=False)
            X, gram = in_lanes(np.vstack([coordinates, X[-1]])), None
        if gram is None:
            weighted = X * np.sqrt(shares)
            gram = weighted @ weighted.T
        self.data = X, gram, signs, shares, np.full(len(shares), np.inf)

    def fit(
        self, alpha: float, p: float, cap_fraction: float, start: np.ndarray | None = None
    ) -> SVMFit:
        if start is not None and self.axes is not None:
            start = _rotated(start, self.axes)
        fit = fit_svm(SVMProblem(*self.data, float(alpha), float(p)), cap_fraction, start)
        if not fit.converged:
            warnings.warn("The SVM did not converge: scale the features.", ConvergenceWarning, 3)
        return fit if self.axes is None else fit._replace(W=_rotated(fit.W, self.axes.T))


def _rotated(W: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The intercepts, in the last column, stay as they are."""
    return np.hstack([W[:, :-1] @ axes, W[:, -1:]])


class CappedSVC(ClassifierMixin, BaseEstimator):
    """The capped ℓp SVM, in which no subject can cost more than ε. It minimises

        1/n Σ_i min((‖hinge_i‖² + δ)^(p/2), ε) + alpha ‖W‖²_F,

    where hinge_i = max(0, 1 − y_i ∘ (Wᵀx_i + b)), y_i is +1 for the subject's class and −1 for
    the others, and δ = 0.01. Two classes share one column of W. With ``p=2, cap_fraction=0`` this
    is the squared-hinge SVM, scikit-learn's ``LinearSVC`` with C = 1 / (2 n alpha) and a free
    intercept. With a cap or p < 1 the problem is not convex, and the fit is a local minimum.

    Parameters
    ----------
    alpha : float
        The weight of the penalty, above 0.
    p : float
        In (0, 2]. The lower it is, the less a large hinge counts.
    cap_fraction : float
        In [0, 1). After a first fit with no cap, in which subjects far from the centre count
        less, ε is set so that this share of the subjects pass it, but never below the loss at
        the decision boundary. 0 means no cap. No class may lose more than a quarter of its
        subjects, or twice `cap_fraction` if that is more: its own cap is doubled until it does not.
    class_weight : dict or "balanced", optional
        What each subject of a class counts for, times its sample weight. "balanced" makes the
        classes count equally, which finds more of a rare class at some cost in accuracy. Only the
        ratios matter, as the loss is a weighted mean.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : ndarray, one for each row of `coef_`
    epsilon_ : float
        The cap, or infinity.
    class_epsilons_ : ndarray of shape (n_classes,)
        Each class's cap: `epsilon_`, unless that would have swallowed the class.
    capped_share_ : ndarray of shape (n_classes,)
        The share of each class that ends up capped, and so ignored.
    objective_history_ : ndarray
        The objective after each step since the caps were set. It never rises.

    Examples
    --------
    >>> from mtlrepro import CappedSVC
    >>> CappedSVC().fit([[0], [1], [4], [5]], ["NC", "NC", "PD", "PD"]).predict([[6]]).tolist()
    ['PD']
    """

    def __init__(
        self,
        alpha: float = 0.01,
        p: float = 1.0,
        cap_fraction: float = 0.1,
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        self.alpha = alpha
        self.p = p
        self.cap_fraction = cap_fraction
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The features.
        y : array of shape (subjects,)
            One label for each subject.
        sample_weight : array of shape (subjects,), optional
            Multiplies each subject's loss.
        """
        self._check_parameters()
        features, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = validation.check_weights(sample_weight, "sample_weight", len(labels), "rows")
        validation.check_observed(labels[:, None], weights)
        weights = np.ones(len(labels)) if weights is None else weights
        weights = weights * self._class_weights(np.bincount(labels, weights))[labels]
        if len(np.unique(labels[weights > 0])) < 2:
            raise ValueError("y holds only one class, and a classifier needs at least two.")
        shares = weights / weights.sum()

        means, scales = shares @ features, self._feature_scales()
        inputs = in_lanes(np.column_stack([(features - means) * scales, np.ones(len(labels))]).T)
        signs = in_lanes(class_signs(labels, len(self.classes_)))
        design = Design(inputs, signs, in_lanes(shares[None])[0])
        fit = design.fit(self.alpha, self.p, self.cap_fraction)

        self.coef_ = fit.W[:, :-1] * scales
        self.intercept_ = fit.W[:, -1] - self.coef_ @ means
        self.epsilon_, self.objective_history_ = fit.epsilon, fit.objectives
        self.class_epsilons_ = fit.caps[np.unique(labels, return_index=True)[1]]
        is_capped = losses(fit.W @ inputs, signs, self.p) > fit.caps
        capped = np.bincount(labels, shares * is_capped[: len(labels)])
        self.capped_share_ = capped / np.bincount(labels, shares).clip(np.finfo(float).tiny)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return subjects × classes scores, or for two classes the second class's score.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        """
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_
        return scores.ravel() if len(self.coef_) == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        """
        best = class_scores(self.decision_function(X)).argmax(axis=1)
        return self.classes_[best]

    def _check_parameters(self) -> None:
        ranges: dict[str, tuple[float, Any]] = {
            "alpha": (np.inf, "neither"),
            "p": (2, "right"),
            "cap_fraction": (1, "left"),
        }
        for name, (top, ends) in ranges.items():
            value = getattr(self, name)
            check_scalar(value, name, Real, min_val=0, max_val=top, include_boundaries=ends)
            if np.isnan(value):
                raise ValueError(f"{name} is NaN.")

    def _class_weights(self, sizes: np.ndarray) -> np.ndarray:
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
        if not isinstance(self.class_weight, Mapping | None):
            raise ValueError('class_weight must be "balanced", a dict of classes, or None.')
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        validation.check_weights(weights, "class_weight", len(sizes), "classes")
        return weights

    def _feature_scales(self) -> np.ndarray:
        return np.ones(self.n_features_in_)


class MultiKernelSVC(CappedSVC):
    """An SVM on Σ_k kernel_weights[k] · X_k X_kᵀ, a weighted sum of linear kernels.

    That is the linear SVM on each block X_k times the root of its weight, which is how it is
    solved. `coef_` applies to the features as they were given.

    Parameters
    ----------
    kernel_weights : array of shape (n_kernels,)
        Weights of 0 or more.
    kernel_of : array of shape (n_features,), optional
        The kernel, counted from 0, to which each feature belongs. The default is equal blocks.
    alpha, p, cap_fraction : float
        As in `CappedSVC`. The defaults here give the squared-hinge SVM.
    class_weight : dict or "balanced", optional
        As in `CappedSVC`.

    Examples
    --------
    >>> from mtlrepro import MultiKernelSVC
    >>> X, y = [[0, 9], [1, 0], [4, 9], [5, 0]], ["NC", "NC", "PD", "PD"]
    >>> MultiKernelSVC(kernel_weights=[1, 0]).fit(X, y).predict([[6, 9]]).tolist()
    ['PD']
    """

    def __init__(
        self,
        kernel_weights: ArrayLike = (1.0,),
        kernel_of: ArrayLike | None = None,
        alpha: float = 0.01,
        p: float = 2.0,
        cap_fraction: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
    ) -> None:
        super().__init__(alpha, p, cap_fraction, class_weight)
        self.kernel_weights = kernel_weights
        self.kernel_of = kernel_of

    def _feature_scales(self) -> np.ndarray:
        weights, n_features = np.asarray(self.kernel_weights, dtype=float), self.n_features_in_
        if weights.ndim != 1 or not weights.size or not np.all((weights >= 0) & (weights < np.inf)):
            raise ValueError("kernel_weights must be a list of finite numbers, none below 0.")
        if self.kernel_of is None:
            if n_features % len(weights):
                raise ValueError(f"{n_features} features do not fill {len(weights)} equal kernels.")
            return np.repeat(np.sqrt(weights), n_features // len(weights))
        kernel_of = np.asarray(self.kernel_of)
        if kernel_of.shape != (n_features,) or not np.isin(kernel_of, range(len(weights))).all():
            raise ValueError(
                f"kernel_of must give each of the {n_features} features a number "
                f"from 0 to {len(weights) - 1}."
            )
        return np.sqrt(weights)[kernel_of.astype(int)]
