"""Compile the solvers' kernels before the first build, so that no two processes do the same."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from mtlrepro.penalties.jit import CACHE_FOLDER

DATA = "import numpy as np, mtlrepro as m; X = np.random.default_rng(0).normal(size=(60, 30))"
# A fit for each solver, the slowest to compile first.
FITS = (
    "m.FusedSparseGroupLasso().fit(X, X[:, :3]); m.TaskwiseLasso().path(X, X[:, :3], [0.2, 0.1])",
    "m.LowRankRegressor().fit(X, X[:, :3])",
    "m.SparseLowRank(n_views=3).fit(X, X[:, 0])",
    "m.CappedSVC().fit(X, X[:, 0] > 0)",
)


def compile_kernels(n_processes: int) -> None:
    """Share the solvers among some processes. Left alone, every worker would compile them all."""
    if any(CACHE_FOLDER.rglob("*.nbc")):
        return
    print("Compiling the solvers", file=sys.stderr, flush=True)
    commands = [[sys.executable, "-c", f"{DATA}; {fit}"] for fit in FITS]
    with ThreadPoolExecutor(n_processes) as threads:
        list(threads.map(subprocess.call, commands))
