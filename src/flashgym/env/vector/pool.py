"""A batch of separate environments, in worker processes or in this one."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from flashgym.env.game_env import Info
from flashgym.env.vector.batch import EnvCall, Steps
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.env.vector.slots import Answers, SlotSnapshot, WorkerRequest
from flashgym.env.vector.workers import InProcess, Processes
from flashgym.errors import Error
from flashgym.library.games import FoundGame


def collate(infos: Sequence[Info]) -> Info:
    """Merge infos into Gymnasium's vector form: an array for each key, and its mask as `_key`."""
    columns: Info = {}
    for key, example in {key: value for info in infos for key, value in info.items()}.items():
        if isinstance(example, dict) and key != "final_obs":
            columns[key] = collate([info.get(key, {}) for info in infos])
        elif isinstance(example, bool | float):
            columns[key] = np.array([info.get(key, False) for info in infos])
        else:
            columns[key] = np.fromiter((info.get(key) for info in infos), object, len(infos))
        columns[f"_{key}"] = np.array([key in info for info in infos])
    return columns


def _raise_any(answers: list[Any]) -> list[Any]:
    """Raise the first exception among the answers, or else return them."""
    for answer in answers:
        if isinstance(answer, Exception):
            raise answer
    return answers


class EnvPool:
    """A `Batch` with one `GameEnv` for each game in a list."""

    snapshot_type: type = SlotSnapshot

    def __init__(
        self,
        games: list[FoundGame],
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
        workers: int,
    ) -> None:
        self._indices, self._buffer = range(len(games)), buffer
        self._runner: InProcess | Processes = (
            Processes(games, options, buffer, mode, min(workers, len(games)))
            if workers
            else InProcess(games, options, buffer, mode)
        )
        self._close_runner = weakref.finalize(self, self._runner.close)
        self._sent: set[int] = set()
        self._stepped: Answers = {}

    def close(self) -> None:
        self._close_runner()

    def _exchange(self, request: WorkerRequest | None, until: int, answers: Answers) -> None:
        """Submit a request, if any, and collect into `answers` until it has `until` entries.

        Without a request, any further answers that are ready are collected too.
        """
        if not self._close_runner.alive:
            raise Error("This vector environment has been closed. Make a new one to go on.")
        try:
            if request:
                self._runner.submit(request)
            while len(answers) < until:
                answers |= self._runner.collect(block=True)
            if not request:
                while more := self._runner.collect(block=False):
                    answers |= more
        except BaseException:
            self.close()  # interrupted, or a worker has died: the answers are now out of step
            raise

    def _call_slots(self, method: str, arguments: dict[int, Any]) -> list[Any]:
        """Call a `Slot` method in the environments that `arguments` lists; return the results."""
        answers: Answers = {}
        self._exchange(WorkerRequest(method, arguments), len(arguments), answers)
        return _raise_any([answers[index] for index in arguments])

    def describe(self) -> tuple[Sequence[spaces.Space[Any]], dict[str, Any]]:
        each, metadata = (
            self.apply([(getattr, (name,))] * len(self._indices))
            for name in ("action_space", "metadata")
        )
        return each, metadata[0]

    def reset(self, seeds: dict[int, int | None]) -> tuple[Any, Info]:
        self._exchange(None, len(self._sent), self._stepped)
        self._sent -= seeds.keys()
        self._stepped = {index: each for index, each in self._stepped.items() if index not in seeds}
        infos = dict(zip(seeds, self._call_slots("reset", seeds), strict=True))
        return self._buffer.read(slice(None)), collate([infos.get(at, {}) for at in self._indices])

    def _steps(self, which: slice | list[int], results: list[Any]) -> Steps:
        rewards, terminations, truncations, infos = zip(*results, strict=True)
        return (
            self._buffer.read(which),
            np.array(rewards),
            np.array(terminations),
            np.array(truncations),
            collate(infos),
        )

    def step(self, actions: NDArray[Any]) -> Steps:
        return self._steps(slice(None), self._call_slots("step", dict(enumerate(actions.tolist()))))

    def send(self, actions: NDArray[Any], indices: list[int]) -> None:
        by_index = dict(zip(indices, actions.tolist(), strict=True))
        self._exchange(WorkerRequest("step", by_index, one_by_one=True), 0, self._stepped)
        self._sent.update(indices)

    def recv(self, needed: int, most: int | None) -> tuple[list[int], Steps | Exception]:
        self._exchange(None, needed, self._stepped)
        indices = sorted(list(self._stepped)[:most])
        # An error is returned alone, so that the others' steps are there for the next call.
        failed = [each for each in indices if isinstance(self._stepped[each], Exception)]
        indices = failed[:1] or indices
        self._sent.difference_update(indices)
        results = [self._stepped.pop(index) for index in indices]
        return indices, results[0] if failed else self._steps(indices, results)

    def snapshot(self) -> list[SlotSnapshot]:
        return self._call_slots("snapshot", dict.fromkeys(self._indices))

    def restore(self, snapshots: Sequence[SlotSnapshot]) -> tuple[Any, Info]:
        infos = self._call_slots("restore", dict(enumerate(snapshots)))
        return self._buffer.read(slice(None)), collate(infos)

    def apply(self, calls: Sequence[EnvCall]) -> list[Any]:
        return self._call_slots("apply", dict(enumerate(calls)))
