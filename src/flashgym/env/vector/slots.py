"""The environments of one worker, and the requests that it serves."""

import copy
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from flashgym.env.game_env import EnvSnapshot, Info, make
from flashgym.env.vector.batch import Autoreset, EnvCall
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.errors import Error, GameCrash
from flashgym.library.games import FoundGame


class StepResult(NamedTuple):
    """The result of one environment's step, without the observation."""

    reward: float
    terminated: bool
    truncated: bool
    info: Info


@dataclass(frozen=True)
class SlotSnapshot:
    """One environment of a pool at one moment, with its latest result and observation stack."""

    env: EnvSnapshot | None  # None if its game had crashed
    generator: np.random.Generator
    latest: StepResult
    observations: Any


class Slot(Autoreset[bool]):
    """One environment of a vector environment. Its observations go into a shared buffer."""

    def __init__(
        self,
        index: int,
        game: FoundGame,
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
    ) -> None:
        self.env, self.mode = make(game, **options), mode
        self._index, self._buffer = index, buffer
        self._latest = StepResult(0.0, False, False, {})

    def reset(self, seed: int | None) -> Info:
        observation, info = self.env.reset(seed=seed)
        self._buffer.fill(self._index, observation)
        self._latest = StepResult(0.0, False, False, info)
        return info

    def step(self, action: Any) -> tuple[float, bool, bool, Info]:
        return self.step_with_autoreset(action, True)

    def _is_over(self) -> bool:
        return self._latest.terminated or self._latest.truncated

    def _restart(self, which: bool) -> None:
        if which:
            self.reset(None)

    def _advance(self, actions: Any, which: bool) -> None:
        # Like an environment that has terminated, a crashed one stands still until its reset.
        if not which or "error" in self._latest.info:
            return
        try:
            observation, *result = self.env.step(actions)
            self._buffer.push(self._index, observation)
            self._latest = StepResult._make(result)
        except GameCrash as crash:
            # The observation stays the last that the game gave.
            self._latest = StepResult(0.0, False, True, {"error": str(crash)})

    def _result(self, which: bool) -> StepResult:
        return self._latest

    def _final_info(self, which: bool) -> Info:
        if not which:
            return {}
        return {"final_obs": self._buffer.read(self._index), "final_info": self._latest.info}

    def snapshot(self, _: None) -> SlotSnapshot:
        env = None if "error" in self._latest.info else self.env.snapshot()
        generator = copy.deepcopy(self.env.np_random)
        return SlotSnapshot(env, generator, self._latest, self._buffer.read(self._index))

    def restore(self, snapshot: SlotSnapshot) -> Info:
        if snapshot.env:
            self.env.restore(snapshot.env)
        else:
            self.env.np_random = copy.deepcopy(snapshot.generator)
        self._buffer.fill(self._index, snapshot.observations)
        self._latest = snapshot.latest
        return self._latest.info

    def apply(self, call: EnvCall) -> Any:
        function, arguments = call
        return function(self.env, *arguments)


class WorkerRequest(NamedTuple):
    """A request to call one `Slot` method in several environments."""

    method: str  # of Slot
    arguments: dict[int, Any]  # by environment
    one_by_one: bool = False  # answer as each is done, and not once for all


# For each environment, its result or the exception that it raised.
Answers = dict[int, Any]


class Group:
    """The slots of one worker. Each is made by the first request for it."""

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
        """Carry out a request, and yield the results or exceptions, together or one by one."""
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
