"""Turn a user's request into a `RunConfig`, with defaults that suit the game and the algorithm."""

import importlib.metadata
import math
import os
import platform
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_jsonable_python

import flashgym
from flashgym._util.schema import validate
from flashgym.agents.algorithms.jerk import jerk_actions
from flashgym.agents.algorithms.replay_buffer import check_buffer_fits
from flashgym.agents.episodes import name_parts
from flashgym.agents.settings import (
    PRESETS,
    DqnSettings,
    JerkSettings,
    NetworkSettings,
    Settings,
    TabularSettings,
    choose_settings,
)
from flashgym.agents.training.config import FORMAT, Budget, RunConfig, describe
from flashgym.env.game_env import GameEnv, make
from flashgym.env.replay.format import SUFFIX, Replay
from flashgym.errors import Error
from flashgym.library.games import GameName, find_game
from flashgym.library.machines import native_features
from flashgym.machine import Size

DEFAULT_MINUTES = 10
_SMALL_PICTURE = 64 * 48  # pixels
_LONGEST_EPISODE = 10_000  # steps, in a game that sets no limit
_LIBRARIES = ("gymnasium", "numpy", "torch", "stable-baselines3")
_NOT_STORED = {"reward_function", "render_mode", "record"}


class TrainingRequest(NamedTuple):
    """The arguments that the user gave to `train`. None means that one was left out."""

    game: GameName | None
    algo: str | None
    seed: int | None
    preset: str | None
    settings: dict[str, Any]
    options: dict[str, Any]


def _small_size(native: Size) -> Size:
    """Scale a screen size down to about `_SMALL_PICTURE` pixels, with sides divisible by 4."""
    scale = min(math.sqrt(_SMALL_PICTURE / math.prod(native)), 1)
    width, height = (max(4 * round(side * scale / 4), 4) for side in native)
    return width, height


def _suited_options(env: GameEnv, settings: Settings, preset: str) -> dict[str, Any]:
    """Return the environment options that suit the algorithm. The user's own override them."""
    options: dict[str, Any] = {}
    if env.options.max_steps is None:
        options["max_steps"] = _LONGEST_EPISODE
    if isinstance(settings, NetworkSettings):
        if preset == "paper":
            options |= {"size": (84, 84), "obs": "pixels"}
        if preset == "cpu" and env.options.size == (84, 84):
            options["size"] = _small_size(env.machine.size)
    elif env.observer.names or isinstance(settings, TabularSettings):
        options["obs"] = "variables"
    if isinstance(settings, JerkSettings):
        options["actions"] = {"discrete": jerk_actions(settings, env.machine.buttons)}
    return options


def _unscored_variables(env: GameEnv) -> list[str]:
    """Return the observed variables that no reward or ending uses, or all if there are none.

    A score or an ending says little about what to do next, and would multiply the states.
    """
    manifest = env.manifest
    terms = [each for each in manifest.rewards.values() if each.kind != "script"]
    formulas = [
        *manifest.end.values(),
        *(of for each in terms for of in each.of),
    ]
    scored = set().union(*(manifest.expression(text).names for text in formulas))
    return [name for name in env.observer.names if name not in scored] or env.observer.names


def _versions(engine: str) -> dict[str, str]:
    return {
        "flashgym": flashgym.__version__,
        "engine": engine,
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in _LIBRARIES},
    }


def storable(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options of `make` as JSON values. Raise `Error` for any that cannot be stored."""
    for name in options.keys() & _NOT_STORED:
        raise Error(f"A run is kept as data, so it cannot take the option {name}.")
    if isinstance(state := options.get("state"), Replay):
        options = options | {"state": state.digest()[:12] + SUFFIX}
    # What these files hold is in the run's manifest.
    options = options | {
        name: Path(options[name]).name
        for name in ("state", "scenario", "heightmap")
        if isinstance(options.get(name), str | os.PathLike)
    }
    if mode := getattr(options.get("use_restricted_actions"), "name", None):
        options = options | {"use_restricted_actions": mode.lower()}
    stored: dict[str, Any] = to_jsonable_python(
        options, fallback=lambda each: np.asarray(each).tolist()
    )
    return stored


def make_config(request: TrainingRequest, budget: Budget, folder: Path, device: str) -> RunConfig:
    """Build the configuration of a new run. This starts the game, to choose the defaults."""
    if request.game is None:
        raise Error(f"Name the game to train on: {folder} has no run to resume.")
    algo, options = request.algo or "ppo", request.options
    found = find_game(request.game)
    features = native_features(found.manifest)
    usual = features.kind if features else "cpu" if device == "cpu" else "gpu"
    preset = request.preset or (usual if algo in PRESETS[usual] else "cpu")
    settings = choose_settings(algo, preset, request.settings)
    if isinstance(settings, JerkSettings) and "actions" in options:
        raise Error("jerk makes its own actions. Set its forward, back and jump instead.")
    with make(found, **{name: options[name] for name in options.keys() - _NOT_STORED}) as env:
        if not env.manifest.can_pay:
            raise Error(
                f"{found.name} gives no reward at all here, so {algo} has nothing to learn from."
                " Give its manifest a [rewards] table, or choose another scenario."
            )
        options = _suited_options(env, settings, preset) | options
    stored_options = storable(options)
    with make(found, **options) as env:
        if isinstance(settings, TabularSettings) and not settings.variables:
            settings = settings.model_copy(update={"variables": _unscored_variables(env)})
        if isinstance(settings, DqnSettings):
            check_buffer_fits(name_parts(env.observation_space), settings.buffer)
        config = {
            "format": FORMAT,
            "game": portable_name(found.name, folder),
            "sha256": env.machine.sha256,
            "options": stored_options,
            "algo": algo,
            "preset": preset,
            "settings": settings.model_dump(),
            "seed": request.seed or 0,
            "budget": Budget(minutes=DEFAULT_MINUTES) if budget == Budget() else budget,
            "interface": describe(env),
            "versions": _versions(env.machine.engine),
            "manifest": env.manifest,
            "after": env.after,
        }
    return validate(RunConfig, config, "The run")


def portable_name(name: str, folder: Path) -> str:
    """Return a game's id unchanged, or its path relative to the run's folder.

    An absolute path would break when a project moves, and reveal the user's folders.
    """
    path = Path(name).expanduser()
    if not path.exists():
        return name
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(path.resolve())
