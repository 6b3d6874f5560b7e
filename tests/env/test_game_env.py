import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st

import flashgym
from support.cartridges import game_boy_walker, write_cartridge
from support.games import LEVEL_MANIFEST, WALKER_MANIFEST, level_reader

BUNDLED = ["Flash/Juggle-v0", "Flash/JuggleBalance-v0"]


def run(env, actions):
    return [env.step(action) for action in actions]


@pytest.mark.parametrize("obs", ["pixels", "variables", "both"])
@pytest.mark.parametrize("game", BUNDLED)
def test_gymnasium_accepts_it_without_a_warning(game, obs):
    with gymnasium.make(f"flashgym:{game}", obs=obs, sticky=0.25) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("game", ["Flash/Juggle-v0", "Voxel/Hills-v0"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_from_the_same_moment_by_itself(game, duplicate):
    with gymnasium.make(f"flashgym:{game}", sticky=0.5) as env:
        duplicate(env).close()
        env.reset(seed=3)
        run(env, [1, 2])
        with duplicate(env) as twin:
            later = [[*run(each, [3, 1, 0, 3]), each.reset()] for each in (twin, env)]
        assert data_equivalence(*later)
        with pytest.raises(flashgym.Error, match="Its snapshot"):
            duplicate(env.unwrapped.machine)


def test_a_bare_file_has_keys_a_mouse_and_no_reward(game_folder):
    with flashgym.make(game_folder() / "game.swf") as env:
        check_env(env)
        env.reset()
        _, reward, terminated, truncated, info = env.step([2, 0, 1, 1, 0, 0])
        assert (reward, terminated, truncated) == (0, False, False)
        assert info == {"reward_terms": {}, "ended_by": ""}
        assert env.machine.held == {"ArrowRight", "Space", "MouseLeft"}


def test_an_option_comes_from_the_argument_else_the_manifest_else_the_default(game_folder):
    folder = game_folder(WALKER_MANIFEST + "[options]\nframeskip = 2\nsize = [30, 20]\n")
    env = flashgym.make(folder, size=(12, 10), render_mode="rgb_array")
    assert env.reset()[0].shape == (10, 12, 1)
    assert env.step(0)[4]["ticks"] == 2
    assert env.render().shape == (80, 100, 3)
    assert env.metadata["render_fps"] == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frame_skip": 2}, "no option 'frame_skip'. Did you mean 'frameskip'"),
        ({"frameskip": 0}, "frameskip should be greater"),
        ({"obs": "ram"}, "obs should be 'pixels'"),
        ({"size": 84}, "size should be"),
        ({"sticky": 2}, "sticky"),
        ({"render_mode": "ansi"}, "render_mode"),
        ({"scenario": "x"}, "no scenario 'x'"),
        ({"reward_weights": {"progres": 1}}, "Did you mean 'progress'"),
        ({"actions": {"discrete": ["Left"]}}, "Did you mean .*'ArrowLeft'"),
    ],
)
def test_bad_options_are_named(game_folder, options, message):
    with pytest.raises(flashgym.Error, match=message):
        flashgym.make(game_folder(), **options)


def test_a_mistyped_path_in_a_manifest_is_never_a_zero(game_folder):
    env = flashgym.make(game_folder(WALKER_MANIFEST.replace("_root.ticks", "_root.tick")))
    with pytest.raises(flashgym.VariableError, match="variables.ticks: .*Did you mean 'ticks'"):
        env.reset()


def test_variables_come_in_the_manifests_order(game_folder):
    env = flashgym.make(game_folder(WALKER_MANIFEST.replace("wait = 1", "wait = 2")), obs="both")
    env.reset()
    observation, reward, _, _, info = env.step(2)
    assert observation["variables"].tolist() == [44, 5, info["luck"]]
    assert info["reward_terms"] == {"progress": 4} and reward == 4


@pytest.fixture
def folder(game_folder):
    return game_folder(WALKER_MANIFEST + '[rewards.new]\nkind = "visit"\nof = "x"\nweight = 0.25\n')


@pytest.mark.parametrize("sticky", [0, 0.4])
def test_a_step_gives_what_its_frames_give_one_by_one(folder, sticky):
    skipping, single = (flashgym.make(folder, frameskip=n, sticky=sticky) for n in (4, 1))
    skipping.reset(seed=1)
    single.reset(seed=1)
    for action in [1, 2, 0, 1] + [2] * 20:
        observation, reward, terminated, _, info = skipping.step(action)
        frames = run(single, [action] * 4)
        np.testing.assert_array_equal(observation, frames[-1][0])
        assert (reward, terminated, info["luck"]) == (
            sum(each[1] for each in frames),
            frames[-1][2],
            frames[-1][4]["luck"],
        )
    assert (terminated, info["x"], info["ended_by"]) == (True, 70, "arrived")


def test_sticky_actions_repeat_at_their_rate(folder):
    env = flashgym.make(folder, frameskip=1, sticky=0.25, obs="variables")
    env.reset(seed=0)
    kept = []
    for _ in range(1000):
        held = env.machine.held
        if env.step(2 if "ArrowLeft" in held else 1)[2]:
            env.reset()
        else:
            kept.append(env.machine.held == held)
    assert np.mean(kept) == pytest.approx(0.25, abs=0.04)


