"""A cache on disk, keyed by the arguments of a call and the code that answers it.

An entry holds the returned value and nothing else. Arguments, which may be private rows, leave
only their hash: that is why this is not `joblib.Memory`, which writes them out.
"""

import ast
import functools
import inspect
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType
from typing import Any

import joblib
import platformdirs

LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scipy")


def cache_folder() -> Path:
    """Return the folder that MTLREPRO_CACHE names, or else the user's own cache folder."""
    return Path(os.environ.get("MTLREPRO_CACHE") or platformdirs.user_cache_path("mtlrepro"))


def entry_for(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Path:
    """Return the file that holds, or will hold, `function(*arguments)`."""
    call = (code_fingerprint(function.__module__), function.__qualname__, arguments)
    return cache_folder() / "fits" / joblib.hash(call, hash_name="sha1")


def read(entry: Path) -> Any | None:
    """Return the stored value, or None if it is absent or fails zlib's checksum."""
    try:
        return pickle.loads(zlib.decompress(entry.read_bytes()))
    except (FileNotFoundError, zlib.error):
        return None


def write(entry: Path, value: Any) -> None:
    """Store a value, so that other processes see all of it or none of it."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    draft = entry.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(zlib.compress(pickle.dumps(value)))
        draft.replace(entry)
    finally:
        draft.unlink(missing_ok=True)


@functools.cache
def code_fingerprint(module_name: str) -> str:
    """Hash a module, all that it imports from this package, and the numerical libraries."""
    code: dict[str, str] = {}
    pending = [sys.modules[module_name]]
    while pending:
        module = pending.pop()
        if module.__name__ not in code:
            tree = _WithoutDocstrings().visit(ast.parse(inspect.getsource(module)))
            code[module.__name__] = ast.dump(tree)
            pending += filter(_is_ours, _imported_modules(tree, module.__package__))
    return joblib.hash((code, [metadata.version(library) for library in LIBRARIES]))


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _is_ours(module: ModuleType) -> bool:
    return module.__name__.startswith("mtlrepro")


def _imported_modules(tree: ast.AST, package: str | None) -> Iterator[ModuleType]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (import_module(a.name) for a in node.names if a.name.startswith("mtlrepro"))
        elif isinstance(node, ast.ImportFrom):
            name = util.resolve_name("." * node.level + (node.module or ""), package)
            if name.startswith("mtlrepro"):
                yield (source := import_module(name))
                # A package exports names lazily, so follow each to the file that defines it.
                members = (getattr(source, a.name, None) for a in node.names)
                yield from filter(None, map(inspect.getmodule, members))
