from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mtlrepro.papers import lei
from mtlrepro.papers.lei.tables import estimate

ACCURACY = dict.fromkeys(lei.SELECTORS, 70) | {"MSLRL": 75, "M3T": 73, "SLRL": 79}
ACCURACY |= {"MRI alone": 65, "Scores alone": 69}


def test_each_claim_reads_its_own_contrast():
    rng = np.random.default_rng(0)
    cases = [(method, 0.0) for method in ACCURACY] + [("MSLRL", 0.2)]
    rows = [
        (method, noise, classifier, repeat, "ACC", ACCURACY[method] + capped * (1 + 15 * noise))
        for (method, noise), repeat in product(cases, range(8))
        for capped, classifier in enumerate(["SVM", "Capped SVM"])
    ] + [("MSLRL", 0.0, None, repeat, "true regions", 30) for repeat in range(8)]
    columns = ["method", "noise", "classifier", "repeat", "metric", "value"]
    scores = pd.DataFrame(rows, columns=columns).assign(cohort="c", fold=0, has_scores=True)
    scores["value"] += 0.01 * rng.normal(size=len(scores))

    verdicts = pd.DataFrame(lei.judge(scores))
    assert verdicts["effect"].tolist() == pytest.approx([2, 9, -4, 1, 3, 10, 6, 30], abs=0.02)
    assert "".join(verdicts["verdict"].str[0]) == "sscssssc"
    assert "M3T" in verdicts["note"][0]


@pytest.mark.parametrize(("n_repeats", "n_folds", "overlap"), [(10, 1, 0), (1, 10, 1 / 9)])
def test_only_folds_of_one_cohort_get_the_correction(n_repeats, n_folds, overlap):
    index = pd.MultiIndex.from_product([range(n_repeats), range(n_folds)], names=["repeat", "fold"])
    values = pd.Series(np.arange(10.0), index)
    half_width = stats.t.ppf(0.975, 9) * values.std() * np.sqrt(1 / 10 + overlap)
    assert estimate(values).high == pytest.approx(4.5 + half_width)
