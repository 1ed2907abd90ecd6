"""Build from private folders, and search every byte of the output for what was planted in them."""

import base64
import contextlib
import io
import pickle
import re
import shutil
import zlib

import numpy as np
import pytest

from mtlrepro.cli import SOURCE, main
from mtlrepro.datasets import resolve, write_invented_adni, write_invented_ppmi
from tests.build.tiny_book import write_book

FIRST_ID = 7_654_001
SECRET_FOLDER = "dr-secret"
NOTEBOOKS = ["wang_table1", "lei_fig2"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A user's folder, after a build that worked and a run that failed on a subject's row."""
    home = tmp_path_factory.mktemp(SECRET_FOLDER)
    write_invented_adni(home / "adni", n_subjects=90, first_id=FIRST_ID)
    write_invented_ppmi(home / "ppmi", n_subjects=240, first_id=FIRST_ID)
    for study in ["adni", "ppmi"]:
        (home / study / "INVENTED.txt").unlink()  # so that they pass for real downloads
    source = write_book(home / "source")
    for name in NOTEBOOKS:
        shutil.copy(SOURCE / "notebooks" / f"{name}.ipynb", source / "notebooks")
    (source / "book" / "chapter.md").write_text(
        "# Real notebooks\n" + "".join(f"<< regenerate({name!r}) >>\n" for name in NOTEBOOKS)
    )
    options = ["--quick", "--source", str(source), "--out", str(home / "out")]
    data = ["--wang", str(home / "adni"), "--lei", str(home / "ppmi")]
    assert main(["build", *data, "--n-jobs", "1", *options]) == 0

    failure = ["-p", "then", "raise KeyError(cohort.X.iloc[0].to_string(), cohort.X.index, data)"]
    with contextlib.redirect_stderr(io.StringIO()) as terminal:
        assert main(["run", "wang_toy", "-p", "data", str(home / "adni"), *failure, *options]) == 1
    assert str(FIRST_ID)[:4] in terminal.getvalue()
    return home


@pytest.fixture(scope="module")
def cohorts(home):
    return [*resolve(str(home / "adni"), "progression"), *resolve(str(home / "ppmi"), "diagnosis")]


@pytest.fixture(scope="module")
def find_leaks(cohorts):
    """A function that returns the ids, values and paths that some bytes hold."""
    ids = np.unique(np.concatenate([cohort.X.index.astype(int) for cohort in cohorts]))
    values = np.concatenate([cohort.X.iloc[:5].to_numpy(float).ravel() for cohort in cohorts])
    # Short numbers turn up anywhere by chance.
    values = np.array([value for value in values.tolist() if len(repr(value).strip("0.")) >= 7])
    assert len(values) > 100
    texts = {str(number).encode() for number in [*ids.tolist(), *values.tolist()]}
    words = np.concatenate([ids.astype(np.int64), ids.astype(float).view(np.int64)])
    words = np.concatenate([words, values.view(np.int64)])

    def find(content):
        leaks = texts.intersection(re.findall(rb"\d+(?:\.\d+)?", content))
        for offset in range(min(8, len(content))):
            found = np.frombuffer(content, np.int64, (len(content) - offset) // 8, offset)
            leaks.update(found[np.isin(found, words)].tolist())
        return leaks | set(re.findall(SECRET_FOLDER.encode(), content))

    return find


def layers(content):
    """A file's bytes, and what they hold compressed (the cache, PDFs) or in base64 (images)."""
    yield content
    for start in [0, *(found.end() for found in re.finditer(rb"\bstream\r?\n", content))]:
        with contextlib.suppress(zlib.error):
            yield zlib.decompressobj().decompress(content[start:])
    yield from map(base64.b64decode, re.findall(rb";base64,([\w+/=]+)", content))


def test_the_search_finds_a_leak_in_any_form(home, cohorts, find_leaks):
    rows = cohorts[0].X.iloc[:5]
    for leak in [
        rows.to_csv(index=False).encode(),
        rows.index.to_series().to_json().encode(),
        zlib.compress(pickle.dumps(rows.to_numpy())),
        b"data:;base64," + base64.b64encode(bytes(home)),
    ]:
        assert any(find_leaks(layer) for layer in layers(leak))


def test_nothing_under_the_output_folder_holds_an_id_a_value_or_a_path(home, find_leaks):
    out = home / "out"
    assert list(out.glob("cache/fits/*"))
    # MathJax, copied as it is, is 24 MB of numbers.
    files = [path for path in out.rglob("*") if path.is_file() and "mathjax" not in path.parts]
    leaks = {str(path): set().union(*map(find_leaks, layers(path.read_bytes()))) for path in files}
    assert not {name: found for name, found in leaks.items() if found}


def test_the_cache_holds_nothing_with_a_row_for_each_subject(home, cohorts):
    shapes = set()

    class ShapeRecorder(pickle.Pickler):
        def reducer_override(self, value):
            if isinstance(value, np.ndarray):
                shapes.update(value.shape)
            return NotImplemented

    for entry in home.glob("out/cache/fits/*"):
        ShapeRecorder(io.BytesIO()).dump(pickle.loads(zlib.decompress(entry.read_bytes())))
    assert shapes and not shapes & {len(cohort.X) for cohort in cohorts}


def test_pages_name_the_cohort_and_hide_its_path(home):
    page = (home / "out" / "html" / "index.html").read_text()
    assert "real cohorts ADNI" in page and "YOUR_DATA" in page
