import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtlrepro.datasets import is_available, load, names


def load_or_skip(name):
    if not is_available(name):
        pytest.skip(f"{name} has not been downloaded")
    return load(name)


@pytest.mark.parametrize("name", names())
def test_each_cohort_is_what_the_catalogue_says(name):
    cohort = load_or_skip(name)
    assert cohort.name == name
    assert name in names(cohort.kind, cohort.origin)
    assert set(cohort.labels) <= set(cohort.X)


def test_names_by_kind_and_origin():
    assert names("progression", "open") == ["pbc", "dlbs", "paquid"]
    assert names("diagnosis") == ["sim-ppmi", "pd-speech", "abide"]


@pytest.mark.parametrize("function", [load, is_available])
def test_an_unknown_name_lists_the_known_ones(function):
    with pytest.raises(ValueError, match=r"no cohort named 'pcb'\. Choose from sim-mmse"):
        function("pcb")


def test_pbc_takes_the_nearest_visit_and_nothing_from_the_future():
    cohort = load("pbc")
    # Patient 2 was seen on days 0, 182, 365, 768 and 1790.
    assert np.exp(cohort.baseline[2]) == pytest.approx(1.1)
    np.testing.assert_allclose(np.exp(cohort.Y.loc[2]), [0.8, 1.0, 1.9, np.nan, np.nan])
    assert not {"futime", "status", "bili"} & set(cohort.X)


@pytest.mark.parametrize(
    ("name", "shape", "counts", "ridge_nmse"),
    [
        ("pbc", (312, 15), [256, 241, 193, 141, 116], (0.15, 0.75)),
        ("dlbs", (464, 61), [323, 212], (0.2, 0.4)),
        ("paquid", (500, 8), [376, 326, 268, 228, 177], (0.45, 0.8)),
    ],
)
def test_progression_cohorts(name, shape, counts, ridge_nmse):
    """Rows joined wrongly would give an error near 1, and a leak from the future one near 0."""
    cohort = load_or_skip(name).with_baseline_feature()
    assert cohort.X.shape == shape
    assert cohort.Y.count().tolist() == counts
    ridge = make_pipeline(SimpleImputer(), StandardScaler(), RidgeCV(np.logspace(-2, 4, 13)))
    for _, scores in cohort.Y.items():
        y = scores.dropna()
        folds = KFold(10, shuffle=True, random_state=0)
        predicted = cross_val_predict(ridge, cohort.X.loc[y.index], y, cv=folds)
        assert ridge_nmse[0] < np.mean((predicted - y) ** 2) / y.var() < ridge_nmse[1]


@pytest.mark.parametrize(
    ("name", "counts", "n_views", "n_regions"),
    [("pd-speech", [64, 188], 12, 36), ("abide", [496, 323, 87, 35], 3, 68)],
)
def test_diagnosis_cohorts(name, counts, n_views, n_regions):
    cohort = load_or_skip(name)
    assert cohort.Y["diagnosis"].value_counts(sort=False).tolist() == counts
    regions = [cohort.labels[column] for column in cohort.X]
    assert len(set(regions)) == n_regions
    assert regions == n_views * regions[:n_regions]
    for view, columns in zip(cohort.views, np.reshape(list(cohort.X), (n_views, -1)), strict=True):
        assert all(view in column for column in columns)


def test_abide_codes_for_missing_values_are_gone():
    cohort = load_or_skip("abide")
    assert cohort.X.min(axis=None) > 0 and cohort.clinical.min(axis=None) > 0
