"""DQN's replay buffer. It stores each frame once, and builds the stacks when they are drawn."""

from typing import Any, NamedTuple

import numpy as np
import psutil
from gymnasium import spaces
from numpy.typing import NDArray

from flashgym.agents.episodes import Observations, Transitions
from flashgym.agents.settings import DqnSettings
from flashgym.errors import Error


class Minibatch(NamedTuple):
    """A batch of n-step transitions, sampled from the replay buffer."""

    observations: Observations
    choices: NDArray[np.int64]
    rewards: NDArray[np.float32]  # discounted, over the lookahead
    later: Observations  # at the end of the lookahead
    discounts: NDArray[np.float32]  # of the value there; 0 if the game was over by then


def check_buffer_fits(parts: dict[str, spaces.Box], frames: int) -> None:
    """Raise `Error` if a replay buffer of so many frames exceeds this machine's memory."""
    needed = frames * sum(part.low.nbytes for part in parts.values())
    if needed > (total := psutil.virtual_memory().total):
        raise Error(
            f"A buffer of {frames:,} frames takes {needed >> 20:,} MB, and this machine has"
            f" {total >> 20:,}. Choose a smaller buffer, or smaller pictures."
        )


class ReplayBuffer:
    """A ring buffer for each environment.

    A slot holds a frame, its action and its reward. An episode's last frame gets a slot too, since
    a truncated episode has a value there.
    """

    def __init__(self, parts: dict[str, spaces.Box], settings: DqnSettings) -> None:
        self._settings, count = settings, settings.envs
        self._margin = settings.frame_stack + settings.lookahead
        self._size = max(settings.buffer // count, 2 * self._margin + 2)
        shape = count, self._size
        self.frames = {
            name: np.zeros((*shape, *part.shape), part.dtype) for name, part in parts.items()
        }
        self._ages, self._choices = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        self._rewards = np.zeros(shape, np.float32)
        self._is_last, self._is_terminal = np.zeros(shape, bool), np.zeros(shape, bool)
        self._written = np.zeros(count, np.int64)
        self._rows = np.arange(count)

    def _write(self, rows: NDArray[np.int_], seen: Observations, ages: NDArray[np.int_]) -> Any:
        """Store the newest frame of each environment in `rows`, and return the slots' indices."""
        slots = rows, self._written[rows] % self._size
        for name, frames in self.frames.items():
            frames[slots] = seen[name][rows, -1]
        self._ages[slots], self._rewards[slots] = ages[rows], 0
        self._is_last[slots] = self._is_terminal[slots] = False
        self._written[rows] += 1
        return slots

    def add(
        self,
        observations: Observations,
        ages: NDArray[np.int_],
        choices: NDArray[np.int_],
        outcome: Transitions,
    ) -> None:
        slots = self._write(self._rows, observations, ages)
        self._choices[slots], self._rewards[slots] = choices, outcome.rewards
        if len(over := np.flatnonzero(outcome.terminated | outcome.truncated)):
            slots = self._write(over, outcome.observations, ages + 1)
            self._is_last[slots], self._is_terminal[slots] = True, outcome.terminated[over]

    @property
    def is_ready(self) -> bool:
        """Whether every environment has stored enough steps to sample from."""
        return bool(self._written.min() > self._settings.lookahead)

    def _stacks(self, rows: NDArray[np.int_], places: NDArray[np.int_]) -> Observations:
        """Build the frame stacks that end at `places`. An episode's first frame is the padding."""
        ages = self._ages[rows, places % self._size]
        back = np.minimum(np.arange(self._settings.frame_stack)[::-1], ages[:, None])
        slots = rows[:, None], (places[:, None] - back) % self._size
        return {name: frames[slots] for name, frames in self.frames.items()}

    def sample(self, count: int, random: np.random.Generator) -> Minibatch:
        settings, size = self._settings, self._size
        rows = random.integers(len(self._rows), size=count)
        written = self._written[rows]
        oldest = np.where(written > size, written - size + settings.frame_stack, 0)
        places, unfit = np.zeros(count, np.int64), np.ones(count, bool)
        while unfit.any():
            places[unfit] = random.integers(oldest[unfit], written[unfit] - settings.lookahead)
            unfit = self._is_last[rows, places % size]

        ahead = rows[:, None], (places[:, None] + np.arange(settings.lookahead)) % size
        in_episode = ~np.logical_or.accumulate(self._is_last[ahead], axis=1)
        weights = in_episode * settings.discount ** np.arange(settings.lookahead)
        steps = in_episode.sum(axis=1)
        goes_on = ~self._is_terminal[rows, (places + steps) % size]
        return Minibatch(
            self._stacks(rows, places),
            self._choices[rows, places % size],
            (self._rewards[ahead] * weights).sum(axis=1).astype(np.float32),
            self._stacks(rows, places + steps),
            (goes_on * settings.discount**steps).astype(np.float32),
        )
