"""Gym Retro's integrations, against stable-retro itself."""

import contextlib
import gzip
import hashlib
import json
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import flashgym
from flashgym.consoles import installed
from flashgym.consoles.addresses import locate
from flashgym.env.options import configure
from flashgym.library import integrations, store
from flashgym.library.games import FoundGame
from flashgym.library.importing.importer import import_games
from flashgym.task.retro.lua import LuaScripts
from support.cartridges import COUNTERS, mega_drive_walker
from support.commands import report
from support.extras import need_stable_retro

need_stable_retro()
with warnings.catch_warnings(action="ignore"):
    import stable_retro

AIRSTRIKER = "Retro/Airstriker-Genesis-v0"


def theirs(mode="FILTERED"):
    mode = stable_retro.Actions[mode]
    env = stable_retro.make("Airstriker-Genesis-v0", render_mode=None, use_restricted_actions=mode)
    return contextlib.closing(env)


def test_rewards_endings_and_pictures_equal_stable_retros():
    endings = earned = 0
    options = {"frameskip": 1, "idle_frames": 0, "obs": "variables"}
    with theirs() as reference, flashgym.make(AIRSTRIKER, **options) as env:
        env.action_space.seed(0)
        done = True
        for step in range(10_000):
            if done:
                reference.reset(), env.reset()
            action = env.action_space.sample()
            picture, reward, done, _, info = reference.step(action)
            _, *ours, _, our_info = env.step(action)
            assert (ours, {name: our_info[name] for name in info}) == ([reward, done], info), step
            endings, earned = endings + done, earned + reward
            if step % 500 == 0:  # stable-retro leaves the low bits of each colour empty
                assert np.array_equal(env.machine.screen() & [0xF8, 0xFC, 0xF8], picture)
    assert endings >= 2
    assert earned > 100


@pytest.mark.parametrize("mode", ["FILTERED", "DISCRETE", "MULTI_DISCRETE", "ALL"])
def test_each_action_mode_presses_what_stable_retros_does(mode):
    given = stable_retro.Actions[mode] if mode == "ALL" else mode.lower()
    with theirs(mode) as reference, flashgym.make(AIRSTRIKER, use_restricted_actions=given) as env:
        assert env.action_space == reference.action_space
        env.action_space.seed(0)
        for _ in range(500):
            action = env.action_space.sample()
            pressed = {each.title() for each in reference.get_action_meaning(action)}
            assert env.actions.decode(action).buttons == pressed


def test_several_live_at_once_and_seeds_vary():
    envs = [
        gymnasium.make(AIRSTRIKER),
        flashgym.make(game="airstriker-genesis", state="Level1.state"),
    ]
    envs.append(flashgym.make("Airstriker-Genesis-v0", state="Level1", scenario="scenario"))
    for env, seed in zip(envs, (0, 0, 1), strict=True):
        env.reset(seed=seed)
    for _ in range(30):
        pictures = [env.step([1] + [0] * 11)[0].tobytes() for env in envs]
    assert pictures[0] == pictures[1] != pictures[2]
    for env in envs:
        env.close()


def test_a_game_without_its_cartridge_says_which_it_needs():
    with pytest.raises(flashgym.Error, match=r"SonicTheHedgehog-Genesis-v0 needs.*SHA-1 69e102"):
        flashgym.make(game="SonicTheHedgehog-Genesis", state="LabyrinthZone.Act1")
    assert [each["id"] for each in report("games", "list") if "retro" in each["labels"]] == [
        AIRSTRIKER
    ]
    assert len(report("games", "list", "--label", "retro")) == len(installed.integrations()) > 1000
    assert "contest" in report("games", "show", "SonicTheHedgehog-Genesis")["scenarios"]


def play_scripts(manifest):
    """For some frames, in a game whose variables are all 0, and with a snapshot on the way."""
    readings = SimpleNamespace(values=dict.fromkeys(manifest.variables, 0), update=lambda: None)
    scripts = LuaScripts(manifest, None, readings)
    scripts.begin(0)
    saved, result = scripts.snapshot(), scripts.score_frame()
    scripts.restore(saved)
    assert scripts.score_frame() == result


def test_every_shipped_scenario_loads():
    count = 0
    for game_id, folder in installed.integrations().items():
        manifest = integrations.read_integration(Path(folder), game_id)
        game = FoundGame(
            game_id,
            manifest.model_copy(update={"start": manifest.start.model_copy(update={"file": None})}),
            Path(),
            Path(folder),
        )
        assert all(locate(each.path, {}) for each in manifest.variables.values())
        for path in Path(folder).glob("*.json"):
            if path.stem not in ("data", "metadata"):
                configured = configure(game, {"scenario": path.stem})
                assert all(map(configured.expression, configured.end.values()))
                if configured.lua:
                    play_scripts(configured)
                count += 1
    assert count > 1000


