"""Q-learning with a table, on a game's variables."""

import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from flashgym.env.game_env import GameEnv, Info

State = tuple[int, ...]


@dataclass(frozen=True)
class Settings:
    discount: float = 0.95
    learning_rate: float = 0.15
    first_exploration: float = 0.3
    last_exploration: float = 0.02
    optimism: float = 2.0
    """What an untried action is taken to be worth, which makes the agent try it."""


class TabularAgent:
    def __init__(
        self, edges: Mapping[str, Sequence[float]], actions: int, settings: Settings, seed: int
    ) -> None:
        """`edges` says, for each variable that the agent looks at, where to cut its range."""
        self._edges = edges
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._actions = actions
        self.table: defaultdict[State, list[float]] = defaultdict(
            lambda: [settings.optimism] * actions
        )

    def _values(self, info: Mapping[str, Any]) -> list[float]:
        return self.table[
            tuple(bisect.bisect(edges, info[name]) for name, edges in self._edges.items())
        ]

    def choose(self, info: Info) -> int:
        values = self._values(info)
        return values.index(max(values))

    def learn_episode(self, env: GameEnv, progress: float) -> tuple[float, int]:
        """Play an episode and learn from it; return its reward and steps. `progress` runs from 0
        to 1."""
        settings = self._settings
        exploration = np.interp(
            progress, (0, 1), (settings.first_exploration, settings.last_exploration)
        )
        _, info = env.reset()
        history: list[tuple[list[float], int, float, list[float] | None]] = []
        terminated = truncated = False
        while not (terminated or truncated):
            explores = self._random.random() < exploration
            action = int(self._random.integers(self._actions)) if explores else self.choose(info)
            values = self._values(info)
            _, reward, terminated, truncated, info = env.step(action)
            # A truncated episode would have gone on, so its last state keeps its value.
            history.append((values, action, reward, None if terminated else self._values(info)))
        # Backwards, so that news of a failure reaches the choices that led to it at once.
        for values, action, reward, following in reversed(history):
            target = reward + (settings.discount * max(following) if following else 0)
            values[action] += settings.learning_rate * (target - values[action])
        return sum(reward for _, _, reward, _ in history), len(history)
