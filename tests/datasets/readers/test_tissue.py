import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from mtlrepro.datasets import read_ppmi, tissue_tables
from mtlrepro.datasets.shipped import aal_regions

LABELS = np.arange(1, 117)


def save(path, slices, step=1):
    """A volume whose slices along x each hold one value, `step` mm apart."""
    volume = np.tile(np.asarray(slices, dtype=np.float32)[:, None, None], (1, 2, 2))
    nib.Nifti1Image(volume, np.diag([step, 1, 1, 1])).to_filename(path)
    return path


def save_maps(folder, slices, prefix="wc", step=1):
    for subject in (3001, 3002):
        for tissue in (1, 2, 3):
            save(folder / f"{prefix}{tissue}PPMI_{subject}_T1.nii", slices * tissue, step)


@pytest.mark.parametrize("labels", [LABELS, aal_regions()["code"]])
def test_means_by_region_make_tables_that_read_ppmi_takes(tmp_path, write, labels):
    atlas = save(tmp_path / "aal.nii", [0, *np.repeat(labels, 3)])
    save_maps(tmp_path, np.r_[99, np.ravel(LABELS[:, None] + [-0.5, 0.5, np.nan])])
    tissue_tables(tmp_path, atlas, tmp_path)
    write("PATNO,COHORT\n3001,1\n3002,2\n")
    X = read_ppmi(tmp_path, scores=[]).X
    np.testing.assert_allclose(X.loc[3002], np.r_[LABELS, 2 * LABELS, 3 * LABELS])
    with pytest.raises(ValueError, match="already exists"):
        tissue_tables(tmp_path, atlas, tmp_path)


def test_a_region_lost_in_resampling_shifts_no_name(tmp_path):
    atlas = save(tmp_path / "aal.nii", [1, 2, *np.repeat(LABELS[2:], 2)])
    save_maps(tmp_path, np.delete(LABELS, 1), step=2)
    with pytest.warns(UserWarning, match="no voxel in Precentral_R"):
        grey = pd.read_csv(tissue_tables(tmp_path, atlas, tmp_path)[0], index_col="PATNO")
    np.testing.assert_array_equal(grey.loc[3001], [1, np.nan, *LABELS[2:]])


@pytest.mark.parametrize(
    ("prefix", "n_labels", "message"),
    [("c", 116, "subject's own space"), ("wc", 120, "The atlas has 120 labels")],
)
def test_native_maps_and_other_atlases_are_refused(tmp_path, prefix, n_labels, message):
    save_maps(tmp_path, LABELS, prefix)
    with pytest.raises(ValueError, match=message):
        tissue_tables(tmp_path, save(tmp_path / "aal.nii", range(n_labels + 1)), tmp_path)


def test_a_subject_who_lacks_a_map_is_named(tmp_path):
    save_maps(tmp_path, LABELS, "mwc")
    (tmp_path / "mwc2PPMI_3002_T1.nii").unlink()
    with pytest.raises(ValueError, match="lack one of mwc1 to mwc3: 3002"):
        tissue_tables(tmp_path, save(tmp_path / "aal.nii", LABELS), tmp_path, prefix="mwc")
