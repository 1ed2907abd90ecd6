"""What the models that use the general proximal solver share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mtlrepro.models import validation
from mtlrepro.models.base import LongitudinalRegressor, MultiTaskModel
from mtlrepro.models.spans import Span, largest_scale
from mtlrepro.penalties import Norm
from mtlrepro.solvers import Loss, ProximalSolver, SmoothProblem, SquaredLoss


@dataclass(eq=False, repr=False, kw_only=True)
class ProximalModel(MultiTaskModel):
    """Minimises 1/n · Σ over observed entries of loss(XW + b, Y) + norm(V), where W = V Mᵀ.

    A subclass is a dataclass of weights. It lists them in `weight_names`, sets `loss` and makes
    the norm in `norm`. It may give M in `mixing`; by default V is W. A penalty factor multiplies
    its feature's row of V inside the norm. `MultiTaskRegressor` describes the shared parameters.
    """

    loss: ClassVar[Loss]

    def norm(self, n_tasks: int) -> Norm | None:
        """The norm with the present weights, or None if they leave W unpenalised."""
        raise NotImplementedError

    def mixing(self, n_tasks: int) -> np.ndarray:
        """M, tasks × columns of V."""
        return np.eye(n_tasks)

    def problem(self, X: np.ndarray, Y: np.ndarray, sample_weight: Any = None) -> Any:
        Y, weights, factors = self._prepare(X, Y, sample_weight)
        return SmoothProblem(
            self.loss, X, Y, weights, fit_intercept=bool(self.fit_intercept), penalty_factor=factors
        )

    def problem_key(self) -> Any:
        return super().problem_key(), self.loss

    def solver(self, problem: Any, start: np.ndarray | None = None) -> Any:
        validation.check_settings(self, *self.weight_names, "tol")
        n_tasks, limits = problem.shape[0], (float(self.tol), int(self.max_iter))
        return ProximalSolver(problem, self.norm(n_tasks), *limits, self.mixing(n_tasks), start)

    def span(self, problem: Any) -> Span:
        """From the weights at which W is zero."""
        norm, mixing = self.norm(problem.shape[0]), self.mixing(problem.shape[0])
        if norm is None or not problem.cross.any():
            return Span(1.0)
        return Span(largest_scale(norm, problem.cross.T @ mixing))


@dataclass(eq=False, repr=False, kw_only=True)
class ProximalRegressor(ProximalModel, LongitudinalRegressor):
    """A `ProximalModel` whose loss is least squares."""

    loss = SquaredLoss()
