"""This flashgym against another version, on the shipped Flash games, in turns within one run.

Each version plays the same random actions in a process of its own, while the other waits. The
other version must be importable with this Python's packages, and have its copy of Ruffle.
"""

import argparse
import concurrent.futures
import contextlib
import hashlib
import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np

HERE = Path(__file__).resolve().parents[1] / "src"
FIRST_STEP = "import flashgym, sys; e = flashgym.make(sys.argv[1]); e.reset(); e.step(0)"
SNAPSHOTS, STEPS_BETWEEN = 10, 10
WARM_UP_ROUNDS = 2  # they fill the caches, and are not counted
_env = None


# These four run in a version's own process. They use only what the manual describes.


def choose(source: Path) -> None:
    sys.path.insert(0, str(source))
    import flashgym

    assert Path(flashgym.__file__).is_relative_to(source)
    warnings.simplefilter("ignore")


def load(name: str) -> None:
    global _env
    import flashgym

    if _env:
        _env.close()
    _env = flashgym.make(f"Flash/{name}-v0")
    _env.reset(seed=0)
    _env.action_space.seed(0)


def play(steps: int) -> tuple[float, float, float, float]:
    """Play on. Return the frames, their seconds without resets and with them, and the reward."""
    actions, stepping, frames, earned = [_env.action_space.sample() for _ in range(steps)], 0, 0, 0
    began = time.perf_counter()
    for action in actions:
        started, before = time.perf_counter(), _env.machine.frames
        _, reward, terminated, truncated, _ = _env.step(action)
        stepping += time.perf_counter() - started
        frames, earned = frames + _env.machine.frames - before, earned + reward
        if terminated or truncated:
            _env.reset()
    return frames, stepping, time.perf_counter() - began, earned


def snapshot_size() -> float:
    """Return the bytes that each further snapshot adds to a pickled list of them."""
    snapshots = []
    for _ in range(SNAPSHOTS + 1):
        for _ in range(STEPS_BETWEEN):
            if any(_env.step(_env.action_space.sample())[2:4]):
                _env.reset()
        snapshots.append(_env.snapshot())
    return (len(pickle.dumps(snapshots)) - len(pickle.dumps(snapshots[:1]))) / SNAPSHOTS


def shipped_games() -> dict[str, Path]:
    from common import corpus

    from flashgym.library import catalog

    games = {"Juggle": catalog.FOLDER / "juggle.swf"}
    for path in corpus().glob("*.swf"):
        for game_id in catalog.ids_for_hashes(hashlib.sha256(path.read_bytes()).hexdigest())[:1]:
            games[game_id.removeprefix("Flash/").removesuffix("-v0")] = path
    return dict(sorted(games.items()))


def own_folders(source: Path, root: Path, games: dict[str, Path]) -> dict[str, str]:
    """Return the settings that give a version a library of the games, and an empty cache."""
    names = "FLASHGYM_HOME", "FLASHGYM_CACHE", "NUMBA_CACHE_DIR"
    settings = {name: tempfile.mkdtemp(dir=root) for name in names} | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-m", "flashgym", "games", "import", *games.values()]
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return settings


def first_step(name: str, settings: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_STEP, name], env=os.environ | settings, check=True)
    return time.perf_counter() - started


def compare(versions: list, name: str, seconds: float, rounds: int) -> list[float]:
    """Return the two speeds of steps, the two of whole episodes, and the two sizes of snapshots."""

    def play_round(steps: int) -> list[tuple[float, ...]]:
        return [each.submit(play, steps).result() for each in versions]

    for each in versions:
        each.submit(load, name).result()
    steps = max(20, round(50 * seconds / play_round(50)[0][2]))
    results = [play_round(steps) for _ in range(WARM_UP_ROUNDS + rounds)][WARM_UP_ROUNDS:]
    totals = np.sum(results, axis=0)
    if totals[0, 3] != totals[1, 3]:
        print(f"The versions earn different rewards in {name}.")
    speeds = [float(each[0] / each[kind]) for kind in (1, 2) for each in totals]
    return speeds + [each.submit(snapshot_size).result() for each in versions]


def main() -> None:
    from common import hardware, print_markdown

    from flashgym.flash.movie import parse_movie

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder src of the other version")
    parser.add_argument("games", nargs="*", help="such as Multitask (default: all)")
    parser.add_argument("--seconds", type=float, default=0.6, help="of the other's round")
    parser.add_argument("--rounds", type=int, default=7)
    options, known = parser.parse_args(), shipped_games()
    games = {name: known[name] for name in options.games or known}

    with tempfile.TemporaryDirectory() as root, contextlib.ExitStack() as stack:
        versions, starts = [], []
        for source in (options.source.resolve(), HERE):
            settings = own_folders(source, Path(root), known)
            order = "Juggle", "Juggle", "FlxInvaders", "FlxInvaders"
            starts.append([first_step(name, settings) for name in order])
            context = multiprocessing.get_context("spawn")
            versions.append(stack.enter_context(concurrent.futures.ProcessPoolExecutor(1, context)))
            with mock.patch.dict(os.environ, settings):
                versions[-1].submit(choose, source).result()
        figures = {}
        for name in games:
            figures[name] = compare(versions, name, options.seconds, options.rounds)
            print(name, *map(round, figures[name]), file=sys.stderr, flush=True)

    is_as3 = {name: parse_movie(path.read_bytes(), name).is_avm2 for name, path in games.items()}
    print(f"On {hardware()}. Each pair is the other version's figure, then this one's.\n")
    print_markdown(
        ["Game", "ActionScript", "Frames/s", "", "Gain", "With resets", "", "Snapshot, kB", ""],
        [
            [name, 3 if is_as3[name] else "1 or 2", f"{a:,.0f}", f"{b:,.0f}", f"{b / a:.2f}"]
            + [f"{each:,.0f}" for each in (c, d, e / 1000, f / 1000)]
            for name, (a, b, c, d, e, f) in figures.items()
        ],
    )
    for label, wanted in {"3": True, "1 and 2": False}.items():
        if gains := [b / a for name, (a, b, *_) in figures.items() if is_as3[name] == wanted]:
            mean = statistics.geometric_mean(gains)
            print(f"ActionScript {label}: {mean:.2f} times, the geometric mean of {len(gains)}")
    *_, c, d, e, f = map(statistics.median, zip(*figures.values(), strict=True))
    print(f"The median game: {c:,.0f} and {d:,.0f} frames/s with resets")
    print(f"Its snapshot: {e / 1000:,.0f} and {f / 1000:,.0f} kB")
    labels = "Juggle, cold", "Juggle, warm", "FlxInvaders, the first time", "FlxInvaders, warm"
    for label, theirs, ours in zip(labels, *starts, strict=True):
        print(f"To the first step of {label}: {theirs:.2f} and {ours:.2f} s")


if __name__ == "__main__":
    main()
