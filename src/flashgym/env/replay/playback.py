"""Play a replay again, and check that each step comes out as it was recorded."""

import collections
import itertools
import zlib
from collections.abc import Iterator
from typing import Any

from flashgym._util.parsing import parse_stored
from flashgym.env.replay.format import FORMAT, Replay
from flashgym.errors import Error
from flashgym.machine import Machine
from flashgym.task.actions import Controls
from flashgym.task.manifest import Manifest, Start, Step
from flashgym.task.state_files import unpack_state
from flashgym.task.task import Task

FROM_HERE = Start(script=[Step(seed=True)])


class Divergence(Error):
    """The error for a replay that does not play as it was recorded.

    `step` is the first step that differs; 0 is the start.
    """

    def __init__(self, message: str, step: int = 0) -> None:
        super().__init__(message)
        self.step = step


def step_checksum(task: Task) -> int:
    """Return a CRC of the frame count and the manifest's stored variables.

    Pixels are left out, because they may change a little between versions.
    """
    values = task.readings.values
    kept = [(name, values[name]) for name in task.readings.stored]
    return zlib.crc32(repr((task.machine.frames, kept)).encode())


def check_game(replay: Replay, machine: Machine) -> None:
    """Raise `Error` unless the machine plays the file that the replay was recorded on."""
    if machine.sha256 != replay.sha256:
        raise Error(
            f"The replay is of another game, or another version of it: {replay.name}"
            f" (SHA-256 {replay.sha256})."
        )


def start_task(manifest: Manifest, machine: Machine, after: Replay | None, **options: Any) -> Task:
    """Return a task on a fresh machine. With `after`, episodes start where that replay ends."""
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
    """A replay being played, with each step checked. The machine must be fresh, with the seed 0."""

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
        """Play on to the end, or to `last_step`, without showing the frames."""
        for _ in self.frames(last_step, watched=False):
            pass

    def _check(self) -> None:
        """Check the step just played, and repeat the machine calls that were recorded after it."""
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
