"""The flow chart of multi-task sparse low-rank learning."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

TISSUES = {"GM": "Greys", "WM": "Oranges", "CSF": "Blues"}
INK = "#333333"
STAGES = {
    1.0: ("1  Measure", "the mean of each tissue\nin each brain region"),
    3.75: ("2  Regress", "each tissue predicts the label;\nW is sparse and of low rank"),
    6.3: ("3  Select", "the features with\nthe largest weights"),
    8.8: ("4  Classify", "NC, SWEDD,\nPROD or PD"),
}


def plot_diagnosis_model() -> Figure:
    """Draw the way from three tissue tables, through W, to a diagnosis."""
    figure, ax = plt.subplots(figsize=(7.5, 3.3))
    rng = np.random.default_rng(0)
    W = np.zeros((10, 3))
    W[[1, 4, 8]] = np.outer([1, -0.9, 0.4], [1, 0.7, -0.3])
    _draw_matrix(ax, W, (3.3, 1.05, 0.9, 2.55), "PuOr_r", -1.1, 1.1)
    ax.text(3.75, 3.68, "W: regions × tissues", ha="center", size=8)
    for k, (tissue, shades) in enumerate(TISSUES.items()):
        X, bottom = rng.uniform(0.2, 0.9, (8, 10)), 2.95 - 0.95 * k
        _draw_matrix(ax, X, (0.35, bottom, 1.4, 0.75), shades)
        ax.text(0.27, bottom + 0.37, tissue, ha="right", va="center")
        ax.text(3.45 + 0.3 * k, 0.98, tissue, ha="center", va="top", size=6.5)
        _draw_arrow(ax, (1.85, bottom + 0.37), (3.2, 2.7 - 0.37 * k))
        if k < 2:
            _draw_matrix(ax, X[:, [1, 4]], (5.6 + 0.36 * k, 1.6, 0.36, 1.45), shades)
    _draw_matrix(ax, rng.uniform(0.2, 0.9, (8, 4)), (6.42, 1.6, 0.64, 1.45), "Greens")
    ax.text(5.96, 3.13, "kept\nfeatures", ha="center", size=8)
    ax.text(6.78, 3.13, "clinical\nscores", ha="center", size=8)
    ax.text(1.05, 3.78, "subjects × regions", ha="center", size=8)
    _draw_arrow(ax, (4.3, 2.33), (5.5, 2.33))
    _draw_arrow(ax, (7.15, 2.33), (8.0, 2.33))
    box = {"boxstyle": "round,pad=0.7", "facecolor": "#F3F3F3", "edgecolor": INK}
    ax.text(8.8, 2.33, "SVM or\ncapped SVM", ha="center", va="center", bbox=box)
    for x, (title, text) in STAGES.items():
        ax.text(x, 4.2, title, ha="center", size=10, weight="bold")
        ax.text(x, 0.65, text, ha="center", va="top")
    ax.set(xlim=(-0.2, 9.8), ylim=(0.1, 4.5))
    ax.set_axis_off()
    return figure


def _draw_matrix(
    ax: Axes,
    values: np.ndarray,
    box: tuple[float, float, float, float],
    shades: str,
    low: float = 0,
    high: float = 1.3,
) -> None:
    left, bottom, width, height = box
    x = np.linspace(left, left + width, values.shape[1] + 1)
    y = np.linspace(bottom + height, bottom, len(values) + 1)
    ax.pcolormesh(x, y, values, cmap=shades, vmin=low, vmax=high, edgecolor="#DDDDDD", lw=0.3)


def _draw_arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": INK})
