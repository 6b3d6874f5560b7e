import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import FrameStackObservation

import flashgym
from support.games import WALKER_AVM1, WALKER_MANIFEST, crashing_walker
from support.swf import avm1_movie

BALANCE = "Flash/JuggleBalance-v0"


def run(envs, steps=40, seed=3):
    actions = np.random.default_rng(0).integers(3, size=(steps, envs.num_envs))
    return [envs.reset(seed=seed), *map(envs.step, actions)]


def workers():
    return [
        each for each in psutil.Process().children() if "spawn_main" in " ".join(each.cmdline())
    ]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("count", "depth", "obs"), [(0, 1, "pixels"), (2, 3, "both"), (3, 1, "variables")]
)
def test_it_gives_what_gymnasiums_own_does_for_any_number_of_workers(mode, count, depth, obs):
    options = {"obs": obs, "size": (20, 16), "sticky": 0.2, "max_steps": 15}

    def single():
        env = flashgym.make(BALANCE, **options)
        return FrameStackObservation(env, depth) if depth > 1 else env

    reference = SyncVectorEnv([single] * 3, autoreset_mode=mode)
    envs = flashgym.make_vec(
        BALANCE, 3, workers=count, autoreset_mode=mode.name.lower(), frame_stack=depth, **options
    )
    assert (envs.observation_space, envs.action_space) == (
        reference.observation_space,
        reference.action_space,
    )
    assert envs.metadata["autoreset_mode"] is mode
    ours, theirs = run(envs), run(reference)
    assert any(step[2].any() for step in ours[1:]) and any(step[3].any() for step in ours[1:])
    np.testing.assert_equal(listed(ours), listed(theirs))
    envs.close()
    assert not workers()


def listed(value):
    if isinstance(value, dict):
        return {key: listed(each) for key, each in value.items()}
    is_nested = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object)
    return [listed(each) for each in value] if is_nested else value


def test_without_autoreset_a_mask_resets_some():
    envs = gymnasium.make_vec(
        f"flashgym:{BALANCE}", 2, workers=0, autoreset_mode="disabled", obs="variables"
    )
    *_, terminated, _, before = run(envs, steps=120)[-1]
    _, info = envs.reset(options={"reset_mask": np.array([True, False])})
    assert terminated.all() and info["_score"].tolist() == [True, False]
    *_, terminated, _, info = envs.step([0, 0])
    assert terminated.tolist() == [False, True] and info["score"].tolist() == [
        0,
        before["score"][1],
    ]


def test_different_games_share_a_batch():
    envs = flashgym.make_vec(["Flash/Juggle-v0", BALANCE], 4, workers=0)
    assert envs.single_action_space.n == 9
    envs.reset(seed=0)
    *_, info = envs.step([5, 5, 1, 1])
    assert [machine.held for machine in envs.get_attr("machine")] == [
        {"W"},
        set(),
        {"ArrowLeft"},
        {"ArrowLeft"},
    ]
    assert info["_phase"].tolist() == [True, False, True, False]
    with pytest.raises(
        flashgym.Error, match="observations of Flash/Juggle-v0 .* of Flash/JuggleBalance-v0"
    ):
        flashgym.make_vec(["Flash/Juggle-v0", BALANCE], obs="variables")


def test_snapshots_hold_stacks_and_pending_resets_and_move_between_workers():
    options = {
        "frame_stack": 2,
        "max_steps": 5,
        "size": (20, 16),
        "reward_function": lambda _, after: after["tilt"],
    }
    envs, other = (
        flashgym.make_vec(BALANCE, 2, workers=2, **options),
        flashgym.make_vec(BALANCE, 2, workers=0, **options),
    )
    observations, *_, info = run(envs, steps=5)[-1]
    saved = envs.snapshot()
    future = [envs.step([1, 2]) for _ in range(8)]
    for each in (envs, other):
        assert data_equivalence(each.restore(saved), (observations, info), exact=True)
        np.testing.assert_equal([each.step([1, 2]) for _ in range(8)], future)
        each.close()


@pytest.mark.parametrize("actions", [[0], [0, 3], [[0, 1], [1, 0]], [0, 0.5], None])
def test_bad_actions_step_nothing(actions):
    envs = flashgym.make_vec(BALANCE, 2, workers=0)
    envs.reset()
    with pytest.raises(flashgym.Error, match="not 2 actions"):
        envs.step(actions)
    assert envs.get_attr("steps") == (0, 0)


def test_a_blocked_game_does_not_hold_up_the_others(game_folder, tmp_path):
    gate = tmp_path / "gate"

    def block_the_second(_, after):
        while after["x"] < 0 and not gate.exists():
            time.sleep(0.01)
        return 0

    blocked = game_folder(movie=avm1_movie(WALKER_AVM1.replace("x = 40", "x = -40")))
    envs = flashgym.make_vec(
        [game_folder(), blocked], workers=2, reward_function=block_the_second, obs="variables"
    )
    envs.reset(seed=0)
    envs.send([2, 2])
    for step in range(1, 4):
        observations, rewards, _, _, info = envs.recv()
        assert (info["env_id"].tolist(), rewards.tolist(), observations[0, 0]) == (
            [0],
            [4],
            40 + 4 * step,
        )
        envs.send([2], info["env_id"])
    with pytest.raises(flashgym.Error, match="idle environments"):
        envs.send([0], [1])
    with pytest.raises(flashgym.Error, match="still stepping"):
        envs.step([0, 0])
    gate.touch()
    assert envs.recv(2)[0][:, 0].tolist() == [56, -36]
    with pytest.raises(flashgym.Error, match="Call send"):
        envs.recv()
    envs.close()


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_crash_truncates_one_episode_and_the_rest_go_on(game_folder, mode):
    crashing = game_folder(movie=avm1_movie(WALKER_AVM1 + "    while ticks == 6: pass"))
    envs = flashgym.make_vec([game_folder(), crashing], workers=0, autoreset_mode=mode)
    *_, truncated, info = run(envs, steps=2)[-1]
    assert truncated.tolist() == [False, True]
    assert "endless loop" in info.get("final_info", info)["error"][1]
    envs.restore(envs.snapshot())
    assert envs.step([0, 0])[4]["ticks"].tolist() == [12, 0 if mode == "next_step" else 4]


