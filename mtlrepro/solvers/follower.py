"""Follow a penalty from scale to scale. For each one:

1. extrapolate from the last two fits
2. widen the working set, if a feature outside it wants to join
3. invert the working set's Gram matrix, plus ρ
4. run ADMM on the working set
5. compute the duality gap on all features, in double precision; if it is too large, go to 2
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mtlrepro.penalties.jit import inner_kernel, kernel
from mtlrepro.penalties.lanes import lanes
from mtlrepro.penalties.rows import DOUBLE, in_lanes, zeros
from mtlrepro.solvers.active_set import ActiveSets
from mtlrepro.solvers.admm import admm
from mtlrepro.solvers.duality import Term, allowed_gap, certify, loss, mean_over_tasks
from mtlrepro.solvers.gram import UNFACTORED, Factorisation, Gram, Moments
from mtlrepro.solvers.products import (
    Inverse,
    Operator,
    add,
    compact,
    dot,
    shifted_inverse,
    subtract,
    subtract_product,
    suits_single,
)
from mtlrepro.solvers.rho import first_rho, next_rho, on_ladder
from mtlrepro.solvers.working_set import gather, restrict, scatter, widen

SLACK = 3.5  # an inverse serves while its ρ is within this factor of the one that is wanted
LOOSEST = 0.02  # with more disagreement, correlations mislead about who should join
ROUND = 50  # iterations before ρ is reconsidered
LONGEST_STRIDE = 4  # in lengths of the last step

Recorded = tuple[np.ndarray, list[float]]  # W, with its objective, gap and iterations


class Fits(NamedTuple):
    """For each scale: W; the U whose residual certifies it; its objective, gap and iterations."""

    Ws: np.ndarray
    Us: np.ndarray
    records: np.ndarray


class Follower:
    """Holds the last two fits between calls, and brings the kernel the inverses that it asks for.

    After its first fit a Lasso path goes on by active sets, for as long as they succeed.
    """

    def __init__(
        self,
        gram: Gram,
        term: Term,
        is_lasso: bool,
        tol: float,
        max_iter: int,
        recent: Sequence[tuple[float, np.ndarray]],
    ) -> None:
        self.gram, self.limits, self.factored = gram, (tol, max_iter), UNFACTORED
        self.term, self.per_unit = gram.rescale(term), 1 / gram.units
        n_tasks, width = gram.moments.cross.shape
        self.scales = np.array([np.inf, np.inf])
        self.points = zeros((6 * n_tasks, width), DOUBLE).reshape(2, 3, n_tasks, width)
        self.points[:, 1:] = gram.moments.cross
        for age, (scale, W) in enumerate(reversed(recent)):
            W = in_lanes(W * gram.varies) * gram.units
            self.scales[age], self.points[age, 0] = scale, W
            self.points[age, 1:] = gram.correlation(W)
        self.sets = ActiveSets(gram) if is_lasso else None

    def follow(self, scales: np.ndarray) -> Iterable[Recorded]:
        fits = self.fit(scales)
        return zip(fits.Ws, fits.records.tolist(), strict=True)

    def fit(self, scales: np.ndarray) -> Fits:
        """The fits in the data's own units."""
        copies = np.zeros((2, len(scales), *self.points.shape[2:]))
        fits, done = Fits(copies[0], copies[1], np.zeros((len(scales), 3))), 0
        task, rho = (self.gram.moments, self.term, self.scales, self.points, *self.limits), 0.0
        while done < len(scales):
            if self.sets and self.scales[0] < np.inf and not rho:
                done = self.sets.follow(*task[1:], scales, *fits, done)
                self.sets = self.sets if done == len(scales) else None
                copies[:, done:] = 0
                continue
            some = scales[: done + 1] if self.sets else scales
            done, rho = follow(*task, self.factored, rho, some, *fits, done)
            if rho:
                self.factored = self.gram.factorise(on_ladder(rho), self.term.level_curvature == 0)
        fits.records[:, :2] *= self.gram.size**2
        n_features = len(self.gram.varies)
        copies *= self.per_unit
        return Fits(fits.Ws[..., :n_features], fits.Us[..., :n_features], fits.records)


