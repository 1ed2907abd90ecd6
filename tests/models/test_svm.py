import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtlrepro import CappedSVC, MultiKernelSVC
from tests import references
from tests.odd_inputs import ODD_INPUTS

DELTA = 0.01


def make(n=60, d=6, n_classes=3, distance=1.5, seed=0):
    y = np.arange(n) % n_classes
    return np.random.default_rng(seed).normal(size=(n, d)) + distance * np.eye(d)[y], y


def signs_of(y):
    signs = 2.0 * np.eye(y.max() + 1)[y] - 1
    return signs[:, 1:] if y.max() == 1 else signs


def assert_optimal(model, X, y):
    X, settings = np.asarray(X, dtype=float), (signs_of(y), model.alpha, model.p, DELTA)
    value = references.svm_value(model.coef_, model.intercept_, X, *settings)
    assert value <= references.svm_optimum(X - X.mean(axis=0), *settings) * (1 + 1e-5)
    assert model.objective_history_[-1] == pytest.approx(value)


@parametrize_with_checks([CappedSVC(), MultiKernelSVC()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("p", [1, 1.5, 2])
@pytest.mark.parametrize("shape", [(60, 6, 3), (60, 6, 2), (12, 20, 4), (18, 40, 2)], ids=str)
def test_the_convex_case_matches_cvxpy(p, shape):
    X, y = make(*shape)
    assert_optimal(CappedSVC(p=p, cap_fraction=0).fit(X, y), X, y)


@pytest.mark.parametrize("change", ODD_INPUTS.values(), ids=ODD_INPUTS)
def test_odd_input(change):
    X, y = make()
    X = change(X)
    X.flags.writeable = False
    assert_optimal(CappedSVC(cap_fraction=0).fit(X, y), X, y)


def test_p_2_without_a_cap_is_linear_svc():
    X, y = make()
    theirs = LinearSVC(C=1 / (2 * 60 * 0.1), intercept_scaling=300, tol=1e-12).fit(X, y)
    ours = CappedSVC(0.1, p=2, cap_fraction=0).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-3)
    assert ours.epsilon_ == np.inf


@pytest.mark.parametrize("p", [0.3, 1, 2])
def test_the_capped_objective_falls_to_a_local_minimum(p):
    X, y = make(n=150, distance=1)
    model = CappedSVC(p=p, cap_fraction=0.2).fit(X, y)

    def objective(coef):
        hinges = np.maximum(0, 1 - signs_of(y) * (X @ coef.T + model.intercept_))
        losses = (np.sum(hinges**2, axis=1) + DELTA) ** (p / 2)
        return np.minimum(losses, model.class_epsilons_[y]).mean() + model.alpha * np.sum(coef**2)

    history = model.objective_history_
    assert len(history) > 3
    assert np.all(np.diff(history) < 0)
    assert history[-1] == pytest.approx(objective(model.coef_))
    nudges = 1e-4 * np.random.default_rng(0).normal(size=(20, *model.coef_.shape))
    assert min(objective(model.coef_ + nudge) for nudge in nudges) > history[-1] - 1e-6


def test_the_cap_is_a_quantile_of_the_uncapped_losses_but_never_inside_the_boundary():
    X, y = make(n=100, n_classes=2, distance=0.5)
    hinges = 1 - signs_of(y)[:, 0] * CappedSVC(cap_fraction=0).fit(X, y).decision_function(X)
    losses = np.sqrt(hinges.clip(0) ** 2 + DELTA)
    assert np.sum(losses > CappedSVC(cap_fraction=0.1).fit(X, y).epsilon_) == 10
    assert CappedSVC(cap_fraction=0.9).fit(X, y).epsilon_ == pytest.approx(np.sqrt(1 + DELTA))


def test_it_withstands_planted_outliers():
    X, y = make(n=200, d=2, n_classes=2, distance=3)
    X_new, y_new = make(n=2000, d=2, n_classes=2, distance=3, seed=1)
    X[:16:2] = [-2, 25]  # eight subjects of class 0, far beyond class 1
    capped, plain = CappedSVC().fit(X, y), CappedSVC(p=2, cap_fraction=0).fit(X, y)
    assert capped.score(X_new, y_new) > 0.97
    assert plain.score(X_new, y_new) < 0.94
    assert capped.capped_share_[0] >= 0.08


def rare(n, rng):
    y = np.arange(n) < 0.08 * n
    return rng.normal(size=(n, 10)) + 2.1 * np.eye(10)[0] * y[:, None], y


@pytest.mark.parametrize("seed", range(8))
def test_the_cap_does_not_swallow_a_rare_class(seed):
    rng = np.random.default_rng(seed)
    (X, y), (X_new, y_new) = rare(300, rng), rare(3000, rng)
    capped, uncapped = CappedSVC().fit(X, y), CappedSVC(cap_fraction=0).fit(X, y)
    areas = [roc_auc_score(y_new, m.decision_function(X_new)) for m in (capped, uncapped)]
    assert areas[0] > areas[1] - 0.03
    assert capped.capped_share_.max() < 0.26


def test_a_rare_class_still_has_its_wild_subjects_capped():
    X, y = rare(300, np.random.default_rng(0))
    X[:2, 0] = -40
    model = CappedSVC().fit(X, y)
    assert 2 / 24 <= model.capped_share_[1] < 0.26
    assert model.coef_[0].argmax() == 0


def test_a_far_subject_that_costs_nothing_does_not_stop_the_fit_early():
    X, y = make(n_classes=2)
    X[0, 0] = 1e5
    assert_optimal(CappedSVC(p=2, cap_fraction=0).fit(X, y), X, y)


@pytest.mark.parametrize("class_weight", ["balanced", {True: 11.5}])
def test_class_weights_act_as_in_linear_svc(class_weight):
    X, y = rare(300, np.random.default_rng(0))
    theirs = LinearSVC(C=1 / (2 * 300 * 0.1), class_weight="balanced", intercept_scaling=300)
    ours = MultiKernelSVC(alpha=0.1, class_weight=class_weight).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.set_params(tol=1e-12).fit(X, y).coef_, atol=1e-3)


