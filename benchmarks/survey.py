"""Time every movie in a folder under random input, and list the slowest.

Many stay in their menus, so this finds cliffs: it does not tell how fast a game is in play.
"""

import argparse
import concurrent.futures
import itertools
import statistics
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import psutil
from common import hardware, print_markdown
from compatibility import STEP, play, random_inputs

import flashgym


class Result(NamedTuple):
    name: str
    speed: float = 0  # frames a second
    slowest_step: float = 0  # seconds
    megabytes: float = 0
    fault: str = ""


def measure(path: Path, frames: int, seconds: float) -> Result:
    """The first five steps are not timed: they unpack the game and compile its hottest code."""
    warnings.simplefilter("ignore")
    process, times = psutil.Process(), []
    before = process.memory_info().rss
    try:
        with flashgym.load(path) as machine:
            deadline = time.perf_counter() + seconds
            for each in random_inputs(machine.size, frames // STEP + 5):
                started = time.process_time()
                play(machine, [each], lambda: machine.screen((84, 84), grayscale=True))
                times.append(time.process_time() - started)
                if time.perf_counter() > deadline:
                    break
            size, timed = (process.memory_info().rss - before) / 1e6, times[5:] or times
            return Result(path.stem, STEP / statistics.mean(timed), max(times), size)
    except flashgym.Error as error:
        return Result(path.stem, fault=str(error))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help="movies, or folders of them")
    parser.add_argument("--frames", type=int, default=400)
    parser.add_argument("--seconds", type=float, default=3, help="for one movie, at most")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--rows", type=int, default=32)
    options = parser.parse_args()
    paths = [each for path in options.paths for each in sorted(path.glob("*.swf")) or [path]]
    limits = itertools.repeat(options.frames), itertools.repeat(options.seconds)
    with concurrent.futures.ProcessPoolExecutor(options.jobs) as pool:
        results = list(pool.map(measure, paths, *limits))
    timed = sorted((each for each in results if not each.fault), key=lambda each: each.speed)
    rows = [
        [each.name, f"{each.speed:,.0f}", f"{each.slowest_step:.2f}", f"{each.megabytes:.0f}"]
        for each in timed[: options.rows]
    ]
    print_markdown(["Movie", "Frames a second", f"Slowest {STEP} frames, s", "MB"], rows)
    print(f"\n{len(timed)} movies on {hardware()}")
    for name, share in {"The slowest twentieth ends": 0.05, "The median is": 0.5}.items():
        print(f"{name} at {timed[int(share * len(timed))].speed:,.0f} frames a second.")
    for each in results:
        if each.fault:
            print(f"{each.name}: {each.fault}")


if __name__ == "__main__":
    main()
