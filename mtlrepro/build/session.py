"""The first call of an exhibit notebook, whatever runs it: mtlrepro, papermill or JupyterLab."""

import os
import re
from pathlib import Path
from typing import Any

from mtlrepro.build import parameters
from mtlrepro.report import Results, use_style


def start(name: str, namespace: dict[str, Any]) -> Results:
    """Check a notebook's parameters, and return the `Results` that records them.

    ``namespace`` is the notebook's ``globals()``. Each parameter in it is converted to the type
    that the parameter cell declares.
    """
    cells = namespace["In"]
    declared = parameters.declared_in(_latest(cells, r"(#.*\n)*\w+: .+ = "))
    injected = re.findall(r"^(\w+) = ", _latest(cells, r"# Parameters\n\w+ = "), re.MULTILINE)
    values = parameters.settle(declared, {key: namespace[key] for key in [*declared, *injected]})
    namespace.update(values)
    use_style()
    return Results(
        name,
        parameters.shareable(values),
        out=Path(os.environ.get("MTLREPRO_OUT", "_build")),
        quick=bool(os.environ.get("MTLREPRO_QUICK")),
    )


def _latest(cells: list[str], opening: str) -> str:
    return next((cell for cell in reversed(cells) if re.match(opening, cell)), "")
