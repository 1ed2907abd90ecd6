"""The exact Lasso solver, and what happens when it has to give up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import lasso_path

from mtlrepro import TaskwiseLasso
from mtlrepro.solvers import active_set, cholesky
from tests.regression_cases import assert_certified, make_data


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
    model, alphas = TaskwiseLasso(1, fit_intercept=False, tol=0.1), np.geomspace(3, 1e-3, 25)
    solver = model.solver(model.problem(X, Y))
    Ws = np.array([solution.W for solution in solver.follow(alphas)])
    assert solver.follower.sets is not None
    assert ((Ws[:-1] != 0) & (Ws[1:] == 0)).any()
    for task, seen in enumerate(~np.isnan(Y.T)):
        options = {"alphas": alphas / seen.mean(), "tol": 1e-13, "max_iter": 10**6}
        assert_allclose(Ws[:, task].T, lasso_path(X[seen], Y[seen, task], **options)[1], atol=1e-7)


def test_a_warm_start_at_the_optimum_needs_one_round():
    X, Y = make_data()
    model = TaskwiseLasso(0.01, warm_start=True).fit(X, Y)
    assert model.n_iter_ > 1
    assert model.fit(X, Y).n_iter_ == 1


def test_the_general_solvers_take_over_when_there_is_no_more_room(monkeypatch):
    monkeypatch.setattr(active_set, "MOST_MEMBERS", 2)
    assert_certified(TaskwiseLasso(0.01), *make_data())


def test_the_general_solvers_take_over_when_the_members_span_the_subjects():
    assert_certified(TaskwiseLasso(1e-4), *make_data(8, 40))
