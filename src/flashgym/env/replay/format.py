"""Replays: an episode as its seed and inputs, with checksums that show whether it plays the
same."""

import gzip
import hashlib
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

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
    "advance", "hold", "leave", "point", "reseed", "run_frame", "type", "write", "write_seed"
]


class Call(Schema):
    """Something that was done to the machine directly, after so many steps."""

    step: Whole
    name: CallName
    arguments: list[Scalar | None]


class Replay(Schema):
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
