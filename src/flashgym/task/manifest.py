"""The schema of `game.toml`. A manifest is data: it runs no code."""

import keyword
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    model_validator,
)

from flashgym.errors import Error, suggest
from flashgym.machine import MAX_PICTURE_SIDE
from flashgym.task.expression import CONSTANTS, FUNCTIONS, Expression

FORMAT = 1
MAX_WAIT = 1_000_000
RESERVED_NAMES = {"reward_terms", "ended_by", "error", "episode", *FUNCTIONS, *CONSTANTS}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


AnyCase = BeforeValidator(_lower_case)
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_no_flag)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_no_flag)]
Frames = Annotated[Count, Field(le=MAX_WAIT)]
Side = Annotated[Count, Field(le=MAX_PICTURE_SIDE)]
Texts = Annotated[list[str], BeforeValidator(_as_list)]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$"), AnyCase]
GameId = Annotated[str, StringConstraints(pattern=r"^\w+/[\w.-]+-v\d+$")]
Scalar = StrictBool | int | float | str


class Table(BaseModel):
    """A table with fixed keys, which may be written in any letter case."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        checked = {}
        for written, value in table.items():
            key = str(written).lower().replace("-", "_")
            if key not in cls.model_fields:
                raise ValueError(f"has no key {written!r}. {suggest(key, cls.model_fields)}")
            if key in checked:
                raise ValueError(f"has the key {key!r} twice")
            checked[key] = value
        return checked

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]


class GameFile(Table):
    file: str
    movie: str | None = None  # the main one, in a zip with several
    sha256: Annotated[list[Sha256], BeforeValidator(_as_list)] = []

    def check_hash(self, sha256: str, source: object) -> None:
        if self.sha256 and sha256 not in self.sha256:
            raise Error(
                f"{source} is not the file that the manifest was written for: its SHA-256 is"
                f" {sha256}, not {' or '.join(self.sha256)}. Get that version, or add this hash to"
                " game.sha256."
            )


class FlashSettings(Table):
    url: Annotated[str, StringConstraints(pattern=r"^(https?://[^/\s]+|file://)/\S*$")] | None = (
        None
    )
    flashvars: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = {}
    frame_rate: Annotated[Number, Field(ge=0.01, le=1000)] | None = None


class Options(Table):
    """What `make` takes as arguments too."""

    frameskip: Frames = 4
    obs: Annotated[Literal["pixels", "variables", "both"], AnyCase] = "pixels"
    size: tuple[Side, Side] = (84, 84)
    grayscale: bool = True
    sticky: Annotated[Number, Field(ge=0, le=1)] = 0.0
    max_steps: Count | None = None


class Variable(Table):
    """One of the game's variables, or else whether a region of the screen looks a certain way."""

    path: str | None = None
    sum_over: Annotated[Count, Field(le=1000)] | None = None  # indices, for the [*] in the path
    region: tuple[int, int, Side, Side] | None = None  # x, y, width, height
    looks_like: Annotated[str, StringConstraints(pattern="^[0-9a-f]{128}$"), AnyCase] | None = None
    tolerance: Annotated[Number, Field(ge=0, le=255)] = 4
    type: Annotated[Literal["number", "text"], AnyCase] = "number"
    default: Scalar | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.given("path", "region", "looks_like") not in (["path"], ["region", "looks_like"]):
            raise ValueError("must have either a path, or a region and looks_like")
        if (self.path or "").count("[*]") != bool(self.sum_over):
            raise ValueError("must have both sum_over and one [*] in its path, or neither")
        if self.default is not None and isinstance(self.default, str) != (self.type == "text"):
            raise ValueError(
                f"has the type {self.type!r}, which its default {self.default!r} is not"
            )
        return self


class Step(Table):
    """One step of a script."""

    wait: Frames | None = None
    key: Texts | None = None
    click: tuple[Number, Number] | None = None
    point: tuple[Number, Number] | None = None
    until: str | None = None
    write: dict[str, Scalar] | None = None
    seed: Literal[True] | str | None = None
    frames: Frames = 2  # for which a key or a click is held
    within: Frames = 3000  # the budget of `until`

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = ("wait", "key", "click", "point", "until", "write", "seed")
        if len(self.given(*kinds)) != 1:
            raise ValueError(f"must have exactly one of {', '.join(kinds)}")
        if "frames" in self.model_fields_set and not self.given("key", "click"):
            raise ValueError("has frames, which goes only with key or click")
        if "within" in self.model_fields_set and not self.given("until"):
            raise ValueError("has within, which goes only with until")
        return self


class Start(Table):
    script: list[Step] = [Step(seed=True), Step(wait=1)]

    @model_validator(mode="after")
    def _check_seed(self) -> Self:
        if sum(step.seed is not None for step in self.script) > 1:
            raise ValueError("has more than one seed step")
        return self


class Prompt(Table):
    when: str
    script: Annotated[list[Step], Field(min_length=1)]
    within: Frames = 600

    @model_validator(mode="after")
    def _check_seed(self) -> Self:
        if any(step.seed is not None for step in self.script):
            raise ValueError("has a seed step, which belongs in a start script")
        return self


