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
from tests.regression_cases import MODELS, assert_certified, make_data

WEIGHTS = {"l1": 0.02, "fused": 0.05, "group": 0.05}
missing = pytest.mark.parametrize("missed", [0, 0.2])


@missing
@pytest.mark.parametrize("by_admm", [False, True])
def test_coordinate_descent_and_admm_reach_the_optimum(missed, by_admm):
    X, Y = make_data(missed=missed)
    solver = PathSolver(LeastSquares(X, Y), FusedSparseGroup(**WEIGHTS), 1e-8, 1000)
    solver.follower.has_stalled = by_admm
    solution = solver.solve(1.0)
    assert solver.follower.has_stalled == by_admm
    assert solution.objective == pytest.approx(references.regression_optimum(X, Y, WEIGHTS), 1e-7)


@missing
def test_textbook_fista_reaches_the_optimum(missed):
    X, Y = make_data(missed=missed)
    W = fista(X, Y, FusedSparseGroup(**WEIGHTS), 1500)
    value = references.regression_value(W.T, np.zeros(3), X, Y, WEIGHTS)
    assert value == pytest.approx(references.regression_optimum(X, Y, WEIGHTS, False), rel=1e-6)


@missing
@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
@pytest.mark.parametrize("gram_entries", [1e9, 0], ids=["shortlist", "no Gram matrix"])
def test_wide_routes(monkeypatch, missed, model, gram_entries):
    monkeypatch.setattr(statistics, "WIDE", 10)
    monkeypatch.setattr(screening, "NEWCOMERS", 3 if gram_entries else 100)
    monkeypatch.setattr(screening, "GRAM_ENTRIES", gram_entries)
    factors = np.r_[0, np.linspace(0.5, 2, 39)]
    assert_certified(
        clone(model).set_params(penalty_factor=factors), *make_data(15, 40, missed=missed)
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


def test_a_fused_term_alone_on_very_wide_data_is_refused():
    with pytest.raises(ValueError, match="fused penalty alone"):
        FusedSparseGroupLasso(0, 1, 0).fit(*make_data(10, 5000))
