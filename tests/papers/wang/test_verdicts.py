from itertools import product

import numpy as np
import pandas as pd
import pytest

from mtlrepro.papers import wang

CONDITIONS = ["usual", "one cohort", "with baseline", "little data", "missed visits"]
CONDITIONS += ["two tasks", "complete", "low rank", "kernel"]
METHODS = [*wang.METHODS, "Training mean", "Kernel ridge"]


@pytest.fixture(scope="module")
def ties():
    """Scores in which all methods are equal, up to a little noise."""
    levels = {
        "condition": CONDITIONS,
        "method": METHODS,
        "tuning": ["nMSE", "wR", "rMSE", "MSE"],
        "visit": ["all", "BL", "M06", "M12", "M24", "M36"],
        "repeat": range(10),
    }
    scores = pd.DataFrame(product(*levels.values()), columns=list(levels))
    return scores.assign(
        cohort="invented",
        protocol="corrected",
        resampled="cohorts",
        metric=np.where(scores["visit"] == "all", "nMSE", "visit nMSE"),
        train_share=np.where(scores["condition"] == "little data", 0.2, 0.9),
        value=np.random.default_rng(0).normal(0.7, 1e-3, len(scores)),
    )


def verdict(scores, number):
    return wang.judge(scores)[number - 1]


@pytest.mark.parametrize(
    ("number", "favoured"),
    [
        (1, "condition == 'with baseline' and method in ['TGL', 'cFSGL']"),
        (2, "condition == 'with baseline' and method == 'cFSGL'"),
        (3, "condition == 'usual' and method != 'Training mean'"),
        (4, "condition == 'usual' and method == 'cFSGL' and visit == 'M36'"),
        (5, "condition == 'complete' and method == 'cFSGL'"),
        (6, "condition == 'low rank' and method == 'cFSGL'"),
        (7, "condition == 'usual' and tuning == 'nMSE'"),
        (9, "condition == 'little data' and method == 'cFSGL'"),
        (10, "condition == 'little data' and method == 'TGL'"),
        (11, "condition == 'usual' and method == 'cFSGL' and visit == 'M06'"),
        (12, "condition == 'usual' and method == 'cFSGL' and visit == 'M12'"),
        (13, "condition == 'kernel' and method == 'Kernel ridge' and visit == 'M36'"),
    ],
)
def test_a_planted_effect_decides_its_claim(ties, number, favoured):
    for shift, expected in [(-0.1, "supported"), (0.1, "contradicted")]:
        found = verdict(ties.assign(value=ties["value"] + shift * ties.eval(favoured)), number)
        assert found["verdict"] == expected
        assert abs(found["effect"]) == pytest.approx(0.1, abs=0.005)


def test_claim_8_compares_spreads(ties):
    steady = ties["method"].isin(["Lasso", "cFSGL"])
    for factor, expected in [(0.05, "supported"), (20, "contradicted")]:
        scores = ties.assign(value=ties["value"] * np.where(steady, factor, 1))
        assert verdict(scores, 8)["verdict"] == expected


def test_claim_14_allows_a_small_loss(ties):
    missed = ties["condition"] == "missed visits"
    for loss, expected in [(0.01, "supported"), (0.03, "contradicted")]:
        assert verdict(ties.assign(value=ties["value"] + loss * missed), 14)["verdict"] == expected


@pytest.mark.parametrize(("number", "test_to_train"), [(5, 1 / 9), (9, 4), (10, 4)])
def test_splits_of_one_cohort_widen_the_interval(ties, number, test_to_train):
    cohorts, splits = (verdict(ties.assign(resampled=how), number) for how in ("cohorts", "splits"))
    widening = (splits["high"] - splits["low"]) / (cohorts["high"] - cohorts["low"])
    assert widening == pytest.approx(np.sqrt(1 + 10 * test_to_train))


def test_a_gain_is_positive_when_cfsgl_has_the_lower_error(ties):
    scores = ties.query("condition == 'usual' and tuning == 'nMSE'")
    scores = scores.assign(value=scores["value"] - 0.1 * (scores["method"] == "cFSGL"))
    (row,) = wang.gains(scores, ["cohort"]).itertuples()
    assert (row.gain, row.finding) == (pytest.approx(0.1, abs=0.005), "cFSGL ahead")
