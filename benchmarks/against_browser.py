"""flashgym against Ruffle in Chromium, on the same scenes, in turns within one run.

python benchmarks/against_browser.py [GAME...] [--sheet scenes.png]
"""

import argparse
import itertools
import statistics
import time
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from browser import open_browser
from common import corpus, hardware, print_markdown, save_contact_sheet

import flashgym
from flashgym.flash.movie import parse_movie
from flashgym.library import catalog
from flashgym.library.games import FoundGame
from flashgym.task.manifest import GameFile, Manifest, Start

SCENES = tomllib.loads(Path(__file__).with_name("scenes.toml").read_text("utf-8"))
ROUNDS = 5
SECONDS_A_ROUND = 0.3  # at least
COMPILING_SECONDS = 8  # that flashgym plays beforehand, to compile a game's ActionScript 3


def make_env(name: str) -> tuple[flashgym.GameEnv, list[str]]:
    scene = SCENES[name]
    base = Manifest(game=GameFile(file=name))
    if "manifest" in scene:
        base = catalog.shipped_manifest(scene["manifest"])
    manifest = base.model_copy(update={"start": Start(script=scene["script"])})
    choices = sorted(set(scene["keys"]))
    found = FoundGame(name, manifest, corpus() / f"{name}.swf")
    return flashgym.make(found, actions={"discrete": [key or [] for key in choices]}), choices


def time_round(
    begin: Callable[[], object],
    step: Callable[[str], np.ndarray],
    keys: list[str],
    least: float = SECONDS_A_ROUND,
):
    """Return frames a second, and the last pass's pictures. Only the steps are timed."""
    seconds = frames = 0
    while seconds < least:
        begin()
        started = time.perf_counter()
        pictures = [step(key) for key in keys]
        seconds += time.perf_counter() - started
        frames += 4 * len(keys)
    return frames / seconds, pictures


def measure(name: str, browser) -> dict[str, tuple[float, list[np.ndarray]]]:
    env, choices = make_env(name)
    keys = list(itertools.islice(itertools.cycle(SCENES[name]["keys"]), SCENES[name]["steps"]))
    movie = parse_movie((corpus() / f"{name}.swf").read_bytes(), name)

    def step_env(key: str) -> np.ndarray:
        picture, _, terminated, _, _ = env.step(choices.index(key))
        assert not terminated, f"{name} has left play"
        return picture

    def start_browser() -> None:
        browser.start(movie, env.manifest.start.script, (84, 84), "canvas")

    contenders = {
        "usual": (start_browser, browser.step_by_playwright),
        "tuned": (start_browser, browser.step_by_socket),
        "flashgym": (lambda: env.reset(seed=0), step_env),
    }
    if movie.is_avm2:
        time_round(*contenders["flashgym"], keys, COMPILING_SECONDS)
    # The first round warms everything up, and is not counted.
    rounds = [
        {who: time_round(*how, keys) for who, how in contenders.items()} for _ in range(ROUNDS + 1)
    ]
    env.close()
    return {
        who: (statistics.median(each[who][0] for each in rounds[1:]), rounds[-1][who][1])
        for who in contenders
    }


def changing(pictures: list[np.ndarray]) -> str:
    return f"{np.mean([(a != b).any() for a, b in itertools.pairwise(pictures)]):.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(SCENES))
    parser.add_argument("--sheet", type=Path, help="save each scene's first and last pictures here")
    arguments = parser.parse_args()

    rows, ratios, pictures = [], [], []
    with open_browser() as browser:
        for name in arguments.games:
            results = measure(name, browser)
            usual, tuned, ours = (speed for speed, _ in results.values())
            ratios.append((ours / usual, ours / tuned))
            shares = " / ".join(changing(results[who][1]) for who in ("tuned", "flashgym"))
            rows.append(
                [
                    name,
                    *(f"{each:,.0f}" for each in (usual, tuned, ours)),
                    *(f"{each:.1f}" for each in ratios[-1]),
                    shares,
                ]
            )
            pictures += [
                (f"{name[:14]}, {who}", results[who][1][at])
                for who in ("tuned", "flashgym")
                for at in (0, -1)
            ]
    means = (f"**{statistics.geometric_mean(column):.1f}**" for column in zip(*ratios, strict=True))
    rows.append(["geometric mean", "", "", "", *means, ""])
    print(f"Frames a second on {hardware()}\n")
    print_markdown(
        [
            "Game",
            "Usual browser",
            "Tuned browser",
            "flashgym",
            "x usual",
            "x tuned",
            "Pictures that change",
        ],
        rows,
    )
    if arguments.sheet:
        save_contact_sheet(pictures, arguments.sheet, columns=12, cell=(150, 162))


if __name__ == "__main__":
    main()
