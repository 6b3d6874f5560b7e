"""Twenty clients use the site for a minute, with a leaderboard of 10,000 entries."""

import argparse
import collections
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import print_markdown
from websockets.sync.client import connect

from flashgym.contest.rules import find_contest
from flashgym.web.database import Database

ENTRIES, CLIENTS, PLAYERS = 10_000, 20, 2
PAGES = [
    "/",
    "/games/Flash/Juggle-v0",
    "/runs",
    "/contests",
    "/contests/bundled",
    "/contests/bundled?level=Juggle&page=100",
    "/entrant?name=e77",
    "/entries/5000",
]


def fill(folder: Path) -> None:
    folder.mkdir()
    contest, chance = find_contest("bundled"), random.Random(0)
    with Database(folder).transaction() as database:
        for number in range(1, ENTRIES + 1):
            score = chance.uniform(0, 10_000)
            database.execute(
                "INSERT INTO entries (contest, rules, kind, entrant, agent, status, score)"
                " VALUES ('bundled', ?, 'refereed', ?, 'agent', 'verified', ?)",
                [contest.digest, f"e{number}", score],
            )
            rows = [(number, level.name, score) for level in contest.levels()]
            database.executemany("INSERT INTO scores VALUES (?, ?, ?)", rows)


def fetch(url: str) -> float:
    started = time.perf_counter()
    with urllib.request.urlopen(url) as answer:
        answer.read()
    return 1000 * (time.perf_counter() - started)


def browse(url: str, seed: int, seconds: float) -> list[tuple[str, float]]:
    """A page, and then up to a second to read it."""
    chance, end, times = random.Random(seed), time.monotonic() + seconds, []
    while time.monotonic() < end:
        times.append((path := chance.choice(PAGES), fetch(url + path)))
        time.sleep(chance.random())
    return times


def play(url: str, seconds: float) -> float:
    """Return the pictures a second."""
    with connect(url.replace("http", "ws") + "/api/studio/Flash/Juggle-v0") as line:
        line.recv()
        line.send('{"paused": false}')
        started, pictures = time.monotonic(), itertools.count()
        while time.monotonic() < started + seconds:
            if isinstance(message := line.recv(), bytes):
                line.send('{"seen": true}')
                next(pictures)
            elif json.loads(message).get("status", {}).get("ending"):
                line.send('{"command": "restart"}')
            else:
                assert "error" not in json.loads(message), message
        return next(pictures) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as home:
        os.environ["FLASHGYM_HOME"] = home
        fill(Path(home, "site"))
        command = [sys.executable, "-m", "flashgym", "serve", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = server.stderr.readline().split()[2]
                alone = {path: np.median([fetch(url + path) for _ in range(5)]) for path in PAGES}
                with ThreadPoolExecutor(CLIENTS) as clients:
                    players = [clients.submit(play, url, seconds) for _ in range(PLAYERS)]
                    seeds = range(CLIENTS - PLAYERS)
                    visits = list(clients.map(lambda seed: browse(url, seed, seconds), seeds))
            finally:
                server.terminate()
    times = collections.defaultdict(list)
    for path, milliseconds in itertools.chain(*visits):
        times[path].append(milliseconds)
    rows = [
        (
            f"`{path}`",
            *(f"{each:.0f}" for each in (alone[path], *np.percentile(times[path], [50, 99]))),
        )
        for path in PAGES
    ]
    print_markdown(("Milliseconds", "Alone", "Median under load", "99th percentile"), rows)
    rates = ", ".join(f"{each.result():.1f}" for each in players)
    print(
        f"{sum(map(len, visits)):,} pages with no error; the players saw {rates} pictures a second."
    )


if __name__ == "__main__":
    main()
