"""The capped ℓp support vector machine, of which the squared-hinge SVM is the case p = 2, ε = ∞.

    minimise  Σ_i share_i · min((‖hinge_i‖² + δ)^(p/2), ε) + alpha ‖W‖²,
    where     hinge_i = max(0, 1 − signs_i ∘ (W x_i + b)).

Around any point the loss has the gradient of a squared hinge in which subject i has the weight
(p/2)(‖hinge_i‖² + δ)^(p/2 − 1), or 0 if it is capped. Newton's step on that re-weighted problem
goes downhill, but repeating it converges slowly, and each step costs a factorisation per class.
So one factorisation serves many steps, and L-BFGS learns the curvature that it misses.

The last column of X is all ones, and the last column of W is the intercept b.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers import cholesky
from mtlrepro.solvers.duality import inner

SMOOTHING = 0.01  # δ: hinges below about 0.1 count quadratically
TOLERANCE = 1e-7  # on the decrease that the next step promises, relative to the objective
STEPS_PER_FACTORISATION = 16
MAX_STEPS = 10_000


class Problem(NamedTuple):
    X: np.ndarray  # subjects × (features + 1)
    signs: np.ndarray  # classes × subjects, ±1
    shares: np.ndarray  # one per subject, summing to 1
    alpha: float
    p: float = 2.0
    epsilon: float = np.inf

    def losses(self, W: np.ndarray) -> np.ndarray:
        """Each subject's loss before the cap."""
        hinges = np.maximum(0, 1 - self.signs * (W @ self.X.T))
        return (np.sum(hinges**2, axis=0) + SMOOTHING) ** (self.p / 2)


class Fit(NamedTuple):
    W: np.ndarray  # classes × (features + 1)
    epsilon: float
    objectives: np.ndarray  # after each step since ε was set
    converged: bool


def fit_svm(problem: Problem, cap_fraction: float = 0.0, start: np.ndarray | None = None) -> Fit:
    """Fit with no cap, set ε so that `cap_fraction` of the subjects pass it, and fit on."""
    W = np.zeros((len(problem.signs), problem.X.shape[1])) if start is None else start.copy()
    if cap_fraction:
        descend(_discount_far_subjects(problem), W)
        problem = problem._replace(epsilon=_choose_cap(problem, W, cap_fraction))
    objectives = descend(problem, W)
    return Fit(W, problem.epsilon, objectives, len(objectives) < MAX_STEPS)


def _discount_far_subjects(problem: Problem) -> Problem:
    """A subject far from the centre could bend the first fit towards itself, and escape the cap."""
    squares = np.sum(problem.X[:, :-1] ** 2, axis=1)
    far = 4 * _quantile(squares, 0.5, problem.shares)  # twice the median distance
    discounts = np.divide(far, squares, out=np.ones(len(squares)), where=squares > far)
    return problem._replace(shares=problem.shares * discounts) if far else problem


def _choose_cap(problem: Problem, W: np.ndarray, cap_fraction: float) -> float:
    # The nudge keeps rounding from deciding whether the subject at the quantile is capped.
    loss = _quantile(problem.losses(W), 1 - cap_fraction, problem.shares) * (1 + 1e-9)
    at_boundary = (1 + SMOOTHING) ** (problem.p / 2)
    return max(loss, at_boundary)


def _quantile(values: np.ndarray, level: float, shares: np.ndarray) -> float:
    return float(np.quantile(values, level * (1 - 1e-12), weights=shares, method="inverted_cdf"))


@kernel
def descend(problem: Problem, W: np.ndarray) -> np.ndarray:
    """Improve W in place, and return the objective after each step."""
    pull, weights = np.empty(problem.signs.shape), np.empty(len(problem.X))
    moves = np.empty((STEPS_PER_FACTORISATION, *W.shape))
    changes = np.empty((STEPS_PER_FACTORISATION, *W.shape))
    objectives = np.empty(MAX_STEPS)
    objectives[0] = objective = _evaluate(problem, W, pull, weights)
    gradient = _gradient(problem, W, pull)
    factors, n_pairs = _factorise(problem, pull, weights), 0
    for step in range(1, MAX_STEPS):
        direction = _quasi_newton(gradient, factors, moves, changes, n_pairs)
        slope = inner(gradient, direction)
        if slope <= TOLERANCE * (objective - SMOOTHING ** (problem.p / 2)) + 1e-14 * objective:
            return objectives[:step]
        length, objective = _backtrack(problem, W, direction, objective, slope, pull, weights)
        if objective >= objectives[step - 1]:  # only rounding is left
            return objectives[:step]
        objectives[step] = objective
        previous, gradient = gradient, _gradient(problem, W, pull)
        for c in range(W.shape[0]):
            for j in range(W.shape[1]):
                moves[n_pairs, c, j] = -length * direction[c, j]
                changes[n_pairs, c, j] = gradient[c, j] - previous[c, j]
        # The cap is concave, so a move across it says nothing about the curvature.
        if inner(moves[n_pairs], changes[n_pairs]) > 0:
            n_pairs += 1
        if step % STEPS_PER_FACTORISATION == 0:
            factors, n_pairs = _factorise(problem, pull, weights), 0
    return objectives


