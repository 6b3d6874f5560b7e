"""Code that was written for ALE, and the action space that all games share."""

import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3.common import atari_wrappers

import flashgym
from flashgym.library import catalog
from flashgym.task.action_sets import full_actions
from flashgym.task.actions import ActionMap
from support.games import WALKER_MANIFEST

JUGGLE, BALANCE = "Flash/Juggle-v0", "Flash/JuggleBalance-v0"
RAW = "Flash/JuggleNoFrameskip-v0"
PAD = {"discrete": [[], ["ArrowLeft", "arrowup"], ["Space", "ArrowRight", "x"]]}
CLICKS = {"discrete": [[], ["MouseLeft"]], "mouse": {"grid": [2, 1], "region": [0, 0, 80, 50]}}


@pytest.mark.parametrize(
    ("actions", "meanings"),
    [
        (PAD, ["NOOP", "UPLEFT", "RIGHT+SPACE+X"]),
        (CLICKS, ["NOOP@20,25", "NOOP@60,25", "MOUSELEFT@20,25", "MOUSELEFT@60,25"]),
        ({"multi_binary": ["a"], "mouse": {"grid": [2, 2]}}, ["NOOP|A", "MOUSE_X", "MOUSE_Y"]),
        ({"multi_binary": ["a"], "mouse": {"continuous": True}}, ["MOUSE_X", "MOUSE_Y", "NOOP|A"]),
    ],
)
def test_actions_have_names(actions, meanings):
    with flashgym.make(JUGGLE, actions=actions) as env:
        assert env.get_action_meanings() == meanings


@pytest.mark.parametrize(("game", "noop"), [(BALANCE, 0), (JUGGLE, None)])
def test_gymnasiums_player_passes_keys_on(monkeypatch, game, noop):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame
    from gymnasium.utils.play import play

    held = []

    def after_step(*_):
        held.append(env.unwrapped.machine.held)
        kind = [pygame.KEYDOWN, pygame.KEYUP, pygame.QUIT][len(held) - 1]
        pygame.event.post(pygame.event.Event(kind, key=pygame.K_LEFT))

    with gymnasium.make(game, render_mode="rgb_array") as env:
        noop = np.zeros_like(env.action_space.sample()) if noop is None else noop
        play(env, fps=1000, callback=after_step, noop=noop)
    assert held == [set(), {"ArrowLeft"}, set()]


def test_space_stands_for_a_click_but_no_key_moves_the_mouse():
    with flashgym.make(JUGGLE, actions={"discrete": CLICKS["discrete"]}) as env:
        assert env.get_keys_to_action() == {(ord(" "),): 1}
    with flashgym.make(JUGGLE, actions=CLICKS) as env, pytest.raises(flashgym.Error, match="mouse"):
        env.get_keys_to_action()


def test_the_spec_has_the_limit_and_a_snapshot_still_rewinds_it():
    usual = catalog.shipped_manifest(JUGGLE).options
    for options, limit in [({}, usual.max_steps), ({"max_steps": None}, None)]:
        for make in (gymnasium.make, flashgym.make):
            with make(JUGGLE, **options) as env:
                assert env.spec.max_episode_steps == limit
    with gymnasium.make(RAW) as env:
        assert env.spec.max_episode_steps == usual.max_steps * usual.frameskip
    with gymnasium.make(BALANCE, max_steps=3) as env:
        env.reset(seed=0)
        saved = env.unwrapped.snapshot()
        for _ in range(2):
            env.unwrapped.restore(saved)
            assert [env.step(0)[3] for _ in range(3)] == [False, False, True]


def test_gymnasiums_limit_reaches_the_vector_environment():
    envs = gymnasium.make_vec(BALANCE, 2, max_episode_steps=5, workers=0)
    envs.reset(seed=0)
    assert [envs.step([0, 0])[3].all() for _ in range(5)] == [False] * 4 + [True]
    envs.close()


def test_info_has_the_same_keys_on_every_step():
    with flashgym.make(BALANCE) as env:
        infos = [env.reset(seed=0)[1]]
        while not infos[-1]["ended_by"]:
            infos.append(env.step(1)[4])
    assert len(infos) > 2 and len({tuple(each) for each in infos}) == 1


def test_the_wrappers_of_a_cleanrl_script_play_whole_episodes():
    env = wrappers.RecordEpisodeStatistics(gymnasium.make(RAW))
    env = atari_wrappers.AtariWrapper(env)
    with wrappers.FrameStackObservation(env, 4) as env:
        observation, info = env.reset(seed=0)
        while "episode" not in info:
            observation, *_, info = env.step(env.action_space.n - 1)
        assert observation.shape == (4, 84, 84, 1) and observation.std() > 5
        assert info["episode"]["l"] > 30 and info["ended_by"]


