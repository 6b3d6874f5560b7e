"""Train one of flashgym's own agents on a contest's environment."""

import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from flashgym.agents.agent import Agent, EnvSpaces
from flashgym.agents.episodes import EpisodeCollector, name_parts
from flashgym.agents.reporting.visits import Visits
from flashgym.agents.settings import Settings


def learn_on(
    env: gymnasium.Env[Any, Any], settings: Settings, make_agent: Callable[[EnvSpaces], Agent]
) -> None:
    """Train a new agent on `env`, until that raises `BudgetSpent`."""
    agent = make_agent(EnvSpaces(name_parts(env.observation_space), env.action_space))
    budget, depth = env.metadata["steps"], settings.frame_stack
    stacked = gymnasium.wrappers.FrameStackObservation(env, depth) if depth > 1 else env
    envs = SyncVectorEnv([lambda: stacked], autoreset_mode=AutoresetMode.DISABLED)
    collector = EpisodeCollector(envs, depth, itertools.count(), Visits(None))
    for _ in agent.learn(collector):
        collector.progress = collector.steps / budget
        collector.finished.clear()
