"""What users stored with a release opens whole.

`golden/stored-0.1.0.zip` was written by that release's commands, on the games of `support`. It has
a home folder with a library, a contest and the website's data; two runs; an entry; and a game
repository. Never write it again: a later release adds a zip of its own.
"""

import contextlib
import shutil
import sqlite3
import urllib.request

import numpy as np
import pytest

import flashgym
from support.commands import command, report
from support.contests import RUNNERS_SCORE
from support.files import serving
from support.games import hurdles
from support.golden import FOLDER

RANDOM_SCORE = 1762.5


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(FOLDER / "stored-0.1.0.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


def first_x(game, **options):
    with flashgym.make(game, **options) as env:
        return env.reset(seed=0)[1]["x"]


def test_the_library():
    listed = {
        each["id"]: each["made_by"]
        for each in report("games", "list")
        if each["status"] == "imported"
    }
    assert listed == {
        "Flash/Catcher-v0": "probe",
        "Flash/JuggleTilt-v0": "person",
        "Flash/Reader-v0": None,
        "Flash/Signpost-v0": "person",
        "Flash/Walker-v0": "person",
        "GameBoy/Pocket-v0": "person",
    }
    assert [first_x("Walker", state=state) for state in (None, "near", "later")] == [40, 48, 52]
    assert first_x("Pocket") == 40
    with flashgym.load("Reader") as machine:
        machine.advance(3)
        assert machine.read("data.v") == "7"
    assert report("games", "show", "Catcher")["thumbnail"]
    assert report("games", "probe", "Catcher")[0]["status"] == "probed before"


def test_the_manifest_of_a_removed_game_is_found_again(tmp_path):
    (tmp_path / "hurdles.swf").write_bytes(hurdles())
    assert report("games", "import", "hurdles.swf")[0]["has_manifest"]
    assert first_x("Hurdles") == 0


def test_the_game_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("FLASHGYM_HOME", str(tmp_path / "other"))
    with serving(tmp_path / "repository") as url:
        command("games", "pull", "--from", url)
    assert first_x("Walker", state="later") == 52


@pytest.mark.parametrize("algo", ["q", "ppo"])
def test_a_run_is_evaluated_replayed_and_resumed(algo, tmp_path):
    run = tmp_path / "runs" / algo
    assert flashgym.evaluate(run, 4, greedy=True, workers=0).agent.mean == 20

    def read_episodes():
        return np.genfromtxt(run / "episodes.csv", delimiter=",", names=True)

    before = read_episodes()
    assert report("replay", run / "best.replay")["reward"] == before["score"].max()
    result = flashgym.train(None, run, resume=True, steps=int(before["steps"][-1]) + 600, workers=0)
    after = read_episodes()
    assert result.episodes == len(after) > len(before)
    for name in before.dtype.names:
        assert after[name][: len(before)].tolist() == before[name].tolist()


def test_the_entry():
    assert report("contest", "verify", "walk.entry")["score"] == RANDOM_SCORE


def test_the_website(serve, home):
    server = serve()
    for number, kind, score in ((1, "replayed", RANDOM_SCORE), (2, "refereed", RUNNERS_SCORE)):
        entry = server.request(f"/api/entries/{number}")
        assert (entry["status"], entry["rank"], entry["has_video"]) == ("verified", 1, True)
        assert (entry["score"], entry["levels"]) == (score, {"walker": score})
        address = f"{server.url}/contests/walk/leaderboard.csv?kind={kind}"
        with urllib.request.urlopen(address) as board:
            assert f'"{entry["entrant"]}","{entry["agent"]}",{score}' in board.read().decode()
    # A write-ahead log, which the release kept, is unsafe on network disks.
    with contextlib.closing(sqlite3.connect(home / "site/site.sqlite3")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    run = server.request("/api/runs/2")
    assert (run["status"], run["curve"][-1][1:]) == ("done", [19.44, 29760, 1488])
