import numpy as np
from matplotlib.figure import Figure

from mtlrepro.report import plot_weights


def test_a_zero_weight_looks_unlike_a_tiny_one():
    image = plot_weights(np.array([[0, 1e-9]]), ax=Figure().subplots(), title="W", limit=1)
    zero, tiny = image.to_rgba(image.get_array())[0]
    assert (tiny - zero)[:3].min() > 0.15
