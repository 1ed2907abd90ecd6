"""Find the book's sources: its exhibit notebooks, its chapters and its pages."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from mtlrepro.build.parameters import Parameter, declared_in


@dataclass(frozen=True)
class Exhibit:
    """A parameterized notebook that saves results."""

    path: Path
    title: str
    parameters: dict[str, Parameter]

    @classmethod
    def read(cls, path: Path) -> "Exhibit":
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        title = "".join(cells[0]["source"]).partition("\n")[0].lstrip("# ")
        return cls(path, title, declared_in("\n".join("".join(c["source"]) for c in tagged)))

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def paper(self) -> str:
        return self.name.partition("_")[0]

    @property
    def is_benchmark(self) -> bool:
        return self.path.parent.name == "benchmarks"


def find_exhibits(source: Path) -> dict[str, Exhibit]:
    notebooks = source / "notebooks"
    paths = [*sorted(notebooks.glob("*.ipynb")), *sorted(notebooks.glob("benchmarks/*.ipynb"))]
    return {path.stem: Exhibit.read(path) for path in paths}


def find_pages(source: Path) -> list[Path]:
    """Every page of the book. The Markdown files of recorded benchmarks are tables, not pages."""
    book = source / "book"
    return [
        page
        for page in sorted(book.rglob("*.md"))
        if not page.is_relative_to(book / "benchmarks") and page.parent.name[0] != "."
    ]


def is_chapter(page: Path) -> bool:
    """Whether a page is a text notebook, to be executed, and not a template to be filled."""
    return bool(re.match(r"---\n((?!---).*\n)*kernelspec:", page.read_text(encoding="utf-8")))
