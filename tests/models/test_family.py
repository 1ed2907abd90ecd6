"""The six models that came after cFSGL, against cvxpy and scikit-learn."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtlrepro import (
    AdaptiveTemporalLasso,
    DirtyModel,
    FusedSparseGroupLasso,
    FusedSparseGroupLogistic,
    LowRankRegressor,
    NonconvexFusedLasso,
    PathSearchCV,
    RobustMultiTask,
)
from tests import references
from tests.references import row_costs
from tests.regression_cases import make_data

CONVEX = [
    LowRankRegressor(0.3, missed="skip"),
    DirtyModel(0.1, 0.08, missed="skip"),
    RobustMultiTask(0.1, 0.05, 0.15, missed="skip"),
    AdaptiveTemporalLasso(0.02, 0.05, 0.05, 0.6, missed="skip"),
    FusedSparseGroupLogistic(0.005, 0.02, 0.02),
]
ALL = [*CONVEX, NonconvexFusedLasso(0.1, 0.3, missed="skip")]
SOME_WEIGHTS_ZERO = [
    LowRankRegressor(0, missed="skip"),
    DirtyModel(0, 0.1, missed="skip"),
    RobustMultiTask(0, 0.05, 0.1, missed="skip"),
    RobustMultiTask(0.1, 0, 0.15, missed="skip"),
    RobustMultiTask(0.1, 0.1, 0, missed="skip"),
    AdaptiveTemporalLasso(0, 0.05, 0, 0.5, missed="skip"),
    FusedSparseGroupLogistic(0, 0.02, 0),
    FusedSparseGroupLogistic(0, 0, 0),
]
convex = pytest.mark.parametrize("model", CONVEX, ids=repr)
models = pytest.mark.parametrize("model", ALL, ids=repr)
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def data_for(model, *args, **kwargs):
    X, Y = make_data(*args, **kwargs)
    if isinstance(model, FusedSparseGroupLogistic):
        Y = np.where(np.isnan(Y), np.nan, np.nanmedian(Y, axis=0) < Y)
    return X, Y


def penalty(model, W):
    """The paper's penalty on W. Where it has two parts, the split is a further variable."""
    Q = cp.Variable(W.shape)
    if isinstance(model, LowRankRegressor):
        return model.alpha_trace * cp.normNuc(W)
    if isinstance(model, DirtyModel):
        return cp.sum(row_costs(W - Q, group=model.alpha_group) + row_costs(Q, model.alpha_l1))
    if isinstance(model, RobustMultiTask):
        shared = cp.sum(row_costs(W - Q, 0, model.alpha_fused, model.alpha_group))
        return shared + model.alpha_outlier * cp.sum(cp.norm(Q, 2, axis=0))
    V, memory = [W[:, 0]], getattr(model, "memory", 0)
    for t in range(1, W.shape[1]):
        V.append(memory * V[-1] + (1 - memory) * W[:, t])
    return cp.sum(row_costs(cp.vstack(V).T, model.alpha_l1, model.alpha_fused, model.alpha_group))


def objective(model, W, b, X, Y, copies):
    Z, outcomes = X @ W + cp.outer(np.ones(len(X)), b), np.nan_to_num(Y)
    shares = ~np.isnan(Y) * copies[:, None] / copies.sum()
    if isinstance(model, FusedSparseGroupLogistic):
        loss = cp.sum(cp.multiply(shares, cp.logistic(Z) - cp.multiply(outcomes, Z)))
    else:
        loss = cp.sum_squares(cp.multiply(np.sqrt(shares / 2), Z - outcomes))
    factors = np.ones(X.shape[1]) if model.penalty_factor is None else model.penalty_factor
    return loss + penalty(model, np.diag(factors)[factors > 0] @ W)


def assert_certified(model, X, Y, copies=None):
    """The objective is that of the coefficients, and exceeds cvxpy's by at most the gap."""
    model = clone(model).fit(X, Y, copies)
    data = X, Y, np.ones(len(X)) if copies is None else copies
    fitted = cp.Constant(model.coef_.T), cp.Constant(model.intercept_)
    value = references.minimise(objective(model, *fitted, *data))
    b = cp.Variable(Y.shape[1]) if model.fit_intercept else cp.Constant(np.zeros(Y.shape[1]))
    optimum = references.minimise(objective(model, cp.Variable(model.coef_.T.shape), b, *data))
    # A fit's own split into two parts may cost a little more than the best one.
    slack = model.dual_gap_ if isinstance(model, RobustMultiTask) else 0
    assert -1e-7 * value <= model.objective_ - value <= slack + 1e-7 * value
    assert model.objective_ - optimum <= model.dual_gap_ + 1e-8 * value
    assert model.dual_gap_ <= model.tol * model.objective_


