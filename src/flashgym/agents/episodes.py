"""Collect seeded episodes from a vector environment, for agents to learn from."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from flashgym.agents.reporting.visits import Visits
from flashgym.agents.settings import Settings
from flashgym.env.game_env import Info
from flashgym.env.vector.making import make_vec
from flashgym.library.games import GameName, find_game

Observations: TypeAlias = dict[str, NDArray[Any]]
"""The "pixels", the "variables" or both. The axes are environment, stack (oldest first), ..."""

TEST_SEEDS = range(2**32)


def training_seeds(seed: int, steps_so_far: int = 0) -> Iterator[int]:
    """Return an endless stream of episode seeds.

    They lie beyond the test seeds, and a resumed run gets new ones.
    """
    random = np.random.default_rng([seed, steps_so_far])
    return itertools.chain.from_iterable(
        random.integers(TEST_SEEDS.stop, 2**53, 256).tolist() for _ in itertools.count()
    )


def name_parts(observed: Any) -> Any:
    """Return an observation or its space as a dict of parts, even if it has only one."""
    if isinstance(observed, dict | spaces.Dict):
        return dict(observed.items())
    return {"pixels" if observed.dtype == np.uint8 else "variables": observed}


@dataclass(frozen=True)
class Episode:
    """A finished episode: its outcome, and the seed and actions that reproduce it."""

    seed: int
    score: float
    truncated: bool
    terms: dict[str, float]
    variables: dict[str, float]  # at the end
    actions: NDArray[Any] = field(repr=False)
    error: str | None = None  # why the game crashed, if it did


class Transitions(NamedTuple):
    """The result of one step of every environment."""

    observations: Observations  # what the actions led to, even where that ended an episode
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class EpisodeCollector:
    """A wrapper of a vector environment that seeds, resets and records every episode.

    `envs` must stack `depth` frames, and have autoreset disabled.
    """

    def __init__(
        self, envs: VectorEnv[Any, Any, Any], depth: int, seeds: Iterator[int], visits: Visits
    ) -> None:
        self._envs, self._depth, self._next_seeds = envs, depth, seeds
        self.visits = visits
        self.count = envs.num_envs
        self.steps = 0
        self.progress = 0.0
        """The share of the budget that is spent, for schedules. The caller updates it."""
        self.finished: list[Episode] = []
        """The episodes that have ended. The caller empties this list."""
        self.ages = np.zeros(self.count, int)
        """The steps of each episode so far."""
        self._seeds: list[int | None] = [None] * self.count
        self._terms: dict[str, NDArray[np.float64]] = {}
        space = envs.single_action_space
        self._actions = np.zeros((self.count, 64, *(space.shape or ())), space.dtype)
        self._rows = np.arange(self.count)
        self.restart(np.ones(self.count, bool))

    def _stacked(self, observed: Any) -> Observations:
        """Return observations by part, with a stack axis even if the depth is 1."""
        parts = name_parts(observed).items()
        return {name: part if self._depth > 1 else part[:, None] for name, part in parts}

    def restart(self, which: NDArray[np.bool_]) -> None:
        """Reset the environments in the mask `which`, each with a new seed."""
        for index in np.flatnonzero(which).tolist():
            self._seeds[index] = next(self._next_seeds)
        seeds: Any = self._seeds
        observed, _ = self._envs.reset(seed=seeds, options={"reset_mask": which})
        self.observations = self._stacked(observed)
        self.ages[which] = 0
        for totals in self._terms.values():
            totals[which] = 0

    def step(self, actions: NDArray[Any]) -> Transitions:
        """Step every environment. Add episodes that end to `finished`, and start new ones."""
        observed, rewards, terminated, truncated, info = self._envs.step(actions)
        if self.ages.max() == self._actions.shape[1]:
            self._actions = np.concatenate([self._actions, self._actions], axis=1)
        self._actions[self._rows, self.ages] = actions
        self.ages += 1
        self.steps += self.count
        self.visits.record(info)
        terms = info.get("reward_terms", {})
        for name, shares in terms.items():
            if f"_{name}" in terms:  # and so not itself one of Gymnasium's masks
                self._terms[name] = self._terms.get(name, 0.0) + shares
        self.observations = self._stacked(observed)
        transitions = Transitions(self.observations, rewards, terminated, truncated)
        if (over := terminated | truncated).any():
            self.finished += [
                self._episode(index, bool(truncated[index]), info)
                for index in np.flatnonzero(over).tolist()
            ]
            self.restart(over)
        return transitions

    def _episode(self, index: int, truncated: bool, info: Info) -> Episode:
        terms = {name: float(totals[index]) for name, totals in self._terms.items()}
        variables = {
            name: float(column[index])
            for name, column in info.items()
            if name[0] != "_"
            and isinstance(column, np.ndarray)
            and column.dtype != object
            and info[f"_{name}"][index]
        }
        actions = self._actions[index, : self.ages[index]].copy()
        seed, error = self._seeds[index] or 0, info["error"][index] if "error" in info else None
        return Episode(seed, sum(terms.values(), 0.0), truncated, terms, variables, actions, error)


@contextlib.contextmanager
def open_collector(
    game: GameName,
    options: dict[str, Any],
    settings: Settings,
    seeds: Iterator[int],
    workers: int | None,
) -> Iterator[EpisodeCollector]:
    """Yield a collector on a new vector environment of the game, which is closed afterwards."""
    depth = settings.frame_stack
    envs = make_vec(
        game,
        settings.envs,
        workers=workers,
        autoreset_mode="disabled",
        frame_stack=depth,
        **options,
    )
    with contextlib.closing(envs):
        yield EpisodeCollector(envs, depth, seeds, Visits(find_game(game).manifest))
