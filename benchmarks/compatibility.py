"""Play every corpus game with random input, and check that it replays.

Each game is played three times with the same input: while its screen and variables are read,
again from a snapshot taken halfway, and in a fresh machine that nobody looks at.
"""

import argparse
import concurrent.futures
import random
import time
import tomllib
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from common import corpus, hardware, save_contact_sheet

from flashgym.library.games import FoundGame
from flashgym.library.zips import plain_manifest
from flashgym.task.manifest import Manifest
from flashgym.task.task import Task

OPENINGS = tomllib.loads(Path(__file__).with_name("openings.toml").read_text("utf-8"))
KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Space", "Enter", "x", "z", "a", "d"]
STEP = 10
PICTURES, CELL = 4, (160, 120)


@dataclass
class Result:
    name: str
    fault: str = ""
    seconds: float = 0
    problems: list[str] = field(default_factory=list)
    pictures: list[np.ndarray] = field(default_factory=list)


def random_inputs(size, steps):
    chance = random.Random(0)
    return [
        (
            # Buttons are more often near the middle.
            [chance.triangular(0, side) for side in size],
            chance.sample(KEYS, chance.randrange(3)) + ["MouseLeft"] * (chance.random() < 0.7),
        )
        for _ in range(steps)
    ]


def play(machine, inputs, look=lambda: None):
    for point, buttons in inputs:
        machine.point(*point)
        machine.advance(2)
        machine.hold(*buttons)
        machine.advance(STEP - 4)
        machine.hold()
        machine.advance(2)
        look()


def state(machine):
    return machine.screen().tobytes(), repr(machine.variables())


def start_game(path: Path):
    page = dict(OPENINGS.get(path.stem, {}))
    tables = {"start": {"script": page.pop("script", [])}, "flash": page}
    manifest = Manifest(**plain_manifest(path.name, tables))
    machine = FoundGame(path.stem, manifest, path).start(seed=0)
    Task(manifest, machine, manifest.start).begin(seed=0)
    machine.frames = 0
    return machine


def check(path: Path, frames: int) -> Result:
    warnings.simplefilter("ignore")
    result, start = Result(path.stem), time.perf_counter()
    try:
        with start_game(path) as machine, start_game(path) as unwatched:
            inputs = random_inputs(machine.size, frames // STEP)

            def look():
                machine.screen((84, 84), grayscale=True)
                if machine.frames % (frames // PICTURES) == 0:
                    result.pictures.append(machine.screen(CELL))
                    machine.variables()

            half = len(inputs) // 2
            play(machine, inputs[:half], look)
            snapshot = machine.snapshot()
            play(machine, inputs[half:], look)
            end, result.problems = state(machine), machine.problems
            machine.restore(snapshot)
            play(machine, inputs[half:])
            play(unwatched, inputs)
            if state(machine) != end:
                result.fault = "differs after a restore"
            elif state(unwatched) != end:
                result.fault = "differs when nobody looks"
    except Exception as error:
        result.fault = repr(error)
    result.seconds = time.perf_counter() - start
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help="names without .swf (default: all)")
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    parser.add_argument("--folder", type=Path, help="of the games (default: the corpus)")
    options = parser.parse_args()
    folder = options.folder or corpus()
    paths = [folder / f"{name}.swf" for name in options.games] or sorted(folder.glob("*.swf"))
    results = []
    with concurrent.futures.ProcessPoolExecutor() as pool:
        for result in pool.map(check, paths, [options.frames] * len(paths)):
            results.append(result)
            print(f"{result.name}: {result.fault or 'ok'} ({result.seconds:.0f} s)", flush=True)
            for problem in result.problems:
                print(f"    {problem}")
    passed = sum(not result.fault for result in results)
    print(f"{passed} of {len(results)} games run and replay ({hardware()})")
    if options.sheets:
        options.sheets.mkdir(parents=True, exist_ok=True)
        pictures = [(result.name, each) for result in results for each in result.pictures]
        for first in range(0, len(pictures), 120):
            sheet = options.sheets / f"games-{first // 120 + 1}.png"
            save_contact_sheet(pictures[first : first + 120], sheet, columns=12, cell=(160, 130))


if __name__ == "__main__":
    main()
