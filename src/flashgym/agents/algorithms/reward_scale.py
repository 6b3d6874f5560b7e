"""Bring rewards of any size into the range that networks learn well."""

from typing import Any

import numpy as np
from gymnasium.wrappers.utils import RunningMeanStd

from flashgym.agents.agent import Tensors
from flashgym.agents.episodes import Transitions
from flashgym.agents.settings import NetworkSettings


class RewardScale:
    """The running standard deviation of the discounted return, by which rewards are divided."""

    def __init__(self, settings: NetworkSettings) -> None:
        self._settings = settings
        self._returns = np.zeros(settings.envs)
        self._statistics: Any = RunningMeanStd()  # type: ignore[no-untyped-call]

    def observe(self, transitions: Transitions) -> None:
        if self._settings.standardize:
            self._returns = self._returns * self._settings.discount + transitions.rewards
            self._statistics.update(self._returns)
            self._returns[transitions.terminated | transitions.truncated] = 0

    @property
    def value(self) -> float:
        return float(np.sqrt(self._statistics.var + 1e-8))

    def save(self) -> Tensors:
        statistics = self._statistics
        return {"returns": np.array([statistics.mean, statistics.var, statistics.count])}

    def load(self, tensors: Tensors) -> None:
        self._statistics.mean, self._statistics.var, self._statistics.count = tensors["returns"]
