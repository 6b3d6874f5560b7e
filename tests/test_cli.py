import hashlib
import json
import subprocess
import sys

import pytest
from PIL import Image

import flashgym
from support.commands import command
from support.games import WALKER_MANIFEST, walker_avm1
from support.swf import avm1_movie


def listed():
    return {
        game["id"]: game["status"] for game in json.loads(command("games", "list", "--json").stdout)
    }


def test_the_demo_learns_and_leaves_its_pictures(tmp_path):
    run = command("demo", "--out", tmp_path / "new folder", "--json")
    result = json.loads(run.stdout)
    assert result["score_before"] < 5 and result["score_after"] > 40
    assert "Learning: episode" in run.stderr
    with Image.open(result["gif"]) as gif, Image.open(result["curve"]) as curve:
        assert gif.n_frames > 100 and curve.format == "PNG"


def test_a_game_that_is_not_imported_says_how_to_get_it():
    with pytest.raises(
        flashgym.Error,
        match=r"multitaskgame.swf \(SHA-256 b8ac4a11.*flashgym games fetch Flash/Multitask-v0",
    ):
        flashgym.make("Flash/Multitask-v0")
    assert listed()["Flash/Multitask-v0"] == "not imported"


def test_an_imported_game_is_found_by_id_and_by_hash(tmp_path, game_folder):
    (file := tmp_path / "café walker.SWF").write_bytes(walker_avm1())
    assert "imported as Flash/CafeWalker-v0" in command("games", "import", file).stdout
    assert "already there" in command("games", "import", file).stdout
    file.unlink()
    assert listed()["Flash/CafeWalker-v0"] == "imported"
    code = (
        "import gymnasium; print(gymnasium.make('flashgym:Flash/CafeWalker-v0').reset()[0].shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(84, 84, 1)\n"

    digest = hashlib.sha256(walker_avm1()).hexdigest()
    folder = game_folder(
        WALKER_MANIFEST.replace('"game.swf"', f'"elsewhere.swf"\nsha256 = "{digest.upper()}"')
    )
    assert flashgym.make(folder).reset()[1]["x"] == 40


def test_a_bad_file_is_reported_and_the_rest_are_imported(tmp_path):
    for folder, movie in [("a", avm1_movie("x = 1")), ("b", avm1_movie("x = 2")), ("c", b"<html>")]:
        (tmp_path / "games" / folder).mkdir(parents=True)
        (tmp_path / "games" / folder / "game.swf").write_bytes(movie)
    assert "is a web page" in command("games", "import", tmp_path / "games", status=1).stderr
    imported = [game for game, status in listed().items() if status == "imported"]
    assert sorted(flashgym.load(game).identity for game in imported) == sorted(
        flashgym.load(tmp_path / "games" / folder / "game.swf").identity for folder in "ab"
    )


def test_another_version_of_a_game_is_refused_with_both_hashes(game_folder):
    folder = game_folder(
        WALKER_MANIFEST.replace('"game.swf"', f'"game.swf"\nsha256 = "{"0" * 64}"')
    )
    with pytest.raises(
        flashgym.Error, match=f"{hashlib.sha256(walker_avm1()).hexdigest()}, not 0000"
    ):
        flashgym.make(folder)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("Flash/Jugle-v0", "Did you mean 'Flash/Juggle-v0'"),
        ("", "neither"),
        (5, "id or a path"),
        ("a\0", "neither"),
    ],
)
def test_an_unknown_game_is_named(game, message):
    with pytest.raises(flashgym.Error, match=message):
        flashgym.make(game)


def test_an_error_is_one_line(tmp_path):
    result = command("games", "import", tmp_path / "no\nsuch.swf", status=1)
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1


def test_bench_splits_a_step_into_parts_that_add_up():
    result = json.loads(
        command("bench", "Flash/Juggle-v0", "--seconds", 0.2, "--frameskip", 1, "--json").stdout
    )
    assert list(result["step_us"]) == ["logic", "drawing", "variables", "environment"]
    assert min(result["step_us"].values()) > 0
    assert sum(result["step_us"].values()) == pytest.approx(1e6 / result["frames_per_second"])
    assert result["times_real_time"] == pytest.approx(result["frames_per_second"] / 30)
    assert "--size must be" in command("bench", "--size", "big", status=1).stderr
