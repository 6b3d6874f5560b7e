"""A contest's agent that learns each level from scratch with PPO."""

from typing import Any

import gymnasium

from flashgym.agents.settings import PpoSettings
from flashgym.contest.learning import learn_on
from flashgym.errors import needs_extra

with needs_extra("train", "PPO"):
    from flashgym.agents.algorithms.actor_critic import ActorCritic
    from flashgym.agents.algorithms.networks import one_thread


def run(env: gymnasium.Env[Any, Any]) -> None:
    """Learn the level with PPO until the budget is spent."""
    settings = PpoSettings(envs=1, rollout=512, batch=64, epochs=4, learning_rate=5e-4, threads=1)
    with one_thread():
        learn_on(env, settings, lambda interface: ActorCritic(interface, 0, settings, "cpu"))