@parametrize_with_checks([type(model)() for model in ALL])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@convex
@pytest.mark.parametrize("missed", [0, 0.25])
@pytest.mark.parametrize(("n", "d"), [(30, 8), (12, 16)])
def test_optimum(model, missed, n, d):
    assert_certified(model, *data_for(model, n, d, missed=missed))


@pytest.mark.parametrize("model", CONVEX + SOME_WEIGHTS_ZERO, ids=repr)
def test_sample_weights_covariates_and_zero_weights(model):
    rng = np.random.default_rng(1)
    model = clone(model).set_params(penalty_factor=np.r_[0, 0, rng.uniform(0.2, 3, 4)])
    assert_certified(model, *data_for(model, 80, 6, missed=0.2, noise=3), rng.integers(0, 4, 80))


@convex
@pytest.mark.parametrize("settings", [{"tol": 0.2}, {"tol": 1e-9}, {"fit_intercept": False}])
def test_other_settings(model, settings):
    assert_certified(clone(model).set_params(**settings), *data_for(model, missed=0.1))


@convex
def test_odd_columns_and_a_constant_task(model):
    X, Y = data_for(model, missed=0.2)
    X[:, 5], X[:, 6], Y[:, 1] = 0.1, X[:, 0], 1
    assert_certified(model, X, Y)


@convex
def test_features_in_very_different_units(model):
    X, Y = data_for(model, 60, missed=0.2, noise=2)
    assert_certified(model, X * np.geomspace(1e-2, 1e3, X.shape[1]), Y)


@convex
def test_a_working_set_that_grows_and_a_warm_start(model):
    X, Y = data_for(model, 30, 100, missed=0.1)
    model = clone(model).set_params(tol=1e-7, warm_start=True)
    cold = model.fit(X, Y).objective_
    assert model.fit(X, Y).objective_ == pytest.approx(cold, rel=1e-6)
    assert model.path(X, Y, np.geomspace(30, 1, 8)).objectives[-1] == pytest.approx(cold, rel=1e-6)
    if not isinstance(model, LowRankRegressor):  # too large for cvxpy, and it keeps every feature
        assert_certified(model, X, Y)


@convex
def test_a_fit_that_is_cut_short_says_so(model):
    with pytest.warns(ConvergenceWarning):
        clone(model).set_params(max_iter=1, tol=1e-12).fit(*data_for(model))


@models
def test_a_path_is_its_single_fits(model):
    X, Y = data_for(model, missed=0.2)
    model, scales = clone(model).set_params(tol=1e-10), [0.5, 30, 3, 1]
    for scale, coef in zip(scales, model.path(X, Y, scales).coefs, strict=True):
        weights = {name: scale * getattr(model, name) for name in model.weight_names}
        assert_allclose(clone(model).set_params(**weights).fit(X, Y).coef_, coef, atol=1e-4)


@models
def test_a_grid_starts_where_the_first_weight_enters(model):
    X, Y = data_for(model, missed=0.2)
    top = model.span(model.problem(X, Y)).top
    empty, next_one = model.path(X, Y, [1.001 * top, 0.05 * top]).coefs
    assert not empty.any()
    assert next_one.any()


@models
def test_the_automatic_search_learns_and_reports_what_it_tuned(model):
    X, Y = data_for(model, 260, 6, missed=0.2)
    search = PathSearchCV(model, cv=2).fit(X[:60], Y[:60])
    assert set(search.best_params_) == {*model.weight_names, *model.setting_names}
    assert search.best_estimator_.score(X[60:], Y[60:]) > 0.75
    for name in model.setting_names:
        assert len(set(search.cv_results_[f"param_{name}"])) > 1


def test_with_no_memory_it_is_cfsgl_on_the_same_completed_scores():
    X, Y = make_data(missed=0.2)
    ours = AdaptiveTemporalLasso(0.02, 0.05, 0.05, memory=0, tol=1e-11).fit(X, Y)
    cfsgl = FusedSparseGroupLasso(0.02, 0.05, 0.05, tol=1e-11).fit(X, Y)
    assert_allclose(ours.coef_, cfsgl.coef_, atol=1e-6)
    assert_array_equal(ours.coef_ == 0, cfsgl.coef_ == 0)


def test_the_parts_cost_what_the_objective_says():
    X, Y = make_data(n_tasks=4)
    Y[:, 2] += X[:, 4:].sum(axis=1)
    dirty, robust = DirtyModel(0.1, 0.07).fit(X, Y), RobustMultiTask(0.2, 0.3, 0.7).fit(X, Y)
    assert robust.outliers_.tolist() == [False, False, True, False]
    for model in dirty, robust:
        P, Q = model.shared_coef_, model.coef_ - model.shared_coef_
        cost = model.alpha_group * np.linalg.norm(P, axis=0).sum()
        if model is dirty:
            cost += 0.07 * np.abs(Q).sum()
        else:
            cost += 0.3 * np.abs(np.diff(P.T)).sum() + 0.7 * np.linalg.norm(Q, axis=1).sum()
        assert P.any() and Q.any()
        assert model.objective_ == pytest.approx(np.sum((Y - model.predict(X)) ** 2) / 60 + cost)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.005])
