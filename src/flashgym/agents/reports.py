"""Learning curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np


def save_learning_curve(scores: Sequence[float], baseline: float, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    episodes, window = np.arange(1, len(scores) + 1), max(1, len(scores) // 20)
    axes.plot(episodes, scores, ".", color="#9db7e0", markersize=4, label="episode")
    means = np.convolve(scores, np.ones(window) / window, "valid")
    axes.plot(
        episodes[window - 1 :],
        means,
        color="#1f4e9c",
        linewidth=2,
        label=f"mean of the last {window}",
    )
    axes.axhline(baseline, color="#c0504d", linestyle="--", linewidth=1, label="random play")
    axes.set(title=title, xlabel="Episode", ylabel="Score")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
