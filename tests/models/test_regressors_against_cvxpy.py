import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from mtlrepro import FusedSparseGroupLasso, TaskwiseLasso, TaskwiseRidge, TemporalGroupLasso
from tests.regression_cases import MODELS, assert_certified, make_data

SOME_WEIGHTS_ZERO = [
    TaskwiseRidge(0),
    TaskwiseLasso(0),
    TemporalGroupLasso(0, 0.5, 0.02),
    TemporalGroupLasso(0.1, 0, 0.02),
    TemporalGroupLasso(0.1, 0.5, 0),
    TemporalGroupLasso(0, 0.5, 0),
    FusedSparseGroupLasso(0, 0.05, 0.05),
    FusedSparseGroupLasso(0.02, 0, 0.05),
    FusedSparseGroupLasso(0.02, 0.05, 0),
    FusedSparseGroupLasso(0, 0.05, 0),
]
models = pytest.mark.parametrize("model", MODELS, ids=repr)
all_models = pytest.mark.parametrize("model", MODELS + SOME_WEIGHTS_ZERO, ids=repr)
missing = pytest.mark.parametrize("missed", [0, 0.25])
shapes = pytest.mark.parametrize(("n", "d"), [(30, 10), (15, 25)])
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def weakened(model, factor):
    return clone(model).set_params(**{k: factor * getattr(model, k) for k in model.weight_names})


@all_models
@missing
@shapes
def test_optimum(model, missed, n, d):
    assert_certified(clone(model), *make_data(n, d, missed=missed))


@models
@missing
@shapes
def test_nearly_collinear_and_nearly_noiseless(model, missed, n, d):
    data = make_data(n, d, missed=missed, independence=1e-3, noise=1e-4)
    assert_certified(weakened(model, 1e-4), *data)


@models
@missing
def test_nearly_all_features_active(model, missed):
    assert_certified(weakened(model, 0.01), *make_data(40, 45, missed=missed, independence=0.2))


@all_models
@missing
def test_sample_weights_and_penalty_factors(model, missed):
    rng = np.random.default_rng(1)
    model = clone(model).set_params(penalty_factor=np.r_[0, 0, rng.uniform(0.2, 3, 10)])
    assert_certified(model, *make_data(missed=missed), rng.integers(0, 4, 30) * 0.7)


@models
@missing
def test_no_intercept(model, missed):
    assert_certified(clone(model).set_params(fit_intercept=False), *make_data(missed=missed))


@models
def test_features_in_very_different_units(model):
    X, Y = make_data(missed=0.2)
    assert_certified(clone(model), X * np.geomspace(1e-3, 1e4, X.shape[1]), Y)


@all_models
def test_constant_and_duplicated_columns_and_a_constant_task(model):
    X, Y = make_data(missed=0.2)
    X[:, 5], X[:, 6], Y[:, 1] = 0.1, X[:, 0], 29.3
    model = clone(model)
    assert_certified(model, X, Y)
    assert np.abs(model.coef_[:, 5]).max() < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_extrapolation_does_not_run_away_between_duplicated_features(seed):
    X, Y = make_data(60, 5, n_tasks=1, independence=0.1, noise=1.0, seed=161 + seed)
    X[:, -2:] = X[:, :2]
    assert_certified(TaskwiseLasso(1e-3), X, Y)


def test_no_certificate_where_a_gram_matrix_cannot_tell_free_features_apart():
    X, Y = make_data(independence=1e-8)
    with pytest.warns(ConvergenceWarning):
        model = FusedSparseGroupLasso(0, 0.05, 0, max_iter=200).fit(X, Y)
    assert model.dual_gap_ == model.objective_


@all_models
@pytest.mark.parametrize("tol", [0.3, 1e-2, 1e-9])
def test_the_gap_bounds_the_excess_at_any_tolerance(model, tol):
    assert_certified(clone(model).set_params(tol=tol), *make_data(20, 15, missed=0.1, seed=3))


@pytest.mark.parametrize("model", MODELS + SOME_WEIGHTS_ZERO[-1:], ids=repr)
def test_one_task(model):
    assert_certified(clone(model), *make_data(n_tasks=1))
