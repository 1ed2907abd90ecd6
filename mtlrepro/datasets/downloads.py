"""Files fetched on request, and checked against the checksums in data/downloads.csv."""

import os
from pathlib import Path

import pandas as pd
import platformdirs
import pooch

from mtlrepro.datasets.shipped import FOLDER

REGISTRY = FOLDER / "downloads.csv"


def data_home() -> Path:
    """The folder that MTLREPRO_DATA names, or else one in the user's cache."""
    default = platformdirs.user_cache_path("mtlrepro", appauthor=False) / "data"
    return Path(os.environ.get("MTLREPRO_DATA") or default).expanduser()


def is_downloaded(cohort: str) -> bool:
    """Whether all of a cohort's files are here and intact. True if it needs none."""
    paths = ((data_home() / cohort / file, sha256) for file, sha256, _ in _files(cohort))
    return all(path.is_file() and pooch.file_hash(str(path)) == sha256 for path, sha256 in paths)


def fetch(cohort: str) -> dict[str, Path]:
    """A cohort's files by name. Those that are absent or damaged are downloaded first."""
    folder = data_home() / cohort
    return {file: _retrieve(folder / file, sha256, url) for file, sha256, url in _files(cohort)}


def _files(cohort: str) -> list[list[str]]:
    registry = pd.read_csv(REGISTRY)
    return registry.loc[registry["cohort"] == cohort, ["file", "sha256", "url"]].values.tolist()


def _retrieve(path: Path, sha256: str, url: str) -> Path:
    # pooch writes to a temporary file, and moves it into place only once the checksum agrees.
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent))
    except PermissionError:
        cause = "the folder cannot be written to"
    except OSError as error:
        # The errors of requests are OSErrors with no errno, and with pages of detail.
        cause = error.strerror or f"the transfer failed ({type(error).__name__})"
    except ValueError:
        cause = "what arrived does not match its checksum"
    raise OSError(
        f"Could not download {url} into {path.parent}: {cause}. Try again, save the file there"
        " yourself, or set MTLREPRO_DATA to another folder."
    )
