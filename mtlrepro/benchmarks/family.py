"""The races of the six models that came after cFSGL, and how their times grow."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from mtlrepro import models
from mtlrepro.benchmarks import peers
from mtlrepro.benchmarks.cases import Case, sized_case
from mtlrepro.benchmarks.growth import Size, Work
from mtlrepro.benchmarks.race import EXACT, OURS, Entrant, best_time, race, timed
from mtlrepro.penalties import FusedSparseGroup, Norm, Rows
from mtlrepro.solvers import SmoothProblem, SquaredLoss
from mtlrepro.solvers.reweighting import SMOOTHING

FAMILY = ("low rank", "dirty", "robust", "adaptive temporal", "non-convex", "logistic")


def family_task(work: str, case: Case) -> tuple[Any, np.ndarray, np.ndarray]:
    """The model, its outcomes and the scales of its path. A yes is a score above the mean."""
    n_features, n_tasks = case.X.shape[1], case.Y.shape[1]
    model = {
        "low rank": models.LowRankRegressor(1),
        "dirty": models.DirtyModel(n_tasks**0.25, 1),
        "robust": models.RobustMultiTask(1, 1, 0.6 * (n_features / n_tasks) ** 0.5),
        "adaptive temporal": models.AdaptiveTemporalLasso(0.25, 1, 1, memory=0.5),
        "non-convex": models.NonconvexFusedLasso(1, 0.5),
        "logistic": models.FusedSparseGroupLogistic(0.25, 1, 1),
        "logistic ℓ1": models.FusedSparseGroupLogistic(1, 0, 0),
    }[work]
    model.missed = "skip"
    Y = np.heaviside(case.Y, 0) if work.startswith("logistic") else case.Y
    top, decades = model.span(model.problem(case.X, Y))
    return model, Y, top * case.shares ** (decades / 2)


class Objective:
    """A model's objective in V, for the rival solver and to judge every answer."""

    def __init__(self, model: Any, X: np.ndarray, Y: np.ndarray) -> None:
        self.model, self.X, self.Y = model, X, Y
        self.loss = getattr(model, "loss", SquaredLoss())
        n_tasks = Y.shape[1]
        self.mixing = model.mixing(n_tasks) if hasattr(model, "mixing") else np.eye(n_tasks)
        self.norm: Norm = Rows(FusedSparseGroup(getattr(model, "beta", 1), 1, 0))
        if hasattr(model, "norm"):
            self.norm = model.norm(n_tasks)
        elif isinstance(model, models.DirtyModel):
            self.norm = Rows(model.penalty())
        self.problem = SmoothProblem(self.loss, X, Y)

    def value(self, V: np.ndarray, scale: float) -> float:
        loss = self.problem.least_value(self.mixing @ V @ self.problem.X)
        if isinstance(self.model, models.NonconvexFusedLasso):
            roots = self.roots(V.T, scale) - self.roots(0 * V.T, scale)
            return loss + scale * float(roots.sum())
        return loss + scale * self.norm.value(V.T)

    def roots(self, W: np.ndarray, scale: float) -> np.ndarray:
        sizes = np.abs(np.diff(W)).sum(axis=1) + self.model.beta * np.abs(W).sum(axis=1)
        return np.sqrt(sizes + SMOOTHING * self.first_size(scale))[:, None]

    def first_size(self, scale: float) -> float:
        return float((scale * self._reweighting.entry) ** (2 / 3))

    @cached_property
    def _reweighting(self) -> Any:
        return self.model.solver(self.model.problem(self.X, self.Y))


