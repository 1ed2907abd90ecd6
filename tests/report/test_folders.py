import errno
import itertools
import os
import threading
from pathlib import Path

import pytest

from mtlrepro.report import folders

NAMES = ["results/a", "html"]


def publish(out, text, file="page.txt"):
    with folders.staging(out) as stage:
        folders.write_files(stage, {f"{name}/{file}": text.encode() for name in NAMES})
        folders.publish(stage, out, NAMES)


def contents(out):
    return {(out / name / "page.txt").read_text() for name in NAMES}


def test_stale_files_go_and_the_users_stay(tmp_path):
    publish(tmp_path, "old", file="stale.txt")
    folders.write_files(tmp_path, {"html/mine/notes.txt": b"mine", "results/b": b"mine"})
    (tmp_path / "html/empty").mkdir()
    publish(tmp_path, "new")
    assert contents(tmp_path) == {"new"} and (tmp_path / "html/empty").is_dir()
    assert not (tmp_path / "html/stale.txt").exists()
    assert (tmp_path / "html/mine/notes.txt").read_text() == "mine"
    assert (tmp_path / "results/b").read_text() == "mine"


@pytest.mark.parametrize("earlier", [None, "page.txt", "other.txt"])
def test_a_users_file_is_never_overwritten(tmp_path, earlier):
    if earlier:
        publish(tmp_path, "old", file=earlier)
    folders.write_files(tmp_path, {"html/page.txt": b"mine"})
    with pytest.raises(FileExistsError, match="move it"):
        publish(tmp_path, "new")
    assert (tmp_path / "html/page.txt").read_text() == "mine"


def test_a_folder_whose_manifest_is_damaged_is_named_and_left_alone(tmp_path):
    publish(tmp_path, "old")
    (tmp_path / "html" / folders.MANIFEST).write_text("{")
    with pytest.raises(FileExistsError, match="html was not made by mtlrepro"):
        publish(tmp_path, "new")
    assert contents(tmp_path) == {"old"}


@pytest.mark.parametrize("step", range(5))
@pytest.mark.parametrize("how", ["full disk", "killed"])
def test_failing_at_any_step_of_publishing_leaves_the_old_version(tmp_path, step, how):
    publish(tmp_path, "old")
    rename, calls = Path.rename, itertools.count()

    def failing_rename(path, target):
        call = next(calls)
        # A killed process cleans nothing up, so the next one must.
        if call == step or (call > step and how == "killed"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(path, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "rename", failing_rename)
        with pytest.raises(OSError, match="No space"):
            publish(tmp_path, "new")
    if how == "killed":
        with folders.staging(tmp_path):
            pass
    assert contents(tmp_path) == {"old"}
    assert not list(tmp_path.glob(f"{folders.STAGING_PREFIX}*"))


def test_a_second_run_waits_for_the_first(tmp_path):
    second = threading.Thread(target=publish, args=(tmp_path, "second"))
    with folders.staging(tmp_path) as stage:
        second.start()
        second.join(0.3)
        assert second.is_alive() and stage.exists()
    second.join()
    assert contents(tmp_path) == {"second"}
