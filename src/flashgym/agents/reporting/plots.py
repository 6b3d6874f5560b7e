"""Plots of a training run: the learning curve and other trends over episodes."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flashgym._util.folders import write_atomically

PALE, DARK, RED = "#9db7e0", "#1f4e9c", "#c0504d"
_MOST_DOTS, _LONGEST_WINDOW = 5000, 500


def new_figure(panels: int = 1, columns: int = 1, size: tuple[float, float] = (8, 4.5)) -> Any:
    """Return a Matplotlib figure with a grid of panels, each of `size` inches."""
    from matplotlib.figure import Figure

    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    for index in range(panels):
        figure.add_subplot(rows, columns, index + 1).spines[["top", "right"]].set_visible(False)
    return figure


def save_figure(figure: Any, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    write_atomically(path, picture.getvalue())


def plot_trend(axes: Any, across: ArrayLike, values: ArrayLike, title: str) -> None:
    """Plot a dot for each episode, thinned out if there are many, and their running mean."""
    across, values = np.asarray(across), np.asarray(values, float)
    window, stride = min(max(1, len(values) // 20), _LONGEST_WINDOW), 1 + len(values) // _MOST_DOTS
    axes.plot(across[::stride], values[::stride], ".", color=PALE, markersize=3, label="episode")
    sums = np.concatenate([[0], values.cumsum()])
    means = (sums[window:] - sums[:-window]) / window
    label = f"mean of the last {window:,}"
    axes.plot(across[window - 1 :: stride], means[::stride], color=DARK, linewidth=2, label=label)
    axes.set_title(title, parse_math=False)


def save_learning_curve(scores: ArrayLike, baseline: float | None, title: str, path: Path) -> None:
    figure = new_figure()
    (axes,) = figure.axes
    plot_trend(axes, np.arange(1, np.size(scores) + 1), scores, title)
    if baseline is not None:
        axes.axhline(baseline, color=RED, linestyle="--", linewidth=1, label="random play")
    axes.set(xlabel="Episode", ylabel="Score")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save_figure(figure, path)


def save_trends(steps: ArrayLike, series: Mapping[str, ArrayLike], path: Path) -> None:
    """Save a plot with a panel for each series of episode values, over training steps."""
    from matplotlib.ticker import EngFormatter

    figure = new_figure(len(series), 3, (8, 4.5) if len(series) == 1 else (4.2, 2.8))
    for axes, (name, values) in zip(figure.axes, series.items(), strict=True):
        plot_trend(axes, steps, values, name)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.supxlabel("Steps of training", fontsize="medium")
    figure.supylabel("In an episode", fontsize="medium")
    save_figure(figure, path)
