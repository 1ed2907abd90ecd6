import numpy as np
import pytest

from mtlrepro.evaluation.splits import holdout, kfold

OBSERVED = np.random.default_rng(0).random((100, 4)) < [1, 0.9, 0.7, 0.5]


def on_both_sides(train, test):
    return (train.any(axis=1) & test.any(axis=1)).sum()


def test_a_subject_is_held_out_whole():
    train, test = holdout(OBSERVED, 0.9, np.random.default_rng(1))
    assert ((train ^ test) == OBSERVED).all()
    assert test.any(axis=1).sum() == 10
    assert on_both_sides(train, test) == 0


def test_a_per_visit_split_shares_subjects():
    train, test = holdout(OBSERVED, 0.9, np.random.default_rng(1), per_visit=True)
    assert ((train ^ test) == OBSERVED).all()
    assert (train.sum(axis=0) == np.round(0.9 * OBSERVED.sum(axis=0))).all()
    assert on_both_sides(train, test) > 10


@pytest.mark.parametrize("per_visit", [False, True])
def test_folds_validate_each_training_entry_once(per_visit):
    rng = np.random.default_rng(2)
    available, _ = holdout(OBSERVED, 0.8, rng, per_visit)
    folds = kfold(available, 5, rng, per_visit)
    assert (sum(valid.astype(int) for _, valid in folds) == available).all()
    for train, valid in folds:
        assert ((train ^ valid) == available).all()
        assert valid[:, 0].sum() == 16
        assert (on_both_sides(train, valid) > 0) == per_visit


def test_impossible_splits_are_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        holdout(OBSERVED, 1.0, np.random.default_rng(0))
    with pytest.raises(ValueError, match="3 subjects cannot be split into 5 folds"):
        kfold(OBSERVED[:3], 5, np.random.default_rng(0))
