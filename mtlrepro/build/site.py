"""Make the site: execute the chapters, fill the pages, and hand them to Jupyter Book."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode

from mtlrepro.build import notebooks
from mtlrepro.build.errors import BuildError
from mtlrepro.build.kernel import Kernel
from mtlrepro.build.pages import Pages
from mtlrepro.build.sources import find_exhibits, find_pages, is_chapter
from mtlrepro.report.folders import write_files

COLAB_SETUP = """\
import sys

if "google.colab" in sys.modules:
    %pip install --quiet git+{url}"""


def make(
    source: Path,
    saved: Mapping[str, Path],
    kernel: Kernel,
    target: Path,
    preview: Sequence[Path] = (),
) -> None:
    """Write the site to ``target``. A preview holds only some pages, and forgives warnings."""
    book = source.resolve() / "book"
    pages = [page.resolve() for page in preview] or find_pages(source.resolve())
    config = _read_config(source)
    filler = Pages(find_exhibits(source), saved)
    files = _assets(book) | _results(saved)
    files |= {_name(p, book): filler.fill(p).encode() for p in pages if not is_chapter(p)}
    files["_config.yml"] = yaml.safe_dump(config).encode()
    files["_toc.yml"] = _contents(source, [_name(page, book) for page in pages if preview])

    # Results that were saved from JupyterLab come without their notebook.
    kept = [path for folder in saved.values() for path in folder.glob("notebook.ipynb")]
    executed = {f"notebooks/{path.parent.name}.ipynb": _folded(path) for path in kept}
    for page in filter(is_chapter, pages):
        name = _name(page.with_suffix(".ipynb"), book)
        with tempfile.TemporaryDirectory() as scratch:
            executed[name] = kernel.execute(
                page.stem, notebooks.read_chapter(page), Path(scratch), {}
            )
    files |= {name: nbformat.writes(notebook).encode() for name, notebook in executed.items()}

    # Sphinx pickles absolute paths, so it works outside the output folder.
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        _run_jupyter_book(Path(folder), strict=not preview)
        shutil.copytree(Path(folder, "_build", "html"), target, copy_function=shutil.copyfile)
    url = config["repository"]["url"]
    write_files(target / "_sources", {name: _download(nb, url) for name, nb in executed.items()})


def _name(path: Path, book: Path) -> str:
    return path.relative_to(book).as_posix()


def _read_config(source: Path) -> dict:
    """The book's settings, with buttons that lead to its repository only if it has one."""
    config = yaml.safe_load((source / "_config.yml").read_bytes())
    if not config["repository"]["url"]:
        config["launch_buttons"] = {}
        config["html"]["use_repository_button"] = False
    return config


def _contents(source: Path, preview: list[str]) -> bytes:
    if not preview:
        # The folder book/ is the root of the site.
        return (source / "_toc.yml").read_bytes().replace(b" book/", b" ")
    root, *others = preview
    chapters = {"chapters": [{"file": name} for name in others]} if others else {}
    return yaml.safe_dump({"format": "jb-book", "root": root, **chapters}).encode()


def _assets(book: Path) -> dict[str, bytes]:
    paths = [path for path in book.rglob("*") if path.is_file() and path.suffix != ".md"]
    return {_name(path, book): path.read_bytes() for path in paths}


def _results(saved: Mapping[str, Path]) -> dict[str, bytes]:
    return {
        f"results/{name}/{file.name}": file.read_bytes()
        for name, folder in saved.items()
        for file in folder.glob("*.*")
    }


def _folded(path: Path) -> NotebookNode:
    """An executed exhibit as a page outside the contents, with only its parameters unfolded."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.update(orphan=True, nosearch=True)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.tags:
            cell.metadata.tags.append("hide-input")
    return notebook


def _download(notebook: NotebookNode, url: str) -> bytes:
    notebook = notebooks.for_jupyter(notebook)
    if url:
        notebook.cells.insert(1, nbformat.v4.new_code_cell(COLAB_SETUP.format(url=url)))
    return nbformat.writes(notebook).encode()


def _run_jupyter_book(folder: Path, strict: bool) -> None:
    print("Jupyter Book", file=sys.stderr, flush=True)
    program = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    options = ["--warningiserror", "--keep-going"] if strict else []
    done = subprocess.run(
        [*program, "build", ".", "--quiet", *options], cwd=folder, capture_output=True, text=True
    )
    warnings = done.stderr.partition("Traceback")[0].strip() or done.stderr
    print(warnings.replace(str(folder), "book"), end="\n" * bool(warnings), file=sys.stderr)
    if done.returncode:
        raise BuildError("Jupyter Book failed, for the reasons above")
