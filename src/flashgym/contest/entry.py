"""The file that a contest's run makes: for each episode, what is needed to play it again."""

import gzip
import os
import statistics
import zlib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from flashgym.errors import Error
from flashgym.folders import write_atomically
from flashgym.task.manifest import Count, Number, Table
from flashgym.task.parsing import parse_stored

FORMAT = 1
SUFFIX = ".entry"
MAX_SIZE = 256 << 20  # unpacked
Outcome = Literal["spent", "out of time", "returned", "crashed", "hung"]


class Episode(Table):
    steps: Count
    score: Number
    checksum: int  # of the actions and of the game's variables after each


class Attempt(Table):
    """One level, with one seed."""

    level: str
    seed: int
    outcome: Outcome
    score: Number
    episodes: list[Episode]
    actions: str = Field(repr=False)  # of all episodes, deflated and in base64


class Entry(Table):
    format: Count
    contest: str
    rules: str  # their digest
    agent: Annotated[str, Field(max_length=200)]
    score: Number
    attempts: list[Attempt]

    def save(self, path: Path) -> None:
        write_atomically(path, gzip.compress(self.model_dump_json().encode(), mtime=0))

    @classmethod
    def load(cls, path: str | os.PathLike[str], label: str | None = None) -> "Entry":
        label = label or str(path)
        try:
            with gzip.open(path) as file:
                text = file.read(MAX_SIZE + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise Error(f"{label} is not a contest's entry, or is damaged.") from None
        except OSError as cause:
            raise Error(f"{label} cannot be read: {cause.strerror}.") from None
        if len(text) > MAX_SIZE:
            raise Error(f"{label} unpacks to more than the limit of {MAX_SIZE >> 20} MB.")
        return parse_stored(cls, text, label, "a contest's entry", FORMAT)


def level_scores(attempts: list[Attempt]) -> dict[str, float]:
    """Each is the mean over its seeds."""
    names = dict.fromkeys(each.level for each in attempts)
    return {
        name: statistics.fmean(each.score for each in attempts if each.level == name)
        for name in names
    }
