import pandas as pd
import pytest

from mtlrepro.datasets import load
from mtlrepro.papers import wang


@pytest.mark.parametrize(
    ("name", "shape", "flagged"), [("I", (12, 4), 1), ("II", (7, 4), 4), ("III", (28, 3), 4)]
)
def test_each_printed_table_is_whole_and_flags_its_misprints(name, shape, flagged):
    table = wang.lay_out(wang.printed(name))
    assert table.shape == shape
    assert table.map(lambda cell: " ± " in cell).all(axis=None)
    assert (
        table.map(lambda cell: "†" in cell).sum(axis=None) == len(wang.misprints(name)) == flagged
    )


def test_our_numbers_stand_beside_the_printed_ones_for_the_same_score_only():
    def table(cohort):
        scores = pd.DataFrame({"value": [0.5, 0.7]}).assign(
            cohort=cohort,
            protocol="corrected",
            tuning="nMSE",
            metric="nMSE",
            visit="all",
            method="TGL",
        )
        return wang.lay_out(wang.beside_printed("I", scores, [load(cohort)]))["TGL"]

    assert table("sim-mmse")["MMSE", "nMSE"].to_dict() == {
        "printed (ADNI)": "0.562 ± 0.106",
        "corrected": "0.600 ± 0.141",
    }
    assert table("pbc").tolist() == ["0.600 ± 0.141"]
