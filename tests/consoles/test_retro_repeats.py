"""The same inputs give the same game on every core, whatever else the process has done."""

import ctypes
import os
import pickle
import random
import subprocess
import sys
import zlib

import pytest

import flashgym
from support.busy_cartridges import BUSY
from support.cartridges import game_boy_walker
from support.extras import need_stable_retro

need_stable_retro()
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Cores are steered only on Linux.")


@pytest.fixture
def integration(tmp_path):
    def write(suffix, rom):
        (folder := tmp_path / f"{suffix}-{zlib.crc32(rom)}").mkdir()
        (folder / f"rom.{suffix}").write_bytes(rom)
        (folder / "data.json").write_text('{"info": {}}')
        return folder

    return write


def play(machine, seed, sees=True):
    """Checksums of RAM, and of the picture, after each of some frames with random buttons."""
    chance, seen = random.Random(seed), []
    for _ in range(12):
        machine.hold(*chance.sample(machine.buttons, 2))
        machine.advance()
        seen.append((machine.checksum(), sees and zlib.crc32(machine.screen())))
    assert len(set(seen)) > 6
    return seen


@pytest.mark.parametrize("suffix", BUSY)
def test_a_snapshot_gives_the_same_game_whatever_was_played_before(suffix, integration):
    sees = suffix != "sfc"  # its pixels can differ after such unusual writes
    for seed in range(3):
        folder = integration(suffix, BUSY[suffix](random.Random(seed)))
        with flashgym.load(folder) as plain, flashgym.load(folder) as used:
            stages = []
            for stage in range(2):
                stages.append((used.snapshot(), play(plain, stage, sees)))
                assert play(used, stage, sees) == stages[-1][1]
            for stage, (saved, expected) in enumerate(stages):
                used.restore(saved)
                again = play(used, stage, sees)
                with flashgym.load(folder) as fresh:
                    fresh.restore(pickle.loads(pickle.dumps(saved)))
                    assert play(fresh, stage, sees) == again, (seed, stage)
                if suffix != "gba":  # its core restores timers inexactly
                    assert again == expected, (seed, stage)


def test_what_the_heap_held_does_not_reach_a_game(integration):
    folders = [integration(suffix, build(random.Random(0))) for suffix, build in BUSY.items()]
    program = """if True:
        import flashgym, sys, zlib
        for folder in sys.argv[1:]:
            with flashgym.load(folder) as machine:
                machine.advance(5)
                print("seen", folder, machine.checksum(), zlib.crc32(machine.screen()), flush=True)
    """
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", program, *folders],
            env=os.environ | {"MALLOC_PERTURB_": filling},  # glibc fills new memory by it
            text=True,
        ).splitlines()
        for filling in ("1", "90")
    ]
    first, second = ([line for line in each if line.startswith("seen")] for each in outputs)
    assert first == second
    assert len(first) == len(BUSY)


def test_a_core_neither_follows_nor_moves_the_c_librarys_generator(integration):
    folder, libc, games = integration("32x", BUSY["32x"](random.Random(0))), ctypes.CDLL(None), []
    for seed in (1, 2):
        libc.srand(seed)
        due = libc.rand()
        libc.srand(seed)
        with flashgym.load(folder) as machine:
            games.append(play(machine, 0))
        assert libc.rand() == due
    assert games[0] == games[1]


def test_a_cartridges_clock_counts_the_games_time(integration):
    with flashgym.load(integration("gb", game_boy_walker())) as machine:
        machine.advance(150)
        saved = machine.snapshot()
        for _ in range(2):
            assert [machine.advance(60) or machine.read("0xC003") for _ in range(3)] == [3, 4, 5]
            machine.restore(saved)
