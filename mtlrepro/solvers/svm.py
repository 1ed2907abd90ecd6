"""The capped ℓp support vector machine, of which the squared-hinge SVM is the case p = 2, ε = ∞.

    minimise  Σ_i share_i · min((‖hinge_i‖² + δ)^(p/2), ε_i) + alpha ‖W‖²,
    where     hinge_i = max(0, 1 − signs_i ∘ (W x_i + b)).

This module chooses the caps, and `svm_descent` minimises. Each subject is a column of X, whose last
row is all ones, so that the last column of W is the intercept b. Columns with no share are padding.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.solvers.svm_descent import MAX_STEPS, SMOOTHING, SVMProblem, descend, losses

MOST_CAPPED = 0.25  # of any one class, unless the cap is asked to take over half as much of all


class SVMFit(NamedTuple):
    W: np.ndarray  # classes × (features + 1)
    epsilon: float
    caps: np.ndarray  # each subject's: ε, or more in a class that ε would swallow
    objectives: np.ndarray  # after each step since the caps were set

    @property
    def converged(self) -> bool:
        return len(self.objectives) < MAX_STEPS


def fit_svm(
    problem: SVMProblem, cap_fraction: float = 0.0, start: np.ndarray | None = None
) -> SVMFit:
    """Fit with no cap, set ε so that `cap_fraction` of the subjects pass it, and fit on."""
    W = np.zeros((len(problem.signs), len(problem.X))) if start is None else start.copy()
    if not cap_fraction:
        return SVMFit(W, np.inf, problem.caps, descend(problem, W))
    descend(_discount_far_subjects(problem), W)
    epsilon = _choose_cap(problem, W, cap_fraction)
    problem = problem._replace(caps=np.full(len(problem.caps), epsilon))
    problem.caps[_in_swallowed_class(problem, W, cap_fraction)] *= 2
    while True:
        capped = W.copy()
        objectives = descend(problem, capped)
        swallowed = _in_swallowed_class(problem, capped, cap_fraction)
        if not swallowed.any():
            return SVMFit(capped, epsilon, problem.caps, objectives)
        problem.caps[swallowed] *= 2


def _discount_far_subjects(problem: SVMProblem) -> SVMProblem:
    """A subject far from the centre could bend the first fit towards itself, and escape the cap."""
    squares = np.einsum("ji,ji->i", problem.X[:-1], problem.X[:-1])
    far = 4 * _quantile(squares, 0.5, problem.shares)  # twice the median distance
    discounts = np.divide(far, squares, out=np.ones(len(squares)), where=squares > far)
    return problem._replace(shares=problem.shares * discounts) if far else problem


def _choose_cap(problem: SVMProblem, W: np.ndarray, cap_fraction: float) -> float:
    # The nudge keeps rounding from deciding whether the subject at the quantile is capped.
    uncapped = losses(W @ problem.X, problem.signs, problem.p)
    loss = _quantile(uncapped, 1 - cap_fraction, problem.shares) * (1 + 1e-9)
    at_boundary = (1 + SMOOTHING) ** (problem.p / 2)
    return max(loss, at_boundary)


def _in_swallowed_class(problem: SVMProblem, W: np.ndarray, cap_fraction: float) -> np.ndarray:
    """Outliers are a few of their class. A rare class has high losses just for being rare."""
    labels = (problem.signs.argmax(axis=0) + 1) * (problem.signs.max(axis=0) > 0)
    is_capped = losses(W @ problem.X, problem.signs, problem.p) > problem.caps
    capped = np.bincount(labels, problem.shares * is_capped)
    limit = max(MOST_CAPPED, 2 * cap_fraction) * (1 + 1e-9)
    return (capped > limit * np.bincount(labels, problem.shares))[labels]


def _quantile(values: np.ndarray, level: float, shares: np.ndarray) -> float:
    order = values.argsort()  # np.quantile's checks would take as long as a small fit
    below = shares[order].cumsum()
    return float(values[order[below.searchsorted(level * (1 - 1e-12) * below[-1])]])
