"""The exact Lasso solver, and what happens when it has to give up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import lasso_path

from mtlrepro import TaskwiseLasso
from mtlrepro.solvers import active_set, cholesky
from tests.references import regression_optimum
from tests.regression_cases import make_data


@pytest.mark.parametrize("row", [0, 2, 5])
def test_a_factor_grows_and_shrinks_to_numpys(row):
    X = make_data(d=6)[0]
    G, L = X.T @ X, np.zeros((6, 6))
    for size in range(6):
        L[size, :size] = G[size, :size]
        assert cholesky.append(L, size, G[size, size])
    assert_allclose(L, np.linalg.cholesky(G))
    cholesky.remove(L, 6, row)
    X = np.delete(X, row, axis=1)
    assert_allclose(np.tril(L[:5, :5]), np.linalg.cholesky(X.T @ X))


@pytest.mark.parametrize("missed", [0, 0.2])
def test_a_path_on_which_features_come_and_go_is_exact_at_any_tolerance(missed):
    X, Y = make_data(40, 25, missed=missed, independence=0.3)
    model, alphas = TaskwiseLasso(1, fit_intercept=False, tol=0.1), np.geomspace(100, 1e-3, 35)
    solver = model.solver(model.problem(X, Y))
    Ws = np.array([solution.W for solution in solver.follow(alphas)])
    assert solver.follower.sets is not None
    assert ((Ws[:-1] != 0) & (Ws[1:] == 0)).any()
    for task, seen in enumerate(~np.isnan(Y.T)):
        options = {"alphas": alphas / seen.mean(), "tol": 1e-13, "max_iter": 10**6}
        assert_allclose(Ws[:, task].T, lasso_path(X[seen], Y[seen, task], **options)[1], atol=1e-7)


@pytest.mark.parametrize(
    ("shape", "room", "gives_up"),
    [((30, 12), 400, False), ((30, 12), 2, True), ((8, 40), 400, True)],
    ids=["from a fit with members", "no more room", "the members span the subjects"],
)
def test_a_long_stride_reaches_the_optimum(monkeypatch, shape, room, gives_up):
    monkeypatch.setattr(active_set, "MOST_MEMBERS", room)
    X, Y = make_data(*shape)
    model = TaskwiseLasso(1, tol=1e-6)
    solver = model.solver(model.problem(X, Y))
    first, second = solver.follow([0.5, 1e-3])
    assert first.W.any()
    assert (solver.follower.sets is None) == gives_up
    assert second.objective == pytest.approx(regression_optimum(X, Y, {"l1": 1e-3}), rel=1e-6)
