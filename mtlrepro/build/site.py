"""Make the site: fill the pages, and hand them with the executed notebooks to Jupyter Book."""

import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from sphinx.util.console import strip_colors

from mtlrepro.build import notebooks, record
from mtlrepro.build.chapters import Chapters
from mtlrepro.build.errors import BuildError
from mtlrepro.build.outline import Outline
from mtlrepro.build.pages import fill_all
from mtlrepro.build.sources import find_exhibits, find_files, find_pages, is_chapter
from mtlrepro.report.folders import read_files, write_files

# Sphinx keeps nearly all that it allocates, so collecting often wastes a fifth of its time.
JUPYTER_BOOK = "import gc; gc.set_threshold(200_000); import jupyter_book.cli.main as jb; jb.main()"
WAY_BACK = "way-back"
DOWNLOAD = re.compile(r"</results/(\w+)/(?=[^/>]+>`)")
NOTEBOOK_LINK = re.compile(r"\]\(/(notebooks/\w+\.ipynb)\)")


def choose_pages(source: Path, preview: Sequence[Path] = ()) -> list[Path]:
    book = source.resolve() / "book"
    pages = [page.resolve() for page in preview] or find_pages(source.resolve())
    if strays := [page for page in pages if not (page.is_relative_to(book) and page.is_file())]:
        raise ValueError(f"{strays[0]} is not a page in {book}. --source names another book")
    return pages


def make(
    source: Path,
    own: Mapping[str, Path],
    chapters: Callable[[], Chapters],
    target: Path,
    preview: Sequence[Path] = (),
) -> None:
    """Write the site to ``target``. A preview holds only some pages, and forgives warnings."""
    book, pages = source.resolve() / "book", choose_pages(source, preview)
    config = _read_config(source)
    templates = [page for page in pages if not is_chapter(page)]
    filled, saved = fill_all(templates, find_exhibits(source), own)
    texts = {_name(page, book): DOWNLOAD.sub(r"\g<0>\1-", text) for page, text in filled.items()}
    results = {name: record.read(folder) for name, folder in saved.items()}

    executed = _executed_exhibits(results, texts)
    executed |= {_name(page.with_suffix(".ipynb"), book): nb for page, nb in chapters().items()}
    texts |= {name: nbformat.writes(notebook) for name, notebook in executed.items()}

    files = _assets(book, results) | {
        "_config.yml": yaml.safe_dump(config).encode(),
        "_toc.yml": _contents(source, [_name(page, book) for page in pages if preview]),
    }
    for name, text in texts.items():
        files[name] = _relink(text, posixpath.dirname(name), executed).encode()
    previewed = [_name(page.with_suffix(""), book) for page in pages if preview]
    with ThreadPoolExecutor(1) as thread:  # Sphinx uses one core
        downloads = thread.submit(_downloads, executed, source, previewed)
        write_files(target, _run_jupyter_book(files, strict=not preview))
    write_files(target / "_sources", downloads.result())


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


def _assets(book: Path, results: Mapping[str, Mapping[str, bytes]]) -> dict[str, bytes]:
    paths = [path for path in find_files(book.parent) if path.suffix != ".md"]
    files = {_name(path, book): path.read_bytes() for path in paths}
    for exhibit, saved in results.items():
        for name, content in saved.items():
            # A download is named after its notebook, or a reader has twenty called scores.csv.
            files[f"results/{exhibit}/{exhibit}-{name}"] = content
            if name.endswith(".png"):
                files[f"results/{exhibit}/{name}"] = content
    return files


def _executed_exhibits(
    results: Mapping[str, Mapping[str, bytes]], pages: Mapping[str, str]
) -> dict[str, NotebookNode]:
    """The executed notebooks that pages link to, each with links back."""
    linked = {page: set(NOTEBOOK_LINK.findall(text)) for page, text in pages.items()}
    executed = {}
    for exhibit, saved in results.items():
        name = f"notebooks/{exhibit}.ipynb"
        if back := [page for page in pages if name in linked[page]]:
            executed[name] = _folded(saved["notebook.ipynb"], back)
    return executed


def _folded(saved: bytes, back: list[str]) -> NotebookNode:
    """An executed exhibit as a page outside the contents, with only its parameters unfolded."""
    notebook = nbformat.reads(saved.decode(), as_version=4)
    notebook.metadata.update(orphan=True, nosearch=True)
    for cell in notebook.cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.tags:
            cell.metadata.tags.append("hide-input")
    links = "; ".join(f"[](/{page})" for page in back)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f"Back to: {links}", id=WAY_BACK))
    return notebook


def _relink(text: str, folder: str, executed: Container[str]) -> str:
    """Follow links to chapters, which are written as Markdown and reach Sphinx as notebooks."""

    def follow(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(folder, f"{link[1]}.ipynb"))
        return f"]({link[1]}.ipynb" if target in executed else link[0]

    return re.sub(r"\]\(([\w./-]+)\.md\b", follow, text)


def _downloads(
    executed: Mapping[str, NotebookNode], source: Path, preview: list[str]
) -> dict[str, bytes]:
    outline = Outline(source, preview)
    return {name: _download(notebook, name, outline) for name, notebook in executed.items()}


def _download(notebook: NotebookNode, name: str, outline: Outline) -> bytes:
    notebook.cells = [cell for cell in notebook.cells if cell.get("id") != WAY_BACK]
    return notebooks.for_jupyter(notebook, name.removesuffix(".ipynb"), outline, outline.address)


def _run_jupyter_book(files: Mapping[str, bytes], strict: bool) -> dict[str, bytes]:
    """Turn sources into a site. Sphinx pickles absolute paths, so it works in a scratch folder."""
    print("Jupyter Book", file=sys.stderr, flush=True)
    command = [
        sys.executable,
        "-X",
        "utf8",
        "-c",
        JUPYTER_BOOK,
        "build",
        ".",
    ]
    command += ["--quiet", *["--warningiserror", "--keep-going"] * strict]
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        warnings = done.stderr.partition("Traceback")[0] or done.stderr
        sys.stderr.write(strip_colors(warnings).replace(folder, "book"))
        if done.returncode:
            raise BuildError("Jupyter Book failed, for the reasons above")
        return read_files(Path(folder, "_build", "html"))
