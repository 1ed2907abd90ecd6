"""The Lasso, solved exactly: once its members and their signs are known, it is a linear system.

For each task in turn:

    1. move towards the members' solution; one whose weight reaches zero on the way leaves
    2. let in the features whose correlation is most beyond the threshold, and repeat

Along a path few features come and go, so each task keeps its members' Cholesky factor.
"""

from typing import Any

import numpy as np

from mtlrepro.penalties import RowPenalty
from mtlrepro.penalties.jit import kernel
from mtlrepro.solvers import cholesky
from mtlrepro.solvers.duality import Solution, Term, allowed_gap, certify
from mtlrepro.solvers.gram import Gram, correlate

MOST_MEMBERS = 400  # beyond this a factor costs more than the general solvers do
MOST_ROUNDS = 100
ROUNDING = 1e-10


class ActiveSets:
    """Each task's members, their signs and their factor, from one scale to the next."""

    def __init__(self, gram: Gram, penalty: RowPenalty) -> None:
        n_tasks, n_features = gram.cross.shape
        room = min(n_features, MOST_MEMBERS)
        self.gram, self.penalty = gram, penalty
        self.signs, self.sizes = np.zeros((n_tasks, n_features)), np.zeros(n_tasks, np.int64)
        self.members = np.empty((n_tasks, room), np.int64)
        self.factors = np.empty((n_tasks, room, room))

    def solve(self, term: Term, last: np.ndarray, tol: float, max_iter: int) -> Solution:
        """Go on from the last solution. It fails if the members are too many, or dependent."""
        W = last.copy()
        kernels = self.penalty.compiled_norm, self.penalty.compiled_prox
        loss = self.gram.matrices, self.gram.cross, self.gram.energy
        sets = self.signs, self.sizes, self.members, self.factors
        max_rounds = min(max_iter, MOST_ROUNDS)
        return Solution(W, W, *solve_tasks(*kernels, term, *loss, W, *sets, tol, max_rounds))


@kernel
def solve_tasks(
    norm: Any,
    prox: Any,
    term: Term,
    matrices: np.ndarray,
    cross: np.ndarray,
    energy: float,
    W: np.ndarray,
    signs: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    factors: np.ndarray,
    tol: float,
    max_rounds: int,
) -> tuple[np.ndarray, float, float, int, bool]:
    """Overwrites W. Returns its correlation and its certificate."""
    thresholds, correlation, most = term.radius * term.weights, np.empty(W.shape), 0
    for t in range(len(W)):
        k = t % len(matrices)
        task, size = (matrices[k], signs[t], members[t], factors[t]), sizes[t]
        for j in range(W.shape[1]):  # the first fit was another solver's
            if W[t, j] != 0 and signs[t, j] == 0:
                size = join(*task, size, j, W[t, j])
                W[t, j] *= abs(signs[t, j])
        for rounds in range(1, max_rounds + 1):
            size = settle(cross[t], thresholds, W[t], *task[1:], size)
            pull = correlate(matrices[k : k + 1], cross[t : t + 1], W[t : t + 1])[0]
            sizes[t], most = size, max(most, rounds)
            size = admit(*task, size, pull, thresholds)
            if size == sizes[t]:
                break
        sizes[t] = size
        for j in range(W.shape[1]):
            correlation[t, j] = pull[j]
    objective, gap, _ = certify(norm, prox, term, cross, energy, W, correlation, W, correlation)
    return correlation, objective, gap, most, gap <= allowed_gap(objective, energy / 2, tol)


@kernel
def settle(
    cross: np.ndarray,
    thresholds: np.ndarray,
    w: np.ndarray,
    signs: np.ndarray,
    members: np.ndarray,
    L: np.ndarray,
    size: int,
) -> int:
    """Move w to the best weights that keep their signs. Returns how many members are left."""
    while True:
        goal, share, leaver = np.empty(size), 1.0, -1
        for a, j in enumerate(members[:size]):
            goal[a] = cross[j] - thresholds[j] * signs[j]
        cholesky.solve(L, goal)
        for a, j in enumerate(members[:size]):
            if goal[a] * signs[j] < 0 and w[j] / (w[j] - goal[a]) < share:
                share, leaver = w[j] / (w[j] - goal[a]), a
        for a, j in enumerate(members[:size]):
            w[j] += share * (goal[a] - w[j])
        if leaver < 0:
            return size
        w[members[leaver]] = signs[members[leaver]] = 0
        cholesky.remove(L, size, leaver)
        size -= 1
        for a in range(leaver, size):
            members[a] = members[a + 1]


@kernel
def admit(
    G: np.ndarray,
    signs: np.ndarray,
    members: np.ndarray,
    L: np.ndarray,
    size: int,
    pull: np.ndarray,
    thresholds: np.ndarray,
) -> int:
    """Let in the features that are furthest beyond their threshold. Returns the new size."""
    excess, worst = np.empty(len(pull)), 0.0
    for j in range(len(pull)):
        excess[j] = abs(pull[j]) / thresholds[j] - 1 if signs[j] == 0 else 0.0
        worst = max(worst, excess[j])
    for j in range(len(pull)):
        if excess[j] > max(ROUNDING, 0.2 * worst):
            size = join(G, signs, members, L, size, j, pull[j])
    return size


@kernel
def join(
    G: np.ndarray,
    signs: np.ndarray,
    members: np.ndarray,
    L: np.ndarray,
    size: int,
    j: int,
    direction: float,
) -> int:
    """Make feature j a member, if there is room and it adds something. Returns the new size."""
    if size == len(members):
        return size
    for a in range(size):
        L[size, a] = G[j, members[a]]
    if not cholesky.append(L, size, G[j, j]):
        return size
    members[size], signs[j] = j, np.sign(direction)
    return size + 1
