import numpy as np
import pytest
from numpy.testing import assert_allclose

from mtlrepro import TaskwiseLasso, evaluation
from mtlrepro.evaluation import mse, nmse, rmse, task_nmse, task_rmse, weighted_r
from tests.regression_cases import make_data

TRUE = np.array([[1, 2], [2, np.nan], [3, 6.0]])  # variances 1 and 8
PREDICTED = np.array([[1, 5], [3, 99], [2, 2.0]])  # squared errors 2 and 25; correlations ½ and −1


def test_values_worked_out_on_paper():
    assert nmse(TRUE, PREDICTED) == pytest.approx((2 / 1 + 25 / 8) / 5)
    assert weighted_r(TRUE, PREDICTED) == pytest.approx((3 * 0.5 - 2) / 5)
    assert mse(TRUE, PREDICTED) == pytest.approx(27 / 5)
    assert_allclose(task_rmse(TRUE, PREDICTED), np.sqrt([2 / 3, 25 / 2]))
    assert rmse(TRUE, PREDICTED) == pytest.approx((3 * np.sqrt(2 / 3) + 2 * np.sqrt(12.5)) / 5)


def test_a_constant_prediction_has_correlation_zero():
    assert weighted_r(TRUE, np.full((3, 2), 0.1)) == 0


@pytest.mark.parametrize("task", [[0.1, 0.1, 0.1], [np.nan, 4, np.nan], [np.nan] * 3])
def test_a_task_that_does_not_vary_is_undefined_and_left_out(task):
    true, predicted = np.c_[TRUE, task], np.c_[PREDICTED, [1, 2, 3]]
    assert np.isnan(task_nmse(true, predicted)).tolist() == [False, False, True]
    assert nmse(true, predicted) == pytest.approx(nmse(TRUE, PREDICTED))
    assert np.isnan([nmse(task, [1, 2, 3]), weighted_r(task, [1, 2, 3])]).all()


def test_stacks_and_mismatched_shapes():
    assert_allclose(nmse(TRUE, [PREDICTED, np.nan_to_num(TRUE)]), [nmse(TRUE, PREDICTED), 0])
    with pytest.raises(ValueError, match="shape"):
        nmse(TRUE, PREDICTED[:, :1])


@pytest.mark.parametrize("name", ["nmse", "wr", "rmse", "mse"])
def test_scorers_prefer_the_better_model(name):
    X, Y = make_data(missed=0.2)
    scorer = getattr(evaluation, f"{name}_scorer")
    good, bad = (TaskwiseLasso(alpha).fit(X, Y) for alpha in (0.05, 100))
    assert scorer(good, X, Y) > scorer(bad, X, Y)
