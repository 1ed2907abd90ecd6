"""Minimise the capped SVM's objective by L-BFGS, preconditioned with Newton's Hessians.

Around any point the loss has the gradient of a squared hinge in which subject i has the weight
(p/2)(‖hinge_i‖² + δ)^(p/2 − 1), or 0 if it is capped. Newton's step on that re-weighted problem
goes downhill, but costs a factorisation for each class. So one factorisation serves many steps, and
L-BFGS learns the curvature that it misses. The first is cheaper still, and is often the only one:
all classes share a multiple of the Gram matrix.
"""

from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import kernel
from mtlrepro.penalties.rows import zeros
from mtlrepro.solvers import cholesky
from mtlrepro.solvers.duality import inner
from mtlrepro.solvers.thin import add_combinations, add_multiple, set_inner_products

SMOOTHING = 0.01  # δ: hinges below about 0.1 count quadratically
TOLERANCE = 1e-7  # on the decrease that the next step promises, relative to the objective
MAX_STEPS = 10_000
MEMORY = 16  # how many of its last moves L-BFGS learns from


class SVMProblem(NamedTuple):
    X: np.ndarray  # (features + 1) × subjects
    gram: np.ndarray  # X diag(shares) Xᵀ, or near it: it sets the speed, and not the answer
    signs: np.ndarray  # classes × subjects, ±1
    shares: np.ndarray  # one per subject, summing to 1
    caps: np.ndarray  # one per subject
    alpha: float
    p: float


def losses(scores: np.ndarray, signs: np.ndarray, p: float) -> np.ndarray:
    """Each subject's loss before the cap."""
    return (np.sum(np.maximum(0, 1 - signs * scores) ** 2, axis=0) + SMOOTHING) ** (p / 2)


class SVMState(NamedTuple):
    """W and what follows from it. The arrays change in place."""

    W: np.ndarray
    scores: np.ndarray  # WX
    slopes: np.ndarray  # of the objective in each score
    weights: np.ndarray  # of the subjects, in the re-weighted problem


@kernel
def descend(problem: SVMProblem, W: np.ndarray) -> np.ndarray:
    """Improve W in place, and return the objective after each step."""
    shape = problem.signs.shape
    at = SVMState(W, zeros(shape, W), zeros(shape, W), np.empty(shape[1]))
    add_combinations(at.scores, W, problem.X)
    objectives = [_evaluate(problem, at)]
    gradient = np.empty(W.shape)
    _set_gradient(gradient, problem, at)

    factors, is_exact = _factorise_gram(problem, at), False
    while not _lbfgs(problem, at, gradient, factors, is_exact, objectives):
        if len(objectives) >= MAX_STEPS:
            break
        factors, is_exact = _factorise_hessians(problem, at), True
    return np.array(objectives)


