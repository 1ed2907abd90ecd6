"""A cache on disk, keyed by the arguments of a call and the code that answers it.

An entry holds the returned value and nothing else. Arguments, which may be private rows, leave
only their hash: that is why this is not `joblib.Memory`, which writes them out.
"""

import hashlib
import os
import pickle
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import platformdirs

from mtlrepro.experiments.fingerprints import code_fingerprint


def cache_folder() -> Path:
    """Return the folder that MTLREPRO_CACHE names, or else the user's own cache folder."""
    return Path(os.environ.get("MTLREPRO_CACHE") or platformdirs.user_cache_path("mtlrepro"))


def keys_of(function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[str]:
    """A key for each call's arguments. One that they share, such as a cohort, is hashed once."""
    distinct = {id(argument): argument for call in calls for argument in call}
    hashes = {identity: joblib.hash(each, hash_name="sha1") for identity, each in distinct.items()}
    code = code_fingerprint(function.__module__), function.__qualname__
    texts = (" ".join([*code, *(hashes[id(argument)] for argument in call)]) for call in calls)
    return [hashlib.sha1(text.encode()).hexdigest() for text in texts]


def read(key: str) -> Any | None:
    """Return the stored value, or None if it is absent, unreadable or fails zlib's checksum."""
    try:
        return pickle.loads(zlib.decompress((cache_folder() / "fits" / key).read_bytes()))
    except Exception:  # unpickling can raise anything, and computing afresh is always right
        return None


def write(key: str, value: Any) -> None:
    """Store a value if the disk allows, so that other processes see all of it or none of it."""
    entry = cache_folder() / "fits" / key
    draft = entry.with_suffix(f".{uuid.uuid4().hex}")
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(zlib.compress(pickle.dumps(value)))
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)
