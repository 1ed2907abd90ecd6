"""Grids of penalty weights, laid out as rays so that each can be solved as one path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mtlrepro.models import MultiTaskRegressor
from mtlrepro.penalties import RowPenalty, TemporalGroup
from mtlrepro.solvers import LeastSquares

DECADES = 2  # from the weights that leave no feature down to a hundredth of them
RIDGE_DECADES = 5
RUN_ON = 3  # a ray whose best score is at its weak end may grow to this many times its length


class Ray(NamedTuple):
    """Candidates that are multiples of one estimator's weights, strongest first."""

    estimator: MultiTaskRegressor
    scales: np.ndarray
    n_planned: int  # the scales after these are tried only while the score improves

    def weights(self, index: int) -> dict[str, float]:
        names, scale = self.estimator.weight_names, self.scales[index]
        return {name: float(scale * getattr(self.estimator, name)) for name in names}


def automatic_rays(
    estimator: MultiTaskRegressor,
    problem: LeastSquares,
    n_scales: int,
    n_ratios: int,
    fixed: Mapping[str, float],
) -> list[Ray]:
    """A ray for each of the estimator's ratios, from the weights at which every feature is out."""
    if n_scales < 2 or n_ratios < 1:
        raise ValueError("A grid needs at least 2 scales and 1 ratio.")
    n_tasks = problem.shape[0]
    pull = (problem.cross / problem.factors).T
    variance = np.sum(problem.variances / problem.factors) / max(len(pull), 1) or 1.0
    curvature = variance / largest_scale(TemporalGroup(1.0), pull)
    mixes = {
        tuple(
            fixed.get(name, weight)
            for name, weight in zip(estimator.weight_names, mix, strict=True)
        ): None
        for mix in estimator.ratios(n_ratios, n_tasks, curvature)
    }
    rays = []
    for mix in mixes:
        model = with_weights(estimator, mix)
        penalty = model.penalty()
        if penalty.radius(n_tasks) > 0:
            top, decades = largest_scale(penalty, pull), DECADES
        else:  # a ridge never reaches zero, so start where it shrinks every direction tenfold
            top, decades = (
                10 * variance * max(len(pull), 1) / penalty.curvature(n_tasks).max(),
                RIDGE_DECADES,
            )
        steps = np.arange(RUN_ON * n_scales) / (n_scales - 1)
        rays.append(Ray(model, top * 10 ** (-decades * steps), n_scales))
    return rays


def largest_scale(penalty: RowPenalty, pull: np.ndarray) -> float:
    """α_max: the multiple of the penalty above which W = 0, given the correlations there.

    It is the largest ⟨pull, w⟩ / norm(w). What a prox leaves of the pull is a better w each time.
    """
    scale, left = 0.0, pull
    while left.any() and (norm := penalty.norm(left)) > 0:
        found = np.vdot(pull, left) / norm
        if found <= scale * (1 + 1e-12):
            break
        scale, left = found, penalty.norm_prox(pull, found)
    return float(scale) or 1.0


def rays_through(
    estimator: MultiTaskRegressor, candidates: Sequence[Mapping[str, float]]
) -> list[tuple[Ray, list[int]]]:
    """Group given candidates into rays. Each comes with the candidates' places in the list."""
    groups: dict[tuple[str, ...], list[int]] = {}
    weights = np.array(
        [
            [one.get(name, getattr(estimator, name)) for name in estimator.weight_names]
            for one in candidates
        ],
        dtype=float,
    )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("The weights in param_grid must be finite and not negative.")
    sizes = weights.sum(axis=1)
    mixes = weights / np.where(sizes > 0, sizes, 1)[:, None]
    for place in np.argsort(-sizes, kind="stable"):
        groups.setdefault(tuple(f"{share:.11e}" for share in mixes[place]), []).append(place)
    return [
        (Ray(with_weights(estimator, mixes[places[0]]), sizes[places], len(places)), places)
        for places in groups.values()
    ]


def with_weights(estimator: MultiTaskRegressor, weights: Sequence[float]) -> MultiTaskRegressor:
    named: dict[str, Any] = dict(zip(estimator.weight_names, weights, strict=True))
    return replace(estimator, **named)
