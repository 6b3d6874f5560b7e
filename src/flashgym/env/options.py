"""Fold the arguments of `make` into a manifest."""

import dataclasses
import importlib.util
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from flashgym._util.schema import validate
from flashgym.env.keywords import EnvOptions
from flashgym.errors import Error, ScenarioWarning, suggest
from flashgym.library.games import FoundGame
from flashgym.task import state_files
from flashgym.task.manifest import Actions, Manifest, Options, Reward, Scenario, Start
from flashgym.task.retro import actions as retro_actions
from flashgym.task.retro.files import read_scenario, scenario_files
from flashgym.task.terrain import terrain_changes

T = TypeVar("T")
RENDER_MODES = ["rgb_array", "human"]
NULLABLE = ("max_steps", "size", "crop")  # no limit, the native size, and the whole screen


def usable_render_modes() -> list[str]:
    """Return the render modes that work on this system. Gymnasium's checker tries each one."""
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return RENDER_MODES if has_display and importlib.util.find_spec("pygame") else ["rgb_array"]


def _choose(what: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise Error(f"This game has no {what} {name!r}. {suggest(str(name), choices)}")
    return choices[name]


def given_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options without those that are None, except where None has a meaning."""
    return {name: each for name, each in arguments.items() if each is not None or name in NULLABLE}


def check_names(arguments: Mapping[str, Any]) -> None:
    """Raise `Error` for a keyword that is not an option of `make`."""
    for name in arguments:
        if name not in (known := EnvOptions.__annotations__):
            raise Error(f"make() has no option {name!r}. {suggest(name, known)}")


def named_start(manifest: Manifest, state: object) -> Start | None:
    """Return the start that `state` names, as the manifest's or by its files; or None."""
    states: Any = state if isinstance(state, list | tuple) else [state]
    if not (states and all(isinstance(each, str | os.PathLike) for each in states)):
        return None
    if all(os.fspath(each).lower().endswith(state_files.SAVE_SUFFIX) for each in states):
        files = [str(Path(each).expanduser().absolute()) for each in states]
        return Start(file=files, script=manifest.start.script)  # it still has menus to pass
    if not isinstance(state, str | os.PathLike):
        return None
    name = os.fspath(state)
    if start := manifest.states.get(name):
        return start
    if not name.lower().endswith(state_files.SUFFIX):
        return None
    # Gym Retro's users give the name of a state with its suffix, too.
    path = Path(name).expanduser().absolute()
    start = None if path.exists() else manifest.states.get(name[: -len(state_files.SUFFIX)])
    return start or Start(file=str(path))


def _find_scenario(game: FoundGame, name: object) -> Scenario:
    """Return the scenario that `name` stands for: one of the manifest's, or a Gym Retro file."""
    manifest = game.manifest
    if isinstance(name, str) and name in manifest.scenarios:
        return manifest.scenarios[name]
    files = scenario_files(game.folder) if game.folder else {}
    if isinstance(name, str | os.PathLike) and Path(name).suffix.lower() == ".json":
        path = Path(name).expanduser()
        path = path if path.exists() or path.name != name else files.get(path.stem, path)
    else:
        path = _choose("scenario", name, dict.fromkeys(manifest.scenarios, Path()) | files)
    scenario, own = read_scenario(path, manifest.variables), manifest.actions
    if scenario.actions and scenario.actions.multi_discrete and own and own.allowed:
        actions = retro_actions.filtered(own.multi_binary or [], scenario.actions.multi_discrete)
        return scenario.model_copy(update={"actions": actions})
    return scenario


def _reweighted(name: str, term: Reward, weight: Any) -> Reward:
    """Return a reward term with new weights.

    `weight` is a number for the whole term, or a dict of `weight` and `fall_weight`.
    """
    source, keys = f"make(reward_weights={{{name!r}: ...}})", ("weight", "fall_weight")
    if not isinstance(weight, Mapping):
        weight = term.weights_for(
            validate(Reward, {"kind": "step", "weight": weight}, source).weight
        )
    elif not set(weight) <= set(keys):
        raise Error(f"{source} takes a number, or a dict of {' and '.join(keys)}, not {weight!r}.")
    return validate(Reward, term.model_dump(exclude_unset=True) | dict(weight), source)


def _at_native_size(game: FoundGame) -> Manifest:
    """Return the manifest with `size` set to that of the game's screen, or of its crop."""
    manifest = game.manifest
    x, y, width, height = manifest.options.crop or (0, 0, 0, 0)
    with game.start(seed=0) as machine:
        columns, rows = map(range, machine.size)
    size = max(len(columns[x:][: width or None]), 1), max(len(rows[y:][: height or None]), 1)
    return manifest.model_copy(
        update={"options": manifest.options.model_copy(update={"size": size})}
    )


def warn_if_no_reward(game: FoundGame, manifest: Manifest, arguments: Mapping[str, Any]) -> None:
    """Warn if a scenario is in use and can never give a reward other than 0."""
    if (scenario := arguments.get("scenario") or game.scenario) and not (
        manifest.can_pay or arguments.get("reward_function")
    ):
        warnings.warn(
            f"The scenario {os.fspath(scenario)!r} of {game.name} can never pay: it has no reward"
            " other than 0.",
            ScenarioWarning,
            stacklevel=1,
        )


def configure(game: FoundGame, arguments: Mapping[str, Any]) -> Manifest:
    """Check the arguments of `make`, and return the game's manifest with them applied."""
    check_names(arguments)
    manifest = game.manifest
    given = {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in given_options(arguments).items()
    }
    if given.get("render_mode") not in (None, *RENDER_MODES):
        raise Error(
            f"render_mode must be None or one of {RENDER_MODES}, not {given['render_mode']!r}."
        )
    if not callable(given.get("reward_function", abs)):
        raise Error(
            f"reward_function must be a function f(before, after), not"
            f" {given['reward_function']!r}."
        )
    if not isinstance(is_full := given.get("full_action_space", False), bool):
        raise Error(f"full_action_space must be True or False, not {is_full!r}.")
    if not isinstance(record := given.get("record", False), bool | str | os.PathLike):
        raise Error(f"record must be True, False or a folder, not {record!r}.")
    if not isinstance(weights := given.get("reward_weights", {}), Mapping):
        raise Error(
            f"reward_weights must be a dict from names of terms to weights, not {weights!r}."
        )

    changes: dict[str, Any] = {}
    options = dict(manifest.options)
    if (scenario := given.get("scenario", game.scenario)) is not None:
        chosen = _find_scenario(game, scenario)
        changes |= {key: getattr(chosen, key) for key in chosen.given("actions", "rewards", "end")}
        if chosen.lua or (manifest.lua and chosen.rewards is not None):
            changes["lua"] = chosen.lua
        options["crop"] = chosen.crop or options["crop"]
    options = {name: given.get(name, value) for name, value in options.items()}
    if is_native := options["size"] is None:
        del options["size"]
    changes["options"] = validate(Options, options, "make()")
    start = named_start(manifest, given.get("state")) or manifest.start
    changes["start"] = state_files.with_state_read(start, game.folder or Path())
    changes |= terrain_changes(manifest, given, game.folder or Path())
    if "use_restricted_actions" in given:
        actions = changes.get("actions", manifest.actions)
        changes["actions"] = retro_actions.in_mode(actions, given["use_restricted_actions"])
    if "flash" in given:
        changes["flash"] = manifest.flash.updated(given["flash"], "make(flash=...)")
    if "actions" in given:
        changes["actions"] = validate(Actions, given["actions"], "make(actions=...)")
    rewards = changes["rewards"] = dict(changes.get("rewards", manifest.rewards))
    for name, weight in weights.items():
        rewards[name] = _reweighted(name, _choose("reward term", name, rewards), weight)
    manifest = manifest.model_copy(update=changes)
    return _at_native_size(dataclasses.replace(game, manifest=manifest)) if is_native else manifest
