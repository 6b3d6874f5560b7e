"""Time each command and public call, on a usual input and on one ten times its size.

python benchmarks/interfaces.py [SECTION...]
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from common import corpus, multitask, print_markdown

import flashgym
from flashgym.library import catalog

Row = tuple[str, float]
FLASHGYM = "-m", "flashgym"


def python(*arguments: object, **variables: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return time.perf_counter() - started


def command(*arguments: object) -> float:
    return python(*FLASHGYM, *arguments)


def typically(action: Callable[[], object], repeats: int = 5) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(repeats))


def starts(scale: int) -> Iterator[Row]:
    if scale > 1:
        return
    first_step = "import flashgym; e = flashgym.make('Juggle'); e.reset(); e.step(0)"
    with tempfile.TemporaryDirectory() as empty:
        caches = {"FLASHGYM_CACHE": empty, "NUMBA_CACHE_DIR": empty}
        yield "To Juggle's first step, the first time", python("-c", first_step, **caches)
        yield "To Juggle's first step, afterwards", python("-c", first_step, **caches)
    yield "`demo`", command("demo")
    yield "`bench`, which plays for 6 s", command("bench")


def library(scale: int) -> Iterator[Row]:
    movie = (catalog.FOLDER / "juggle.swf").read_bytes()
    Path("games").mkdir()
    for number in range(200 * scale):
        Path(f"games/{number}.swf").write_bytes(movie + b"%d" % number)
    yield "`games import`, 200 games", command("games", "import", "games")
    yield "`import flashgym`, with them", typically(lambda: python("-c", "import flashgym"))
    yield "`--help`", typically(lambda: command("--help"))
    yield "`games list`", typically(lambda: command("games", "list"), 3)
    yield "`games show`", typically(lambda: command("games", "show", "7"), 3)
    yield "`games publish`", command("games", "publish", "repository")


def discovery(scale: int) -> Iterator[Row]:
    games = [each for each in sorted(corpus().glob("*.swf")) if each.stat().st_size < 1e6][::4]
    seconds = command("games", "probe", *games[:scale], "--seconds", 10, "--out", "drafts")
    yield "`games probe --seconds 10`, one game", seconds
    tests = ["wait 10", "unchanged"] * 3 * scale
    yield (
        "`search` in Flixius, three tests",
        command("search", corpus() / "flx-flixius.swf", *tests),
    )
    if scale == 1:
        yield "`games check` on Juggle", command("games", "check", "Juggle")


def replays(scale: int) -> Iterator[Row]:
    with flashgym.make(corpus() / "pacman.swf", record=True) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(100 * scale):
            env.step(env.action_space.sample())
        env.replay().save("a.replay")
    replay = "replay", "a.replay", "--game", corpus() / "pacman.swf"
    yield "`replay`, 400 frames of Pac-Man", command(*replay)
    yield "The same to MP4", command(*replay, "--out", "a.mp4")
    yield "The same to GIF", command(*replay, "--out", "a.gif")


def agents(scale: int) -> Iterator[Row]:
    for game, steps, episodes in (("Juggle", 8192, 20), ("Hills", 163_840, 100)):
        seconds = command("train", game, "--steps", steps * scale, "--out", game)
        yield f"`train {game}`, {steps:,} steps", seconds
        yield (
            f"`eval` of it, {episodes} episodes",
            command("eval", game, "--episodes", episodes * scale),
        )


def contests(scale: int) -> Iterator[Row]:
    rules = f"[budget]\nsteps = {1000 * scale}\nminutes = 10\n[[test]]\ngame = 'Juggle'"
    Path("c.toml").write_text(rules, "utf-8")
    yield "`contest run`, 1,000 steps on 3 seeds", command("contest", "run", "c.toml", "random")
    yield "`contest verify`", command("contest", "verify", "c-random.entry", "--contest", "c.toml")


def calls(scale: int) -> Iterator[Row]:
    size = (84, 84) if scale == 1 else (266, 266)
    with flashgym.make(multitask(), size=size) as env:
        env.reset(seed=0)
        saved = env.snapshot()
        yield (
            "`make` and `reset`, 84x84",
            typically(lambda: flashgym.make(multitask(), size=size).reset()),
        )
        yield "`reset`", typically(env.reset, 21)
        yield "`step`", typically(lambda: env.step(0), 21)
        yield "`snapshot`", typically(env.snapshot, 21)
        yield "`restore`", typically(lambda: env.restore(saved), 21)
        yield "`machine.variables`", typically(env.machine.variables)
    started = time.perf_counter()
    envs = flashgym.make_vec(multitask(), 8 * scale)
    envs.reset(seed=0)
    yield "`make_vec` and `reset`, 8 environments", time.perf_counter() - started
    yield "Its `step`", typically(lambda: envs.step(envs.action_space.sample()), 11)
    yield "Its `snapshot` and `restore`", typically(lambda: envs.restore(envs.snapshot()), 3)
    envs.close()


SECTIONS = {
    each.__name__: each for each in (starts, library, discovery, replays, agents, contests, calls)
}


def in_words(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{float(f'{seconds * 1000:.2g}'):g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    times: dict[str, list[str]] = {}
    for name in parser.parse_args().sections:
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                os.environ["FLASHGYM_HOME"] = str(Path("home").absolute())
                for what, seconds in SECTIONS[name](scale):
                    times.setdefault(what, []).append(in_words(seconds))
    rows = [[what, *both, ""][:3] for what, both in times.items()]
    print_markdown(("What", "Takes", "At ten times the size"), rows)


if __name__ == "__main__":
    main()
