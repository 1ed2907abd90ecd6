"""The guide's new penalty, typed at a prompt, where numba finds no source file."""

import subprocess
import sys
from pathlib import Path

import jupytext

GUIDE = Path(__file__).parents[2] / "book" / "guide" / "adding-a-penalty.md"

# With one task the largest weight is the only one, so the model is the Lasso.
COMPARISON = """
import numpy as np
from sklearn.linear_model import Lasso
from sklearn.model_selection import cross_val_predict
X = np.random.default_rng(0).normal(size=(30, 5))
ours = cross_val_predict(PeakLasso(0.3, tol=1e-12), X[:, 1:], X.sum(axis=1), cv=2, n_jobs=2)
theirs = cross_val_predict(Lasso(0.3, tol=1e-12), X[:, 1:], X.sum(axis=1), cv=2)
print(np.allclose(ours, theirs))
"""


def test_a_penalty_typed_at_a_prompt_fits_in_worker_processes():
    cells = jupytext.read(GUIDE, fmt="md:myst").cells
    definition = next(cell.source for cell in cells if cell.cell_type == "code")
    typed = f"{definition}\n{COMPARISON}"
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert done.stdout.strip() == "True", done.stderr
