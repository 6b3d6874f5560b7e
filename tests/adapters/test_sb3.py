"""The vector environment as Stable-Baselines3's `VecEnv`."""

import contextlib

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

import flashgym
from flashgym.adapters.sb3 import make_vec_env

BALANCE = "Flash/JuggleBalance-v0"


@pytest.mark.parametrize(
    ("game", "options", "workers"),
    [(BALANCE, {"obs": "both", "max_steps": 14}, 2), ("Voxel/Flat-v0", {"max_steps": 9}, 0)],
)
def test_it_gives_what_stable_baselines_own_vec_env_does(game, options, workers):
    ours = make_vec_env(game, 3, seed=5, workers=workers, **options)
    theirs = DummyVecEnv([lambda: flashgym.make(game, **options)] * 3)
    theirs.seed(5)
    with contextlib.closing(ours), contextlib.closing(theirs):
        np.testing.assert_equal(ours.reset(), dict(theirs.reset()) if workers else theirs.reset())
        episodes = []
        for actions in np.random.default_rng(0).integers(3, size=(45, 3)):
            step = ours.step(actions)
            episodes += [each.pop("episode") for each in step[3] if "episode" in each]
            np.testing.assert_equal(step, theirs.step(actions))
        assert len(episodes) >= 9 and max(each["l"] for each in episodes) == options["max_steps"]


def test_single_environments_can_be_reached():
    with contextlib.closing(make_vec_env(BALANCE, 3, workers=1, render_mode="rgb_array")) as envs:
        envs.reset()
        envs.set_attr("name", "mine", indices=[2])
        assert envs.get_attr("name", [2, 0]) == ["mine", BALANCE]
        assert envs.env_method("get_action_meanings", indices=1) == [["NOOP", "LEFT", "RIGHT"]]
        assert envs.has_attr("steps") and not envs.has_attr("action_masks")
        assert envs.render().shape[2] == 3
        with pytest.raises(flashgym.Error, match="between 0 and 2"):
            envs.get_attr("name", 3)


def test_ppo_trains_and_is_evaluated_on_stacked_frames():
    with contextlib.closing(VecFrameStack(make_vec_env(BALANCE, 2, workers=0), 4)) as envs:
        model = PPO("CnnPolicy", envs, n_steps=64, n_epochs=1, seed=0).learn(128)
        assert model.observation_space.shape == (4, 84, 84) and model.ep_info_buffer
        assert evaluate_policy(model, envs, 2)[0] > 0
