"""Pictures of what an agent has done: animations and learning curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from flashgym.machine import Pixels


def save_gif(frames: Sequence[Pixels], frames_a_second: float, path: Path) -> None:
    images = [Image.fromarray(frame) for frame in frames]
    # One palette for all frames, or flat colours would flicker.
    samples = np.concatenate(frames[:: max(1, len(frames) // 8)])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    # A GIF counts in hundredths of a second, so the times are rounded and not the durations.
    times = np.round(np.arange(len(frames) + 1) * 100 / frames_a_second) * 10
    first.save(
        path,
        save_all=True,
        append_images=rest,
        duration=np.diff(times).tolist(),
        loop=0,
        optimize=False,
    )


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
