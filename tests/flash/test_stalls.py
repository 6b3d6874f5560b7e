"""A stalled game says why, and the probe finds what it wants."""

import pytest

import flashgym
from support.commands import report
from support.games import WALKER_AVM1
from support.swf import avm1_movie, avm2_movie

CHECKS = {
    "site": ("_url.indexOf('arcade-hall.com') > 0", "flash.url. It names arcade-hall.com"),
    "domain": ("new(LocalConnection).domain() == 'www.arcade-hall.com'", "flash.url"),
    "version": ("System.capabilities.version.charAt(4) > 7", "flash.player_version = 9"),
    "$version": ("_root['$version'].charAt(4) > 7", "flash.player_version = 9"),
    "parent": ("_parent.isReady", "parent movie"),
    "level": ("_level5.isReady", "parent movie"),
}


def guarded(condition):
    return avm1_movie(f"stop()\nif {condition}: _root.gotoAndStop(2)", WALKER_AVM1)


@pytest.mark.parametrize("kind", CHECKS)
def test_what_a_game_checks_is_among_its_problems(play, kind):
    condition, cause = CHECKS[kind]
    machine = play(guarded(condition), frames=5)
    (problem,) = machine.problems
    assert cause in problem and machine.read("_currentframe") == 1


def test_actionscript_3_that_checks_its_site_says_so(play):
    assert "which site" in play(avm2_movie("say(loaderInfo.url);")).problems[0]


def test_an_observer_that_asks_is_not_the_game(play):
    machine = play(avm1_movie("a = 1"))
    assert machine.read("_root._url") and machine.problems == []


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [("site", {"url": "http://www.arcade-hall.com/game.swf"}), ("version", {"player_version": 9})],
)
def test_the_probe_finds_what_a_game_wants(tmp_path, kind, wanted):
    (tmp_path / "locked.swf").write_bytes(guarded(CHECKS[kind][0]))
    (result,) = report("games", "probe", tmp_path / "locked.swf", "--seconds", 20)
    assert "in-play" in result["labels"] and result["problems"] == []
    with flashgym.make(result["id"]) as env:
        assert env.manifest.flash.model_dump(include=set(wanted)) == wanted


# It waits as MochiAds' library does: until the advert's time is up, or it has failed for long.
ADVERT = """
    holder = _root.createEmptyMovieClip('_mochiad', 1)
    wait = holder.createEmptyMovieClip('_mochiad_wait', 3)
    wait.ad_msec = 3000
    holder.createEmptyMovieClip('_mochiad_ctr', 1).loadMovie('http://x.mochiads.com/srv/1/a.swf', 'POST')
    waited = 0
    def onEnterFrame():
        if getTimer() < wait.ad_msec: waited += 1
"""


def test_an_advert_ends_at_once_unless_a_manifest_may_rely_on_it(game_folder, tmp_path):
    game = game_folder('game.file = "game.swf"', avm1_movie(ADVERT))
    for name, most, least in (game / "game.swf", 3, 0), (game, 60, 55):
        with flashgym.load(name) as machine:
            machine.advance(80)
            assert least <= machine.read("waited") <= most
    with flashgym.make(game, record=True) as env:
        env.reset(seed=0)
        for _ in range(5):
            env.step(env.action_space.sample())
        replay = env.replay()
    with flashgym.make(game / "game.swf", state=replay) as env:  # it brings its own settings
        env.reset()
        assert env.machine.read("waited") > 15
