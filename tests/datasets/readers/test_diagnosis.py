import os
from pathlib import Path

import numpy as np
import pytest

from mtlrepro.datasets import load, read_diagnosis, read_subjects

TABLE = """
    id,dx,dx_name,moca,gm_Insula_L,gm_Insula_R,gm_total,wm_Insula_R,wm_Insula_L
    a,2,control,29,0.11,0.12,9.1,0.22,0.21
    b,1,patient,24,0.31,0.32,8.2,0.42,0.41
    c,1,patient,,0.51,0.52,7.3,0.62,0.61
    d,2,control,28,0.71,0.72,9.4,0.82,0.81
    e,,,27,0.91,0.92,8.5,0.02,0.01
"""
VIEWS = {"GM": "gm_*", "WM": "wm_*"}


def read(path, **options):
    return read_diagnosis(path, subject="id", label="dx", **options)


def test_by_default_all_but_the_label_and_its_copy_make_one_view(write):
    cohort = read(write(TABLE))
    assert (cohort.kind, cohort.origin, len(cohort.views)) == ("diagnosis", "private", 1)
    assert cohort.X.columns.tolist()[:2] == ["moca", "gm_Insula_L"]
    assert cohort.Y["diagnosis"].to_dict() == {"a": "2", "b": "1", "c": "1", "d": "2"}


def test_views_line_up_by_region(write):
    cohort = read(write(TABLE), views=VIEWS, clinical="moca", classes={2: "NC", 1: "PD"})
    np.testing.assert_allclose(cohort.X.loc["a"], [0.11, 0.12, 0.21, 0.22])
    assert list(cohort.labels.values()) == ["Insula_L", "Insula_R"] * 2
    assert cohort.coordinates["x"].gt(0).tolist() == [False, True]
    assert cohort.Y["diagnosis"].cat.categories.tolist() == ["NC", "PD"]
    np.testing.assert_array_equal(cohort.clinical["moca"], [29, 24, np.nan, 28])


def test_complete_cases(write):
    cohort = read(write(TABLE), views=VIEWS, clinical="moca", complete_cases=True)
    assert cohort.X.index.tolist() == ["a", "b", "d"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": [1, 3]}, "No subject is in class 3"),
        ({"classes": [1]}, "from 2 to 20 classes"),
        ({"views": {"GM": "gm_*", "WM": "wm_Insula_*"}}, "views need the same regions"),
        ({"views": {"GM": "gm_total"}}, "needs one \\*"),
        ({"clinical": "dx"}, "is the label"),
    ],
)
def test_mistaken_settings_are_refused(write, options, message):
    with pytest.raises(ValueError, match=message):
        read(write(TABLE), **options)


def test_a_code_for_no_value_is_not_a_class(write):
    with pytest.raises(ValueError, match="column 'dx', row 6: '-9999' looks like a code"):
        read(write(TABLE.replace("e,,", "e,-9999,")))


def test_a_new_subject_needs_no_label(write):
    cohort = read(write(TABLE), views=VIEWS, clinical="moca")
    new = write(
        "id,moca,wm_Insula_L,wm_Insula_R,gm_Insula_L,gm_Insula_R\nz,20,3,4,1,2\n", "new.csv"
    )
    assert read_subjects(new, like=cohort).to_numpy().tolist() == [[1, 2, 3, 4]]
    assert read_subjects(new, like=cohort, clinical=True).to_numpy().tolist() == [[1, 2, 3, 4, 20]]


def test_abides_own_files_give_the_abide_cohort():
    folder = Path(os.environ.get("MTLREPRO_DATA", "")) / "abide"
    if not folder.is_dir():
        pytest.skip("ABIDE is not in the folder that MTLREPRO_DATA names")
    cohort = read_diagnosis(
        [*folder.glob("*.csv"), *sorted(folder.glob("*aparc*"))],
        subject="SUB_ID",
        label="DX_GROUP",
        views={measure: f"*_{measure}" for measure in ("thickness", "area", "volume")},
        match_numbers=True,
    )
    expected = load("abide").X
    assert cohort.X.shape == (1035, 204)
    np.testing.assert_allclose(cohort.X.loc[expected.index, expected.columns], expected)
