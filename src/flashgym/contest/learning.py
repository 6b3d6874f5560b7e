"""Let one of our own agents learn on a contest's environment."""

import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from flashgym.agents.agent import Agent, Interface
from flashgym.agents.arena import Arena, name_parts
from flashgym.agents.settings import Settings
from flashgym.agents.visits import Visits


def learn_on(
    env: gymnasium.Env[Any, Any], settings: Settings, make_agent: Callable[[Interface], Agent]
) -> None:
    agent = make_agent(Interface(name_parts(env.observation_space), env.action_space, []))
    budget, depth = env.metadata["steps"], settings.frame_stack
    stacked = gymnasium.wrappers.FrameStackObservation(env, depth) if depth > 1 else env
    envs = SyncVectorEnv([lambda: stacked], autoreset_mode=AutoresetMode.DISABLED)
    arena = Arena(envs, depth, itertools.count(), Visits(None))
    for _ in agent.learn(arena):
        arena.progress = arena.steps / budget
        arena.finished.clear()
