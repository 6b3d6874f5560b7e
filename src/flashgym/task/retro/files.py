"""Gym Retro's data.json, scenario.json and metadata.json, read into a manifest's terms."""

import json
import keyword
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from flashgym._util.folders import files_with_suffix, named_in
from flashgym._util.parsing import read_text
from flashgym._util.schema import AnyCase, Number, Schema, Whole, validate
from flashgym.errors import Error, ScenarioWarning, suggest
from flashgym.task.manifest import RESERVED_NAMES, Scenario

_OPS = {
    None: "{x}",
    "zero": "{x} == 0",
    "nonzero": "{x} != 0",
    "positive": "{x} > 0",
    "negative": "{x} < 0",
    "sign": "({x} > 0) - ({x} < 0)",
    "equal": "{x} == {reference}",
    "not-equal": "{x} != {reference}",
    "less-than": "{x} < {reference}",
    "greater-than": "{x} > {reference}",
    "less-or-equal": "{x} <= {reference}",
    "greater-or-equal": "{x} >= {reference}",
    "negative-equal": "-{x} == {reference}",
}


class _DataVariable(Schema):
    """One variable in a data.json."""

    address: Whole
    type: str
    mask: int | None = None


class _Data(Schema):
    """The contents of a data.json."""

    info: dict[str, _DataVariable]


class _Measure(Schema):
    """How a scenario measures a variable: by its value or its change, then through an operator."""

    measurement: Annotated[Literal["absolute", "delta"], AnyCase] | None = None
    op: Annotated[str, AnyCase] | None = None
    reference: int = 0


class _RewardVariable(_Measure):
    """A measured variable in a scenario's reward, with its weights for gains and losses."""

    reward: Number = 0
    penalty: Number = 0


class _Time(Schema):
    """A scenario's reward for each frame."""

    reward: Number = 0
    penalty: Number = 0


class _Reward(Schema):
    """The `reward` table of a scenario."""

    variables: dict[str, _RewardVariable] = {}
    time: _Time = _Time()
    script: str | None = None


class _Node(Schema):
    """A group of end conditions, of which any or all must hold."""

    variables: dict[str, _Measure] = {}
    nodes: dict[str, "_Node"] = {}
    condition: Annotated[Literal["any", "all"], AnyCase] = "any"


class _Done(_Node):
    """The `done` table of a scenario."""

    script: str | None = None


class _Scenario(Schema):
    """The contents of a scenario.json."""

    reward: _Reward | None = None
    rewards: list[_Reward] = []
    done: _Done = _Done()
    crop: tuple[Whole, Whole, Whole, Whole] | None = None
    crops: list[tuple[Whole, Whole, Whole, Whole]] = []
    actions: list[list[list[str]]] | None = None
    scripts: list[str] = []


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as cause:
        raise Error(f"{path} is not valid JSON: {cause}.") from None


def variable_name(name: str) -> str:
    """Turn a Gym Retro variable's name, which is free text, into one that formulas can use."""
    name = re.sub(r"\W", "_", name.strip(), flags=re.ASCII)
    name = name if name[:1].isalpha() else f"v{name}"
    return f"{name}_" if keyword.iskeyword(name) or name in RESERVED_NAMES else name


def read_data(path: Path) -> dict[str, str]:
    """Return the path of each variable in a data.json, by name."""
    return {
        variable_name(name): f"0x{each.address:X}:{each.type}"
        + ("" if each.mask is None else f"&0x{each.mask % 2**64:X}")
        for name, each in validate(_Data, _read_json(path), str(path)).info.items()
    }


def read_default_state(path: Path) -> str | None:
    """Return the default state's name from a metadata.json, ignoring its other keys; or None."""
    match _read_json(path):
        case {"default_player_state": [str() as name, *_]} | {"default_state": str() as name}:
            return name.removesuffix(".state")
    return None