def test_kernel_weights_act_as_a_sum_of_kernels():
    X, y = make(n=12)
    weights, kernel_of = np.array([2, 0.5, 0]), np.array([0, 1, 0, 1, 2, 2])
    kernel = sum(w * X[:, kernel_of == k] @ X[:, kernel_of == k].T for k, w in enumerate(weights))
    values, vectors = np.linalg.eigh(kernel)
    root = vectors * np.sqrt(values.clip(0))
    expected = CappedSVC(p=2, cap_fraction=0).fit(root, y).decision_function(root)
    model = MultiKernelSVC(weights, kernel_of).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)
    assert not MultiKernelSVC(weights).fit(X, y).coef_[:, 4:].any()


def test_running_out_of_steps_warns(monkeypatch):
    model = CappedSVC().fit(*make())  # so that the kernel is compiled with the real limit
    monkeypatch.setattr("mtlrepro.solvers.svm.MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning):
        model.fit(*make())


@pytest.mark.parametrize(
    ("model", "n_classes", "message"),
    [
        (CappedSVC(), 1, "only one class"),
        (CappedSVC(p=2.5), 2, "p == 2.5"),
        (CappedSVC(alpha=0), 2, "alpha == 0"),
        (CappedSVC(alpha=np.nan), 2, "alpha is NaN"),
        (CappedSVC(cap_fraction=1), 2, "cap_fraction == 1"),
        (CappedSVC(class_weight="even"), 2, "class_weight must be"),
        (CappedSVC(class_weight={0: -1}), 2, "class_weight must be finite"),
        (MultiKernelSVC([1, 1, 1, 1]), 2, "6 features do not fill 4 equal kernels"),
        (MultiKernelSVC([1, -1]), 2, "kernel_weights"),
        (MultiKernelSVC([1], [0, 0, 0, 0, 0, 1]), 2, "kernel_of"),
    ],
)
def test_bad_input_is_named(model, n_classes, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*make(n_classes=n_classes))
