import numpy as np
import pytest
from scipy import stats

from mtlrepro.evaluation.comparisons import mean_interval, spread_ratio_interval
from mtlrepro.evaluation.fits import FitSummary


def test_independent_values_get_students_interval():
    values = np.random.default_rng(0).normal(1, 2, 12)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval([*values, np.nan]) == pytest.approx((values.mean(), low, high, 12))


def test_overlapping_splits_get_a_wider_interval():
    # Variance 2.5, so the standard error is sqrt(2.5 * (1/5 + 1/5)) = 1; t(4) is 2.776.
    assert mean_interval([1, 2, 3, 4, 5], 1 / 5) == pytest.approx((3, 0.224, 5.776, 5), abs=1e-3)


@pytest.mark.parametrize("values", [[], [np.nan], [2.0]])
def test_fewer_than_two_values_have_no_interval(values):
    assert np.isnan(mean_interval(values)[1:3]).all()


def test_the_interval_of_a_spread_ratio_covers_the_truth_95_times_in_100():
    draws = np.random.default_rng(0).multivariate_normal([0, 0], [[4, 1.6], [1.6, 1]], (2000, 10))
    intervals = [spread_ratio_interval(*pairs.T) for pairs in draws]
    assert np.mean([i.low < 2 < i.high for i in intervals]) == pytest.approx(0.95, abs=0.015)


def test_a_constant_has_no_spread_ratio():
    assert np.isnan(spread_ratio_interval([1, 2, 3, 4], [1, 1, 1, 1]).effect)


def test_summaries_add_counts_and_keep_the_largest_gap():
    total = FitSummary.total([FitSummary(10, 1e-5, 0, 3, 1), FitSummary(5, 1e-3, 2, 1, 0)])
    expected = {"n_fits": 15, "largest_gap": 1e-3, "n_unconverged": 2, "edge_share": 0.25}
    assert total.facts() == expected
