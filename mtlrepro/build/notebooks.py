"""Chapters as notebooks that stand on their own: to download, or to hand out to students."""

import copy
import re
from collections.abc import Iterator
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from mtlrepro.build.kernel import KERNELSPEC

FENCE = re.compile(r"(`{3,}|:{3,})(?:\{([\w:-]+)\})? *(.*)")
OPTION = re.compile(r":[\w-]+:( |$)")
ROLE = re.compile(r"\{([\w:]+)\}`~?([^`]*?)(?: <[^`>]+>)?`")
TARGET = re.compile(r"^\([\w:-]+\)=\n", re.MULTILINE)
EQUATION_LABEL = re.compile(r"\$\$ *\(([\w:-]+)\)$", re.MULTILINE)
SOLUTION = re.compile(r"^(?:`{3,}|:{3,})\{solution-(start|end)\}.*?^(?:`{3,}|:{3,})$", re.M | re.S)


def read_chapter(page: Path) -> NotebookNode:
    notebook = jupytext.read(page, fmt="md:myst")
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNELSPEC})
    return notebook


def write_handout(page: Path, target: Path) -> None:
    notebook = read_chapter(page)
    notebook.cells = list(_without_solutions(notebook.cells))
    nbformat.write(for_jupyter(notebook), target)


def for_jupyter(notebook: NotebookNode) -> NotebookNode:
    """A copy whose text is plain Markdown: Jupyter and Colab do not know MyST's directives."""
    notebook = copy.deepcopy(notebook)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    labels = [label for cell in prose for label in EQUATION_LABEL.findall(cell.source)]
    numbers = {label: str(number) for number, label in enumerate(labels, start=1)}
    for cell in prose:
        text = EQUATION_LABEL.sub(lambda end: f"\\tag{{{numbers[end[1]]}}}\n$$", cell.source)
        text = "\n".join(_without_directives(TARGET.sub("", text)))
        cell.source = ROLE.sub(lambda role: _role_as_text(role[1], role[2], numbers), text).strip()
    notebook.cells = [cell for cell in notebook.cells if cell.source or cell.cell_type == "code"]
    return notebook


def _without_solutions(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Leave an empty cell for the answer in place of each solution."""
    in_solution = has_code = False
    for cell in cells:
        if cell.cell_type == "code":
            has_code = in_solution
            if not in_solution or "self-check" in cell.metadata.get("tags", []):
                yield cell
            continue
        for index, piece in enumerate(SOLUTION.split(cell.source)):
            if index % 2 == 0:
                if not in_solution:
                    yield nbformat.v4.new_markdown_cell(piece)
            elif piece == "start":
                in_solution, has_code = True, False
            else:
                in_solution = False
                yield _answer_cell(has_code)


def _answer_cell(is_code: bool) -> NotebookNode:
    if is_code:
        return nbformat.v4.new_code_cell("# Your code here")
    return nbformat.v4.new_markdown_cell("*Your answer here.*")


def _without_directives(text: str) -> Iterator[str]:
    closings: list[tuple[str, str]] = []  # each open fence, and what stands for its end
    in_options = False
    for line in text.splitlines():
        fence = FENCE.fullmatch(line)
        if in_options and OPTION.match(line):
            continue
        in_options = bool(fence and fence[2])
        if not fence:
            yield line
        elif closings and line == closings[-1][0]:
            yield closings.pop()[1]
        else:
            opening, closing = _directive_as_text(fence)
            closings.append((fence[1], closing))
            yield opening


def _directive_as_text(fence: re.Match[str]) -> tuple[str, str]:
    marker, name, argument = fence.groups()
    match name:
        case None:
            return fence[0], marker
        case "math":
            return "$$", "$$"
        case "exercise" | "exercise-start":
            return f"### Exercise: {argument}".rstrip(": ") + "\n", ""
        case "solution-start":
            return "**Solution**\n", ""
        case "solution-end" | "exercise-end":
            return "", ""
        case _:
            return f"**{argument or name.capitalize()}**\n", ""


def _role_as_text(name: str, text: str, equations: dict[str, str]) -> str:
    if name == "math":
        return f"${text}$"
    if name == "eq":
        return f"({equations.get(text, text)})"
    return f"[{text}]" if name.startswith("cite") else text
