import numpy as np
import pytest

from mtlrepro.penalties import TraceNorm
from tests import references


@pytest.mark.parametrize("shape", [(7, 3), (2, 5), (4, 1)])
def test_prox_matches_cvxpy(shape):
    V = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(
        TraceNorm(3.0).prox(V, 0.5), references.trace_prox(V, 1.5), atol=1e-4
    )


def test_on_a_diagonal_matrix_it_is_the_l1_norm():
    W = np.diag([3.0, -1.0])
    assert TraceNorm(2.0).value(W) == pytest.approx(8)
    np.testing.assert_allclose(TraceNorm(2.0).prox(W, 1.0), np.diag([1.0, 0.0]), atol=1e-15)
