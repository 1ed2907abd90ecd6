"""The Lasso, solved exactly: once its members and their signs are known, it is a linear system.

For each task in turn:

    1. move towards the members' solution; one whose weight reaches zero on the way leaves
    2. let in the features whose correlation is most beyond the threshold, and repeat

Along a path few features come and go, so each task keeps its members' Cholesky factor.
"""

from typing import Any

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.lanes import lane_max, lanes
from mtlrepro.penalties.rows import zeros
from mtlrepro.solvers import cholesky
from mtlrepro.solvers.duality import Term, allowed_gap, certify
from mtlrepro.solvers.gram import Gram, Moments, plain
from mtlrepro.solvers.products import BLOCK, Operator, dot, subtract, subtract_product

MOST_MEMBERS = 400  # beyond this a factor costs more than the general solvers do
MOST_ROUNDS = 100
ROUNDING = 1e-10


class ActiveSets:
    """Each task's members, their signs and their factor, from one scale to the next."""

    def __init__(self, gram: Gram) -> None:
        moments, (n_tasks, width) = gram.moments, gram.moments.cross.shape
        grams = plain(moments.matrices) if moments.matrices.size else gram.full
        room = min(width, MOST_MEMBERS)
        signs, sizes = np.zeros((n_tasks, width)), np.zeros(n_tasks, np.int64)
        members, factors = np.zeros((n_tasks, width), np.uintp), np.empty((n_tasks, room, room))
        self.state = moments, grams, signs, sizes, members, factors

    def follow(self, *task: Any) -> int:
        """Returns how many scales are done. It stops if the members are too many, or dependent."""
        return follow(*self.state, *task)


@kernel
def follow(
    moments: Moments,
    grams: Operator,
    signs: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    factors: np.ndarray,
    term: Term,
    reached: np.ndarray,
    points: np.ndarray,
    tol: float,
    max_iter: int,
    scales: np.ndarray,
    Ws: np.ndarray,
    Us: np.ndarray,
    records: np.ndarray,
    first: int,
) -> int:
    """Takes and leaves its place on the path in `reached` and `points`, as ADMM does."""
    W, correlation, cross = points[0, 0], points[0, 1], moments.cross
    thresholds = zeros((1, W.shape[1]), W)[0]
    for s in range(first, len(scales)):
        for j in range(len(thresholds)):
            thresholds[j] = scales[s] * term.radius * term.weights[j] / term.units[j]
        most_rounds = 0
        for t in range(len(W)):
            k = t % len(grams.matrices)
            G = Operator(grams.matrices[k : k + 1], *grams[1:])
            task, size, rounds = (G, signs[t], members[t], factors[t]), sizes[t], 0
            for j in range(W.shape[1]):  # the first fit was another solver's
                if W[t, j] != 0 and signs[t, j] == 0:
                    size = join(*task, size, j, W[t, j])
                    W[t, j] *= abs(signs[t, j])
            while True:
                sizes[t] = size = settle(cross[t], thresholds, W[t], *task[1:], size)
                correlate(G, cross[t], W[t], members[t], size, correlation[t])
                rounds += 1
                if rounds < min(max_iter, MOST_ROUNDS):
                    size = admit(*task, size, correlation[t], thresholds)
                if size == sizes[t]:
                    break
            most_rounds = max(most_rounds, rounds)
            for j in range(W.shape[1]):
                Ws[s, t, j], Us[s, t, j], points[0, 2, t, j] = W[t, j], W[t, j], correlation[t, j]
        reached[0], reached[1] = scales[s], np.inf
        objective, gap = certify(
            term, scales[s], cross, moments.energy, W, correlation, W, correlation
        )
        if not gap <= allowed_gap(objective, moments.energy / 2, tol):
            return s
        records[s, 0], records[s, 1], records[s, 2] = objective, gap, most_rounds
    return len(scales)


@inner_kernel
def correlate(
    G: Operator, cross: np.ndarray, w: np.ndarray, members: np.ndarray, size: int, out: np.ndarray
) -> None:
    for j in range(len(out)):
        out[j] = cross[j]
    if G.basis.size:
        subtract(out.reshape(1, -1), G, w.reshape(1, -1))
        return
    weights = zeros((1, -(-size // BLOCK) * BLOCK), w)
    for a in range(size):
        weights[0, a] = w[members[a]]
    subtract_product(out.reshape(1, -1), G.matrices, weights, members)


@inner_kernel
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


@inner_kernel
def admit(
    G: Operator,
    signs: np.ndarray,
    members: np.ndarray,
    L: np.ndarray,
    size: int,
    correlation: np.ndarray,
    thresholds: np.ndarray,
) -> int:
    """Let in the features that are furthest beyond their threshold. Returns the new size."""
    excess, worst = zeros((1, len(signs)), signs)[0], 0.0
    for j, threshold in enumerate(lanes(thresholds)):
        share = (abs(lanes(correlation)[j]) / threshold - 1) * (1 - abs(lanes(signs)[j]))
        lanes(excess)[j], worst = share, max(worst, share)
    least = max(ROUNDING, 0.2 * lane_max(worst))
    for j in range(len(excess)):
        if excess[j] > least:
            size = join(G, signs, members, L, size, j, correlation[j])
    return size


@inner_kernel
def join(
    G: Operator,
    signs: np.ndarray,
    members: np.ndarray,
    L: np.ndarray,
    size: int,
    j: int,
    direction: float,
) -> int:
    """Make feature j a member, if there is room and it adds something. Returns the new size."""
    if size == len(L):
        return size
    members[size] = j
    read_row(G, j, members[: size + 1], L[size])
    if not cholesky.append(L, size, L[size, size]):
        return size
    signs[j] = np.sign(direction)
    return size + 1


@inner_kernel
def read_row(G: Operator, j: int, columns: np.ndarray, out: np.ndarray) -> None:
    if not G.basis.size:
        for a, k in enumerate(columns):
            out[a] = G.matrices[0, j, k]
        return
    features, negative = G.transposed[0], zeros((1, G.basis.shape[1]), out)
    subtract_product(negative, G.matrices, features[j : j + 1], None)
    for a, k in enumerate(columns):
        out[a] = -dot(negative, features[k:][:1])
