"""Run exhibit notebooks, and keep each beside its results in a form that is safe to share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from mtlrepro.build import parameters
from mtlrepro.build.errors import BuildError
from mtlrepro.build.kernel import Kernel
from mtlrepro.build.sources import Exhibit
from mtlrepro.report.origin import SHAREABLE


def run_exhibit(kernel: Kernel, exhibit: Exhibit, values: Mapping[str, Any], stage: Path) -> None:
    notebook = nbformat.read(exhibit.path, as_version=4)
    notebook = kernel.execute(exhibit.name, notebook, Path.cwd(), values)
    folder = stage / "results" / exhibit.name
    if not folder.exists():
        raise BuildError(f"{exhibit.name}: the notebook saved no results under that name")
    for cell in notebook.cells:
        if "parameters" in cell.metadata.tags:
            cell.source = parameters.as_cell(exhibit.parameters, parameters.shareable(values))
    if parameters.is_private(values):
        _keep_only_results(notebook)
    nbformat.write(notebook, folder / "notebook.ipynb")


def _keep_only_results(notebook: NotebookNode) -> None:
    """Anything that a cell printed or echoed could be a subject's row."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if out.get("metadata") == SHAREABLE]