@pytest.fixture
def own(tmp_path):
    """An integration of the user's, with a state that stable-retro saved."""
    (folder := tmp_path / "Walker-Genesis").mkdir()
    (folder / "rom.md").write_bytes(mega_drive_walker())
    (folder / "rom.sha").write_text(hashlib.sha1(mega_drive_walker()).hexdigest().upper() + "\r\n")
    emulator = stable_retro.RetroEmulator(str(folder / "rom.md"))
    emulator.set_button_mask(np.array([0] * 7 + [1], np.uint8), 0)
    for _ in range(10):
        emulator.step()
    (folder / "Moved.state").write_bytes(gzip.compress(emulator.get_state()))
    del emulator
    files = {
        "data": {"info": {"x": {"address": 0xFF0001, "type": "|u1"}}},
        "metadata": {"default_state": "Moved", "anything": 1},
        "scenario": {"reward": {"variables": {"x": {"reward": 2}}}, "crop": [0, 0, 8, 0]},
    }
    for name, table in files.items():
        (folder / f"{name}.json").write_text(json.dumps(table), "utf-8-sig")
    return folder


def test_a_users_integration_plays_with_its_cartridge_beside_it_or_in_the_library(own, tmp_path):
    for _ in range(2):
        with flashgym.make(own, use_restricted_actions="multi_discrete") as env:
            assert env.reset()[1]["x"] == 50
            assert (env.step([0, 2, 0])[1], env.step([0, 1, 0])[1]) == (8, 0)
        if (own / "rom.md").exists():
            report("games", "import", (own / "rom.md").rename(tmp_path / "dump.bin"))
    (own / "rom.md").write_bytes(mega_drive_walker() + b"\0\0")
    with pytest.raises(flashgym.Error, match=r"its SHA-1 is \w{40}, not \w{40}"):
        flashgym.make(own)


@pytest.mark.parametrize("spell", [str.upper, str.title, str.swapcase])
def test_the_letter_case_of_an_integrations_files_does_not_matter(own, spell):
    (own / "scripts").mkdir()
    (own / "scripts" / "pay.lua").write_text("function pay() return data.x end")
    scenario = {"reward": {"script": "lua:pay"}, "scripts": ["scripts\\pay.lua"]}
    (own / "scenario.json").write_text(json.dumps(scenario))
    for path in sorted(own.rglob("*"), reverse=True):
        path.rename(path.with_name(spell(path.name)))
    with flashgym.make(own, frameskip=1) as env:
        assert (env.reset()[1]["x"], env.step([0] * 12)[1]) == (50, 50)


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that differ only in case")
def test_two_spellings_of_one_file_are_refused(own):
    for name in ("Metadata.json", "METADATA.json"):
        (own / name).write_text("{}")
    (own / "metadata.json").unlink()
    with pytest.raises(flashgym.Error, match="could be METADATA.json or Metadata.json"):
        flashgym.make(own)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"junk", "not a state"), (b"\x1f\x8bjunk", "damaged")]
)
def test_a_damaged_state_is_refused(own, data, cause):
    (own / "Moved.state").write_bytes(data)
    with flashgym.make(own) as env, pytest.raises(flashgym.Error, match=cause):
        env.reset()


def test_sonics_contest_script_gives_the_documented_values(own):
    """The walker leaves Sonic's addresses alone, so they hold what is written there."""
    sonic = Path(installed.integrations()["Retro/SonicTheHedgehog-Genesis-v0"])
    (own / "data.json").write_bytes((sonic / "data.json").read_bytes())
    with flashgym.make(own, scenario=sonic / "contest.json", frameskip=1) as env:
        env.machine.write("lives", 3)
        env.machine.write("x", 80)
        (own / "Sonic.state").write_bytes(env.machine.snapshot().state[0])

    def step(**values):
        for name, value in values.items():
            env.machine.write(name, value)
        return env.step([0] * 12)[1:3]

    with flashgym.make(own, scenario=sonic / "contest.json", frameskip=1, state="Sonic") as env:
        env.reset()
        end = 0x2560  # of Green Hill's first act
        quarter = (end - 80) // 4
        assert step(x=80 + 2 * quarter) == (pytest.approx(4500), False)
        saved = env.snapshot()
        assert step(x=80 + quarter) == (pytest.approx(-2250), False)
        assert step(x=0) == (pytest.approx(-2250), False)  # progress stops at 0
        assert step(lives=2) == (0, True)
        assert env.restore(saved)[1]["prev_progress"] == 0.5
        for _ in range(1798):
            assert step() == (0, False)
        assert step(x=end + 99) == (pytest.approx(4500 + 1000 * (1 - 1800 / 18000)), True)


