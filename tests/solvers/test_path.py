"""Each route through the solvers, on problems small enough for cvxpy."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import MultiTaskLasso

from mtlrepro import FusedSparseGroupLasso, TemporalGroupLasso
from mtlrepro.penalties import FusedSparseGroup
from mtlrepro.solvers import LeastSquares, PathSolver, screening, statistics
from mtlrepro.solvers.fista import fista
from tests import references
from tests.regression_cases import MODELS, assert_certified, make_data, weights_of

WEIGHTS = {"l1": 0.02, "fused": 0.05, "group": 0.05}
missing = pytest.mark.parametrize("missed", [0, 0.2])


@missing
@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
@pytest.mark.parametrize("shape", [(70, 66), (14, 90)], ids=["square", "in the subjects' basis"])
def test_a_path_from_a_working_set_to_all_features_is_certified(missed, model, shape):
    X, Y = make_data(*shape, missed=missed)
    penalty, scales = model.penalty(), np.geomspace(50, 0.2, 12)
    fits = PathSolver(LeastSquares(X, Y), penalty, 1e-8, 2000).follow(scales)
    assert all(fit.converged for fit in fits)
    weights = {name: scales[7] * value for name, value in weights_of(model).items()}
    assert fits[7].objective == pytest.approx(references.regression_optimum(X, Y, weights), 1e-7)


@missing
def test_textbook_fista_reaches_the_optimum(missed):
    X, Y = make_data(missed=missed)
    W = fista(X, Y, FusedSparseGroup(**WEIGHTS), 1500)
    value = references.regression_value(W.T, np.zeros(3), X, Y, WEIGHTS)
    assert value == pytest.approx(references.regression_optimum(X, Y, WEIGHTS, False), rel=1e-6)


@missing
@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
@pytest.mark.parametrize("longest", [1, 0], ids=["shortlist", "all features"])
def test_wide_routes(monkeypatch, missed, model, longest):
    monkeypatch.setattr(statistics, "WIDE", 10)
    monkeypatch.setattr(screening, "NEWCOMERS", 0.3)
    monkeypatch.setattr(screening, "LONGEST", longest)
    factors = np.r_[0, np.linspace(0.5, 2, 79)]
    assert_certified(
        clone(model).set_params(penalty_factor=factors), *make_data(15, 80, missed=missed)
    )


def test_a_wide_path_matches_scikit_learn_without_a_square_matrix():
    X, Y = make_data(40, 6000)
    model, scales = TemporalGroupLasso(1.0, tol=1e-10), np.geomspace(3, 0.3, 6)
    model.path(X, Y, scales)  # so that loading the kernels is not counted
    tracemalloc.start()
    path = model.path(X, Y, scales)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2
    theirs = MultiTaskLasso(0.3, tol=1e-10, max_iter=10_000).fit(X, Y)
    np.testing.assert_allclose(path.coefs[-1], theirs.coef_, atol=1e-5)


def test_a_fused_term_alone_fits_very_wide_data_exactly():
    X, Y = make_data(10, 5000)
    model = FusedSparseGroupLasso(0, 1e3, 0).fit(X, Y)  # the free levels fit each subject's mean
    centred = Y - Y.mean(axis=0)
    assert model.objective_ == pytest.approx(3 * centred.var(axis=1).mean() / 2, rel=1e-4)
