import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtlrepro import CappedSVC, SparseLowRank
from tests import references
from tests.odd_inputs import ODD_INPUTS


def make(n=40, n_regions=6, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3 * n_regions)) + rng.normal(size=(n, 1))
    y = np.arange(n) % 3 + 1.0
    X[:, ::n_regions] += y[:, None]
    return X, y


def assert_certified(model, X, y):
    """The gap is small, and bounds the distance from cvxpy's optimum."""
    Y, settings = y.reshape(len(y), -1), (model.alpha_l1, model.alpha_trace, model.n_views)
    X = np.asarray(X, dtype=float)
    value = references.sparse_low_rank_value(model.coef_, model.intercept_, X, Y, *settings)
    optimum = references.sparse_low_rank_optimum(X - X.mean(axis=0), Y, *settings)
    assert model.objective_ == pytest.approx(value, rel=1e-7)
    assert value - optimum <= model.dual_gap_ + 1e-9
    return value


@parametrize_with_checks([SparseLowRank(tol=1e-12)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", [(0.03, 0.05), (0.05, 0), (0, 0.1), (0.001, 0.6)])
@pytest.mark.parametrize("shape", [(40, 6), (9, 12)], ids=["tall", "wide"])
@pytest.mark.parametrize("one_hot", [False, True])
def test_matches_cvxpy(weights, shape, one_hot):
    X, y = make(*shape)
    y = np.eye(3)[y.astype(int) - 1] if one_hot else y
    model = SparseLowRank(*weights, n_views=3).fit(X, y)
    assert model.dual_gap_ <= 1e-4 * assert_certified(model, X, y)
    assert model.coef_.shape == (9 if one_hot else 3, shape[1])
    assert model.predict(X).shape == y.shape


@pytest.mark.parametrize("change", ODD_INPUTS.values(), ids=ODD_INPUTS)
def test_odd_input_at_default_settings(change):
    X, y = make()
    X = change(X)
    X.flags.writeable = False
    model = SparseLowRank(n_views=3).fit(X, y)
    assert model.dual_gap_ <= 1e-4 * assert_certified(model, X, y)


@pytest.mark.parametrize("shape", [(40, 6), (9, 12)])
@pytest.mark.parametrize("max_iter", [1, 3])
def test_an_early_stop_warns_and_its_gap_still_holds(shape, max_iter):
    X, y = make(*shape)
    with pytest.warns(ConvergenceWarning):
        model = SparseLowRank(0.05, 0.05, 3, max_iter=max_iter).fit(X, y)
    assert_certified(model, X, y)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_without_the_trace_norm_each_view_is_a_lasso(fit_intercept):
    X, y = make()
    model = SparseLowRank(0.1, 0, 3, fit_intercept=fit_intercept, tol=1e-12).fit(X, y)
    views = np.hsplit(X, 3)
    lassos = [Lasso(0.1, fit_intercept=fit_intercept, tol=1e-12).fit(view, y) for view in views]
    np.testing.assert_allclose(model.coef_, [lasso.coef_ for lasso in lassos], atol=1e-5)
    np.testing.assert_array_equal(model.coef_ == 0, [lasso.coef_ == 0 for lasso in lassos])
    average = np.mean([m.predict(view) for m, view in zip(lassos, views, strict=True)], axis=0)
    np.testing.assert_allclose(model.predict(X), average, atol=1e-5)


@pytest.mark.parametrize("shape", [(150, 37), (38, 37), (37, 37), (21, 50)], ids=str)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_weighted_fits_and_long_paths_match_the_lasso_at_any_shape(shape, fit_intercept):
    X, y = make(*shape)
    weights, scales = 1.0 + np.arange(len(y)) % 3, [4, 2, 1]
    model = SparseLowRank(0.1, 0, 3, fit_intercept=fit_intercept, tol=1e-12)
    lasso = Lasso(0.1, fit_intercept=fit_intercept, tol=1e-12, max_iter=100_000)
    expected = [lasso.fit(view, y, weights).coef_.copy() for view in np.hsplit(X, 3)]
    np.testing.assert_allclose(model.fit(X, y, weights).coef_, expected, atol=1e-4)
    np.testing.assert_allclose(model.path(X, y, scales, weights).coefs[-1], expected, atol=1e-4)


def test_a_wide_view_with_repeated_subjects_matches_cvxpy():
    X, y = make(12, 20)
    X[1:4, :20] = X[0, :20]
    model = SparseLowRank(0.03, 0.05, n_views=3).fit(X, y)
    assert model.dual_gap_ <= 1e-4 * assert_certified(model, X, y)


def test_no_penalty_is_least_squares():
    X, y = make()
    np.testing.assert_allclose(
        SparseLowRank(0, 0).fit(X, y).coef_[0], LinearRegression().fit(X, y).coef_, atol=1e-10
    )


@pytest.mark.parametrize("weights", [(50, 0), (0, 50), (0.01, 50)])
def test_a_heavy_penalty_leaves_exactly_nothing(weights):
    model = SparseLowRank(*weights, n_views=3, n_features_to_select=4).fit(*make())
    assert not model.coef_.any()
    assert not model.get_support().any()


def test_a_path_equals_separate_fits():
    X, y = make()
    scales = [100, 0.1, 3, 0, 1]
    path = SparseLowRank(0.05, 0.1, 3, tol=1e-12).path(X, y, scales)
    for k, scale in enumerate(scales):
        model = SparseLowRank(0.05 * scale, 0.1 * scale, 3, tol=1e-12).fit(X, y)
        np.testing.assert_allclose(path.coefs[k], model.coef_, atol=1e-5)
        np.testing.assert_allclose(path.predict(X)[k, :, 0], model.predict(X), atol=1e-5)


@pytest.mark.parametrize("n_regions", [6, 4, 9])
def test_a_warm_start_after_other_data_equals_a_cold_fit(n_regions):
    X, y = make(n_regions=n_regions, seed=1)
    warm = SparseLowRank(n_views=3, tol=1e-12, warm_start=True).fit(X * 1e-3, 1e6 * y)
    cold = SparseLowRank(n_views=3, tol=1e-12).fit(*make())
    np.testing.assert_allclose(warm.fit(*make()).coef_, cold.coef_, atol=1e-5)
    assert warm.fit(*make()).n_iter_ < cold.n_iter_


def test_it_selects_for_a_classifier_in_a_grid_search():
    X, y = make(n=90)
    diagnosis = pd.Series(pd.Categorical.from_codes(y.astype(int) - 1, ["NC", "early", "PD"]))
    pipeline = make_pipeline(SparseLowRank(n_views=3, n_features_to_select=3), CappedSVC())
    search = GridSearchCV(pipeline, {"sparselowrank__alpha_l1": [0.1, 0.2]}).fit(X, diagnosis)
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [0, 6, 12]


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"n_views": 4}, None, "18 features do not divide into 4 equal views"),
        ({"n_views": 0}, None, "n_views"),
        ({"alpha_trace": -1}, None, "alpha_trace"),
        ({"n_features_to_select": 0}, None, "n_features_to_select"),
        ({}, ["NC", "PD"] * 20, "Text labels have no order"),
        ({}, [1, np.nan] * 20, "every subject needs a label"),
    ],
)
def test_bad_input_is_named(settings, y, message):
    X, labels = make()
    with pytest.raises(ValueError, match=message):
        SparseLowRank(**settings).fit(X, labels if y is None else y)
