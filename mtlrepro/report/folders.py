"""Replace a folder of output whole or not at all, and never harm a file that we did not make.

Each published folder lists its files, with their checksums, in a manifest. Anything else in it
belongs to the user, and is carried over to the next version of the folder.
"""

import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

MANIFEST = ".mtlrepro.json"
STAGING_PREFIX = ".mtlrepro-staging-"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """Lock ``out``, and lend a folder on its file system from which to publish."""
    out.mkdir(parents=True, exist_ok=True)
    with _lock(out):
        for abandoned in out.glob(f"{STAGING_PREFIX}*"):
            _roll_back(abandoned, out)
        stage = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=out))
        try:
            yield stage
        finally:
            _roll_back(stage, out)


def publish(stage: Path, out: Path, names: list[str]) -> None:
    """Move the named folders from ``stage`` to ``out``: all of them, or none."""
    for name in names:
        _prepare(stage / name, out / name)
    journal = stage / "journal"
    write_files(journal, {f"{name}/moving": b"" for name in names})
    for name in names:
        (out / name).parent.mkdir(exist_ok=True)
        if (out / name).exists():
            (out / name).rename(journal / name / "previous")
        (stage / name).rename(out / name)
    journal.rename(stage / "replaced")


def check_replaceable(folder: Path) -> None:
    """Refuse a folder that is someone else's, or in which one of our files has been edited."""
    made = _manifest(folder)
    if folder.is_symlink() or folder.is_file() or (not made and _files(folder)):
        raise FileExistsError(f"{folder} was not made by mtlrepro: move it, or use another folder")
    for name, digest in made.items():
        if (folder / name).is_file() and checksum(folder / name) != digest:
            raise FileExistsError(f"{folder / name} has been edited: move it or delete it")


def read_files(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _files(folder)}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _lock(out: Path) -> AcquireReturnProxy:
    lock = FileLock(out / ".mtlrepro.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another run that is writing to {out}", file=sys.stderr, flush=True)
        return lock.acquire()


def _prepare(new: Path, old: Path) -> None:
    check_replaceable(old)
    made = {name: checksum(new / name) for name in _files(new)}
    (new / MANIFEST).write_text(json.dumps(made, indent=0))
    for name in _files(old) - _manifest(old).keys():
        if (new / name).exists():
            raise FileExistsError(f"{old / name} was not made by mtlrepro: move it or delete it")
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, new / name, follow_symlinks=False)
    for path in old.rglob("*"):
        if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            (new / path.relative_to(old)).mkdir(parents=True, exist_ok=True)


def _roll_back(stage: Path, out: Path) -> None:
    """Undo a `publish` that was cut short, and remove the staging folder."""
    for marker in list((stage / "journal").rglob("moving")):
        name = marker.parent.relative_to(stage / "journal")
        if not (stage / name).exists() and (out / name).exists():
            (out / name).rename(stage / name)
        if (marker.parent / "previous").exists():
            (marker.parent / "previous").rename(out / name)
    if (stage / "journal").exists():
        shutil.rmtree(stage / "journal")
    shutil.rmtree(stage)


def _files(folder: Path) -> set[str]:
    paths = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    return {path.relative_to(folder).as_posix() for path in paths} - {MANIFEST}


def _manifest(folder: Path) -> dict[str, str]:
    """Our files and their checksums. Without a legible manifest, no file counts as ours."""
    try:
        return json.loads((folder / MANIFEST).read_text())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
