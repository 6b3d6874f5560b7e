"""The environments of one worker: resetting them when due, and surviving their crashes."""

import copy
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from flashgym.env.game_env import EnvSnapshot, Info, make
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.errors import Error, GameCrash
from flashgym.library.games import FoundGame


class StepResult(NamedTuple):
    reward: float
    terminated: bool
    truncated: bool
    info: Info


@dataclass(frozen=True)
class SlotSnapshot:
    env: EnvSnapshot | None  # None if its game had crashed
    generator: np.random.Generator
    is_over: bool
    observations: Any
    info: Info


class Slot:
    """One environment, whose observations go into a buffer."""

    def __init__(
        self,
        index: int,
        game: FoundGame,
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
    ) -> None:
        self.env = make(game, **options)
        self._index = index
        self._buffer = buffer
        self._mode = mode
        self._is_over = False
        self._info: Info = {}

    def reset(self, seed: int | None) -> Info:
        observation, self._info = self.env.reset(seed=seed)
        self._buffer.fill(self._index, observation)
        self._is_over = False
        return self._info

    def step(self, action: Any) -> StepResult:
        if self._is_over and self._mode is AutoresetMode.NEXT_STEP:
            return StepResult(0.0, False, False, self.reset(None))
        if "error" in self._info:  # like one that has terminated, it stands still until its reset
            return StepResult(0.0, False, True, self._info)
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
            self._buffer.push(self._index, observation)
        except GameCrash as crash:
            # The observation stays the last that the game gave.
            reward, terminated, truncated, info = 0.0, False, True, {"error": str(crash)}
        self._is_over, self._info = terminated or truncated, info
        if self._is_over and self._mode is AutoresetMode.SAME_STEP:
            ending = {"final_obs": self._buffer.read(self._index), "final_info": info}
            info = self.reset(None) | ending
        return StepResult(reward, terminated, truncated, info)

    def snapshot(self, _: None) -> SlotSnapshot:
        env = None if "error" in self._info else self.env.snapshot()
        generator = copy.deepcopy(self.env.np_random)
        return SlotSnapshot(
            env, generator, self._is_over, self._buffer.read(self._index), self._info
        )

    def restore(self, snapshot: SlotSnapshot) -> Info:
        if snapshot.env:
            self.env.restore(snapshot.env)
        self.env.np_random = copy.deepcopy(snapshot.generator)
        self._buffer.fill(self._index, snapshot.observations)
        self._is_over, self._info = snapshot.is_over, snapshot.info
        return self._info

    def call(self, request: tuple[str, tuple[Any, ...], dict[str, Any]]) -> Any:
        name, arguments, keywords = request
        attribute = getattr(self.env, name)
        return attribute(*arguments, **keywords) if callable(attribute) else attribute


class WorkerRequest(NamedTuple):
    method: str  # of Slot
    arguments: dict[int, Any]  # by environment
    one_by_one: bool = False  # answer as each is done, and not once for all


# For each environment, its result or the exception that it raised.
Answers = dict[int, Any]


class Group:
    def __init__(
        self,
        games: Mapping[int, FoundGame],
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
    ) -> None:
        self._slots: dict[int, Slot] = {}
        self._games = games
        self._new_slot = functools.partial(Slot, options=options, buffer=buffer, mode=mode)

    def _slot(self, index: int) -> Slot:
        if index not in self._slots:
            self._slots[index] = self._new_slot(index, self._games[index])
        return self._slots[index]

    def serve(self, request: WorkerRequest) -> Iterator[Answers]:
        answers: Answers = {}
        for index, argument in request.arguments.items():
            try:
                answers[index] = getattr(self._slot(index), request.method)(argument)
            except Error as error:
                answers[index] = type(error)(
                    f"Environment {index} ({self._games[index].name}): {error}"
                )
            except Exception as error:
                answers[index] = error
            if request.one_by_one:
                yield answers
                answers = {}
        if answers:
            yield answers

    def close(self) -> None:
        for slot in self._slots.values():
            slot.env.close()
