"""Fold the arguments of `make` into a manifest."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from flashgym.errors import Error, suggest
from flashgym.task.manifest import Actions, Manifest, Options, Reward
from flashgym.task.parsing import validate

T = TypeVar("T")
_OTHER_ARGUMENTS = (
    "state",
    "scenario",
    "actions",
    "reward_weights",
    "reward_function",
    "render_mode",
)


def _choose(what: str, name: object, choices: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in choices:
        raise Error(f"This game has no {what} {name!r}. {suggest(str(name), choices)}")
    return choices[name]


def configure(
    manifest: Manifest,
    options: Mapping[str, Any],
    state: str | None,
    scenario: str | None,
    actions: Mapping[str, Any] | None,
    reward_weights: Mapping[str, float] | None,
    unknown: Mapping[str, Any],
) -> Manifest:
    for name in unknown:
        raise Error(
            f"make() has no option {name!r}. {suggest(name, [*options, *_OTHER_ARGUMENTS])}"
        )
    given = {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in options.items()
        if value is not None
    }
    changes: dict[str, Any] = {
        "options": validate(Options, manifest.options.model_dump() | given, "make()")
    }
    if state is not None:
        changes["start"] = _choose("state", state, manifest.states)
    if scenario is not None:
        chosen = _choose("scenario", scenario, manifest.scenarios)
        changes |= {key: getattr(chosen, key) for key in chosen.given("actions", "rewards", "end")}
    if actions is not None:
        changes["actions"] = validate(Actions, actions, "make(actions=...)")
    rewards = changes["rewards"] = dict(changes.get("rewards", manifest.rewards))
    if not isinstance(reward_weights, Mapping | None):
        raise Error(
            f"reward_weights must be a dict from names of terms to weights, not {reward_weights!r}."
        )
    for name, weight in (reward_weights or {}).items():
        term = _choose("reward term", name, rewards).model_dump() | {"weight": weight}
        rewards[name] = validate(Reward, term, f"make(reward_weights={{{name!r}: ...}})")
    return manifest.model_copy(update=changes)
