"""Compile kernels with numba and cache them on disk."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
# Without reference counting, a prox on a short row is twice as fast.
NO_ALLOCATION = {"_nrt": False}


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


def _compiled(function: Callable[..., Any], compiler: Any, *signature: str, **options: bool) -> Any:
    has_source = Path(function.__code__.co_filename).exists()  # not so at a prompt
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        return compiler(*signature, cache=has_source, **OPTIONS, **options)(function)
    finally:
        config.CACHE_DIR = theirs


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call."""
    return _compiled(function, numba.njit, nogil=True)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small function into its callers. It may not make an array."""
    return _compiled(function, numba.njit, forceinline=True, **NO_ALLOCATION)


def row_norm(function: Callable[..., float]) -> Any:
    """Compile ``norm(row, constants)`` for the solvers. It may not make an array."""
    return Argument(function, "f8(f8[::1], f8[::1])")


def row_prox(function: Callable[..., None]) -> Any:
    """Compile ``prox(row, step, constants, scratch)``, which overwrites the row, for the solvers.

    It may not make an array; `scratch` is one of the row's length, for it to use.
    """
    return Argument(function, "void(f8[::1], f8, f8[::1], f8[::1])")


class Argument:
    """A compiled function that a cached kernel can take, and a worker process can receive."""

    def __init__(self, function: Callable[..., Any], signature: str) -> None:
        self.__wrapped__, self.signature = function, signature
        self.compiled = _compiled(function, numba.cfunc, signature, **NO_ALLOCATION)
        self._numba_type_ = numba.typeof(self.compiled)  # or numba works it out at every call

    def __wrapper_address__(self) -> int:
        return self.compiled.address

    def __reduce__(self) -> tuple[Any, ...]:
        return Argument, (self.__wrapped__, self.signature)
