"""Probe corpus games with no manifest, and draw what was found for judging by eye.

For each game the sheet shows where the start script ends, and the screen after some random play
with the value that the proposed score then has.
"""

import argparse
import csv
import functools
import statistics
import time
from pathlib import Path

from common import corpus, save_contact_sheet

from flashgym._util.processes import for_each
from flashgym.discovery.drafts import write_draft
from flashgym.discovery.probe import probe
from flashgym.env.game_env import GameEnv
from flashgym.errors import Error
from flashgym.library.games import FoundGame, load
from flashgym.library.store import LibraryEntry
from flashgym.task.manifest_files import parse_manifest


def run(name: str, seconds: float):
    path, started = corpus() / f"{name}.swf", time.process_time()
    with load(path) as machine:
        findings = probe(machine, seconds)
        draft = write_draft(LibraryEntry(machine.sha256, f"Flash/{name}-v0", ""), findings)
    took = time.process_time() - started
    with GameEnv(FoundGame(name, parse_manifest(draft.encode(), name), path)) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        first, deadline = env.machine.screen(), time.perf_counter() + 2
        for step in range(120):
            if step % 3 == 0:
                action = env.action_space.sample()
            if env.act(action)[1] or time.perf_counter() > deadline:
                break
        shown = f"score {env.info().get('score', '-')}"
        return draft, findings, took, [(name, first), (shown, env.machine.screen())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the drafts and the sheets")
    parser.add_argument("games", nargs="*", help="names without .swf")
    parser.add_argument("--every-third", type=Path, help="of the files in this tab-separated list")
    parser.add_argument("--seconds", type=float, default=28)
    options = parser.parse_args()
    names = options.games
    if options.every_third:
        with options.every_third.open(encoding="utf-8") as file:
            files = [row["file"] for row in csv.DictReader(file, delimiter="\t")]
        names = [name.removesuffix(".swf") for name in files[2::3] if name.endswith(".swf")]
    options.out.mkdir(parents=True, exist_ok=True)
    times, pictures = [], {}
    for name, result in for_each(functools.partial(run, seconds=options.seconds), names, None):
        if isinstance(result, Error):
            print(f"{name}: {result}", flush=True)
            continue
        draft, findings, took, pictures[name] = result
        (options.out / f"{name}.toml").write_text(draft, "utf-8")
        times.append(took)
        score = findings.guesses.score
        print(
            f"{name}: {took:.0f} s, in play {findings.response.in_play}, {score and score.path}",
            flush=True,
        )
    print(f"Median: {statistics.median(times):.1f} s of one core")
    cells = [cell for name in names for cell in pictures.get(name, [])]
    for first in range(0, len(cells), 40):
        save_contact_sheet(
            cells[first : first + 40], options.out / f"sheet-{first // 40 + 1}.png", cell=(240, 200)
        )


if __name__ == "__main__":
    main()
