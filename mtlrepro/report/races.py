"""Error against time, for solvers that ran side by side."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from mtlrepro.report.style import CYCLE

SMALLEST_ERROR = 1e-11  # the reference optimum is no more exact than this


def plot_races(runs: pd.DataFrame, *, accuracy: float = 1e-6) -> Figure:
    """A panel for each case, and in it a point for each tolerance that a solver was run at."""
    cases = runs.groupby("case", sort=False)
    n_columns = min(3, len(cases))
    n_rows = -(-len(cases) // n_columns)
    size = 7, 0.7 + 1.9 * n_rows
    figure, axes = plt.subplots(n_rows, n_columns, figsize=size, sharey=True, squeeze=False)
    looks = dict(zip(runs["method"].unique(), zip(CYCLE, "os^Dv<>", strict=True), strict=False))
    lines = {}
    for ax, (case, race) in zip(axes.flat, cases, strict=False):
        ax.axhline(accuracy, color="#888888", linewidth=0.7, linestyle=":")
        for method, points in race.sort_values("tol").groupby("method", sort=False):
            x, y = 1e3 * points["seconds"], points["error"].clip(lower=SMALLEST_ERROR)
            (lines[method],) = ax.loglog(
                x, y, c=looks[method][0], marker=looks[method][1], lw=0.8, ms=3
            )
        ax.set_title(case)
        ax.tick_params(which="minor", labelbottom=False)
        ax.set_xlim(1e3 * race["seconds"].min() / 3, 1e3 * race["seconds"].max() * 3)
    for ax in axes.flat[len(cases) :]:
        ax.remove()
    figure.supxlabel("Time (ms)", size="medium")
    figure.supylabel("Excess over the optimum (relative)", size="medium")
    figure.legend([lines[method] for method in looks], looks, loc="outside upper center", ncols=5)
    return figure
