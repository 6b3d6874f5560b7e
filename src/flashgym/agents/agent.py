"""The interface that every algorithm implements, and a random agent."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from flashgym.agents.episodes import (
    TEST_SEEDS,
    Episode,
    EpisodeCollector,
    Observations,
    open_collector,
)
from flashgym.agents.settings import Settings
from flashgym.errors import Error
from flashgym.library.games import GameName
from flashgym.machine import Features

Tensors: TypeAlias = dict[str, NDArray[Any]]
MAX_CHOICES = 4096
NO_FEATURES = Features("variables", [], "no variables")


@dataclass(frozen=True)
class EnvSpaces:
    """An environment's observation and action spaces, as an agent needs them."""

    observations: dict[str, spaces.Box]  # of one frame
    actions: spaces.Space[Any]
    features: Features = NO_FEATURES  # what the numbers in the part "variables" are


class Agent(ABC):
    """The base class of the learning algorithms."""

    statistics: tuple[str, ...] = ()
    """The names of the statistics that `learn` yields."""

    def __init__(self, interface: EnvSpaces, seed: int) -> None:
        self.interface = interface
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    @abstractmethod
    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        """Play and learn for ever. Yield often, wherever a checkpoint could be taken."""

    @abstractmethod
    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        """Return an action for each environment.

        Unless `greedy`, they may be sampled. `ages` holds the steps of each environment's episode
        so far.
        """

    @abstractmethod
    def save(self) -> Tensors:
        """Return what the agent has learned, as named arrays for a checkpoint."""

    @abstractmethod
    def load(self, tensors: Tensors) -> None:
        """Restore what `save` returned.

        Raise LookupError, ValueError or RuntimeError if the tensors do not fit.
        """


class RandomAgent(Agent):
    """An agent that samples its actions uniformly, and learns nothing."""

    def reseed(self, seed: int) -> None:
        self.interface.actions.seed(seed)

    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        while True:
            collector.step(self.act(collector.observations, collector.ages))
            yield {}

    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        return np.array([self.interface.actions.sample() for _ in ages])

    def save(self) -> Tensors:
        return {}

    def load(self, tensors: Tensors) -> None:
        """Do nothing, since this agent has no learned state."""


def play_seeds(
    agent: Agent,
    game: GameName,
    options: dict[str, Any],
    settings: Settings,
    seeds: Sequence[int],
    greedy: bool = False,
) -> list[Episode]:
    """Play an episode for each seed. They run one at a time, so each depends on its seed alone."""
    alone = settings.model_copy(update={"envs": 1})
    with open_collector(game, options, alone, itertools.chain(seeds, [0]), workers=0) as collector:
        for done, seed in enumerate(seeds):
            agent.reseed(seed + TEST_SEEDS.stop)
            while len(collector.finished) == done:
                collector.step(agent.act(collector.observations, collector.ages, greedy))
        return collector.finished


def list_actions(space: spaces.Space[Any], algo: str) -> NDArray[np.int_]:
    """Return every action of a discrete space, for algorithms that keep a value for each."""
    if isinstance(space, spaces.Discrete):
        sizes = [int(space.n)]
    elif isinstance(space, spaces.MultiDiscrete):
        sizes = space.nvec.tolist()
    elif isinstance(space, spaces.MultiBinary):
        sizes = [2] * space.shape[0]
    else:
        raise Error(f"{algo} needs separate actions, and this game's are continuous. Use ppo.")
    if (count := math.prod(sizes)) > MAX_CHOICES:
        raise Error(
            f"{algo} takes up to {MAX_CHOICES:,} actions, and this game's combine into {count:,}."
            " Use ppo, or give the game fewer."
        )
    return np.indices(sizes).reshape(len(sizes), -1).T.reshape(count, *(space.shape or ()))
