import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtlrepro import TaskwiseLasso
from mtlrepro.evaluation import stability_selection


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    Y = pd.DataFrame({"early": X["a"], "late": X["a"] - X["c"]}) + rng.normal(0, 0.3, (200, 2))
    return X * [1e-3, 1, 1e3, 1], Y


def test_each_visit_gets_its_own_features(data):
    model = make_pipeline(StandardScaler(), TaskwiseLasso(0.3))
    frequency, fits = stability_selection(model, *data, n_subsamples=10)
    expected = {"early": [1.0, 0, 0, 0], "late": [1.0, 0, 1, 0]}
    pd.testing.assert_frame_equal(frequency, pd.DataFrame(expected, list("abcd")))
    assert (fits.n_fits, fits.n_unconverged) == (10, 0)


def test_a_feature_that_rests_on_one_subject_is_selected_half_the_time():
    x = np.r_[1.0, np.zeros(39)]
    frequency, _ = stability_selection(TaskwiseLasso(0.01), x[:, None], x, n_subsamples=100)
    assert frequency.iloc[0, 0] == pytest.approx(0.5, abs=0.15)


def test_every_half_keeps_a_subject_of_a_nearly_empty_visit(data):
    X, Y = data
    Y.iloc[2:, 1] = np.nan
    frequency, _ = stability_selection(TaskwiseLasso(0.1), X, Y, n_subsamples=20)
    assert not frequency["late"].any()


def test_steps_that_mix_the_features_are_refused(data):
    for n_components in (2, 4):
        with pytest.raises(ValueError, match="keep the columns"):
            stability_selection(make_pipeline(PCA(n_components), TaskwiseLasso()), *data)
