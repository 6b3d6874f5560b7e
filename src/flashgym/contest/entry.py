"""The file that a contest's run makes: for each episode, what is needed to play it again."""

import gzip
import os
import statistics
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from flashgym.folders import write_atomically
from flashgym.task.manifest import Count, Number, Table
from flashgym.task.parsing import parse_stored, read_packed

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
        text = read_packed(path, label, "a contest's entry", MAX_SIZE)
        return parse_stored(cls, text, label, "a contest's entry", FORMAT)


def level_scores(attempts: list[Attempt]) -> dict[str, float]:
    """Each is the mean over its seeds."""
    names = dict.fromkeys(each.level for each in attempts)
    return {
        name: statistics.fmean(each.score for each in attempts if each.level == name)
        for name in names
    }
