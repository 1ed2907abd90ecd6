"""The parts that serve wide data, against plain NumPy; and data that strain them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import lasso_path

from mtlrepro import FusedSparseGroupLasso, TaskwiseLasso, TemporalGroupLasso
from mtlrepro.benchmarks.cases import make_case
from mtlrepro.models.spans import largest_scale
from mtlrepro.penalties import L1, FusedSparseGroup, TemporalGroup
from mtlrepro.penalties.rows import DOUBLE, SINGLE, in_lanes
from mtlrepro.solvers.duality import Term, levels
from mtlrepro.solvers.gram import plain
from mtlrepro.solvers.panels import Panels
from mtlrepro.solvers.products import compact, subtract
from tests.references import regression_optimum
from tests.regression_cases import make_data


@pytest.mark.parametrize("like", [SINGLE, DOUBLE], ids=["single", "double"])
@pytest.mark.parametrize(("count", "size"), [(1, 16), (1, 48), (3, 16), (3, 80)])
def test_a_product_with_half_of_each_matrix_is_the_whole_product(like, count, size):
    rng = np.random.default_rng(0)
    A, x = rng.normal(size=(count, size, size)), rng.normal(size=(6, size))
    matrices, out = (A + A.mT).astype(like.dtype), in_lanes(np.ones_like(x), like)
    subtract(out, plain(compact(matrices)), in_lanes(x, like))
    expected = [1 - matrices[t % count] @ x[t] for t in range(6)]
    assert_allclose(out, expected, atol=1e3 * np.finfo(like.dtype).eps)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("unit", [1e-42, 1e-20, 1, 1e12])
def test_single_precision_stays_within_its_stated_error(order, unit):
    rng = np.random.default_rng(0)
    X, R = np.asarray(unit * rng.normal(1e6, 1, (37, 300)), order=order), rng.normal(size=(7, 37))
    R[0] *= 1e-3
    panels = Panels(X, X[0].copy())
    errors = np.abs(panels.times(R)[:, :300] - R @ (X - X[0]))
    assert (errors <= np.outer(np.linalg.norm(R, axis=1), panels.errors)).all()
    assert unit < 1 or panels.errors.max() < 1e-4 * unit


@pytest.mark.parametrize(
    ("penalty", "dual_norm"),
    [
        (L1(2.0), lambda c: np.abs(c).max() / 2),
        (TemporalGroup(2.0, 5.0, 1.0), lambda c: np.linalg.norm(c) / 2),
        (fused := FusedSparseGroup(0.1, 2, 0.3), lambda c: largest_scale(fused, c[None])),
    ],
)
def test_a_level_is_the_dual_norm_over_the_factor(penalty, dual_norm):
    correlation, factors = np.random.default_rng(0).normal(size=(4, 30)), np.linspace(0.5, 2, 30)
    found = levels(Term.of(penalty, 4, factors), in_lanes(correlation))[:30]
    assert_allclose(found, [*map(dual_norm, correlation.T)] / factors, rtol=0.02)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_a_wide_lasso_with_missed_visits_matches_scikit_learn_in_any_unit(unit):
    X, Y = make_data(30, 1100, missed=0.2)
    alphas = np.geomspace(1, 0.03, 8)
    coefs = TaskwiseLasso(unit, fit_intercept=False, tol=1e-10).path(unit * X, Y, alphas).coefs
    for task, seen in enumerate(~np.isnan(Y.T)):
        options = {"alphas": alphas / seen.mean(), "tol": 1e-12, "max_iter": 10**6}
        expected = lasso_path(X[seen], Y[seen, task], **options)[1]
        assert_allclose(unit * coefs[:, task].T, expected, atol=1e-4)


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-3])
def test_subjects_that_nearly_repeat_reach_the_optimum(noise):
    X, Y = make_data(12, 120, missed=0.2)
    X[6:] = X[:6] + noise * X[6:]
    model = FusedSparseGroupLasso(0.002, 0.005, 0.005, missed="skip", tol=1e-8).fit(X, Y)
    optimum = regression_optimum(X, Y, {"l1": 0.002, "fused": 0.005, "group": 0.005})
    assert model.objective_ == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize("above_top", [-2e-16, 0, 2e-16])
def test_a_path_that_starts_within_rounding_of_its_top_does_not_stall(above_top):
    model = TemporalGroupLasso(1, 10, 0.1)
    for seed in range(20):
        X, Y = np.hsplit(np.random.default_rng(seed).normal(size=(50, 43)), [40])
        top = model.span(model.problem(X, Y)).top * (1 + above_top)
        assert model.path(X, Y, [top, 0.9 * top]).n_iters.max() < 30


def test_a_loose_tolerance_needs_no_longer_a_shortlist_than_a_tight_one():
    case, lengths = make_case("wide", 2), []
    for model in (TemporalGroupLasso(1, tol=0.1), TemporalGroupLasso(1, tol=1e-6)):
        problem = model.problem(case.X, case.Y)
        solver = model.solver(problem)
        solver.follow(model.span(problem).top * case.shares)
        lengths.append(solver.follower.listed.sum())
    assert lengths[0] < 1.3 * lengths[1]


def test_the_objective_is_exact_when_no_pivot_shows_that_subjects_nearly_depend():
    rng = np.random.default_rng(0)
    X = (np.eye(120) - 0.3 * np.tri(120, k=-1)) @ rng.normal(size=(1100, 120)).T
    Y = rng.normal(size=(120, 3))
    model = TemporalGroupLasso(1e-3, 0, 0, fit_intercept=False).fit(X, Y)
    loss = np.square(Y - model.predict(X)).sum() / 240
    expected = loss + 1e-3 * np.linalg.norm(model.coef_, axis=0).sum()
    assert model.objective_ == pytest.approx(expected, rel=1e-11)


def test_a_feature_that_rounding_cannot_rule_out_joins_the_shortlist():
    X, Y = make_data(100, 3000)
    X[:, -1] = X[:, -2] = 1e5 * X[:, -1]  # a covariate in large units, given as a feature too
    model = TaskwiseLasso(0.3, penalty_factor=np.r_[np.ones(2999), 0])
    solver = model.solver(model.problem(X, Y))
    assert solver.solve(1.0).converged
    assert solver.follower.listed[-1] and solver.follower.listed.mean() < 0.2
