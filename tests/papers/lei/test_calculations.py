import numpy as np
import pytest

from mtlrepro import SparseLowRank
from mtlrepro.datasets import make_diagnosis
from mtlrepro.evaluation.classification import confusion_rates
from mtlrepro.papers import lei
from mtlrepro.papers.lei.printed import specificity_range


def test_the_printed_table_has_every_selector():
    table = lei.printed_table()
    assert tuple(table.index.unique("method")) == lei.SELECTORS
    assert table.loc[("MSLRL", "Capped SVM")].tolist() == [79.49, 87.24, 99.21, 94.31]


def test_with_two_classes_macro_specificity_equals_macro_sensitivity():
    assert specificity_range([30, 70], 80, 75) == pytest.approx((75, 75), abs=0.006)


def test_the_range_worked_out_on_paper():
    # Two errors in the largest class: both go to the class of 10, or both to the class of 20.
    limits = specificity_range([10, 20, 70], 98, 100 * (2 + 68 / 70) / 3)
    assert limits == pytest.approx((100 - 200 / 80 / 3, 100 - 200 / 90 / 3), abs=0.01)


def test_real_confusion_matrices_lie_in_the_range():
    rng, sizes = np.random.default_rng(0), [127, 56, 34, 380]
    for _ in range(20):
        confusion = np.array([rng.multinomial(n, rng.dirichlet(np.ones(4))) for n in sizes])
        accuracy, sensitivity, specificity = (100 * r for r in confusion_rates(confusion).values())
        lowest, highest = specificity_range(sizes, accuracy, sensitivity)
        assert lowest <= specificity <= highest


@pytest.mark.parametrize("weights", [(0.1, 0), (0, 0.2)])
def test_the_recipe_is_exact_with_one_penalty(weights):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 12))
    y = X[:, 0] + X[:, 4] + rng.normal(size=60)
    exact = SparseLowRank(*weights, n_views=3, tol=1e-12).fit(X, y)
    np.testing.assert_allclose(lei.printed_recipe(X, y, *weights, 3), exact.coef_.T, atol=1e-5)


def test_with_both_penalties_it_leaves_the_optimum():
    comparison = lei.compare_recipe(make_diagnosis([50, 50], n_regions=10), lei.Plan(n_weights=3))
    worst = comparison.loc[comparison["excess"].idxmax()]
    assert worst["recipe non-zeros"] > worst["exact non-zeros"]
    assert (comparison["excess"] >= -comparison["gap"] - 1e-14).all()
    rows = lei.judge_calculations(lei.specificity_limits(), comparison, "small")
    assert [row["verdict"] for row in rows] == ["contradicted", "contradicted"]
    assert rows[0]["effect"] == pytest.approx(99.21 - 94.56, abs=0.01)
