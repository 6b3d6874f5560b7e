"""Saved games, as .sol files."""

import struct

import pytest

import flashgym
from flashgym.library.importing.importer import import_games
from support.commands import command, report
from support.swf import avm1_movie, avm2_movie

MANIFEST = """
game.file = "game.swf"
variables.level = "level"
start.script = [{ wait = 2 }]
"""
GAME = avm1_movie("""
    save = SharedObject.getLocal('progress')
    level = 1
    if save.data.level: level = save.data.level
    coins = SharedObject.getLocal('shop/purse', '/').data.coins
    def onEnterFrame(): save.data.level = level + 1
""")


def sol(name, key, number):
    """A file as Adobe's player writes it, in AMF0."""
    body = b"TCSO\0\4\0\0\0\0" + struct.pack(">H", len(name)) + name.encode() + bytes(4)
    body += struct.pack(">H", len(key)) + key.encode() + struct.pack(">Bdx", 0, number)
    return b"\0\xbf" + struct.pack(">I", len(body)) + body


def test_episodes_start_from_saves_and_replays_carry_them(game_folder, tmp_path):
    game = game_folder(MANIFEST, GAME)
    (first := tmp_path / "renamed (1).SOL").write_bytes(sol("progress", "level", 7))
    (second := tmp_path / "purse.sol").write_bytes(sol("shop/purse", "coins", 99))
    with flashgym.make(game, state=[first, second], record=True) as env:
        for _ in range(2):
            assert (env.reset()[1]["level"], env.machine.read("coins")) == (7, 99)
            env.step(env.action_space.sample())
        env.replay().save(tmp_path / "a.replay")
    first.unlink()
    export = "replay", tmp_path / "a.replay", "--game", game, "--export-saves", tmp_path
    second.write_bytes(b"another")
    assert "holds another save" in command(*export, status=1).stderr
    second.unlink()
    assert report(*export)["saves"] == [
        str(tmp_path / each) for each in ("progress.sol", "purse.sol")
    ]
    with flashgym.make(game, state=tmp_path / "progress.sol") as env:
        assert env.reset()[1]["level"] == 8
    with flashgym.make(game) as env:
        assert env.reset()[1]["level"] == 1


def test_a_manifests_save_goes_into_the_library(game_folder):
    game = game_folder(MANIFEST + 'states.late.file = "late.sol"', GAME)
    (game / "late.sol").write_bytes(sol("progress", "level", 5))
    (outcome,) = import_games(game)
    (game / "late.sol").unlink()
    with flashgym.make(outcome.id, state="late") as env:
        assert env.reset()[1]["level"] == 5


def test_actionscript_3_saves_unflushed_data_and_is_not_changed_by_an_export(play):
    movie = avm2_movie("""
        var save = SharedObject.getLocal("slot");
        say(save.data.items);
        save.data.items = ["key", "lamp"];
    """)
    machine, later = play(movie), play(movie, frames=0)
    ((name, data),) = machine.saves().items()
    assert name == "slot.sol" and not machine._page.js.storage
    later.load_state(data)
    later.advance()
    assert later.traces == ["[key,lamp]"]


def test_a_save_that_does_not_fit_is_named(play):
    machine, good = play(GAME, frames=0), sol("other", "level", 2)
    for data, cause in (b"", "not a .sol"), (good[:-3], "cut off"), (good + b"x", "after its end"):
        with pytest.raises(flashgym.Error, match=cause):
            machine.load_state(data)
    machine.load_state(good)
    machine.advance()
    assert machine.problems == ["The game has not opened the save other."]
    with pytest.raises(flashgym.Error, match="before the game's first frame"):
        machine.load_state(good)
