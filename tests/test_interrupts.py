"""What a signal's handler raises comes out of every machine, and the game can then go on."""

import random
import signal
import sys
import uuid
from pathlib import Path

import pytest
import wasmtime

import flashgym
from flashgym._util.interrupts import reraising
from support.cartridges import game_boy_walker, mega_drive_walker, write_cartridge
from support.contract import play_randomly, state_of
from support.extras import need_stable_retro
from support.swf import avm2_movie

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")

# It calls into Python in mid-frame, to trace and to draw.
BUSY = """
    var shape = box(0xFF0000, 0, 0, 9, 9), bitmap = new BitmapData(20, 20);
    each(() -> { shape.x = Math.random() * 90; say(shape.x); bitmap.draw(this); });
"""


@pytest.fixture(params=["flash", "game boy", "mega drive", "voxel"])
def game(request, tmp_path):
    if request.param == "flash":
        (tmp_path / "busy.swf").write_bytes(avm2_movie(BUSY))
        return tmp_path / "busy.swf"
    if request.param == "game boy":
        return write_cartridge(tmp_path, "walker.gb", game_boy_walker())
    if request.param == "mega drive":
        need_stable_retro()
        return write_cartridge(tmp_path, "walker.md", mega_drive_walker())
    return "Voxel/Hills-v0"


@pytest.mark.parametrize("exception", [KeyboardInterrupt, SystemExit, TimeoutError])
def test_a_handlers_exception_reaches_the_caller(game, exception, capfd):
    raised, chance = [], random.Random(0)

    def handler(*_):
        raised.append(True)
        raise exception

    with flashgym.load(game) as machine:
        buttons, saved = list(machine.buttons)[-4:], machine.snapshot()
        play_randomly(machine, buttons, 3, seed=0)
        expected = state_of(machine)
        previous = signal.signal(signal.SIGALRM, handler)
        try:
            for attempt in range(25):
                raised.clear()
                with pytest.raises(exception):
                    signal.setitimer(signal.ITIMER_REAL, chance.uniform(0.0002, 0.003))
                    while not raised:
                        play_randomly(machine, buttons, 1, attempt, machine.screen)
                machine.restore(saved)
                play_randomly(machine, buttons, 3, seed=0)
                assert state_of(machine) == expected
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
    assert "Traceback" not in capfd.readouterr().err


def test_an_error_in_a_finaliser_is_left_to_the_usual_hook(monkeypatch):
    class Faulty:
        def __del__(self):
            raise ValueError

    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    assert reraising(lambda: bool(Faulty()))()
    assert reports == [ValueError]


@pytest.mark.parametrize(
    ("owner", "name"),
    [(Path, "read_bytes"), (wasmtime.Instance, "exports")],
    ids=["reading code", "a finaliser"],
)
def test_an_alarm_while_a_method_is_compiled_reaches_the_caller(play, monkeypatch, owner, name):
    monkeypatch.setenv("FLASHGYM_COMPILE_AFTER", "0")
    # No cache has the code of a new movie.
    machine = play(avm2_movie(f'each(() -> say("{uuid.uuid4()}"));'), frames=0)
    usual = getattr(owner, name)

    def ring(*_):
        raise TimeoutError

    def finalise(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(wasmtime.ValType, "close", ring)
            wasmtime.ValType.i32()
        return usual(*arguments)

    monkeypatch.setattr(owner, name, ring if owner is Path else finalise)
    with pytest.raises(TimeoutError):
        machine.advance(3)
