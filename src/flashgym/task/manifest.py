"""The schema of `game.toml`. A manifest is data: it runs no code."""

import keyword
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from flashgym._util.schema import (
    AnyCase,
    Count,
    Number,
    Scalar,
    Schema,
    Sha1,
    Sha256,
    Texts,
    Whole,
    as_list,
    validate,
)
from flashgym.errors import Error
from flashgym.machine import MAX_PICTURE_SIDE
from flashgym.task.expression import CONSTANTS, FUNCTIONS, Expression

FORMAT = 1
MAX_MAP_SIDE, MAX_HEIGHT = 514, 10_000
MAX_WAIT = 1_000_000
RESERVED_NAMES = {"reward_terms", "ended_by", "error", "episode", *FUNCTIONS, *CONSTANTS}


Frames = Annotated[Count, Field(le=MAX_WAIT)]
Side = Annotated[Count, Field(le=MAX_PICTURE_SIDE)]
Crop = tuple[Whole, Whole, Whole, Whole]
GameId = Annotated[str, StringConstraints(pattern=r"^\w+/[\w.-]+-v\d+$")]


class GameFile(Schema):
    """The `[game]` table: the game's file, and the hashes that it may have."""

    file: str
    movie: str | None = None  # the main one, in a zip with several
    sha256: Annotated[list[Sha256], BeforeValidator(as_list)] = []

    sha1: Annotated[list[Sha1], BeforeValidator(as_list)] = []  # of a cartridge
    machine: Annotated[Literal["retro"], AnyCase] | None = None  # in place of PyBoy

    @property
    def hashes(self) -> list[str]:
        return self.sha256 + self.sha1

    def describe_hashes(self) -> str:
        return f"{'SHA-256' if self.sha256 else 'SHA-1'} {' or '.join(self.hashes)}"

    def check_hash(self, sha256: str, sha1: str | None, source: object) -> None:
        """Raise `Error` if the manifest lists hashes, and the file has none of them."""
        if self.hashes and {sha256, sha1}.isdisjoint(self.hashes):
            kind, actual = ("SHA-256", sha256) if self.sha256 or not sha1 else ("SHA-1", sha1)
            raise Error(
                f"{source} is not the file that the manifest was written for: its {kind} is"
                f" {actual}, not {' or '.join(self.hashes)}. Get that version, or add this hash to"
                " the manifest."
            )


class FlashSettings(Schema):
    """The `[flash]` table: how a page and its player would show the movie."""

    url: Annotated[str, StringConstraints(pattern=r"^(https?://[^/\s]+|file://)/\S*$")] | None = (
        None
    )
    flashvars: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = {}
    frame_rate: Annotated[Number, Field(ge=0.01, le=1000)] | None = None
    player_version: Annotated[Count, Field(le=255)] | None = None
    key_repeat: bool = False
    context_menu: bool = True
    answer_services: bool = False  # a script that waits for an advert relies on its length

    def updated(self, changes: Any, source: str) -> "FlashSettings":
        """Return these settings with the keys of the table `changes` replaced."""
        given = validate(FlashSettings, changes, source)
        return self.model_copy(update=given.model_dump(exclude_unset=True))


class GameSource(Schema):
    """The `[source]` table: where the game's file is published, and whose it is."""

    urls: Annotated[
        list[Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]], BeforeValidator(as_list)
    ] = []
    author: str | None = None
    licence: str | None = None


class Voxel(Schema):
    """A world of blocks, in place of a game's file. `make` takes these as arguments too."""

    terrain: Annotated[Literal["flat", "hills", "mountains"], AnyCase] = "hills"
    map_size: Annotated[Count, Field(ge=4, le=MAX_MAP_SIDE)] = 51  # with the wall
    roughness: Annotated[Number, Field(ge=0, le=100)] = 1.0
    view_radius: Annotated[int, Field(ge=0, le=32)] = 5
    move_reward_scale: Number = 5.0
    heightmap: str | None = None
    heights: list[list[Annotated[int, Field(ge=0, le=MAX_HEIGHT)]]] | None = Field(
        default=None, repr=False
    )  # the same, once it has been read

    @model_validator(mode="after")
    def _check_heights(self) -> Self:
        if self.heights is not None:
            sides = [len(self.heights), *set(map(len, self.heights))]
            if len(sides) != 2 or not all(2 <= side <= MAX_MAP_SIDE - 2 for side in sides):
                raise ValueError(f"heights must be equal rows, 2 to {MAX_MAP_SIDE - 2} each way")
        return self


