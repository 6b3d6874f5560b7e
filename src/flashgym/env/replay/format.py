"""The replay file: an episode as its seed, its inputs, and a checksum for each step."""

import gzip
import hashlib
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, model_validator

from flashgym._util.folders import write_atomically
from flashgym._util.parsing import parse_stored, read_packed
from flashgym._util.schema import Count, Number, Scalar, Schema, Whole
from flashgym.errors import Error
from flashgym.task.manifest import Manifest
from flashgym.task.state_files import REPLAY_SUFFIX

FORMAT = 2
SUFFIX = REPLAY_SUFFIX
MAX_SIZE = 256 << 20  # unpacked


CallName = Literal[
    "advance",
    "choose",
    "hold",
    "leave",
    "point",
    "reseed",
    "run_frame",
    "scroll",
    "type",
    "write",
    "write_seed",
]


class Call(Schema):
    """A call made directly on the machine, after `step` steps of the episode."""

    step: Whole
    name: CallName
    arguments: list[Scalar | None]


class Replay(Schema):
    """A recorded episode. It holds the task and the inputs, but no part of the game's file.

    `GameEnv.replay` makes one. Given to `make` as `state`, it is where episodes start.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants")  # which a call may write

    format: Count = FORMAT
    name: str
    sha256: str  # of the game's file
    engine: str
    manifest: Manifest  # with the options, state and scenario folded in
    after: "Replay | None" = None  # the replay at whose end this one starts
    seed: Whole
    inputs: list[tuple[Count, list[str], tuple[Number, Number] | None]]  # frames, buttons, mouse
    calls: list[Call] = []
    checksums: Annotated[list[int], Field(min_length=1)]  # at the start, and after each step
    last_checksum: int | None = None  # of every variable in the game

    @model_validator(mode="after")
    def _upgrade(self) -> "Replay":
        # Format 1 was recorded when a right click opened no menu.
        if self.format == 1 and any("MouseRight" in buttons for _, buttons, _ in self.inputs):
            page = self.manifest.flash.updated({"context_menu": False}, "")
            vars(self)["manifest"] = self.manifest.model_copy(update={"flash": page})
        return self

    @property
    def steps(self) -> int:
        """The number of steps in the episode."""
        return len(self.checksums) - 1

    def until(self, step: int) -> "Replay":
        """Return the replay of the first steps only.

        Args:
            step: The last step to keep. With 0, only the start is left.

        Raises:
            Error: The replay has no such step.
        """
        if not 0 <= step <= self.steps:
            raise Error(f"The replay has {self.steps} steps, so it has no step {step}.")
        if step == self.steps:
            return self
        calls = [each for each in self.calls if each.step < step]
        return self.model_copy(
            update={"calls": calls, "checksums": self.checksums[: step + 1], "last_checksum": None}
        )

    def encode(self) -> bytes:
        """Return the bytes of the replay's file, which is gzipped JSON."""
        # Only what was given is kept, so that the manifest passes its checks again.
        return gzip.compress(self.model_dump_json(exclude_unset=True).encode(), mtime=0)

    def digest(self) -> str:
        """Return the SHA-256 of the replay's file."""
        return hashlib.sha256(self.encode()).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the replay to a file, replacing any that is there.

        Args:
            path: The file. Its usual suffix is `.replay`.

        Raises:
            Error: The file cannot be written.
        """
        write_atomically(Path(path), self.encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Replay":
        """Read a replay.

        Args:
            path: A file that `save` wrote.

        Raises:
            Error: The file is missing, damaged, too large, or from a newer flashgym.
        """
        text = read_packed(path, str(path), "a replay", MAX_SIZE)
        return parse_stored(cls, text, str(path), "a replay", FORMAT)
