"""Keep what a replay needs while an episode is played, and save finished episodes."""

import dataclasses
import functools
import inspect
import itertools
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np

from flashgym.env.replay.format import FORMAT, SUFFIX, Call, CallName, Replay
from flashgym.env.replay.playback import step_checksum
from flashgym.errors import Error, GameCrash
from flashgym.machine import Machine
from flashgym.task.actions import Controls
from flashgym.task.manifest import Manifest
from flashgym.task.task import Task


@dataclass
class Recording:
    """The inputs and checksums of an episode so far. An environment's snapshot holds a copy."""

    manifest: Manifest
    after: Replay | None
    seed: int
    frames: list[Controls] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    episode: uuid.UUID = field(default_factory=uuid.uuid4)

    def copy(self) -> "Recording":
        return dataclasses.replace(
            self, frames=self.frames[:], checksums=self.checksums[:], calls=self.calls[:]
        )


def _timing(manifest: Manifest) -> dict[str, object]:
    """Return the settings that decide which frames make up a step."""
    options = manifest.options
    return {
        "frameskip": options.frameskip,
        "score_each": options.score_each,
        "prompts": manifest.prompts,
    }


class Recorder:
    """The recorder of one environment's episodes. With a folder, it saves each there as a file."""

    def __init__(
        self, task: Task, manifest: Manifest, after: Replay | None, folder: Path | None
    ) -> None:
        self._task, self._manifest, self._after, self._folder = task, manifest, after, folder
        self.recording: Recording | None = None
        self._saved_as: Path | None = None
        self._saved_length = 0

    def begin(self, seed: int) -> None:
        """Start recording an episode, with the checksum of its first state."""
        self._switch_to(Recording(self._manifest, self._after, seed))
        self.record_step([])

    def end(self) -> None:
        """Save the episode, and record nothing until the next begins."""
        self.save()
        self._switch_to(None)

    def _switch_to(self, recording: Recording | None) -> None:
        self.recording, self._saved_as, self._saved_length = recording, None, 0

    def record_step(self, frames: list[Controls]) -> None:
        """Record the controls of a step's frames, and the checksum after it."""
        assert self.recording
        self.recording.frames += frames
        self.recording.checksums.append(step_checksum(self._task))

    def record_call(self, name: CallName, arguments: list[Any]) -> None:
        if self.recording:
            step = len(self.recording.checksums) - 1
            self.recording.calls.append(Call(step=step, name=name, arguments=arguments))

    def restore(self, recording: Recording | None, restore_game: Callable[[], None]) -> None:
        """Continue from a snapshot's recording, first saving the current episode if it differs.

        `restore_game` is called once the recording has been accepted.
        """
        if recording is None:
            raise Error(
                "This environment records, and the snapshot comes from one that does not, so no"
                " replay could be made from there. Give record to both, or to neither."
            )
        theirs = _timing(recording.manifest)
        for name, ours in _timing(self._manifest).items():
            if theirs[name] != ours:
                raise Error(
                    f"This environment records, and the snapshot comes from one that differs in"
                    f" {name}, so no replay could be made from there. Make the two alike."
                )
        if self.recording and self.recording.episode != recording.episode:
            self.save()
        restore_game()
        self._switch_to(recording.copy())

    def replay(self) -> Replay:
        """Return the episode so far. After an error in mid-step, it ends at the last whole step."""
        recording, machine = self.recording, self._task.machine
        assert recording
        try:
            last_checksum = machine.checksum() if self._task.is_intact else None
        except GameCrash:
            last_checksum = None
        manifest = recording.manifest
        return Replay(
            format=FORMAT,
            # A path would tell whoever gets the file about the user's folders.
            name=manifest.id or Path(manifest.game.file).stem or "terrain",
            sha256=machine.sha256,
            engine=machine.engine,
            manifest=manifest,
            after=recording.after,
            seed=recording.seed,
            inputs=[
                (sum(1 for _ in run), sorted(controls.buttons), controls.pointer)
                for controls, run in itertools.groupby(recording.frames)
            ],
            calls=recording.calls,
            checksums=recording.checksums,
            last_checksum=last_checksum,
        )

    def save(self) -> Path | None:
        """Write the episode into the folder, if there is one, and return its file.

        If the episode has grown since it was last saved, the earlier file is deleted.
        """
        if self._folder and self.recording and len(self.recording.frames) > self._saved_length:
            replay = self.replay()
            path = self._folder / f"{replay.steps}-steps-{replay.digest()[:12]}{SUFFIX}"
            replay.save(path)
            if self._saved_as:
                self._saved_as.unlink(missing_ok=True)
            self._saved_as, self._saved_length = path, len(self.recording.frames)
        return self._saved_as


class RecordedMachine:
    """A proxy for a recording environment's machine, which adds direct calls to the replay."""

    def __init__(self, machine: Machine, recorder: Recorder) -> None:
        self._machine, self._recorder = machine, recorder

    __getstate__ = Machine.__getstate__

    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        return type(self._machine)  # for isinstance

    def __getattr__(self, name: Any) -> Any:
        attribute = getattr(self._machine, name)
        if name in ("restore", "load_state"):
            raise Error(
                f"A replay cannot hold machine.{name}(). While recording, use the environment's own"
                " snapshot() and restore()."
            )
        if name not in get_args(CallName):
            return attribute

        @functools.wraps(attribute)
        def recorded(*arguments: Any, **keywords: Any) -> None:
            attribute(*arguments, **keywords)
            given = inspect.signature(attribute).bind(*arguments, **keywords).args
            plain = [each.item() if isinstance(each, np.generic) else each for each in given]
            self._recorder.record_call(name, plain)

        return recorded
