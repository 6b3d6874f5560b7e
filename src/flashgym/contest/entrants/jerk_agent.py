"""JERK, the Retro Contest's baseline."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from flashgym.agents.algorithms.jerk import Jerk, jerk_actions
from flashgym.agents.settings import JerkSettings
from flashgym.contest.learning import learn_on


def _nearest(env: gymnasium.Env[Any, Any], wanted: set[str]) -> Any:
    """Return the action that holds the most of the `wanted` buttons, and no other."""
    groups, space = env.metadata["buttons"], env.action_space
    choices = [
        int(np.argmax([len(each) if wanted.issuperset(each) else -1 for each in group]))
        for group in groups
    ]
    if isinstance(space, spaces.Discrete):  # the mouse's places, if any, come after the buttons
        return choices[0] * int(space.n) // len(groups[0]) if groups else 0
    mouse = [0] * ((space.shape or (0,))[0] - len(choices))
    return mouse + choices if isinstance(space, spaces.Box) else choices + mouse


def run(env: gymnasium.Env[Any, Any]) -> None:
    """Learn the level with JERK until the budget is spent."""
    settings = JerkSettings(envs=1)
    buttons = {name for group in env.metadata["buttons"] for choice in group for name in choice}
    actions = [_nearest(env, set(each)) for each in jerk_actions(settings, buttons)]
    five: Any = gymnasium.wrappers.TransformAction(
        env, actions.__getitem__, spaces.Discrete(len(actions))
    )
    learn_on(five, settings, lambda interface: Jerk(interface, 0, settings))
