import itertools
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import flashgym
from flashgym.contest.client import ContestClient
from support.commands import FLASHGYM
from support.contests import write_contest
from support.games import WALKER_MANIFEST, walker_avm1

# Tests run side by side, and torch's threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def play(tmp_path):
    """Start a movie, given as bytes, and run some frames."""
    machines, numbers = [], itertools.count()

    def start(movie, frames=1, seed=0):
        path = tmp_path / f"movie{next(numbers)}.swf"
        path.write_bytes(movie)
        machines.append(flashgym.load(path, seed=seed))
        machines[-1].advance(frames)
        return machines[-1]

    yield start
    for machine in machines:
        machine.close()


@pytest.fixture
def game_folder(tmp_path):
    """Write a folder with a manifest and a movie: by default, the walker's."""
    numbers = itertools.count()

    def write(manifest=WALKER_MANIFEST, movie=None):
        folder = tmp_path / f"game{next(numbers)}"
        folder.mkdir()
        (folder / "game.swf").write_bytes(movie or walker_avm1())
        (folder / "game.toml").write_text(manifest, "utf-8")
        return folder

    return write


@pytest.fixture
def corpus():
    if not os.environ.get("FLASHGYM_CORPUS"):
        pytest.skip("FLASHGYM_CORPUS names no folder of real games")
    return Path(os.environ["FLASHGYM_CORPUS"])


@pytest.fixture
def serve(home):
    """Start the site, with the contest `walk`. The result has its process too."""
    processes = []
    write_contest(home / "contests")

    def start(*arguments, token=None):
        command = [
            *FLASHGYM,
            "serve",
            "--port",
            "0",
            *arguments,
            *(["--token", token] if token else []),
        ]
        processes.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        server = ContestClient(process.stderr.readline().split()[2].partition("/?")[0], token)
        server.process = process
        return server

    yield start
    for process in processes:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
