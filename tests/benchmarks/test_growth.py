import numpy as np
import pytest

from mtlrepro import benchmarks
from mtlrepro.benchmarks.growth import Size, Work


def test_memory_grows_as_the_arrays_do():
    def works(size, seed):
        yield Work("data", lambda: np.ones((size.subjects, size.features)))
        yield Work("Gram", lambda: None, part=lambda: np.ones((size.features, size.features)))

    growth = benchmarks.measure_growth(works, Size(1000, 250, 2), seed=0)
    assert benchmarks.growth_tables(growth)["memory"].loc["data"].tolist() == [
        "2.0", "10.0×", "10.0×", "1.0×"
    ]  # fmt: skip
    gram = growth.query("work == 'Gram'")["bytes"]
    np.testing.assert_allclose(gram, [5e5, 5e5, 5e7, 5e5], rtol=0.01)


@pytest.mark.parametrize("group", ["regressor", "classifier", "family", "forecast", "study"])
def test_every_work_runs(group):
    for work in getattr(benchmarks, f"{group}_works")(Size(60, 21, 2), 0):
        work.run()
        if work.part:
            work.part()
