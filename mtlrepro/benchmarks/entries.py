"""What a user waits for: each public entry on a small and a large input, and a fresh process."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import mtlrepro
from mtlrepro import datasets
from mtlrepro.benchmarks.race import best_time, timed
from mtlrepro.benchmarks.works import afresh
from mtlrepro.evaluation.scaling import standardise
from mtlrepro.evaluation.stability import stability_selection
from mtlrepro.papers import wang

WARM_UP = 1000  # subjects
FIRST_FIT = """
import numpy as np, mtlrepro
X = np.random.default_rng(0).normal(size=(309, 327))
mtlrepro.FusedSparseGroupLasso(0.001, 0.001, 0.001).fit(X, X[:, :5] + X[:, 5:10] ** 2)
"""
OTHER_FITS = """
mtlrepro.TaskwiseRidge().fit(X, X[:, :5])
mtlrepro.TaskwiseLasso().path(X, X[:, :5], [0.2, 0.1])
mtlrepro.SparseLowRank(n_views=3).fit(X, X[:, 0])
mtlrepro.CappedSVC().fit(X[:, :20], X[:, 0] > 0)
"""
WIDE_PATH = """
import numpy as np, mtlrepro
from mtlrepro.benchmarks.cases import make_case
case = make_case("very wide", 0)
alphas = np.linalg.norm(case.correlations, axis=1).max() * case.shares
mtlrepro.TemporalGroupLasso(1).path(case.X, case.Y, alphas)
"""
# A process inherits the peak of the one that starts it, so a small one stands in between.
PEAK = """
import resource, subprocess
subprocess.run([sys.executable, "-c", {code!r}], check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_entries(n_subjects: int, seed: int) -> pd.Series:
    """Seconds for each entry, on simulated cohorts with the papers' features."""
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for _, work in _entries(min(n_subjects, WARM_UP), seed, Path(folder)):
            work()  # compile, or load the kernels
        entries = _entries(n_subjects, seed, Path(folder))
        return pd.Series({name: best_time(work, timed(work).seconds) for name, work in entries})


def _entries(n_subjects: int, seed: int, folder: Path) -> list[tuple[str, Callable[[], Any]]]:
    return [*_progression(n_subjects, seed, folder), *_diagnosis(n_subjects, seed)]


def _progression(
    n_subjects: int, seed: int, folder: Path
) -> Iterator[tuple[str, Callable[[], Any]]]:
    simulate = partial(datasets.make_progression, n_subjects=n_subjects, seed=seed)
    cohort = simulate()
    X, Y = standardise(cohort.X.to_numpy(), cohort.X.to_numpy()), cohort.Y.to_numpy()
    fused = mtlrepro.FusedSparseGroupLasso(0.05, 0.05, 0.1).fit(X, Y)
    others = (
        mtlrepro.TaskwiseRidge(),
        mtlrepro.TaskwiseLasso(0.1),
        mtlrepro.TemporalGroupLasso(0.2, 1),
    )
    yield "make_progression", simulate
    for model in (*others, fused):
        yield f"{type(model).__name__}.fit", partial(clone(model).fit, X, Y)
    yield "predict", partial(fused.predict, X)
    yield "PathSearchCV.fit, cFSGL, automatic grid", partial(mtlrepro.PathSearchCV(fused).fit, X, Y)
    yield "stability_selection, 100 halves", partial(stability_selection, fused, X, Y)
    table = folder / "cohort.csv"
    pd.concat([cohort.X, cohort.Y], axis="columns").to_csv(table, index_label="id")
    yield (
        "read_progression",
        partial(datasets.read_progression, table, subject="id", target=list(cohort.Y)),
    )


def _diagnosis(n_subjects: int, seed: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    cohort = datasets.make_diagnosis([n_subjects // 4] * 4, seed=seed)
    X, labels = standardise(cohort.X.to_numpy(), cohort.X.to_numpy()), cohort.Y.iloc[:, 0]
    selector = mtlrepro.SparseLowRank(n_views=3, n_features_to_select=40).fit(X, labels)
    yield "SparseLowRank.fit", partial(selector.fit, X, labels)
    yield (
        "CappedSVC.fit, 40 features",
        partial(mtlrepro.CappedSVC().fit, selector.transform(X), labels),
    )


def time_new_processes() -> pd.Series:
    """Seconds from the command to its end, with an empty and then a warm cache of kernels."""
    with tempfile.TemporaryDirectory() as cache:
        python = partial(_python, NUMBA_CACHE_DIR=cache)
        seconds = {"Compile every kernel": timed(partial(python, FIRST_FIT + OTHER_FITS)).seconds}
        for name, code in {
            "Import and first fit": FIRST_FIT,
            "mtlrepro --help": "from mtlrepro.cli import main; sys.argv[1:] = ['--help']; main()",
        }.items():
            seconds[name] = min(timed(partial(python, code)).seconds for _ in range(3))
    return pd.Series(seconds)


def wide_path_bytes() -> int:
    """The peak memory of a process that simulates the very wide case and solves its path."""
    return int(_python(PEAK.format(code=WIDE_PATH)))


def time_workers(n_repeats: int, seed: int) -> pd.Series:
    """Seconds for Table I on sim-mmse, with an empty cache of fits and workers already started."""

    def table1(repeats: int, n_jobs: int) -> float:
        plan = wang.Plan(repeats, seed, n_jobs=n_jobs)
        return timed(
            partial(afresh, lambda: wang.table1([datasets.load("sim-mmse")], plan))
        ).seconds

    return pd.Series(
        {n_jobs: (table1(1, n_jobs), table1(n_repeats, n_jobs))[1] for n_jobs in (1, 2)}
    )


def _python(code: str, **variables: str) -> str:
    command = [sys.executable, "-c", f"import sys\n{code}"]
    return subprocess.check_output(command, env=os.environ | variables, text=True)
