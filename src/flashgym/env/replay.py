"""Replays: an episode as its seed and inputs, with checksums that show whether it plays the
same."""

import collections
import gzip
import hashlib
import itertools
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from flashgym.errors import Error
from flashgym.folders import write_atomically
from flashgym.machine import Machine
from flashgym.task.actions import Controls
from flashgym.task.manifest import Count, Manifest, Number, Scalar, Start, Step, Table, Whole
from flashgym.task.parsing import parse_stored, read_packed
from flashgym.task.state_files import REPLAY_SUFFIX, unpack_state
from flashgym.task.task import Task

FORMAT = 2
SUFFIX = REPLAY_SUFFIX
MAX_SIZE = 256 << 20  # unpacked
FROM_HERE = Start(script=[Step(seed=True)])


class Divergence(Error):
    """A replay does not play as it was recorded. `step` is the first that differs; 0 is the
    start."""

    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step


CallName = Literal[
    "advance", "hold", "leave", "point", "reseed", "run_frame", "type", "write", "write_seed"
]


class Call(Table):
    """Something that was done to the machine directly, after so many steps."""

    step: Whole
    name: CallName
    arguments: list[Scalar | None]


class Replay(Table):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # which a call may write

    format: Count = FORMAT
    name: str
    sha256: str  # of the game's file
    engine: str
    manifest: Manifest  # with the options, state and scenario folded in
    after: "Replay | None" = None  # the replay at whose end this one starts
    seed: Whole
    inputs: list[tuple[Count, list[str], tuple[Number, Number] | None]]  # frames, buttons, mouse
    calls: list[Call] = []  # noqa: RUF012
    checksums: Annotated[list[int], Field(min_length=1)]  # at the start, and after each step
    last_checksum: int | None = None  # of every variable in the game

    @property
    def steps(self) -> int:
        return len(self.checksums) - 1

    def until(self, step: int) -> "Replay":
        if not 0 <= step <= self.steps:
            raise Error(f"The replay has {self.steps} steps, so it has no step {step}.")
        if step == self.steps:
            return self
        calls = [each for each in self.calls if each.step < step]
        return self.model_copy(
            update={"calls": calls, "checksums": self.checksums[: step + 1], "last_checksum": None}
        )

    def encode(self) -> bytes:
        # Only what was given is kept, so that the manifest passes its checks again.
        return gzip.compress(self.model_dump_json(exclude_unset=True).encode(), mtime=0)

    def digest(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Replay":
        text = read_packed(path, str(path), "a replay", MAX_SIZE)
        return parse_stored(cls, text, str(path), "a replay", FORMAT)


def step_checksum(task: Task) -> int:
    """Pixels stay out of it: they may change a little between versions."""
    values = task.readings.values
    kept = [(name, values[name]) for name in task.readings.stored]
    return zlib.crc32(repr((task.machine.frames, kept)).encode())


def check_game(replay: Replay, machine: Machine) -> None:
    if machine.sha256 != replay.sha256:
        raise Error(
            f"The replay is of another game, or another version of it: {replay.name}"
            f" (SHA-256 {replay.sha256})."
        )


def start_task(manifest: Manifest, machine: Machine, after: Replay | None, **options: Any) -> Task:
    """A task on a fresh machine, whose episodes start where `after` ends if that is given."""
    start = manifest.start if after is None else FROM_HERE
    if start.replay:
        after = parse_stored(Replay, unpack_state(start.replay), "start.file", "a replay", FORMAT)
        check_game(after, machine)
    if after is None:
        return Task(manifest, machine, start, **options)
    Playback(after, machine).finish()
    machine.hold()
    machine.tidy()
    return Task(manifest, machine, start, origin=after.digest(), **options)


class Playback:
    """Plays a replay on a fresh machine with the seed 0, checking each step."""

    def __init__(self, replay: Replay, machine: Machine) -> None:
        self.replay, self.machine = replay, machine
        self.step, self.reward = 0, 0.0
        self.task = start_task(replay.manifest, machine, replay.after)
        self.task.begin(replay.seed)
        self._inputs = (
            Controls(machine.canonical_buttons(buttons), pointer)
            for frames, buttons, pointer in replay.inputs
            for _ in range(frames)
        )
        self._calls = collections.deque(replay.calls)
        self._check()

    def frames(self, last_step: int | None = None, watched: bool = True) -> Iterator[Controls]:
        """Play on, to the end or to a step, and yield after each frame."""
        replay = self.replay if last_step is None else self.replay.until(last_step)
        while self.step < replay.steps:
            self.step += 1
            inputs = itertools.islice(self._inputs, replay.manifest.options.frameskip)
            yield from self.task.play_step(inputs, watched)
            self.reward += sum(self.task.finish_step().values())
            self._check()

    def finish(self, last_step: int | None = None) -> None:
        for _ in self.frames(last_step, watched=False):
            pass

    def _check(self) -> None:
        """Check the step just played, and do what was done to the machine after it."""
        replay = self.replay
        if step_checksum(self.task) != replay.checksums[self.step]:
            raise self._divergence()
        while self._calls and self._calls[0].step <= self.step:
            call = self._calls.popleft()
            try:
                getattr(self.machine, call.name)(*call.arguments)
            except (AttributeError, TypeError):
                raise Error(
                    f"The replay is damaged: this game has no such {call.name}()."
                ) from None
        # Another engine may list the game's variables differently.
        expected = replay.last_checksum if replay.engine == self.machine.engine else None
        is_due = self.step == replay.steps and expected is not None
        if is_due and expected != self.machine.checksum():
            raise self._divergence(", or earlier in a variable that its manifest does not list")

    def _divergence(self, detail: str = "") -> Divergence:
        recorded, present = self.replay.engine, self.machine.engine
        cause = (
            "The replay has been edited since it was recorded, or the game's side files have."
            if recorded == present
            else f"It was recorded on the engine {recorded}, and this is {present}."
        )
        where = f"step {self.step} of {self.replay.steps}{detail}"
        return Divergence(f"The replay diverges at {where}. {cause}", self.step)