@pytest.mark.parametrize("suffix", COUNTERS)
def test_other_systems_have_stable_retros_memory_and_picture(suffix, tmp_path):
    rom, address = COUNTERS[suffix]
    (tmp_path / f"rom.{suffix}").write_bytes(rom)
    (tmp_path / "data.json").write_text(
        json.dumps({"info": {"n": {"address": address, "type": "|u1"}}})
    )
    emulator, data = (
        stable_retro.RetroEmulator(str(tmp_path / f"rom.{suffix}")),
        stable_retro.data.GameData(),
    )
    emulator.configure_data(data)
    counts = []
    for _ in range(30):
        emulator.step()
        counts.append(data.memory.extract(address, "|u1"))
    picture, blocks = (
        emulator.get_screen(),
        {at: len(each) for at, each in data.memory.blocks.items()},
    )
    del emulator, data

    with flashgym.load(tmp_path) as machine:
        machine.advance(20)  # each runs one more frame when it starts
        saved = machine.snapshot()
        for _ in range(2):
            later = [machine.advance() or machine.read("n") for _ in range(10)]
            assert np.abs(machine.screen() - picture.astype(int)).max() < 8
            machine.restore(saved)
            assert np.diff(later).tolist() == np.diff(counts[20:]).tolist() != [0] * 9
        assert set().union(*machine.blocks) == {
            at + offset for at, size in blocks.items() for offset in range(size)
        }


def in_mode(width):
    """The walker, with a grid of bright dots, and so many pixels to a line."""
    dot = "22bcc0020000 33fc0eee00c00000 22bc40000000 33fc100000c00000"  # a colour, and a tile
    mode = {256: "32bc8c00", 320: "32bc8c81"}[width]
    rom, code = mega_drive_walker(), bytes.fromhex(f"{mode} 32bc8f02 32bc8230 32bc8407 {dot}")
    code += bytes.fromhex("32bc8578 32bc8d3f")  # the other tables lie beyond the tile too
    return rom.replace(bytes.fromhex("32bc8c81"), code)[: len(rom)]


@pytest.mark.parametrize(
    ("width", "crop"),
    [
        (256, [0, 0, 256, 0]),
        (256, [16, 0, 224, 0]),
        (256, [0, 16, 256, 200]),
        (256, [288, 0, 32, 32]),
        (320, [0, 0, 256, 0]),
        (320, [280, 200, 99, 0]),
    ],
)
def test_a_crop_shows_what_stable_retros_does_in_any_video_mode(width, crop, tmp_path):
    (tmp_path / "rom.md").write_bytes(in_mode(width))
    (tmp_path / "data.json").write_text('{"info": {}}')
    scenario = {"crop": crop, "reward": {"time": {"reward": 1}}}
    (tmp_path / "scenario.json").write_text(json.dumps(scenario))
    emulator = stable_retro.RetroEmulator(str(tmp_path / "rom.md"))
    for _ in range(5):
        emulator.step()
    reference = SimpleNamespace(em=emulator, data=SimpleNamespace(crop_info=lambda _: crop))
    picture = stable_retro.RetroEnv.get_screen(reference)
    del emulator, reference

    options = {"size": picture.shape[1::-1], "grayscale": False, "idle_frames": 0}
    with flashgym.make(tmp_path, **options) as env:
        env.reset()
        assert np.array_equal(env.step([0] * 12)[0] & [0xF8, 0xFC, 0xF8], picture)
    assert (picture.max() > 200) == (crop[0] < width)


def test_a_known_dump_is_recognised_whatever_its_suffix(tmp_path, monkeypatch):
    rom = COUNTERS["a26"][0]
    known = {hashlib.sha1(rom).hexdigest(): ["Retro/Pong-Atari2600-v0"]}
    monkeypatch.setattr(integrations, "ids_by_hash", lambda: known)
    (tmp_path / "pong.bin").write_bytes(rom)
    (outcome,) = import_games(tmp_path / "pong.bin")
    assert (outcome.id, store.by_id(outcome.id).path.name) == (
        "Retro/Pong-Atari2600-v0",
        "game.a26",
    )


def test_search_and_real_time_play_start_from_the_default_state_too():
    assert report("search", AIRSTRIKER, "--under", "lives")["variables"] == {"lives": 3}
    with flashgym.Game(AIRSTRIKER, fps=None, seed=0) as game:
        game.controls.restart()
        assert game.next_frame().state.max() > 100  # and not the black of power-on
