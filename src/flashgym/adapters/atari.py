"""The `NoFrameskip` ids, for code that does its own preprocessing, as it does for ALE."""

import dataclasses
from typing import Any, Unpack

from flashgym.env.game_env import GameEnv
from flashgym.env.keywords import EnvOptions
from flashgym.env.options import configure
from flashgym.library.games import GameName, find_game
from flashgym.task.action_sets import flat_actions
from flashgym.task.actions import ActionMap


def make_without_frameskip(game: GameName, **options: Unpack[EnvOptions]) -> GameEnv:
    """Make an environment with one frame a step, pictures in colour and `Discrete` actions."""
    found = find_game(game)
    usual: Any = {name: each for name, each in options.items() if name != "frameskip"}
    manifest = configure(found, usual)
    with dataclasses.replace(found, manifest=manifest).start(seed=0) as machine:
        actions = flat_actions(ActionMap(manifest.actions, machine))
    steps, frameskip = manifest.options.max_steps, options.get("frameskip") or 1
    defaults: Any = {
        "frameskip": 1,
        "obs": "pixels",
        "grayscale": False,
        "max_steps": steps and -(-steps * manifest.options.frameskip // frameskip),
    }
    return GameEnv(game, **defaults | options | {"actions": actions.model_dump(exclude_unset=True)})
