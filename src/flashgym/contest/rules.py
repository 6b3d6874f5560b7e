"""Find and read a contest's TOML file, which holds its rules and levels."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from flashgym._util.folders import home_folder
from flashgym._util.parsing import parse_toml, read_bytes
from flashgym._util.schema import Count, Number, Schema, Texts, Whole
from flashgym.errors import Error, suggest
from flashgym.task.manifest import Side

FORMAT = 1
SHIPPED = Path(__file__).with_name("contests")


class Levels(Schema):
    """A game's entry in a list of levels. It gives a level for each state, or one without any."""

    game: str
    states: Texts = []
    scenario: str | None = None
    progress: str | None = None  # a formula; without it, the game's own reward counts
    goal: Number | None = None  # the value of that formula which finishes the level

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        if len(self.given("progress", "goal")) == 1:
            raise ValueError("must have both progress and goal, or neither")
        return self


class LevelBudget(Schema):
    """The steps and time that an agent gets for each level and seed."""

    steps: Annotated[Count, Field(le=10_000_000)]
    minutes: Annotated[Number, Field(gt=0, le=10_000)]


class Rules(Schema):
    """The contents of a contest's TOML file."""

    format: Count = FORMAT
    title: str = ""
    about: str = ""
    budget: LevelBudget
    seeds: Annotated[list[Whole], Field(min_length=1)] = [1, 2, 3]
    max_steps: Count = 4500
    size: tuple[Side, Side] = (84, 84)
    grayscale: bool = True
    idle_frames: Whole = 30
    train: list[Levels] = []
    test: Annotated[list[Levels], Field(min_length=1)]
    hidden: list[Levels] = []

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds has one twice")
        return self


@dataclass(frozen=True)
class Level:
    """One level of a contest: a game, with its start state, scenario and goal."""

    name: str
    game: str
    state: str | None
    scenario: str | None
    progress: str | None
    goal: float | None


@dataclass(frozen=True)
class Contest:
    """A contest's id, file and rules."""

    id: str
    path: Path
    rules: Rules

    @property
    def title(self) -> str:
        return self.rules.title or self.id

    @property
    def digest(self) -> str:
        """The SHA-256 of the rules that affect a public score."""
        text = self.rules.model_dump_json(
            exclude={"format", "title", "about", "train", "hidden"}, exclude_defaults=True
        )
        return hashlib.sha256(text.encode()).hexdigest()

    def levels(self, split: str = "test") -> list[Level]:
        """Return the levels of a split: "train", "test" or "hidden"."""
        levels = []
        for each in getattr(self.rules, split):
            beside = self.path.parent / each.game
            game = str(beside) if os.path.exists(beside) else each.game  # noqa: PTH110
            short = each.game.rstrip("/").rpartition("/")[2].removesuffix("-v0")
            for state in each.states or [None]:
                name = " ".join(filter(None, (short, state, each.scenario)))
                levels.append(Level(name, game, state, each.scenario, each.progress, each.goal))
        if len({each.name for each in levels}) < len(levels):
            raise Error(f"{self.path}: {split} has the same level twice.")
        return levels


def contest_files() -> dict[str, Path]:
    """Return each contest's file by id.

    The user's own, in the home folder, replace shipped ones of the same name.
    """
    folders = SHIPPED, home_folder() / "contests"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def find_contest(name: "str | os.PathLike[str] | Contest") -> Contest:
    """Load a contest by its id, in any letter case, or from its TOML file."""
    if isinstance(name, Contest):
        return name
    known, path = contest_files(), Path(name).expanduser()
    if path.suffix.lower() != ".toml":
        by_name = {each.lower(): file for each, file in known.items()}
        if str(name).lower() not in by_name:
            raise Error(f"There is no contest {str(name)!r}. {suggest(str(name), known)}")
        path = by_name[str(name).lower()]
    return Contest(
        path.stem, path.absolute(), parse_toml(Rules, read_bytes(path), str(path), FORMAT)
    )