class Mouse(Table):
    grid: tuple[Side, Side] | None = None
    continuous: Literal[True] | None = None
    region: tuple[Number, Number, Number, Number] | None = None  # x, y, width, height

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if len(self.given("grid", "continuous")) != 1:
            raise ValueError("must have either grid = [columns, rows] or continuous = true")
        return self


Choices = Annotated[list[Texts], Field(min_length=1)]


class Actions(Table):
    discrete: Choices | None = None
    multi_discrete: Annotated[list[Choices], Field(min_length=1)] | None = None
    multi_binary: Annotated[list[str], Field(min_length=1)] | None = None
    mouse: Mouse | None = None
    tap: bool = False  # let go of the buttons within each step

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = self.given("discrete", "multi_discrete", "multi_binary")
        if len(kinds) > 1 or not (kinds or self.mouse):
            raise ValueError(
                "must have one of discrete, multi_discrete and multi_binary, or a mouse, or both"
            )
        if self.mouse and self.mouse.continuous and kinds not in ([], ["multi_binary"]):
            raise ValueError("has a continuous mouse, which goes only with multi_binary")
        return self


class Reward(Table):
    kind: Annotated[Literal["change", "best", "visit", "bits", "step", "frame"], AnyCase] = "change"
    of: Texts = []
    weight: Number = 1.0
    fall_weight: Number | None = None
    when: str | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind in ("step", "frame"):
            if len(self.of) > 1:
                raise ValueError("may be of one formula at most")
        elif not self.of:
            raise ValueError('needs to say what it is of, as in: of = "score"')
        elif self.kind in ("change", "best") and len(self.of) > 1:
            raise ValueError('must be of one formula. Add variables up in it, as in: of = "a + b"')
        if self.fall_weight is not None and self.kind != "change":
            raise ValueError('has fall_weight, which goes only with kind = "change"')
        return self


class Scenario(Table):
    """Another task on the same game. What it leaves out stays as it is."""

    actions: Actions | None = None
    rewards: dict[str, Reward] | None = None
    end: dict[str, str] | None = None


class Check(Table):
    """What `flashgym games check` cannot find out by itself."""

    chance: bool = True  # false if every seed gives the same game
    play: list[
        tuple[int | list[Number], Frames]
    ] = []  # actions that earn a reward, with their steps


class Manifest(Table):
    format: Count = FORMAT
    id: GameId | None = None
    title: str = ""
    labels: Texts = []
    made_by: Annotated[Literal["person", "model", "probe"], AnyCase] = "person"
    confidence: dict[str, Annotated[Number, Field(ge=0, le=1)]] = {}  # of a draft, in its parts
    game: GameFile
    flash: FlashSettings = FlashSettings()
    options: Options = Options()
    variables: dict[str, Variable] = {}
    start: Start = Start()
    states: dict[str, Start] = {}
    prompts: list[Prompt] = []
    actions: Actions | None = None
    rewards: dict[str, Reward] = {}
    end: dict[str, str] = {}
    scenes: dict[str, str] = {}
    scenarios: dict[str, Scenario] = {}
    check: Check = Check()

    def expression(self, text: str) -> Expression:
        return Expression(
            text, {name: each.type == "text" for name, each in self.variables.items()}
        )

    def scripts(self) -> Iterator[tuple[str, list[Step]]]:
        yield "start.script", self.start.script
        for name, state in self.states.items():
            yield f"states.{name}.script", state.script
        for index, prompt in enumerate(self.prompts):
            yield f"prompts[{index}].script", prompt.script

    def _formulas(self) -> Iterator[tuple[str, str | None]]:
        for key, script in self.scripts():
            yield from ((f"{key}[{index}].until", step.until) for index, step in enumerate(script))
        yield from (
            (f"prompts[{index}].when", each.when) for index, each in enumerate(self.prompts)
        )
        yield from ((f"scenes.{name}", text) for name, text in self.scenes.items())
        tasks: dict[str, Scenario | Manifest] = {
            f"scenarios.{name}.": each for name, each in self.scenarios.items()
        }
        for prefix, task in {"": self, **tasks}.items():
            yield from ((f"{prefix}end.{name}", text) for name, text in (task.end or {}).items())
            for name, reward in (task.rewards or {}).items():
                yield f"{prefix}rewards.{name}.when", reward.when
                yield from ((f"{prefix}rewards.{name}.of", text) for text in reward.of)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.variables:
            if (
                not (name.isidentifier() and name.isascii())
                or name[0] == "_"
                or keyword.iskeyword(name)
                or name in RESERVED_NAMES
            ):
                raise ValueError(
                    f"variables.{name}: this name is taken, or is not a letter followed by"
                    f" letters, digits and"
                    ' underscores. Give the path as the value, as in: score = "_root.score"'
                )
        for key, text in self._formulas():
            try:
                if text is not None:
                    self.expression(text)
            except Error as cause:
                raise ValueError(f"{key}: {cause}") from None
        return self
