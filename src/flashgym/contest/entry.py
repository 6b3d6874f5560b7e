"""The file that a contest's run makes: for each episode, what is needed to play it again."""

import gzip
import os
import statistics
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from flashgym._util.folders import write_atomically
from flashgym._util.parsing import parse_stored, read_packed
from flashgym._util.schema import Count, Number, Schema
from flashgym.env.crashes import check_crashes, describe_crashes

FORMAT = 1
SUFFIX = ".entry"
MAX_SIZE = 256 << 20  # unpacked
Outcome = Literal["spent", "out of time", "returned", "crashed", "hung"]


class RecordedEpisode(Schema):
    steps: Count
    score: Number
    checksum: int  # of the actions and of the game's variables after each
    error: str | None = None  # why the game crashed, if it did


class Attempt(Schema):
    """One level, with one seed."""

    level: str
    seed: int
    outcome: Outcome
    score: Number
    episodes: list[RecordedEpisode]
    actions: str = Field(repr=False)  # of all episodes, deflated and in base64

    @property
    def crashes(self) -> int:
        return sum(each.error is not None for each in self.episodes)

    @property
    def has_failed(self) -> bool:
        """Whether the agent, and not the game, crashed or hung."""
        return self.outcome in ("crashed", "hung")

    def describe_crashes(self) -> str | None:
        """A warning, if the game crashed in any episode. In half or more, it is an error."""
        cause = next((each.error for each in self.episodes if each.error), None)
        facts = self.crashes, len(self.episodes), "episodes", cause
        check_crashes(*facts)
        return describe_crashes(*facts)


class _Stored(Schema):
    what: ClassVar[str]  # for messages

    def save(self, path: Path) -> None:
        write_atomically(
            path, gzip.compress(self.model_dump_json(exclude_none=True).encode(), mtime=0)
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str], label: str | None = None) -> Self:
        label = label or str(path)
        text = read_packed(path, label, cls.what, MAX_SIZE)
        return parse_stored(cls, text, label, cls.what, FORMAT)


class Entry(_Stored):
    what = "a contest's entry"

    format: Count
    contest: str
    rules: str  # their digest
    agent: Annotated[str, Field(max_length=200)]
    score: Number
    attempts: list[Attempt]


class UnfinishedRun(_Stored):
    """The levels that a run has played so far, kept so that it can go on."""

    what = "an unfinished run of a contest"

    format: Count = FORMAT
    rules: str  # the digest of its rules and of its levels' tasks
    agent: str  # and that of its agent's code
    attempts: list[Attempt] = []


def level_scores(attempts: list[Attempt]) -> dict[str, float]:
    """Each is the mean over its seeds."""
    names = dict.fromkeys(each.level for each in attempts)
    return {
        name: statistics.fmean(each.score for each in attempts if each.level == name)
        for name in names
    }
