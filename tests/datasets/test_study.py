import numpy as np

from mtlrepro.datasets import make_study


def test_least_squares_on_many_subjects_finds_the_true_weights():
    X, Y, _, _, W = make_study(20_000, n_features=10, sparsity=0.7)
    fitted = np.linalg.lstsq(X, Y - Y.mean(axis=0))[0]
    # The ceiling of the MMSE flattens the slopes by about a tenth.
    np.testing.assert_allclose(fitted, W, rtol=0.15, atol=0.03)
    assert W.any(axis=1).tolist() == [True] * 3 + [False] * 7


def test_features_are_scaled_on_the_training_subjects_alone():
    study = make_study()
    np.testing.assert_allclose(study.X.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(study.X.std(axis=0), 1)
    assert abs(study.X_new.mean(axis=0)).max() > 0.05