@pytest.mark.parametrize("is_grey", [True, False])
def test_gymnasiums_preprocessing_gives_the_environments_own_pictures(is_grey):
    wrapped = wrappers.AtariPreprocessing(gymnasium.make(RAW), 0, 1, grayscale_obs=is_grey)
    with wrapped, flashgym.make(JUGGLE, grayscale=is_grey) as plain:
        assert np.array_equal(wrapped.reset(seed=3)[0], plain.reset(seed=3)[0].squeeze())
    with wrappers.AtariPreprocessing(gymnasium.make(RAW)) as usual:
        usual.reset(seed=0)
        assert usual.step(0)[0].shape == (84, 84) and usual.unwrapped.steps > 4


def test_a_lost_life_ends_an_episode_for_the_wrapper(game_folder):
    lives = '\n[variables.lives]\nformula = "3 - (x > 50)"\n'
    with flashgym.make(game_folder(WALKER_MANIFEST + lives)) as env:
        wrapped = atari_wrappers.EpisodicLifeEnv(env)
        wrapped.reset(seed=0)
        while not wrapped.step(2)[2]:
            pass
        assert (env.ale.lives(), env.info()["ended_by"]) == (2, "")


def test_without_frameskip_taps_are_held_and_nothing_comes_first():
    actions = {"discrete": [["ArrowLeft"], ["Space"]], "tap": True}
    with gymnasium.make(RAW, actions=actions) as env:
        assert env.unwrapped.get_action_meanings() == ["NOOP", "LEFT", "SPACE"]
        env.reset(seed=0)
        with pickle.loads(pickle.dumps(env.unwrapped)) as copy:
            assert copy.step(2)[0].shape == (84, 84, 3) and copy.machine.held == {"Space"}


@pytest.mark.parametrize("game", [each for each in catalog.shipped_ids() if "Voxel" not in each])
def test_the_full_action_space_reaches_all_that_a_task_can_do(game):
    manifest = catalog.shipped_manifest(game)

    class AnyButtons:
        size, canonical_buttons = (640, 480), staticmethod(frozenset)

    own = ActionMap(manifest.actions, AnyButtons)
    full = ActionMap(full_actions(own), AnyButtons)
    assert full.space == gymnasium.spaces.MultiDiscrete([3, 3, *[2] * 8, 65, 2, 32, 32])
    assert own.combinations().keys() <= full.combinations().keys()
    assert (full.taps, full.uses_mouse) == (own.taps, own.uses_mouse)
    if mouse := manifest.actions.mouse:
        region = np.array(mouse.region or (0, 0, 640, 480))
        cells = itertools.product(range(32), repeat=2)
        points = np.array([full.decode([0] * 12 + list(each)).pointer for each in cells])
        reached = ((points - region[:2]) / region[2:] * mouse.grid).astype(int)
        assert len(np.unique(reached, axis=0)) == np.prod(mouse.grid)


def test_keys_beyond_the_switches_are_a_choice():
    letters = {"discrete": [[each] for each in "ABCDEFGHIJ"]}
    with flashgym.make(JUGGLE, actions=letters, full_action_space=True) as env:
        env.reset(seed=0)
        env.step([1, 2, 1, 0, 0, 0, 0, 0, 0, 1, 2, 1, 5, 5])
        assert env.machine.held == {"A", "H", "J"}


def test_games_with_other_actions_share_a_vector_environment(game_folder):
    mouse = game_folder(
        WALKER_MANIFEST.replace("discrete = [[], ", "mouse.grid = [4, 4]\nmulti_binary = [")
    )
    with pytest.raises(flashgym.Error, match="full_action_space=True"):
        flashgym.make_vec([JUGGLE, mouse], workers=0)
    envs = flashgym.make_vec([JUGGLE, mouse], workers=0, full_action_space=True)
    envs.reset(seed=0)
    envs.step([[1, 2, 1] + [0] * 11] * 2)
    held = envs.apply(lambda env: env.machine.held)
    assert held == [{"ArrowUp", "ArrowRight", "W"}, {"ArrowRight"}]
    envs.close()


def test_an_agent_with_the_full_action_space_plays_its_own_game_and_another(tmp_path):
    options = {"settings": {"envs": 2}, "workers": 0, "max_steps": 10, "full_action_space": True}
    flashgym.train(BALANCE, tmp_path / "run", "ppo", steps=128, **options)
    for game in (None, JUGGLE):
        result = flashgym.evaluate(tmp_path / "run", 2, game=game, workers=1, max_steps=10)
        assert np.shape(result.agent.episodes[0].actions)[1:] == (14,)