def test_no_dropped_feature_would_lower_a_wide_nonconvex_fit(alpha):
    rng = np.random.default_rng(0)
    X, factors = rng.normal(size=(40, 1100)), rng.uniform(0.5, 2, 1100)
    Y = X[:, :4] @ rng.normal(size=(4, 3)) + 0.3 * rng.normal(size=(40, 3))
    model = NonconvexFusedLasso(alpha, 0.3, penalty_factor=factors, tol=1e-10).fit(X, Y)
    sizes = np.abs(np.diff(model.coef_.T)).sum(axis=1) + 0.3 * np.abs(model.coef_).sum(axis=0)
    slopes = alpha * factors / (2 * np.sqrt(sizes + model.epsilon_))
    tangent = FusedSparseGroupLasso(0.3, 1, 0, penalty_factor=slopes, tol=1e-10).fit(X, Y)
    assert model.coef_.any()
    assert_allclose(tangent.coef_, model.coef_, atol=1e-3)


def test_each_nonconvex_step_solves_its_tangent_problem_and_falls():
    X, Y = make_data(missed=0.2)
    model = NonconvexFusedLasso(0.2, 0.3, missed="skip", tol=1e-10).fit(X, Y)
    assert len(model.objectives_) > 4
    assert (np.diff(model.objectives_) < 0).all()
    assert not hasattr(model, "dual_gap_")
    norm, epsilon = {"l1": 0.3, "fused": 1.0}, model.epsilon_
    roots = np.full(X.shape[1], np.sqrt(1e6 * epsilon))
    for reported in model.objectives_[:4]:
        W, b = cp.Variable(model.coef_.T.shape), cp.Variable(3)
        tangent = references.regression_objective(W, b, X, Y, norm, None, 0.2 / (2 * roots))
        references.minimise(tangent, tol=1e-12)
        roots = np.sqrt(row_costs(W, **norm).value + epsilon)
        loss = references.regression_objective(W, b, X, Y, {}).value
        assert reported == pytest.approx(loss + 0.2 * np.sum(roots - epsilon**0.5), rel=1e-5)


@pytest.mark.parametrize("model", [m for m in ALL if not hasattr(m, "predict_proba")], ids=repr)
def test_the_units_of_the_scores_do_not_change_a_search(model):
    X, Y = make_data(40, 6)
    plain, scaled = (PathSearchCV(model, cv=2).fit(X, unit * Y) for unit in (1, 4096))
    assert_allclose(scaled.predict(X) / 4096, plain.predict(X), atol=1e-2)


def test_a_rare_outcome_needs_few_iterations():
    X, Y = make_data(200, 20, 2, independence=0.1)
    model = FusedSparseGroupLogistic(3e-4, 3e-4, 1e-4, max_iter=1000)
    assert_certified(model, X, np.heaviside(Y - np.quantile(Y, 0.95), 0))


def test_one_task_of_any_two_labels_and_missed_visits():
    X, Y = data_for(CONVEX[-1], 60, missed=0.2)
    words = np.array(["ill", "well", np.nan], object)[np.nan_to_num(Y[:, 0], nan=2).astype(int)]
    named, coded = clone(CONVEX[-1]).fit(X, words), clone(CONVEX[-1]).fit(X, Y[:, :1])
    assert_allclose(named.predict_proba(X)[:, 1:], coded.predict_proba(X))
    assert named.score(X, words) == coded.score(X, Y[:, :1]) > 0.8
    search = PathSearchCV(CONVEX[-1], cv=2).fit(X, Y[:, 0])
    assert -np.log(2) < search.score(X, Y[:, 0]) < 0


def test_the_logistic_lasso_is_scikit_learns():
    X, Y = data_for(CONVEX[-1], 60, noise=2)
    ours = FusedSparseGroupLogistic(0.03, 0, 0, tol=1e-10).fit(X, Y)
    for t, y in enumerate(Y.T):
        theirs = LogisticRegression(C=1 / 1.8, l1_ratio=1, solver="saga", tol=1e-9, max_iter=9999)
        assert_allclose(ours.predict_proba(X)[:, t], theirs.fit(X, y).predict_proba(X)[:, 1], 1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (AdaptiveTemporalLasso(memory=1), "memory must be below 1"),
        (AdaptiveTemporalLasso(memory=-0.1), "memory must be a finite"),
        (NonconvexFusedLasso(beta=np.nan), "beta must be a finite"),
        (LowRankRegressor(-1), "alpha_trace must be a finite"),
        (FusedSparseGroupLogistic(), "Y must hold 0, 1, or NaN"),
    ],
    ids=repr,
)
def test_bad_input_names_its_cause(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*make_data())
