"""Compile kernels with numba and cache them on disk."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
OPTIONS = {"cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def _cache_folder() -> Path:
    """A folder named after all the kernels' sources.

    numba watches only a kernel's own file, and would run stale copies of the kernels it calls.
    """
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("penalties/*.py"), *package.glob("solvers/*.py")])
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mtlrepro")
    return Path(root, "kernels", digest[:16])


CACHE_FOLDER = _cache_folder()


def _cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        return compiler(function)
    finally:
        numba.config.CACHE_DIR = theirs


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call."""
    return _cached(numba.njit(nogil=True, **OPTIONS), function)


def row_norm(function: Callable[..., float]) -> Any:
    """Compile ``norm(row, constants)`` so that a solver can take it as an argument."""
    return _cached(numba.cfunc("f8(f8[::1], f8[::1])", **OPTIONS), function)


def row_prox(function: Callable[..., None]) -> Any:
    """Compile ``prox(row, step, constants, scratch)``, which overwrites the row, likewise."""
    return _cached(numba.cfunc("void(f8[::1], f8, f8[::1], f8[::1])", **OPTIONS), function)