@kernel
def _lbfgs(
    problem: SVMProblem,
    at: SVMState,
    gradient: np.ndarray,
    factors: list[np.ndarray],
    is_exact: bool,
    objectives: list[float],
) -> bool:
    """Take as many steps as a factorisation costs. Return whether there was no more to gain."""
    n_steps, n_pairs = max(16, len(problem.X) // 3), 0
    moves, changes = np.empty((n_steps, *at.W.shape)), np.empty((n_steps, *at.W.shape))
    curvatures = np.empty(n_steps)
    for _ in range(n_steps):
        last = slice(max(0, n_pairs - MEMORY), n_pairs)
        direction = _quasi_newton(gradient, factors, moves[last], changes[last], curvatures[last])
        slope = inner(gradient, direction)
        # The Gram matrix may overstate the curvature, but the penalty's bounds what is left.
        bound = 0.0 if is_exact else inner(gradient, gradient) / (4 * problem.alpha)
        if max(slope, bound / 10) <= _negligible(problem, objectives[-1]):
            return True
        length, objective = _line_search(problem, at, direction, objectives[-1], slope)
        if not objective < objectives[-1]:  # only rounding is left
            return is_exact
        objectives.append(objective)
        previous = gradient.copy()
        _set_gradient(gradient, problem, at)
        for c in range(len(gradient)):
            for j in range(gradient.shape[1]):
                moves[n_pairs, c, j] = -length * direction[c, j]
                changes[n_pairs, c, j] = gradient[c, j] - previous[c, j]
        curvatures[n_pairs] = inner(moves[n_pairs], changes[n_pairs])
        # The cap is concave, so a move across it says nothing about the curvature.
        n_pairs += curvatures[n_pairs] > 0
    return False


@kernel
def _negligible(problem: SVMProblem, objective: float) -> float:
    return TOLERANCE * (objective - SMOOTHING ** (problem.p / 2)) + 1e-14 * objective


@kernel
def _quasi_newton(
    gradient: np.ndarray,
    factors: list[np.ndarray],
    moves: np.ndarray,
    changes: np.ndarray,
    curvatures: np.ndarray,
) -> np.ndarray:
    """Newton's direction, corrected by how the gradient changed over the last moves."""
    direction, amounts = gradient.copy(), np.empty(len(curvatures))
    for k in range(len(curvatures) - 1, -1, -1):
        amounts[k] = inner(moves[k], direction) / curvatures[k]
        add_multiple(direction, -amounts[k], changes[k])
    for c in range(len(direction)):
        cholesky.solve(factors[c], direction[c])
    for k in range(len(curvatures)):
        add_multiple(direction, amounts[k] - inner(changes[k], direction) / curvatures[k], moves[k])
    return direction


@kernel
def _line_search(
    problem: SVMProblem, at: SVMState, direction: np.ndarray, objective: float, slope: float
) -> tuple[float, float]:
    """Step against `direction` until the objective falls by enough. Return the length, and it."""
    shifts = zeros(at.scores.shape, direction)
    add_combinations(shifts, direction, problem.X)

    def advance(length: float) -> float:
        add_multiple(at.W, -length, direction)
        add_multiple(at.scores, -length, shifts)
        return _evaluate(problem, at)

    length, trial = 1.0, advance(1.0)
    # The lowest point of the parabola through both values, with this slope.
    best = max(0.1, slope / max(2 * (trial - objective + slope), slope / 4))
    if abs(best - 1) > 0.15:
        length, trial = best, advance(best - 1)
    while trial > objective - 1e-4 * length * slope and length > 1e-30:
        length /= 2
        trial = advance(-length)
    return length, trial


@kernel
def _evaluate(problem: SVMProblem, at: SVMState) -> float:
    """Return the objective, and bring the slopes and weights up to date with the scores."""
    _, _, signs, shares, caps, alpha, p = problem
    W, scores, slopes, weights = at
    n_classes, n = signs.shape
    squares = np.full(n, SMOOTHING)
    for c in range(n_classes):
        for i in range(n):
            hinge = max(0.0, 1 - signs[c, i] * scores[c, i])
            squares[i] += hinge * hinge
            slopes[c, i] = -2 * signs[c, i] * hinge
    powers = squares if p == 2 else np.sqrt(squares) if p == 1 else squares ** (p / 2)
    objective = 0.0
    for i in range(n):
        objective += shares[i] * min(powers[i], caps[i])
        weights[i] = shares[i] * p / 2 * powers[i] / squares[i] * (powers[i] <= caps[i])
    for c in range(n_classes):
        for i in range(n):
            slopes[c, i] *= weights[i]
        for j in range(W.shape[1] - 1):
            objective += alpha * W[c, j] ** 2
    return objective


@kernel
def _set_gradient(gradient: np.ndarray, problem: SVMProblem, at: SVMState) -> None:
    set_inner_products(gradient, at.slopes, problem.X)
    for c in range(len(gradient)):
        for j in range(gradient.shape[1] - 1):
            gradient[c, j] += 2 * problem.alpha * at.W[c, j]


@kernel
def _factorise_gram(problem: SVMProblem, at: SVMState) -> list[np.ndarray]:
    """One factor for all classes, as if the weight of their hinges were spread over everyone."""
    weight = 0.0
    for c in range(len(at.slopes)):
        for i in range(len(at.weights)):
            weight += at.weights[i] * (at.slopes[c, i] != 0)
    hessian = np.zeros(problem.gram.shape)
    add_multiple(hessian, 2 * weight / len(at.W), problem.gram)
    factor = _factorise(hessian, problem.alpha)
    return [factor for _ in range(len(at.W))]


@kernel
def _factorise_hessians(problem: SVMProblem, at: SVMState) -> list[np.ndarray]:
    """A factor for each class's Hessian, in which only subjects with a hinge appear."""
    roots, factors = np.sqrt(2 * at.weights), []
    for c in range(len(at.slopes)):
        active = np.flatnonzero(at.slopes[c])
        columns = np.empty((len(problem.X), len(active)))
        for j in range(len(columns)):
            for k in range(len(active)):
                columns[j, k] = roots[active[k]] * problem.X[j, active[k]]
        factors.append(_factorise(columns @ columns.T, problem.alpha))
    return factors


@kernel
def _factorise(hessian: np.ndarray, alpha: float) -> np.ndarray:
    """Add the penalty's curvature to the loss's, and return Cholesky's factor."""
    for j in range(len(hessian)):
        # Rounding must not make it singular, nor a class that has no hinge left.
        hessian[j, j] *= 1 + 1e-12
        hessian[j, j] += 2 * alpha if j < len(hessian) - 1 else 1e-12 if hessian[j, j] else 1.0
    return np.linalg.cholesky(hessian)
