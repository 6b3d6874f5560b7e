"""Run Ruffle's trace tests for avm1, avm2 and timeline, and compare what each movie traces.

Tests that need input or side files are left out, as are those that Ruffle's authors mark as
failing or ignore, and any from a fuzz, crash or security set.
"""

import argparse
import concurrent.futures
import math
import re
import warnings
from pathlib import Path

import tomli  # Ruffle writes TOML 1.1

import flashgym
from flashgym.library.games import FoundGame
from flashgym.task.manifest import Manifest

MANIFEST = Manifest(game={"file": "test.swf"}, flash={"url": "file:///test.swf"})
SUITES = ("avm1", "avm2", "timeline")
LEFT_OUT = re.compile("fuzz|crash|secur")
NOT_FOR_THE_MOVIE = {".as", ".fla", ".toml", ".md", ".xfl", ".flasm", ".abc", ".pcode"}
NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"


def settings_of(folder: Path) -> dict:
    return tomli.loads((folder / "test.toml").read_text("utf-8"))


def is_plain(folder: Path) -> bool:
    settings = settings_of(folder)
    if settings.keys() & {"known_failure", "ignore", "subtests", "log_fetch"}:
        return False
    files = {
        each.name
        for each in folder.iterdir()
        if each.suffix not in NOT_FOR_THE_MOVIE and "expected" not in each.name
    }
    return files == {"test.swf", settings.get("output_path", "output.txt")}


def agree(got: str, wanted: str, tolerance: dict | None) -> bool:
    if got == wanted or tolerance is None:
        return got == wanted
    limits = {
        "abs_tol": tolerance.get("epsilon", 0),
        "rel_tol": tolerance.get("max_relative", 1e-15),
    }
    return re.split(NUMBER, got) == re.split(NUMBER, wanted) and all(
        math.isclose(float(a), float(b), **limits)
        for a, b in zip(re.findall(NUMBER, got), re.findall(NUMBER, wanted), strict=True)
    )


def run(folder: Path) -> str | None:
    """Return the first difference, if there is one."""
    warnings.simplefilter("ignore")
    settings = settings_of(folder)
    expected = (folder / settings.get("output_path", "output.txt")).read_text("utf-8", "replace")
    stopped = ""
    try:
        machine = FoundGame("test", MANIFEST, folder / "test.swf").start(seed=0)
    except flashgym.Error as error:
        return str(error).replace(str(folder), "")
    with machine:
        frames = settings.get("num_frames") or settings["num_ticks"]
        if "tick_rate" in settings:
            frames = round(frames * settings["tick_rate"] * machine.frame_rate / 1000)
        try:
            machine.advance(frames)
        except flashgym.Error as error:
            stopped = f" ({error})"
        # As Ruffle's own runner does it.
        traced = re.sub("\r\n?", "\n", "\n".join(machine.traces)).replace("\0", "")
    got, wanted = traced.rstrip("\n").split("\n"), expected.rstrip("\n").split("\n")
    for line, (a, b) in enumerate(zip(got, wanted, strict=False), 1):
        if not agree(a, b, settings.get("approximations")):
            return f"line {line} is {a[:70]!r}, not {b[:70]!r}{stopped}"
    return None if len(got) == len(wanted) else f"{len(got)} lines, not {len(wanted)}{stopped}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ruffle", type=Path, help="a checkout of Ruffle's source")
    root = parser.parse_args().ruffle / "tests" / "tests" / "swfs"
    folders = [
        settings.parent
        for suite in SUITES
        for settings in sorted((root / suite).rglob("test.toml"))
        if not LEFT_OUT.search(str(settings.relative_to(root))) and is_plain(settings.parent)
    ]
    with concurrent.futures.ProcessPoolExecutor() as pool:
        faults = dict(zip(folders, pool.map(run, folders, chunksize=16), strict=True))
    for folder, fault in faults.items():
        if fault:
            print(f"{folder.relative_to(root)}: {fault}")
    standard = [folder for folder in folders if "player_options" not in settings_of(folder)]
    for name, group in {"All": folders, "For the standard player": standard}.items():
        passed = sum(not faults[folder] for folder in group)
        print(f"{name}: {passed} of {len(group)} pass ({passed / len(group):.1%})")


if __name__ == "__main__":
    main()
