from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from mtlrepro import CappedSVC, SparseLowRank
from mtlrepro.evaluation.subjects import Subjects, stratified_splits
from mtlrepro.papers.lei import selectors
from mtlrepro.papers.lei.nested import Candidates, Selector, evaluate, tune

MSLRL = Selector(selectors.mslrl, n_weights=2)
SEARCH = Candidates(weights=(32.0, 4.0), feature_counts=(1, 3, 8), svm_alphas=(1.0, 0.06, 0.004))


def make(n=100, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1, 2], [n // 4, n // 4, n // 2])
    X = rng.normal(size=(n, 12)) + np.outer(labels, [0.9, 0, 0.6, 0, 0, 0, 0.5, 0, 0, 0, 0, 0])
    return Subjects(5 + 3 * X, rng.normal(size=(n, 2)) + (labels == 1)[:, None], labels, 2, 3)


@pytest.mark.parametrize("seed", [0, 1])
def test_tuning_chooses_as_grid_search_cv_does(seed):
    subjects, unit = make(seed=seed), 1 / (2 * 80)
    choice = tune(MSLRL, stratified_splits(subjects, 5, 0), SEARCH)

    select = make_column_transformer((SparseLowRank(n_views=2), slice(12)), remainder="passthrough")
    steps = [("scale", StandardScaler()), ("select", select), ("svm", CappedSVC(*SEARCH.pilot()))]
    data = np.hstack([subjects.X, subjects.clinical]), subjects.labels + 1
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    names = [f"select__sparselowrank__{p}" for p in ("alpha_l1", "alpha_trace")]
    names.append("select__sparselowrank__n_features_to_select")
    grid = [
        dict(zip(names, ([a * unit], [b * unit], [count]), strict=True))
        for count in SEARCH.feature_counts
        for a, b in SEARCH.grid(2)
    ]
    first = GridSearchCV(Pipeline(steps), grid, cv=folds).fit(*data)
    chosen = [*np.multiply(choice.weights, unit), choice.n_features]
    assert [first.best_params_[name] for name in names] == chosen

    capped = first.best_estimator_.set_params(svm__p=1, svm__cap_fraction=0.1)
    second = GridSearchCV(capped, {"svm__alpha": SEARCH.svm_alphas}, cv=folds).fit(*data)
    assert choice.classifiers["Capped SVM"].alpha == second.best_params_["svm__alpha"]
    third = GridSearchCV(
        second.best_estimator_, {"svm__cap_fraction": [0.1, 0.05, 0.025, 0.2]}, cv=folds
    )
    assert (
        choice.classifiers["Capped SVM"].cap_fraction
        == third.fit(*data).best_params_["svm__cap_fraction"]
    )
    assert choice.fits.n_fits == 4 * 5


def test_the_default_grid_is_the_papers():
    powers = np.log2(Candidates().grid(2))
    assert set(map(tuple, powers)) == {(a, b) for a in range(-5, 6) for b in range(-5, 6)}


def test_the_test_subjects_change_nothing_but_the_scores():
    split = stratified_splits(make(), 4, 0)[0]
    wild = replace(split.test, X=split.test.X * 1e6, labels=split.test.labels[::-1])
    before, after = (
        next(evaluate([MSLRL], s, SEARCH, 0)) for s in (split, split._replace(test=wild))
    )
    assert before.choice == after.choice
    np.testing.assert_array_equal(before.importances, after.importances)
    assert before.assessments["SVM"].auc > 0.7 > after.assessments["SVM"].auc


def test_a_method_does_the_same_alone_as_after_others():
    split = stratified_splits(make(), 4, 0)[0]
    methods = [MSLRL, replace(MSLRL, uses_scores=False), Selector(), Selector(uses_features=False)]
    for method, report in zip(methods, evaluate(methods, split, SEARCH, 0), strict=True):
        (alone,) = evaluate([method], split, SEARCH, 0)
        assert report.choice == alone.choice
        np.testing.assert_array_equal(report.importances, alone.importances)


def test_the_capped_svm_can_choose_its_own_features():
    splits = stratified_splits(make(), 5, 0)
    choice = tune(replace(MSLRL, tuned_for="Capped SVM"), splits, replace(SEARCH, weights=(4.0,)))
    subjects = make()
    select = make_column_transformer(
        (SparseLowRank(4 / 160, 4 / 160, n_views=2), slice(12)), remainder="passthrough"
    )
    pipeline = Pipeline([("scale", StandardScaler()), ("select", select), ("svm", CappedSVC(0.06))])
    grid = {"select__sparselowrank__n_features_to_select": SEARCH.feature_counts}
    search = GridSearchCV(pipeline, grid, cv=StratifiedKFold(5, shuffle=True, random_state=0))
    search.fit(np.hstack([subjects.X, subjects.clinical]), subjects.labels + 1)
    assert [choice.n_features] == list(search.best_params_.values())


def test_with_no_inputs_both_classifiers_name_the_majority():
    split = stratified_splits(make(), 5, 0)[0]
    (outcome,) = evaluate([Selector(uses_features=False, uses_scores=False)], split, SEARCH, 0)
    for assessment in outcome.assessments.values():
        assert assessment.confusion.tolist() == [[0, 0, 5], [0, 0, 5], [0, 0, 10]]
        assert assessment.auc == 0.5


def test_a_multi_kernel_method_favours_the_view_with_the_signal():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    X = np.hstack([rng.normal(size=(200, 60)) + 0.2 * labels[:, None], rng.normal(size=(200, 60))])
    splits = stratified_splits(Subjects(X, X[:, :0], labels, 2, 2), 5, 0)
    choice = tune(Selector(weighs_views=True), splits, Candidates(svm_alphas=(1.0,)))
    assert choice.view_weights == pytest.approx((1.6, 0.4))


def test_mislabelling_moves_exactly_the_share_asked_for():
    subjects = make()
    noisy = subjects.mislabelled(0.2, np.random.default_rng(0))
    assert np.sum(noisy.labels != subjects.labels) == 20
    assert set(noisy.labels) == {0, 1, 2}