class RestartedFista:
    """With our compiled prox, the exact step size, and a Gram matrix where one serves all tasks.

    Its last row holds the intercepts. It stops on the length of a step, and certifies nothing.
    """

    def __init__(self, objective: Objective, tol: float) -> None:
        self.objective, self.tol = objective, tol
        X = np.column_stack([objective.X, np.ones(len(objective.X))])
        self.X, self.Y = X, np.nan_to_num(objective.Y)
        self.shares, gram = ~np.isnan(objective.Y) / len(X), X.T @ X / len(X)
        is_plain = objective.loss == SquaredLoss() and self.shares.all()
        self.statistics = (gram, X.T @ self.Y / len(X)) if is_plain else None
        curvature = objective.loss.largest_curvature * np.linalg.eigvalsh(gram)[-1]
        self.step = 1 / (curvature * np.linalg.norm(objective.mixing, 2) ** 2)

    def gradient(self, W: np.ndarray) -> np.ndarray:
        if self.statistics:
            return self.statistics[0] @ W - self.statistics[1]
        return self.X.T @ (self.shares * self.objective.loss.slope(self.X @ W, self.Y))

    def solve(self, V: np.ndarray, scale: float, factors: Any = 1.0) -> np.ndarray:
        mixing, norm, lookahead, t = self.objective.mixing, self.objective.norm, V, 1.0
        for _ in range(peers.MANY):
            following = lookahead - self.step * self.gradient(lookahead @ mixing.T) @ mixing
            following[:-1] = factors * norm.prox(following[:-1] / factors, self.step * scale)
            move, back = following - V, lookahead - following
            if np.vdot(back, back) <= (self.tol * self.step) ** 2:
                break
            t = 1.0 if np.vdot(back, move) > 0 else t
            t_next = (1 + (1 + 4 * t**2) ** 0.5) / 2
            V, lookahead, t = following, following + (t - 1) / t_next * move, t_next
        return following

    def path(self, scales: np.ndarray) -> Iterator[np.ndarray]:
        V = np.zeros((self.X.shape[1], self.objective.mixing.shape[1]))
        for scale in scales:
            if isinstance(self.objective.model, models.NonconvexFusedLasso):
                V = self.solve(V, scale / (2 * self.objective.first_size(scale) ** 0.5))
                yield self.reweight(V, scale)[:-1].T
            else:
                V = self.solve(V, scale)
                yield V[:-1].T

    def reweight(self, V: np.ndarray, scale: float) -> np.ndarray:
        while True:
            before, V = V, self.solve(V, scale, 0.5 / self.objective.roots(V[:-1], scale))
            if np.linalg.norm(V - before) <= self.tol:
                return V


def race_family(work: str, case: Case) -> pd.DataFrame:
    """A path against restarted FISTA; that of "logistic ℓ1" against liblinear and glmnet."""
    model, Y, scales = family_task(work, case)
    objective = Objective(model, case.X, Y)

    def ours(tol: float) -> list[np.ndarray]:
        problem = model.problem(case.X, Y)
        solutions = model.set_params(tol=tol).solver(problem).follow(scales)
        problem.complete(np.array([one.W for one in solutions]))  # the intercepts count too
        return [getattr(one, "V", one.W) for one in solutions]

    def values(path: list[np.ndarray]) -> np.ndarray:
        return np.array([objective.value(*point) for point in zip(path, scales, strict=True)])

    solvers: dict[str, Entrant] = {OURS: ours}
    if work in FAMILY:
        solvers["restarted FISTA"] = lambda tol: list(RestartedFista(objective, tol).path(scales))
    else:
        solvers["liblinear"] = partial(peers.task_by_task, _liblinear, case.X, Y, scales)
        if "glmnet" in peers.versions():
            glmnet = partial(peers.glmnet, logistic=True)
            solvers["glmnet"] = partial(peers.task_by_task, glmnet, case.X, Y, scales)
    optimum = values(ours(EXACT))
    runs = race(solvers, lambda path: float(np.max(values(path) / optimum - 1)))
    return runs.assign(work=work, case=case.name)


def family_works(size: Size, seed: int) -> Iterator[Work]:
    """Each model's path, for `measure_growth`."""
    case = sized_case(*size, seed)
    for work in FAMILY:
        model, Y, scales = family_task(work, case)
        yield Work(work, partial(model.path, case.X, Y, scales))


def time_fit(model: Any, X: np.ndarray, Y: np.ndarray) -> float:
    """Seconds for one cold fit. The model is left fitted."""
    with threadpool_limits(1):
        fit = partial(model.fit, X, Y)
        return best_time(fit, timed(fit).seconds)


def _liblinear(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, tol: float) -> np.ndarray:
    """It has no warm start. It penalises the intercept, which a large scaling makes negligible."""
    settings = {"solver": "liblinear", "intercept_scaling": 1e3, "max_iter": 1000, "tol": tol}
    fits = (LogisticRegression(l1_ratio=1, C=1 / (len(X) * a), **settings) for a in alphas)
    return np.vstack([fit.fit(X, y).coef_ for fit in fits])
