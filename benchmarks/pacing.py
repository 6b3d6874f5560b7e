"""The FlashRL paper's first experiment: processor share and memory against the frame rate.

python benchmarks/pacing.py [--plot docs/pacing.png]
"""

import argparse
import time
from pathlib import Path

import psutil
from common import hardware, multitask, print_markdown
from matplotlib.figure import Figure

import flashgym

RATES = [30, 60, 100, 300, 1000, 3000, None]
SECONDS = 6


def measure(rate: int | None) -> tuple[float, float, float]:
    """Frames a second, percent of a core, and MB, in play with a picture of every frame."""
    latest = 0

    def on_frame(_state, frame_count, scene, controls):
        nonlocal latest
        latest = frame_count
        if scene != "playing":
            controls.restart()
        elif frame_count % 4 == 0:
            controls.send_key(
                ["Left", "Right", "Right", "Left"][frame_count // 4 % 4], duration=0.13
            )

    with flashgym.Game(
        multitask(), rate, on_frame, grayscale=True, normalized=True, seed=0
    ) as game:
        game.wait(1.5)
        first, started, busy = latest, time.perf_counter(), time.process_time()
        time.sleep(SECONDS)
        seconds = time.perf_counter() - started
        share = 100 * (time.process_time() - busy) / seconds
        return (latest - first) / seconds, share, psutil.Process().memory_info().rss / 1e6


def plot(results: list[tuple[float, float, float]], path: Path) -> None:
    rates, shares, sizes = zip(*results, strict=True)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    processor, memory = figure.subplots(1, 2, sharex=True)
    processor.loglog(rates, shares, "o-", label="flashgym")
    processor.plot([30, 300], [5, 13], "s--", color="grey", label="FlashRL, as its paper reports")
    processor.set(xlabel="Frames a second", ylabel="Percent of one core")
    processor.yaxis.set_major_formatter("{x:g}")
    processor.xaxis.set_major_formatter("{x:,.0f}")
    processor.legend(frameon=False)
    memory.plot(rates, sizes, "o-")
    memory.axhspan(200, 500, color="grey", alpha=0.15)
    memory.set(xlabel="Frames a second", ylabel="Memory of the process, MB", ylim=(0, 520))
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    results = [measure(rate) for rate in RATES]
    print(f"Multitask on {hardware()}\n")
    rows = [
        [rate or "flat out", f"{reached:,.0f}", f"{share:.1f}%", f"{size:.0f}"]
        for rate, (reached, share, size) in zip(RATES, results, strict=True)
    ]
    print_markdown(["Asked for", "Frames a second", "Of one core", "MB"], rows)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
