"""The first call of an exhibit notebook, whatever runs it: mtlrepro, papermill or JupyterLab."""

import os
import re
from pathlib import Path
from typing import Any

from mtlrepro.build import parameters
from mtlrepro.report import Results, use_style

ASSIGNMENT = re.compile(r"^(\w+)(?:: ([^=\n]+?))? *=", re.MULTILINE)


def start(name: str, namespace: dict[str, Any]) -> Results:
    """Check a notebook's parameters, and return the `Results` that records them.

    ``namespace`` is the notebook's ``globals()``. Each parameter in it is converted to the type
    that the parameter cell declares.
    """
    cells = namespace["In"]
    # The cell may have been edited by hand: a value can be an expression, or have lost its type.
    declared = {
        key: parameters.Parameter(key, annotation or "Any")
        for key, annotation in ASSIGNMENT.findall(_latest(cells, r"(?m)^\w+: [^=\n]+="))
    }
    injected = re.findall(r"^(\w+) = ", _latest(cells, r"^# Parameters\n\w+ = "), re.MULTILINE)
    values = parameters.settle(declared, {key: namespace[key] for key in [*declared, *injected]})
    namespace.update(values)
    use_style()
    return Results(
        name,
        parameters.shareable(values),
        out=Path(os.environ.get("MTLREPRO_OUT", "_build")),
        quick=bool(os.environ.get("MTLREPRO_QUICK")),
    )


def _latest(cells: list[str], pattern: str) -> str:
    return next((cell for cell in reversed(cells) if re.search(pattern, cell)), "")
