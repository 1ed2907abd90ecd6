import numpy as np
import pytest

from mtlrepro.datasets import aomic_features, calibration, is_available
from mtlrepro.datasets.simulated_diagnosis import EFFECT_SIZE
from mtlrepro.datasets.simulated_progression import PRESETS, SPECTRUM_DECAY


@pytest.mark.parametrize("name", PRESETS)
def test_the_lasso_reaches_its_printed_errors(name):
    reached = calibration.lasso_results(PRESETS[name])
    np.testing.assert_allclose(reached, calibration.LASSO_TARGETS[name], rtol=0.02)


def test_the_elastic_net_reaches_its_printed_accuracy():
    accuracy, _ = calibration.elastic_net_results(EFFECT_SIZE)
    assert accuracy == pytest.approx(0.6784, abs=0.01)


@pytest.mark.skipif(not is_available("aomic"), reason="aomic has not been downloaded")
def test_the_features_have_a_real_spectrum():
    X = aomic_features().to_numpy()
    assert X.shape == (226, 332)
    simulated = calibration.simulated_spectrum(X.shape, SPECTRUM_DECAY)
    np.testing.assert_allclose(simulated, calibration.spectrum_summary(X), atol=0.01)