@pytest.mark.parametrize("count", [0, 2])
def test_without_autoreset_a_crashed_game_stands_still_until_its_reset(game_folder, count):
    games = [game_folder(), game_folder(movie=crashing_walker())]
    envs = flashgym.make_vec(games, workers=count, autoreset_mode="disabled")
    envs.reset(seed=0)
    envs.step([0, 0])
    for ticks in (8, 12, 16):
        _, rewards, _, truncated, info = envs.step([2, 2])
        assert (rewards.tolist(), truncated.tolist()) == ([4, 0], [False, True])
        assert (info["ticks"][0], info["_error"].tolist()) == (ticks, [False, True])
        envs.restore(envs.snapshot())
    envs.reset(options={"reset_mask": np.array([False, True])})
    assert envs.step([0, 0])[4]["ticks"].tolist() == [20, 4]
    envs.close()


@pytest.mark.parametrize("count", [0, 2])
def test_a_masked_reset_keeps_the_steps_of_the_others(game_folder, count):
    envs = flashgym.make_vec(game_folder(), 3, workers=count)
    envs.reset(seed=0)
    envs.send([2, 2, 1])
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    _, rewards, _, _, info = envs.recv(2)
    assert (info["env_id"].tolist(), rewards.tolist()) == ([0, 2], [4, -4])
    assert envs.step([0, 0, 0])[4]["x"].tolist() == [44, 40, 36]
    envs.close()


def test_an_error_in_one_sent_step_keeps_the_others(game_folder):
    vanishing = game_folder(movie=avm1_movie(WALKER_AVM1 + "    x = None"))
    envs = flashgym.make_vec([game_folder(), vanishing], workers=0)
    envs.reset(seed=0)
    envs.send([2, 2])
    with pytest.raises(flashgym.VariableError, match="Environment 1"):
        envs.recv(2)
    assert envs.recv()[1].tolist() == [4]


def test_an_error_in_a_worker_names_its_game(game_folder):
    envs = flashgym.make_vec(
        [BALANCE, game_folder(WALKER_MANIFEST.replace("_root.x", "_root.y"))], workers=1
    )
    with pytest.raises(flashgym.VariableError, match=r"Environment 1 \(.*game0\): variables.x"):
        envs.reset()
    envs.close()


@pytest.mark.parametrize("game", [BALANCE, "Voxel/Flat-v0"])
def test_a_seed_reaches_the_generator_that_wrappers_use_and_a_mask_is_not_indices(game):
    envs = flashgym.make_vec(game, 2, workers=0)
    envs.reset(seed=7)
    assert envs.np_random.random() == np.random.default_rng(7).random()
    with pytest.raises(flashgym.Error, match="so many flags"):
        envs.reset(options={"reset_mask": [0, 1]})
    envs.close()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_worker_that_dies_raises_at_once():
    envs = flashgym.make_vec(BALANCE, 2, workers=2)
    envs.reset()
    workers()[0].kill()
    with pytest.raises(
        flashgym.Error, match=r"ran Flash/JuggleBalance-v0 .* exit status -9 \(SIGKILL\)"
    ):
        envs.step([0, 0])
    assert not workers()
    with pytest.raises(flashgym.Error, match="closed"):
        envs.reset()


@pytest.mark.skipif(sys.platform != "linux", reason="looks into /dev/shm")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_script_without_a_main_guard_leaves_nothing_behind(tmp_path, ending):
    ending = signal.Signals[ending]
    (script := tmp_path / "train.py").write_text(f"""
import flashgym, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
envs = flashgym.make_vec({BALANCE!r}, 4, workers=2)
envs.reset()
print("running", flush=True)
while True: envs.step(envs.action_space.sample())
""")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, script], text=True, start_new_session=True, **pipes
    ) as trainer:
        assert trainer.stdout.readline() == "running\n"
        process = psutil.Process(trainer.pid)
        children, mapped = process.children(), [each.path for each in process.memory_maps()]
        (os.killpg if ending == signal.SIGINT else os.kill)(trainer.pid, ending)
        errors = trainer.communicate(timeout=30)[1]
    assert errors.count("Traceback") == (ending == signal.SIGINT)
    assert len(children) >= 2
    assert all(
        each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(children, timeout=3)[1]
    )
    shared = [Path(each) for each in mapped if each.startswith("/dev/shm/")]
    assert shared
    assert not any(each.exists() for each in shared)


@pytest.mark.parametrize(("game", "workers"), [("Juggle", 0), ("Juggle", 2), ("Flat", 0)])
def test_attributes_are_set_for_each_environment(game, workers):
    envs = flashgym.make_vec(game, 3, workers=workers)
    envs.set_attr("label", "all")
    assert envs.get_attr("label") == ("all",) * 3
    envs.set_attr("label", ["a", "b", "c"])
    assert envs.get_attr("label") == ("a", "b", "c")
    with pytest.raises(flashgym.Error, match="one value or 3, not 2"):
        envs.set_attr("label", [1, 2])
    envs.close()
    with pytest.raises(flashgym.Error, match="closed"):
        envs.reset()
