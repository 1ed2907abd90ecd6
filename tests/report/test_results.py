import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from mtlrepro.datasets import load
from mtlrepro.report import PRINTED, Results, origin_label, plain

SCORES = pd.DataFrame(
    {"cohort": "NA", "protocol": "corrected", "method": ["TGL", "TGL", "Lasso"]}
    | {"repeat": [0, 1, 0], "metric": "nMSE", "value": [0.25, 0.75, np.nan]}
)


@pytest.fixture(scope="module")
def pbc():
    return load("pbc")


def test_results_come_back_as_they_were_saved(tmp_path, pbc):
    results = Results("toy", {"seed": 3}, out=tmp_path, quick=True)
    results.use([pbc])
    results.add_scores(SCORES)
    results.add_facts(n_fits=np.int64(7), gaps=np.array([0.5]))
    results.add_table("table", SCORES, caption="Scores.", origin=PRINTED)
    figure = Figure(figsize=(2, 1))
    figure.suptitle(plain(r"$\notacommand$"))
    results.add_figure("plot", figure, caption="A plot.", alt="Nothing")
    results.save()

    folder = tmp_path / "results" / "toy"
    saved = Results.load(folder)
    pd.testing.assert_frame_equal(saved.scores, SCORES)
    assert saved.mean(method="TGL", metric="nMSE") == 0.5
    assert (saved.parameters, saved.quick) == ({"seed": 3}, True)
    assert saved.facts == {"n_fits": 7, "gaps": [0.5]}
    assert saved.versions["numpy"] == np.__version__
    assert saved.figures["plot"]["origin"] == "real cohort pbc"
    assert "Scores. Numbers: printed in the paper." in (folder / "table.tex").read_text()
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "plot.pdf").read_bytes().startswith(b"%PDF")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "record.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match="newer mtlrepro"):
        Results.load(tmp_path)


def test_checksum_follows_the_data(pbc):
    results = Results("toy")
    results.use([pbc, replace(pbc, name="same"), replace(pbc, Y=pbc.Y + 1e-9)])
    first, same, changed = [cohort["checksum"] for cohort in results.cohorts]
    assert first == same != changed


def test_incomplete_input_is_refused():
    results = Results("toy")
    with pytest.raises(ValueError, match="missing: protocol"):
        results.add_scores(SCORES.drop(columns="protocol"))
    with pytest.raises(ValueError, match="needs an origin"):
        results.add_table("table", SCORES, caption="Scores.")
    results.add_scores(SCORES)
    with pytest.raises(ValueError, match="no score"):
        results.mean(method="tgl")


def test_origin_tells_printed_simulated_and_real_apart(pbc):
    simulated = replace(pbc, name="sim-mmse", origin="simulated")
    label = origin_label([PRINTED, simulated, pbc])
    assert label == "printed in the paper; simulated (sim-mmse); real cohort pbc"
    invented = replace(pbc, name="invented PPMI", origin="invented")
    assert origin_label(invented) == "simulated (invented PPMI)"