def test_the_step_limit_truncates(folder):
    env = flashgym.make(folder, max_steps=3)
    for _ in range(2):
        env.reset()
        assert [step[2:4] for step in run(env, [0] * 3)] == [
            (False, False),
            (False, False),
            (False, True),
        ]


def test_seeds_repeat_and_unseeded_resets_move_on(folder):
    def episodes(env, seed):
        return [(env.reset(seed=each), run(env, [1, 2, 2])) for each in (seed, None, None)]

    first, second = flashgym.make(folder), flashgym.make(folder)
    games = episodes(first, 5)
    assert data_equivalence(games, episodes(second, 5), exact=True)
    assert data_equivalence(games, episodes(first, 5), exact=True)
    assert len({steps[0][4]["luck"] for _, steps in games + episodes(first, 6)}) == 6


def test_what_was_returned_never_changes(folder):
    env = flashgym.make(folder, obs="both")
    returned = [env.reset(seed=0), env.step(2)]
    copies = copy.deepcopy(returned)
    run(env, [2, 1, 0])
    env.reset()
    assert data_equivalence(returned, copies, exact=True)


@settings(max_examples=25)
@given(
    before=st.lists(st.integers(0, 2), max_size=15),
    after=st.lists(st.integers(0, 2), min_size=1, max_size=15),
)
def test_a_snapshot_holds_everything(folder, before, after):
    options = {"sticky": 0.5, "max_steps": 12, "obs": "both"}
    with flashgym.make(folder, **options) as env, flashgym.make(folder, **options) as other:
        latest = env.reset(seed=len(before))
        for observation, *_, info in run(env, before):
            latest = observation, info
        saved = env.snapshot()
        future = run(env, after), env.reset(), run(env, after)
        for target, snapshot in [
            (env, saved),
            (env, saved),
            (other, pickle.loads(pickle.dumps(saved))),
        ]:
            assert data_equivalence(target.restore(snapshot), latest, exact=True)
            assert data_equivalence(
                (run(target, after), target.reset(), run(target, after)), future, exact=True
            )


def test_a_snapshot_of_another_task_is_refused(folder, game_folder):
    env, other = flashgym.make(folder), flashgym.make(game_folder())
    env.reset()
    with pytest.raises(flashgym.Error, match="other variables, rewards or endings"):
        other.restore(env.snapshot())


def test_ten_thousand_resets_leak_nothing():
    with flashgym.make("Flash/JuggleBalance-v0", size=(16, 16)) as env:
        sizes = []
        for resets in (500, 10_000):
            for _ in range(resets):
                env.reset()
                env.step(1)
            sizes.append(psutil.Process().memory_info().rss)
    assert sizes[1] - sizes[0] < 3e6


def test_importing_flashgym_loads_no_emulator():
    code = "import flashgym, sys; print(*{'wasmtime', 'skia', 'numba', 'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_none_means_no_limit_the_native_size_and_no_crop(game_folder):
    folder = game_folder(WALKER_MANIFEST + "[options]\nmax_steps = 1\ncrop = [10, 20, 0, 30]")
    for options, shape in (({}, (30, 90, 1)), ({"crop": None}, (80, 100, 1))):
        with flashgym.make(folder, size=None, max_steps=None, **options) as env:
            picture, _ = env.reset(seed=0)
            assert picture.shape == env.observation_space.shape == shape
            assert not env.step(0)[3]
    envs = flashgym.make_vec(folder, 2, workers=0, size=None, max_steps=None)
    assert envs.reset()[0].shape == (2, 30, 90, 1)
    assert not envs.step([0, 0])[3].any()


def test_copies_of_a_game_with_other_side_files_share_no_start(game_folder):
    folders = [game_folder(LEVEL_MANIFEST, level_reader()) for _ in range(3)]
    for folder, gain in zip(folders, (10, 20, 10), strict=True):
        (folder / "level.txt").write_text(f"gain={gain}")
    envs = flashgym.make_vec(folders, workers=0)
    envs.reset(seed=0)
    assert envs.step([0, 0, 0])[1].tolist() == [40, 80, 40]
    first, second, third = envs.snapshot()
    envs.restore([third, second, first])
    with pytest.raises(flashgym.Error, match="another level.txt"):
        envs.restore([first] * 3)

    (folders[2] / "level.txt").write_text("gain=30")
    with flashgym.make(folders[2]) as env:
        env.reset(seed=0)
        assert env.step(0)[1] == 120


def test_cartridges_with_other_symbols_share_no_start(tmp_path):
    manifest = (
        '[variables]\nat = "0xC001"\n[start]\nscript = [{ wait = 3 }, { write = { x = 99 } }]'
    )
    for name in "ab":
        write_cartridge(tmp_path / name, "walker.gb", game_boy_walker(), manifest)
    (tmp_path / "b/walker.sym").write_text("00:c010 x")
    envs = flashgym.make_vec([tmp_path / "a", tmp_path / "b"], workers=0)
    assert envs.reset(seed=0)[1]["at"].tolist() == [99, 40]