class _Translator:
    """The translator of a scenario's rewards and end conditions into a manifest's formulas."""

    def __init__(self, path: Path, variables: Collection[str]) -> None:
        self._path, self._variables = path, variables

    def _formula(self, key: str, written: str, measure: _Measure, usual: str) -> str:
        """Return the formula for a measured variable. `usual` is the default measurement."""
        if (name := variable_name(written)) not in self._variables:
            raise Error(
                f"{self._path}: {key}.variables names {written!r}, which this game does not have."
                f" {suggest(name, self._variables)}"
            )
        if measure.op not in _OPS:
            raise Error(
                f"{self._path}: {key}.variables.{written} has the unknown op {measure.op!r}."
                f" {suggest(measure.op or '', filter(None, _OPS))}"
            )
        x = f"change({name})" if (measure.measurement or usual) == "delta" else name
        return _OPS[measure.op].format(x=x, reference=measure.reference)

    def function(self, script: str, has_scripts: bool) -> str:
        """Return the name of the Lua function in a reference such as `lua:name`."""
        language, _, name = script.rpartition(":")
        if not (language in ("", "lua") and has_scripts):
            raise Error(
                f"{self._path}: the script {script!r} must be a function of a Lua file that is"
                ' listed under scripts, as in "lua:name" or "name".'
            )
        return name

    def rewards(self, reward: _Reward) -> dict[str, dict[str, Any]]:
        terms: dict[str, dict[str, Any]] = {}
        for written, paid in reward.variables.items():
            name, formula = variable_name(written), self._formula("reward", written, paid, "delta")
            is_plain = formula == f"change({name})"
            terms[name] = {
                "kind": "change" if is_plain else "frame",
                "of": name if is_plain else formula,
                "weight": paid.reward,
                "fall_weight": paid.penalty,
            }
        if reward.time.reward:
            terms["time_" if "time" in terms else "time"] = {
                "kind": "frame",
                "weight": reward.time.reward,
            }
        if reward.time.penalty:
            message = "time.penalty never applies in Gym Retro, nor here. Use a negative reward."
            warnings.warn(f"{self._path}: {message}", ScenarioWarning, stacklevel=1)
        return terms

    def _conditions(self, key: str, node: _Node) -> Iterator[tuple[str, str]]:
        for name, measure in node.variables.items():
            formula = self._formula(key, name, measure, "absolute")
            yield name, f"{formula} > 0" if measure.op in (None, "sign") else formula
        for name, inner in node.nodes.items():
            yield f"nodes.{name}", f"({self._joined(f'{key}.nodes.{name}', inner)})"

    def _joined(self, key: str, node: _Node) -> str:
        word, if_empty = (" or ", "false") if node.condition == "any" else (" and ", "true")
        return word.join(text for _, text in self._conditions(key, node)) or if_empty

    def endings(self, done: _Done) -> dict[str, str]:
        if done.condition == "all":
            return {"done": self._joined("done", done)}
        return dict(self._conditions("done", done))


def _read_script(scenario: Path, name: str) -> str:
    path = named_in(scenario.parent, name)
    # Its text goes into replays, so a scenario from elsewhere must not name just any file.
    if path.suffix.lower() != ".lua":
        raise Error(f"{scenario}: the script {name!r} is not a .lua file.")
    return read_text(path)


def scenario_files(folder: Path) -> dict[str, Path]:
    """Return a folder's scenario files by name. The default one is always called `scenario`."""
    return {
        "scenario" if each.stem.lower() == "scenario" else each.stem: each
        for each in files_with_suffix(folder, ".json")
        if each.stem.lower() not in ("data", "metadata", "probe")
    }


def read_scenario(path: Path, variables: Collection[str]) -> Scenario:
    """Read a scenario.json. Its groups of buttons, if any, become `multi_discrete` actions."""
    given = validate(_Scenario, _read_json(path), str(path))
    translator = _Translator(path, variables)
    reward, done = given.reward or next(iter(given.rewards), _Reward()), given.done
    table: dict[str, Any] = {"crop": given.crop or next(iter(given.crops), None)}
    if reward.script:
        function = translator.function(reward.script, bool(given.scripts))
        table["rewards"] = {"script": {"kind": "script", "of": function}}
    else:
        table["rewards"] = translator.rewards(reward)
    table["end"] = {} if done.script else translator.endings(done)
    if given.scripts or done.script:
        table["lua"] = {
            "sources": {name: _read_script(path, name) for name in given.scripts},
            "done": done.script and translator.function(done.script, bool(given.scripts)),
        }
    if given.actions:
        table["actions"] = {"multi_discrete": given.actions}
    return validate(Scenario, table, str(path))