@kernel
def _backtrack(
    problem: Problem,
    W: np.ndarray,
    direction: np.ndarray,
    objective: float,
    slope: float,
    pull: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float]:
    """Step W against `direction`, halving the step until the objective falls by enough."""
    length = 1.0
    _add(W, -length, direction)
    trial = _evaluate(problem, W, pull, weights)
    while trial > objective - 1e-4 * length * slope and length > 1e-30:
        length /= 2
        _add(W, length, direction)
        trial = _evaluate(problem, W, pull, weights)
    return length, trial


@kernel
def _evaluate(problem: Problem, W: np.ndarray, pull: np.ndarray, weights: np.ndarray) -> float:
    """Return the objective. Fill in each subject's weight, and the loss's slope in its scores."""
    X, signs, shares, alpha, p, epsilon = problem
    n_classes, n = signs.shape
    scores = W @ X.T
    squares = np.full(n, SMOOTHING)
    for c in range(n_classes):
        for i in range(n):
            hinge = max(0.0, 1 - signs[c, i] * scores[c, i])
            squares[i] += hinge * hinge
            pull[c, i] = -2 * signs[c, i] * hinge
    objective = 0.0
    for i in range(n):
        square = squares[i]
        loss = square if p == 2 else np.sqrt(square) if p == 1 else square ** (p / 2)
        objective += shares[i] * min(loss, epsilon)
        weights[i] = shares[i] * p / 2 * loss / square if loss <= epsilon else 0.0
    for c in range(n_classes):
        for i in range(n):
            pull[c, i] *= weights[i]
        for j in range(W.shape[1] - 1):
            objective += alpha * W[c, j] ** 2
    return objective


@kernel
def _gradient(problem: Problem, W: np.ndarray, pull: np.ndarray) -> np.ndarray:
    gradient = pull @ problem.X
    for c in range(len(W)):
        for j in range(W.shape[1] - 1):
            gradient[c, j] += 2 * problem.alpha * W[c, j]
    return gradient


@kernel
def _factorise(problem: Problem, pull: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Cholesky's factor of each class's Hessian, in which only subjects with a hinge appear."""
    n, d = problem.X.shape
    rows = np.empty((n, d))
    factors = []
    for c in range(len(pull)):
        n_rows = 0
        for i in range(n):
            if pull[c, i] != 0:
                root = np.sqrt(2 * weights[i])
                for j in range(d):
                    rows[n_rows, j] = root * problem.X[i, j]
                n_rows += 1
        hessian = rows[:n_rows].T @ rows[:n_rows]
        for j in range(d):
            # Rounding must not make it singular, nor a class that has no hinge left.
            hessian[j, j] *= 1 + 1e-12
            hessian[j, j] += 2 * problem.alpha if j < d - 1 else 1e-12 if n_rows else 1.0
        factors.append(np.linalg.cholesky(hessian))
    return factors


@kernel
def _quasi_newton(
    gradient: np.ndarray,
    factors: list[np.ndarray],
    moves: np.ndarray,
    changes: np.ndarray,
    n_pairs: int,
) -> np.ndarray:
    """Newton's direction, corrected by how the gradient changed over the last moves (L-BFGS)."""
    direction = gradient.copy()
    amounts = np.empty(n_pairs)
    for k in range(n_pairs - 1, -1, -1):
        amounts[k] = inner(moves[k], direction) / inner(moves[k], changes[k])
        _add(direction, -amounts[k], changes[k])
    for c in range(len(direction)):
        cholesky.solve(factors[c], direction[c])
    for k in range(n_pairs):
        back = inner(changes[k], direction) / inner(moves[k], changes[k])
        _add(direction, amounts[k] - back, moves[k])
    return direction


@kernel
def _add(A: np.ndarray, multiple: float, B: np.ndarray) -> None:
    for i in range(A.shape[0]):
        for j in range(A.shape[1]):
            A[i, j] += multiple * B[i, j]