@kernel
def follow(
    moments: Moments,
    term: Term,
    reached: np.ndarray,
    points: np.ndarray,
    tol: float,
    max_iter: int,
    factored: Factorisation,
    rho: float,
    scales: np.ndarray,
    Ws: np.ndarray,
    Us: np.ndarray,
    records: np.ndarray,
    first: int,
) -> tuple[int, float]:
    """Returns how many scales are done and, if any is left, the ρ that it needs factorised.

    `points` holds the last two fits, whose scales are `reached`: W and the correlations at W, U.
    """
    W, at_W, at_U = points[0, 0], points[0, 1], points[0, 2]
    most = moments.most_members if term.level_curvature < 0 else 0
    everyone = np.arange(W.shape[1]).view(np.uintp)
    for s in range(first, len(scales)):
        scale, U, is_resumed = scales[s], Us[s], s == first and rho > 0
        members = everyone if is_resumed else everyone[:0]
        extrapolate(reached, points, scale)
        target = min(tol / penalty_share(moments, W, at_W), LOOSEST)
        while True:
            size, members = len(members), widen(members, most, term, scale, W, at_U)
            if len(members) > size:
                rho = first_rho(term, scale, W, at_U)
            if len(members) < W.shape[1]:
                inverse = small_inverse(moments.matrices, members, rho, factored.inverse)
            elif rho / SLACK < factored.inverse.rho < rho * SLACK:
                inverse = factored.inverse
            else:
                return s, rho

            anchor, at_anchor = gather(W, members), gather(at_W, members)
            guess = gather(at_U, members)
            few, spent = restrict(term, members), int(records[s, 2])
            limit = min(ROUND - spent % ROUND, max_iter - spent)
            copies, steps = admm(few, scale, inverse, anchor, at_anchor, guess, target, limit)
            few_W, few_U = copies[: len(W)], copies[len(W) :]
            scatter(few_W, members, W)
            scatter(few_U, members, U)
            correlate(moments, factored, copies, members, points[0, 1:])

            at_dual = at_U
            if term.level_curvature == 0:
                at_dual = fit_levels(factored, U, at_U)
            objective, gap = certify(
                term, scale, moments.cross, moments.energy, W, at_W, U, at_dual
            )
            records[s, 0], records[s, 1], records[s, 2] = objective, gap, records[s, 2] + steps
            allowed = allowed_gap(objective, moments.energy / 2, tol)
            if not gap > allowed or records[s, 2] >= max_iter:
                scatter(few_W, members, Ws[s])
                break
            if steps < limit:
                target *= max(0.6 * allowed / gap, 0.2) if gap < 30 * allowed else 0.7
            else:
                rho = next_rho(inverse.rho, anchor, few_W, guess, gather(at_U, members))
    return len(scales), 0.0


@inner_kernel
def penalty_share(moments: Moments, W: np.ndarray, correlation: np.ndarray) -> float:
    """The penalty's rough share of the objective. The relative gap is that times ADMM's error.

    While W explains little, the share is of what it explains: such fits are cheap to get right.
    """
    penalty, explained = abs(dot(correlation, W)), abs(dot(moments.cross, W))
    objective = penalty + loss(moments.cross, moments.energy, W, correlation)
    return max((penalty + 1e-300) / (min(objective, explained) + 1e-300), 0.01)


@inner_kernel
def small_inverse(matrices: np.ndarray, members: np.ndarray, rho: float, like: Inverse) -> Inverse:
    single, double = like.single.matrices[:0], like.double.matrices[:0]
    if suits_single(len(members), rho):
        single = compact(shifted_inverse(matrices, members, rho, like.single.matrices[0]))
    else:
        double = compact(shifted_inverse(matrices, members, rho, like.double.matrices[0]))
    in_single = Operator(single, single[:0], single[:0], 0.0)
    return Inverse(rho, in_single, Operator(double, double[:0], double[:0], 0.0))


@inner_kernel
def extrapolate(reached: np.ndarray, points: np.ndarray, scale: float) -> None:
    """Go on along the line through the last two points: a path is nearly straight."""
    if scale == reached[0]:
        return
    stride, both = 0.0, lanes(points.reshape(2, -1))
    if np.inf > reached[1] > reached[0] > scale:
        stride = min((reached[0] - scale) / (reached[1] - reached[0]), LONGEST_STRIDE)
    reached[0], reached[1] = scale, reached[0]
    for i in range(both.shape[1]):
        last, older = both[0, i], both[1, i]
        both[0, i], both[1, i] = last + (last - older) * stride, last


@inner_kernel
def correlate(
    moments: Moments,
    factored: Factorisation,
    copies: np.ndarray,
    members: np.ndarray,
    pair: np.ndarray,
) -> None:
    """Every feature's correlation, given the members' weights: W's, and below them U's."""
    for part in range(2):
        add(pair[part], moments.cross, moments.cross, 0.0)
    out = pair.reshape(len(copies), -1)
    if len(members) == out.shape[1]:
        subtract(out, factored.gram, copies)
    else:
        subtract_product(out, moments.matrices, copies, members)


@inner_kernel
def fit_levels(factored: Factorisation, U: np.ndarray, at_U: np.ndarray) -> np.ndarray:
    """Where levels are free, a dual point may not correlate with them. So move U's to their best.

    Returns the correlation there.
    """
    gradient, move, correlation = zeros(U.shape, U), zeros(U.shape, U), zeros(U.shape, U)
    for j in range(U.shape[1]):
        level = -mean_over_tasks(at_U, j)
        for t in range(len(U)):
            gradient[t, j], correlation[t, j] = level, at_U[t, j]
    subtract(move, factored.pooled_inverse, gradient)
    subtract(correlation, factored.gram, move)
    add(U, U, move, 1.0)
    return correlation
