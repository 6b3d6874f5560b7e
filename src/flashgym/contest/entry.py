"""The entry file of a contest run, which holds what is needed to replay each episode."""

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
    """The length, score and checksum of one episode in an entry."""

    steps: Count
    score: Number
    checksum: int  # of the actions and of the game's variables after each
    error: str | None = None  # why the game crashed, if it did


class Attempt(Schema):
    """An agent's play of one level with one seed: its episodes, actions and score."""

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
        """Return a warning if the game crashed in any episode.

        Raise `GameCrash` if it crashed in half of them, or more.
        """
        cause = next((each.error for each in self.episodes if each.error), None)
        facts = self.crashes, len(self.episodes), "episodes", cause
        check_crashes(*facts)
        return describe_crashes(*facts)


class _Stored(Schema):
    """The base of records that are saved as gzipped JSON."""

    what: ClassVar[str]  # for messages

    def save(self, path: Path) -> None:
        write_atomically(
            path, gzip.compress(self.model_dump_json(exclude_none=True).encode(), mtime=0)
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str], label: str | None = None) -> Self:
        """Read and validate a file. `label` names it in error messages, in place of its path."""
        label = label or str(path)
        text = read_packed(path, label, cls.what, MAX_SIZE)
        return parse_stored(cls, text, label, cls.what, FORMAT)


class Entry(_Stored):
    """The result of a contest run: an attempt for each test level and seed."""

    what = "a contest's entry"

    format: Count
    contest: str
    rules: str  # the digest of the contest's rules
    agent: Annotated[str, Field(max_length=200)]
    score: Number
    attempts: list[Attempt]


class UnfinishedRun(_Stored):
    """The attempts that a contest run has finished so far, saved so that it can be resumed."""

    what = "an unfinished run of a contest"

    format: Count = FORMAT
    rules: str  # the digest of its rules and of its levels' tasks
    agent: str  # the digest of its agent's code
    attempts: list[Attempt] = []


def level_scores(attempts: list[Attempt]) -> dict[str, float]:
    """Return each level's score, which is the mean over its seeds."""
    names = dict.fromkeys(each.level for each in attempts)
    return {
        name: statistics.fmean(each.score for each in attempts if each.level == name)
        for name in names
    }
