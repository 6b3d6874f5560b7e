from pathlib import Path

import pytest
from PIL import Image

import flashgym
from flashgym.discovery.checking import check_game
from support.commands import report
from support.games import WALKER_AVM1, WALKER_MANIFEST, catcher
from support.swf import avm1_movie


def test_the_probe_drafts_a_manifest_that_passes_its_checks_and_spares_edits(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "catcher.swf").write_bytes(catcher())
    (tmp_path / "in" / "poster.swf").write_bytes(avm1_movie("a = 1"))
    results = {
        each["id"]: each for each in report("games", "probe", tmp_path / "in", "--seconds", 60)
    }
    game, poster = results["Flash/Catcher-v0"], results["Flash/Poster-v0"]
    assert game["score"] == "_root.score"
    assert {"in-play", "keyboard", "score", "lives", "chance"} <= set(game["labels"])
    assert poster["confidence"] == {"start": 0} and "in-play" not in poster["labels"]
    with flashgym.make(game["id"]) as env:
        env.reset(seed=5)
        assert env.machine.read("screen") == "play"
        assert env.manifest.actions.discrete == [[], ["ArrowLeft"], ["ArrowRight"]]
    assert report("games", "check", game["id"])[0]["passed"]
    with Image.open(report("games", "show", game["id"])["thumbnail"]) as thumbnail:
        assert thumbnail.size == (100, 80)

    assert [each["status"] for each in report("games", "probe")] == ["probed before"] * 2
    edited = Path(game["manifest"]).read_text() + "# mine\n"
    Path(game["manifest"]).write_text(edited)
    assert report("games", "probe", game["id"], "--again")[0]["status"] == "has a manifest"
    assert Path(game["manifest"]).read_text() == edited


SOUND = WALKER_MANIFEST.replace("x >= 70", "ticks > 300") + "[options]\nmax_steps = 100\n"


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("", "", set()),
        ("ticks > 300", "ticks > 2", {"starts"}),
        ('"ArrowLeft", "ArrowRight"', '"Q"', {"actions_matter", "earns_reward"}),
        ('of = "x"', 'of = "-ticks"', {"earns_reward"}),
        ("ticks > 300", "ticks < 0", {"ends"}),
    ],
)
def test_each_check_can_fail(game_folder, old, new, faults):
    checked = check_game(game_folder(SOUND.replace(old, new)))
    assert {name for name, fault in checked.faults.items() if fault} == faults


def test_a_check_that_would_take_for_ever_is_stopped(game_folder):
    endless = SOUND.replace("ticks > 300", "ticks < 0").replace("= 100\n", "= 1000000000\n")
    (result,) = report("games", "check", game_folder(endless), "--seconds", 0.5, status=1)
    assert any("not done after 0.5 s" in str(each) for each in result["faults"].values())


def test_a_game_without_chance_has_to_say_so(game_folder):
    movie = avm1_movie(WALKER_AVM1.replace("random(1000000)", "5"))
    assert "seed" in check_game(game_folder(SOUND, movie)).faults["seeds_vary"]
    assert check_game(game_folder(SOUND + "[check]\nchance = false", movie)).passed


@pytest.mark.parametrize("game", ["Flash/Juggle-v0", "Voxel/Hills-v0", "Voxel/Mountains-v0"])
def test_the_games_that_come_with_flashgym_pass_the_check(game):
    assert not any(check_game(game).faults.values())
