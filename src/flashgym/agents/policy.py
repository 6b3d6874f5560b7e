"""A trained agent as a callable policy, for the user's own loop."""

from typing import Any

import numpy as np

from flashgym.agents.agent import Agent
from flashgym.agents.episodes import name_parts


class Policy:
    """A trained agent for one environment. Call it with an observation to get an action."""

    def __init__(self, agent: Agent, depth: int, greedy: bool) -> None:
        self.agent, self._depth, self._greedy = agent, depth, greedy
        self.reset()

    def reset(self) -> None:
        """Forget the frames seen so far. Call this whenever the environment is reset."""
        self._stack: list[Any] = []
        self._age = 0

    def __call__(self, observation: Any) -> Any:
        parts = name_parts(observation)
        self._stack = [*self._stack[1:], parts] if self._stack else [parts] * self._depth
        stacked = {name: np.array([[each[name] for each in self._stack]]) for name in parts}
        self._age += 1
        return self.agent.act(stacked, np.array([self._age - 1]), self._greedy)[0]
