"""What the multi-task models share, and what each must supply."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from mtlrepro.models import validation
from mtlrepro.models.completion import complete
from mtlrepro.models.path import Path
from mtlrepro.models.spans import RIDGE_DECADES, Span, largest_scale
from mtlrepro.penalties import RowPenalty
from mtlrepro.solvers import LeastSquares, PathSolver


class Solver(Protocol):
    """Each solution has a `W`, an `objective`, a `gap`, an `n_iter` and `converged`."""

    def solve(self, scale: float) -> Any:
        """The solution with every weight multiplied by `scale`."""

    def follow(self, scales: np.ndarray) -> list[Any]:
        """A solution for each scale, strongest first. A later call goes on from the last."""


@dataclass(eq=False, repr=False, kw_only=True)
class MultiTaskModel(MultiOutputMixin, BaseEstimator):
    """A linear model for each task, with any loss and solver, that paths and searches can use.

    A subclass is a dataclass of weights, which it lists in `weight_names`. It supplies `problem`,
    `solver` and `span`. `MultiTaskRegressor` describes the parameters and attributes.
    """

    weight_names: ClassVar[tuple[str, ...]]
    setting_names: ClassVar[tuple[str, ...]] = ()  # tuned too, but no scale multiplies them
    default_scoring: ClassVar[str] = "nmse"
    fit_intercept: bool = True
    penalty_factor: ArrayLike | None = None
    tol: float = 1e-4
    max_iter: int = 20_000
    warm_start: bool = False

    missed = "skip"

    def ratios(self, n_ratios: int, n_tasks: int, curvature: float) -> list[tuple[float, ...]]:
        """The mixes of weights that an automatic grid tries; by default only the present one.

        `curvature` is a quadratic weight that is as strong as a group weight of 1 on these data.
        """
        weights = tuple(getattr(self, name) for name in self.weight_names)
        return [weights if any(weights) else (1.0,) * len(weights)]

    def mixes(self, problem: Any, n_ratios: int, curvature: float) -> list[tuple[float, ...]]:
        """The ratios, for a model that needs the problem. Any settings follow the weights."""
        return self.ratios(n_ratios, problem.shape[0], curvature)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit with the present weights.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The features.
        y : array of shape (subjects, tasks)
            The scores, with NaN for a missed visit.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        X, Y = validation.check_data(self, X, y)
        problem = self.problem(X, Y, sample_weight)
        solution = self.solver(problem, self._warm_start(problem)).solve(1.0)
        path = Path.of(problem, [solution])
        tasks = 0 if Y.ndim == 1 else slice(None)
        self.coef_, self.intercept_ = path.coefs[0, tasks], path.intercepts[0, tasks]
        self.objective_, self.dual_gap_ = float(path.objectives[0]), float(path.dual_gaps[0])
        self.n_iter_ = int(path.n_iters[0])
        self._keep(problem, solution)
        return self

    def path(
        self, X: ArrayLike, Y: ArrayLike, scales: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Path:
        """Fit with every weight multiplied by each scale in turn. The estimator is unchanged.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The features.
        Y : array of shape (subjects, tasks)
            The scores, with NaN for a missed visit.
        scales : array of shape (scales,)
            The multipliers, none of them negative.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        scales = validation.check_scales(scales)
        reader = MultiTaskModel()
        problem = self.problem(*validation.check_data(reader, X, Y), sample_weight)
        order = np.argsort(-scales)
        solutions = self.solver(problem).follow(scales[order])
        path = Path.of(problem, [solutions[place] for place in np.argsort(order)])
        return replace(path, feature_names=getattr(reader, "feature_names_in_", None))

    def problem(self, X: np.ndarray, Y: np.ndarray, sample_weight: Any = None) -> Any:
        """The loss on arrays of floats. It does not depend on the weights, so fits can share it.

        Its `shape` is W's. Its `complete` turns a stack of W into coefficients and intercepts.
        """
        raise NotImplementedError

    def problem_key(self) -> Hashable:
        """Models with equal keys make the same problem of the same data."""
        factors = np.asarray(self.penalty_factor, dtype=float).tobytes()
        return type(self).problem, bool(self.fit_intercept), factors, self.missed

    def solver(self, problem: Any, start: np.ndarray | None = None) -> Solver:
        """What fits the problem with the present weights, or with multiples of them."""
        raise NotImplementedError

    def span(self, problem: Any) -> Span:
        """The multiples of the present weights that an automatic grid covers."""
        raise NotImplementedError

    def response(self, linear: np.ndarray) -> np.ndarray:
        """The expected outcome, given XW + b. It is what a search scores."""
        return linear

    def _prepare(
        self, X: np.ndarray, Y: np.ndarray, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        """The scores, completed if asked for; the rows' weights; and the penalty factors."""
        Y = Y.reshape(len(Y), -1)
        weights = validation.check_weights(sample_weight, "sample_weight", len(X), "rows")
        factors = validation.check_weights(
            self.penalty_factor, "penalty_factor", X.shape[1], "features"
        )
        validation.check_observed(Y, weights)
        if (times := getattr(self, "times", None)) is not None:
            validation.check_times(times, Y.shape[1])
        if self.missed not in ("impute", "skip"):
            raise ValueError(f'missed must be "impute" or "skip"; got {self.missed!r}.')
        if self.missed == "impute":
            Y = complete(X, Y, weights, None if factors is None else factors == 0)
        return Y, weights, factors

    def _keep(self, problem: Any, solution: Any) -> None:
        """Set any further attributes of a fit."""

    def _linear(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        checked = validate_data(self, validation.with_nan(X), reset=False)
        return checked @ self.coef_.T + self.intercept_

    def _warm_start(self, problem: Any) -> np.ndarray | None:
        if not (self.warm_start and hasattr(self, "coef_")):
            return None
        coef = np.atleast_2d(self.coef_)
        fits = coef.shape == (problem.shape[0], len(problem.penalised))
        return coef[:, problem.penalised] if fits else None


@dataclass(eq=False, repr=False, kw_only=True)
class MultiTaskRegressor(RegressorMixin, MultiTaskModel):
    """Minimises L + Σⱼ penalty_factorⱼ · h(row j of W), where W is features × tasks and

    L = 1/(2n) · Σ over observed entries of (Y − XW − b)².

    A subclass is a dataclass of weights. It lists them in `weight_names` and makes h in `penalty`.

    Parameters
    ----------
    fit_intercept : bool
        Whether each task has a free intercept.
    penalty_factor : array of shape (features,), optional
        Multiplies every term of a feature's row. 0 leaves a covariate unpenalised.
    tol : float
        The fit stops once the duality gap is at most this share of the objective.
    max_iter : int
        The most iterations. A fit that misses `tol` raises a ConvergenceWarning.
    warm_start : bool
        Start from the last fit.

    Attributes
    ----------
    coef_ : ndarray, tasks × features (features alone if Y was 1-D)
    intercept_ : ndarray, tasks
    objective_ : float
    dual_gap_ : float
        An upper bound on `objective_` minus the optimum.
    n_iter_ : int

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> from mtlrepro.models import MultiTaskRegressor
    >>> from mtlrepro.penalties import L1
    >>> @dataclass(eq=False, repr=False)
    ... class MyLasso(MultiTaskRegressor):
    ...     alpha: float = 0.5
    ...     weight_names = ("alpha",)
    ...     def penalty(self):
    ...         return L1(self.alpha)
    >>> MyLasso().fit([[-1], [1]], [[-2, -1], [2, 1]]).coef_.round(2).tolist()
    [[1.5], [0.5]]
    """

    def penalty(self) -> RowPenalty:
        """h, with the present weights."""
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Subjects × tasks.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        """
        return self._linear(X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² on the observed visits, averaged over the tasks that have at least two.

        Parameters
        ----------
        X : array of shape (subjects, features)
            The same features as in the fit.
        y : array of shape (subjects, tasks)
            The scores, with NaN for a missed visit.
        sample_weight : array of shape (subjects,), optional
            A weight acts as that many copies of its row.
        """
        return observed_r2(y, self.predict(X), sample_weight)

    def problem(self, X: np.ndarray, Y: np.ndarray, sample_weight: Any = None) -> LeastSquares:
        """The loss on arrays of floats. It does not depend on the weights, so fits can share it."""
        Y, weights, factors = self._prepare(X, Y, sample_weight)
        return LeastSquares(
            X, Y, weights, fit_intercept=bool(self.fit_intercept), penalty_factor=factors
        )

    def solver(self, problem: LeastSquares, start: np.ndarray | None = None) -> PathSolver:
        validation.check_settings(self, *self.weight_names, "tol")
        return PathSolver(problem, self.penalty(), float(self.tol), int(self.max_iter), start)

    def span(self, problem: LeastSquares) -> Span:
        """From the weights that leave no feature, or those of a ridge that shrinks tenfold."""
        penalty, n_tasks = self.penalty(), problem.shape[0]
        if penalty.radius(n_tasks) > 0:
            return Span(largest_scale(penalty, (problem.cross / problem.factors).T))
        variance = np.sum(problem.variances / problem.factors) or 1.0
        return Span(10 * variance / penalty.curvature(n_tasks).max(), RIDGE_DECADES)


@dataclass(eq=False, repr=False, kw_only=True)
class LongitudinalRegressor(MultiTaskRegressor):
    """A regressor whose tasks are visits of the same subjects, so that one tells of another.

    Parameters
    ----------
    missed : {"impute", "skip"}
        "impute" fills each missed score with its expectation given the subject's features and
        other visits, and fits the completed scores. "skip" leaves it out of the loss.
    """

    missed: str = "impute"


def observed_r2(y: ArrayLike, predicted: np.ndarray, sample_weight: ArrayLike | None) -> float:
    truth = validation.check_outcomes(y)
    weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight)
    tasks = zip(truth.T, predicted.reshape(truth.shape).T, ~np.isnan(truth.T), strict=True)
    scores = [
        r2_score(true[seen], guess[seen], sample_weight=weights[seen])
        for true, guess, seen in tasks
        if seen.sum() > 1
    ]
    return float(np.mean(scores)) if scores else np.nan