class Options(Schema):
    """The `[options]` table: the defaults for the arguments of `make` with the same names."""

    frameskip: Frames = 4
    obs: Annotated[Literal["pixels", "variables", "both"], AnyCase] = "pixels"
    size: tuple[Side, Side] = (84, 84)
    grayscale: bool = True
    sticky: Annotated[Number, Field(ge=0, le=1)] = 0.0
    max_steps: Count | None = None
    crop: Crop | None = None  # x, y, width, height; a side of 0 runs to the edge
    score_each: Annotated[Literal["frame", "step"], AnyCase] = "frame"
    sound_chip: bool = True  # a Game Boy is quicker without, but some games listen to it
    idle_frames: Annotated[int, Field(ge=0, le=10_000)] = 30  # at most; it is a console's seed


class Variable(Schema):
    """One of the game's variables, a formula of others, or whether a region looks a certain way."""

    path: str | None = None
    formula: str | None = None
    sum_over: Annotated[Count, Field(le=1000)] | None = None  # indices, for the [*] in the path
    region: tuple[int, int, Side, Side] | None = None  # x, y, width, height
    looks_like: Annotated[str, StringConstraints(pattern="^[0-9a-f]{128}$"), AnyCase] | None = None
    tolerance: Annotated[Number, Field(ge=0, le=255)] = 4
    type: Annotated[Literal["number", "text", "bits"], AnyCase] = "number"
    default: Scalar | None = None
    # How to read a number from a text: see `numerals`.
    decimal: Literal[".", ","] | None = None
    part: Count | None = None
    abbreviated: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = ["path"], ["formula"], ["region", "looks_like"]
        if self.given("path", "formula", "region", "looks_like") not in kinds:
            raise ValueError("must have either a path, a formula, or a region and looks_like")
        if self.formula and (self.type != "number" or self.default is not None):
            raise ValueError("has a formula, which takes no type and no default")
        if (keys := self.given("decimal", "part", "abbreviated")) and (
            self.type == "text" or self.path is None
        ):
            raise ValueError(f"has {keys[0]}, which goes only with the path of a number")
        if (self.path or "").count("[*]") != bool(self.sum_over):
            raise ValueError("must have both sum_over and one [*] in its path, or neither")
        if self.default is not None and isinstance(self.default, str) != (self.type == "text"):
            raise ValueError(
                f"has the type {self.type!r}, which its default {self.default!r} is not"
            )
        return self


class Step(Schema):
    """One step of a script."""

    wait: Frames | None = None
    key: Texts | None = None
    click: tuple[Number, Number] | None = None
    point: tuple[Number, Number] | None = None
    drag: tuple[Number, Number, Number, Number] | None = None  # from x, y to x, y
    scroll: Number | None = None
    type: str | None = None
    choose: str | None = None
    until: str | None = None
    write: dict[str, Scalar] | None = None
    seed: Literal[True] | str | None = None
    frames: Frames = 2  # for which a key or a click is held, or that a drag takes
    within: Frames = 3000  # the budget of `until`

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = (
            "wait",
            "key",
            "click",
            "point",
            "drag",
            "scroll",
            "type",
            "choose",
            "until",
            "write",
            "seed",
        )
        if len(given := self.given(*kinds)) != 1 and given != ["key", "until"]:
            raise ValueError(f"must have exactly one of {', '.join(kinds)}, or a key with until")
        if "frames" in self.model_fields_set and not self.given("key", "click", "drag"):
            raise ValueError("has frames, which goes only with key, click or drag")
        if "within" in self.model_fields_set and not self.given("until"):
            raise ValueError("has within, which goes only with until")
        return self


