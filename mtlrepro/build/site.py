"""Make the site: execute the chapters, fill the pages, and hand them to Jupyter Book."""

import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from sphinx.util.console import strip_colors

from mtlrepro.build import notebooks
from mtlrepro.build.errors import BuildError
from mtlrepro.build.kernel import Kernel
from mtlrepro.build.pages import Pages
from mtlrepro.build.sources import find_exhibits, find_pages, is_chapter
from mtlrepro.report.folders import read_files, write_files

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
    if strays := [page for page in pages if not (page.is_relative_to(book) and page.is_file())]:
        raise ValueError(f"{strays[0]} is not a page in {book}. --source names another book")
    config = _read_config(source)
    filler = Pages(find_exhibits(source), saved)
    texts = {_name(page, book): filler.fill(page) for page in pages if not is_chapter(page)}

    executed = _executed_exhibits(saved)
    for page in filter(is_chapter, pages):
        executed[_name(page.with_suffix(".ipynb"), book)] = _execute_chapter(page, kernel)
    texts |= {name: nbformat.writes(notebook) for name, notebook in executed.items()}

    files = _assets(book, saved) | {
        "_config.yml": yaml.safe_dump(config).encode(),
        "_toc.yml": _contents(source, [_name(page, book) for page in pages if preview]),
    }
    for name, text in texts.items():
        files[name] = _relink(text, posixpath.dirname(name), executed).encode()
    write_files(target, _run_jupyter_book(files, strict=not preview))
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


def _assets(book: Path, saved: Mapping[str, Path]) -> dict[str, bytes]:
    files = {name: data for name, data in read_files(book).items() if not name.endswith(".md")}
    for exhibit, folder in saved.items():
        files |= {f"results/{exhibit}/{name}": data for name, data in read_files(folder).items()}
    return files


def _execute_chapter(page: Path, kernel: Kernel) -> NotebookNode:
    with tempfile.TemporaryDirectory() as scratch:
        return kernel.execute(page.stem, notebooks.read_chapter(page), Path(scratch), {})


def _executed_exhibits(saved: Mapping[str, Path]) -> dict[str, NotebookNode]:
    # Results that were saved from JupyterLab come without their notebook.
    kept = [path for folder in saved.values() for path in folder.glob("notebook.ipynb")]
    return {f"notebooks/{path.parent.name}.ipynb": _folded(path) for path in kept}


def _folded(path: Path) -> NotebookNode:
    """An executed exhibit as a page outside the contents, with only its parameters unfolded."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.update(orphan=True, nosearch=True)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.tags:
            cell.metadata.tags.append("hide-input")
    return notebook


def _relink(text: str, folder: str, executed: Container[str]) -> str:
    """Follow links to chapters, which are written as Markdown and reach Sphinx as notebooks."""

    def follow(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(folder, f"{link[1]}.ipynb"))
        return f"]({link[1]}.ipynb" if target in executed else link[0]

    return re.sub(r"\]\(([\w./-]+)\.md\b", follow, text)


def _download(notebook: NotebookNode, url: str) -> bytes:
    notebook = notebooks.for_jupyter(notebook)
    if url:
        notebook.cells.insert(1, nbformat.v4.new_code_cell(COLAB_SETUP.format(url=url)))
    return nbformat.writes(notebook).encode()


def _run_jupyter_book(files: Mapping[str, bytes], strict: bool) -> dict[str, bytes]:
    """Turn sources into a site. Sphinx pickles absolute paths, so it works in a scratch folder."""
    print("Jupyter Book", file=sys.stderr, flush=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]
    command += ["--quiet", *["--warningiserror", "--keep-going"] * strict]
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        warnings = done.stderr.partition("Traceback")[0] or done.stderr
        sys.stderr.write(strip_colors(warnings).replace(folder, "book"))
        if done.returncode:
            raise BuildError("Jupyter Book failed, for the reasons above")
        return read_files(Path(folder, "_build", "html"))
