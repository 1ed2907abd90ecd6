"""Inputs on which a certificate could be false, or slow to come."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from mtlrepro import FusedSparseGroupLasso, TaskwiseRidge, TemporalGroupLasso
from mtlrepro.penalties import RowPenalty, row_norm, row_prox
from mtlrepro.solvers import LeastSquares, PathSolver
from tests import references
from tests.regression_cases import MODELS, make_data, weights_of

missing = pytest.mark.parametrize("missed", [0, 0.2])
UNPENALISED = [TaskwiseRidge(0), TemporalGroupLasso(0, 0.5, 0), FusedSparseGroupLasso(0, 0.05, 0)]


def skipping(model, **settings):
    model = clone(model).set_params(**settings)
    model.missed = "skip"
    return model


@missing
@pytest.mark.parametrize("model", MODELS + UNPENALISED, ids=repr)
@pytest.mark.parametrize("factors", [(0, 0), (0, 1), (1, 1)], ids=str)
def test_a_covariate_given_twice_in_other_units_adds_nothing(missed, model, factors):
    X, Y = make_data(100, 5, missed=missed)
    months = np.random.default_rng(1).integers(0, 24, 100)
    X, factors = np.column_stack([months, 2010 + months / 12, X]), np.r_[factors, np.ones(5)]
    model = skipping(model, penalty_factor=factors).fit(X, Y)
    weights = weights_of(model)
    value = references.regression_value(
        model.coef_, model.intercept_, X, Y, weights, penalty_factor=factors
    )
    X[:, 1] = months / 12  # the same problem, without the rounding
    optimum = references.regression_optimum(X, Y, weights, penalty_factor=factors)
    assert np.abs(model.coef_).max() < 100
    assert model.objective_ == pytest.approx(value, rel=1e-8)
    assert -1e-7 <= value - optimum <= model.dual_gap_ + 1e-7


@pytest.mark.parametrize("model", MODELS + UNPENALISED, ids=repr)
def test_a_constant_target_takes_one_iteration(model):
    model = clone(model).fit(make_data()[0], np.full((30, 3), 7.3))
    assert model.n_iter_ == 1
    assert not model.coef_.any()
    assert_allclose(model.intercept_, 7.3)


@row_norm
def change_norm(row, weights):
    return weights[0] * abs(row[1] - row[0]) + weights[1] * (abs(row[0]) + abs(row[1]))


@row_prox
def change_prox(row, step, weights, scratch):
    """By coordinate ascent on the dual, which has a bounded force for each of the three terms."""
    change, l1, damping = step * weights[0], step * weights[1], 1 / (1 + step * weights[2])
    tie = first = second = 0.0
    for _ in range(200):
        wanted = ((row[1] - second) * damping - row[0] + first) / (1 + damping)
        tie = min(max(wanted, -change), change)
        first, second = min(max(row[0] + tie, -l1), l1), min(max(row[1] - tie, -l1), l1)
    row[0], row[1] = row[0] + tie - first, (row[1] - tie - second) * damping


@dataclass(frozen=True)
class LateRidge(RowPenalty):
    """For two tasks, with a ridge on the second alone: Q's first entry is zero."""

    change: float
    l1: float
    ridge: float

    compiled_norm = change_norm
    compiled_prox = change_prox

    def radius(self, n_tasks):
        return self.l1 or self.change

    def curvature(self, n_tasks):
        return np.diag([0, self.ridge])


@missing
@pytest.mark.parametrize("tol", [1e-2, 1e-7])
@pytest.mark.parametrize("weights", [(0, 0.1, 2), (0.1, 0, 2), (0, 0, 2)], ids=str)
def test_a_quadratic_with_a_zero_first_entry(missed, tol, weights):
    (X, Y), (change, l1, ridge) = make_data(n_tasks=2, missed=missed), weights
    fit = PathSolver(LeastSquares(X, Y), LateRidge(*weights), tol, 1000).solve(1.0)
    W, b = cp.Variable((12, 2)), cp.Variable(2)
    rest = references.regression_objective(W, b, X, Y, {"l1": l1, "fused": change})
    optimum = references.minimise(rest + ridge / 2 * cp.sum_squares(W[:, 1]))
    assert fit.converged
    assert -1e-7 <= fit.objective - optimum <= fit.gap + 1e-7


def test_smoothing_over_many_missed_visits_solves_its_normal_equations():
    X, Y = make_data(60, 40, n_tasks=50, missed=0.3)
    model = TemporalGroupLasso(0, 1, 0.1, missed="skip").fit(X, Y)
    W, D = model.coef_.T, np.diff(np.eye(50))
    assert_allclose(X.T @ np.nan_to_num(Y - model.predict(X)) / 60, W @ D @ D.T + W / 10, atol=1e-9)


@missing
def test_a_fit_does_not_depend_on_earlier_fits_to_the_same_problem(missed):
    data, scales = make_data(40, 80, missed=missed), np.geomspace(20, 0.1, 6)
    used = LeastSquares(*data)
    for model in MODELS:
        paths = (
            PathSolver(problem, model.penalty(), 1e-4, 1000).follow(scales)
            for problem in (used, LeastSquares(*data))
        )
        assert_array_equal(*([fit.W for fit in path] for path in paths))


@pytest.mark.parametrize("n_features", [12, 100])
@pytest.mark.parametrize("factor", [1e-7, 1e-10])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_feature_that_is_nearly_free_fits_like_a_free_one(model, factor, n_features):
    X, Y = make_data(40, n_features)
    factors = np.r_[factor, np.ones(n_features - 1)]
    model = clone(model).set_params(penalty_factor=factors, max_iter=2000).fit(X, Y)
    optimum = references.regression_optimum(X, Y, weights_of(model), penalty_factor=factors.round())
    assert model.objective_ == pytest.approx(optimum, rel=1e-4)


@pytest.mark.parametrize("n_features", [12, 1100])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_fill_value_in_a_row_that_does_not_count_changes_nothing(model, n_features):
    X, Y = make_data(30, n_features)
    expected = skipping(model).fit(X[1:], Y[1:])
    X[0] = 1e20
    assert_allclose(skipping(model).fit(X, Y, np.r_[0, np.ones(29)]).coef_, expected.coef_)


def test_tgl_has_the_same_optimum_in_huge_units():
    (X, Y), unit = make_data(5, 130), 1e20
    model = TemporalGroupLasso(0.01 * unit, 0.01 * unit**2, 0.001 * unit**2, tol=1e-8)
    optimum = references.regression_optimum(X, Y, weights_of(TemporalGroupLasso(0.01, 0.01, 0.001)))
    assert model.fit(unit * X, Y).objective_ == pytest.approx(optimum, rel=1e-6)