class Start(Schema):
    """The way an episode starts: from an optional saved state or replay, then by a script."""

    # A replay or an emulator's saved state to go to before the script, or a Flash game's saves.
    file: str | Annotated[list[str], Field(min_length=1)] | None = None
    saved: str | None = Field(default=None, repr=False)  # such a state, once it has been read
    replay: str | None = Field(default=None, repr=False)  # or such a replay
    script: list[Step] = [Step(seed=True), Step(wait=1)]

    @property
    def files(self) -> list[str]:
        return list(as_list(self.file or []))

    @model_validator(mode="after")
    def _check_seed(self) -> Self:
        if sum(step.seed is not None for step in self.script) > 1:
            raise ValueError("has more than one seed step")
        return self


class Prompt(Schema):
    """A script that runs during an episode whenever its condition holds, as to close a dialog."""

    when: str
    script: Annotated[list[Step], Field(min_length=1)]
    within: Frames = 600

    @model_validator(mode="after")
    def _check_seed(self) -> Self:
        if any(step.seed is not None for step in self.script):
            raise ValueError("has a seed step, which belongs in a start script")
        return self


class Mouse(Schema):
    """The mouse's part of an action: a cell of a grid, or a continuous position, in a region."""

    grid: tuple[Side, Side] | None = None
    continuous: Literal[True] | None = None
    region: tuple[Number, Number, Number, Number] | None = None  # x, y, width, height

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if len(self.given("grid", "continuous")) != 1:
            raise ValueError("must have either grid = [columns, rows] or continuous = true")
        return self


Choices = Annotated[list[Texts], Field(min_length=1)]


class Actions(Schema):
    """The `[actions]` table: the buttons and mouse positions that make up the action space."""

    discrete: Choices | None = None
    multi_discrete: Annotated[list[Choices], Field(min_length=1)] | None = None
    multi_binary: Annotated[list[str], Field(min_length=1)] | None = None
    allowed: list[Choices] | None = None  # with multi_binary: the combinations that get through
    mouse: Mouse | None = None
    press_frames: Frames | None = None  # after so many in a step, the buttons are let go
    tap: bool = False  # let go of the buttons within each step

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = self.given("discrete", "multi_discrete", "multi_binary")
        if len(kinds) > 1 or not (kinds or self.mouse):
            raise ValueError(
                "must have one of discrete, multi_discrete and multi_binary, or a mouse, or both"
            )
        if self.allowed and not self.multi_binary:
            raise ValueError("has allowed, which goes only with multi_binary")
        if self.mouse and self.mouse.continuous and kinds not in ([], ["multi_binary"]):
            raise ValueError("has a continuous mouse, which goes only with multi_binary")
        return self


class Reward(Schema):
    """One reward term: its kind, the formulas that it measures, its weights and its condition."""

    kind: Annotated[
        Literal["change", "best", "visit", "bits", "step", "frame", "script"], AnyCase
    ] = "change"
    of: Texts = []
    weight: Number = 1.0
    fall_weight: Number | None = None
    when: str | None = None
    plot: bool = False  # draw a map of the visits in training; the last two formulas are x and y

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind in ("step", "frame"):
            if len(self.of) > 1:
                raise ValueError("may be of one formula at most")
        elif not self.of:
            raise ValueError('needs to say what it is of, as in: of = "score"')
        elif self.kind in ("change", "best") and len(self.of) > 1:
            raise ValueError('must be of one formula. Add variables up in it, as in: of = "a + b"')
        if self.fall_weight is not None and self.kind not in ("change", "step", "frame"):
            raise ValueError('has fall_weight, which goes only with kind = "change", step or frame')
        if self.plot and (self.kind != "visit" or len(self.of) < 2):
            raise ValueError('has plot, which needs kind = "visit", of an x and a y at least')
        return self

    def weights_for(self, weight: float) -> dict[str, float | None]:
        """Return the weights of this term rescaled to `weight`, keeping their proportion.

        A term that pays for falls alone takes the new weight for those.
        """
        if not self.fall_weight:
            return {"weight": weight}
        if not self.weight:
            return {"fall_weight": weight}
        return {"weight": weight, "fall_weight": self.fall_weight * weight / self.weight}


