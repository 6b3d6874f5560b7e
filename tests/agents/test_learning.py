import itertools

import numpy as np
import pytest
import torch

import flashgym
from flashgym.agents.algorithms.networks import as_tensors
from flashgym.agents.episodes import open_collector
from support.games import HURDLES_MANIFEST, SIGNPOST_MANIFEST, hurdles, signpost

QUICK = {
    "ppo": {"envs": 4, "rollout": 32, "batch": 64},
    "a2c": {"envs": 4},
    "dqn": {"envs": 4, "warmup": 100, "epsilon_steps": 1000, "lookahead": 1, "batch": 32},
    "q": {"envs": 2},
}


def learn(game, out, algo, steps=2000, **options):
    settings = QUICK[algo] | {"discount": 0.5} | options.pop("settings", {})
    flashgym.train(game, out, algo, steps=steps, settings=settings, workers=0, **options)
    return flashgym.evaluate(out, 4, greedy=True, workers=0)


@pytest.mark.parametrize("algo", QUICK)
def test_each_algorithm_learns_to_follow_a_sign(algo, game, out):
    result = learn(game, out, algo)
    assert result.agent.mean >= 18
    assert result.random.high < 15


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        ("ppo", {"obs": "variables"}),
        ("ppo", {"actions": {"multi_binary": ["ArrowLeft", "ArrowRight"]}, "grayscale": False}),
        ("dqn", {"actions": {"multi_discrete": [[[], "ArrowLeft"], [[], "ArrowRight"]]}, "obs": "both"}),
        ("ppo", {"actions": {"multi_binary": ["ArrowLeft", "ArrowRight"], "mouse": {"continuous": True}}}),
        ("dqn", {"preset": "gpu", "size": (36, 36), "settings": {"buffer": 2000}}),
    ],
    ids=["variables", "binary and colour", "groups and both", "continuous", "large network"],
)  # fmt: skip
def test_it_learns_with_any_observation_and_action(algo, options, game, out):
    assert learn(game, out, algo, **options).agent.mean >= 15


def test_the_papers_preset_has_the_papers_settings(game, out):
    flashgym.train(game, out, "dqn", preset="paper", steps=30, settings={"buffer": 1000})
    config = flashgym.Run(out).config
    names = "discount learning_rate batch first_epsilon last_epsilon epsilon_steps standardize"
    assert [config.settings[name] for name in names.split()] == [
        0.99,
        1e-3,
        16,
        0.9,
        0.1,
        1e4,
        False,
    ]
    assert config.interface["observations"] == "84x84 grey pixels"


@pytest.mark.parametrize("algo", QUICK)
@pytest.mark.parametrize(("ending", "value"), [("truncated", 2), ("terminated", 1)])
def test_only_a_truncated_episode_has_a_future(algo, ending, value, game_folder, out):
    """Each episode is one step that pays 1. With a discount of a half, endless steps are worth 2."""
    manifest = SIGNPOST_MANIFEST.replace('of = "score"', 'kind = "step"')
    game = game_folder(manifest.replace("> 20", f"> {1 if value == 1 else 20}"), signpost())
    settings = QUICK[algo] | {"discount": 0.5}
    settings |= {"optimism": 0} if algo == "q" else {"standardize": False}
    settings |= {"target_interval": 5, "steps_an_update": 4, "warmup": 8} if algo == "dqn" else {}
    settings |= {"rollout": 2, "learning_rate": 0.003} if algo in ("ppo", "a2c") else {}
    flashgym.train(
        game,
        out,
        algo,
        steps=1000 if algo == "q" else 500,
        settings=settings,
        workers=0,
        max_steps=1,
    )

    run = flashgym.Run(out)
    agent = run.policy().agent
    with open_collector(
        run.find_game(), {}, run.config.algo_settings, itertools.count(), 0
    ) as collector:
        seen = collector.observations
        assert getattr(collector.step(np.zeros(collector.count, int)), ending).all()
    with torch.no_grad():
        if algo == "q":
            learned = agent.save()["values"].max()
        elif algo == "dqn":
            learned = agent.network(as_tensors(seen, "cpu")).max(1).values.mean()
        else:
            learned = agent.policy.predict_values(as_tensors(seen, "cpu")).mean()
    assert float(learned) == pytest.approx(value, abs=0.25)


def test_jerk_gets_over_hurdles_with_the_buttons_it_is_given(game_folder, out):
    game, buttons = (
        game_folder(HURDLES_MANIFEST, hurdles()),
        {"forward": "d", "back": "a", "jump": "z"},
    )
    result = flashgym.train(game, out, "jerk", steps=4000, settings=buttons, workers=0)
    assert result.warning is None
    tested = flashgym.evaluate(out, 2, workers=0)
    assert tested.agent.mean >= result.best_episode_score > 60 > 3 * tested.random.mean
    # By the end it only replays.
    scores = np.loadtxt(out / "episodes.csv", delimiter=",", skiprows=1)[:, 4]
    assert scores[-4:].min() == scores.max() > scores[:8].mean()


def test_jerk_says_when_it_never_gets_a_reward(game_folder, out):
    game = game_folder(HURDLES_MANIFEST, hurdles())
    result = flashgym.train(game, out, "jerk", steps=800, workers=0)
    assert "no reward at all in 8 episodes" in result.warning


def test_a_scenario_that_cannot_pay_is_refused(game, out):
    with pytest.raises(flashgym.Error, match="gives no reward at all"):
        flashgym.train(game, out, "jerk", reward_weights={"score": 0})
    assert not out.exists()
