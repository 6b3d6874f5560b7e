"""Fold the arguments of `make` into a manifest."""

import importlib.util
import os
import sys
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from flashgym.errors import Error, suggest
from flashgym.task.manifest import Actions, Manifest, Options, Reward
from flashgym.task.parsing import validate

T = TypeVar("T")
RENDER_MODES = ["rgb_array", "human"]
_ARGUMENTS = (
    *Options.model_fields,
    "state",
    "scenario",
    "actions",
    "reward_weights",
    "reward_function",
    "render_mode",
    "record",
)


def usable_render_modes() -> list[str]:
    """Gymnasium's checker tries each mode that an environment offers."""
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return RENDER_MODES if has_display and importlib.util.find_spec("pygame") else ["rgb_array"]


def _choose(what: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise Error(f"This game has no {what} {name!r}. {suggest(str(name), choices)}")
    return choices[name]


def check_names(arguments: Mapping[str, Any]) -> None:
    for name in arguments:
        if name not in _ARGUMENTS:
            raise Error(f"make() has no option {name!r}. {suggest(name, _ARGUMENTS)}")


def configure(manifest: Manifest, arguments: Mapping[str, Any]) -> Manifest:
    """Check all the arguments, and return the manifest with those that change it."""
    check_names(arguments)
    given = {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in arguments.items()
        if value is not None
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
    if not isinstance(record := given.get("record", False), bool | str | os.PathLike):
        raise Error(f"record must be True, False or a folder, not {record!r}.")
    if not isinstance(weights := given.get("reward_weights", {}), Mapping):
        raise Error(
            f"reward_weights must be a dict from names of terms to weights, not {weights!r}."
        )

    options = {name: given.get(name, value) for name, value in manifest.options}
    changes: dict[str, Any] = {"options": validate(Options, options, "make()")}
    if isinstance(state := given.get("state"), str) and state in manifest.states:
        changes["start"] = manifest.states[state]
    if "scenario" in given:
        chosen = _choose("scenario", given["scenario"], manifest.scenarios)
        changes |= {key: getattr(chosen, key) for key in chosen.given("actions", "rewards", "end")}
    if "actions" in given:
        changes["actions"] = validate(Actions, given["actions"], "make(actions=...)")
    rewards = changes["rewards"] = dict(changes.get("rewards", manifest.rewards))
    for name, weight in weights.items():
        term = _choose("reward term", name, rewards).model_dump(exclude_unset=True) | {
            "weight": weight
        }
        rewards[name] = validate(Reward, term, f"make(reward_weights={{{name!r}: ...}})")
    return manifest.model_copy(update=changes)