class Lua(Schema):
    """The scripts of a Gym Retro scenario. A game.toml cannot have any."""

    sources: dict[str, str]
    done: str | None = None  # the name of a function


class Scenario(Schema):
    """Another task on the same game. What it leaves out stays as it is."""

    actions: Actions | None = None
    rewards: dict[str, Reward] | None = None
    end: dict[str, str] | None = None
    crop: Crop | None = None
    lua: Lua | None = None


class Check(Schema):
    """The `[check]` table: hints that `flashgym games check` cannot find out by itself."""

    chance: bool = True  # false if every seed gives the same game
    play: list[
        tuple[int | list[Number], Frames]
    ] = []  # actions that earn a reward, with their steps


class Manifest(Schema):
    """A whole `game.toml`: a game, and the task that is defined on it."""

    format: Count = FORMAT
    id: GameId | None = None
    title: str = ""
    labels: Texts = []
    made_by: Annotated[Literal["person", "model", "probe", "importer"], AnyCase] = "person"
    confidence: dict[str, Annotated[Number, Field(ge=0, le=1)]] = {}  # of a draft, in its parts
    game: GameFile = GameFile(file="")
    # Replays and runs leave it out, so that they stay the same when an address changes.
    source: GameSource = Field(default=GameSource(), exclude=True)
    voxel: Voxel | None = None
    flash: FlashSettings = FlashSettings()
    options: Options = Options()
    variables: dict[str, Variable] = {}
    start: Start = Start()
    states: dict[str, Start] = {}
    prompts: list[Prompt] = []
    actions: Actions | None = None
    rewards: dict[str, Reward] = {}
    end: dict[str, str] = {}
    lua: Lua | None = None
    scenes: dict[str, str] = {}
    scenarios: dict[str, Scenario] = {}
    check: Check = Check()

    def expression(self, text: str) -> Expression:
        return Expression(text, self.variables)

    @property
    def has_file(self) -> bool:
        """Whether the game is a file. Otherwise the manifest itself describes all of it."""
        return self.voxel is None

    def bare(self) -> "Manifest":
        """Return a manifest of the same game without a task."""
        return Manifest(game=self.game, flash=self.flash, voxel=self.voxel)

    @property
    def can_pay(self) -> bool:
        """Whether any reward term has a weight other than 0."""
        return any(each.weight or each.fall_weight for each in self.rewards.values())

    def with_sources(self, names: Iterable[str]) -> dict[str, Variable]:
        """Return the named variables, and all those that their formulas depend on."""
        needed = set(names)
        for name, each in reversed(self.variables.items()):
            if name in needed and each.formula:
                needed |= self.expression(each.formula).names
        return {name: each for name, each in self.variables.items() if name in needed}

    def scripts(self) -> Iterator[tuple[str, list[Step]]]:
        """Yield every script with its key in the manifest."""
        yield "start.script", self.start.script
        for name, state in self.states.items():
            yield f"states.{name}.script", state.script
        for index, prompt in enumerate(self.prompts):
            yield f"prompts[{index}].script", prompt.script

    def _formulas(self) -> Iterator[tuple[str, str | None]]:
        """Yield the key of every place for a formula, with its text or None."""
        yield from ((f"variables.{name}", each.formula) for name, each in self.variables.items())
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
                if reward.kind != "script":
                    yield from ((f"{prefix}rewards.{name}.of", text) for text in reward.of)

    def _check_formula(self, key: str, formula: Expression, places: dict[str, int]) -> None:
        table, _, name = key.partition(".")
        if formula.changes and table not in ("rewards", "end", "scenarios"):
            raise Error("change() is for rewards and endings only")
        if table == "variables":
            for later in (each for each in formula.names if places[each] >= places[name]):
                raise Error(f"a formula can use only the variables above it, and {later} is not")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.has_file and "game" not in self.model_fields_set:
            raise ValueError("game is missing")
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
        places = {name: place for place, name in enumerate(self.variables)}
        for key, text in self._formulas():
            try:
                if text is not None:
                    self._check_formula(key, self.expression(text), places)
            except Error as cause:
                raise ValueError(f"{key}: {cause}") from None
        return self
