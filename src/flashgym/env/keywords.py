"""The options of `make`, as typed keywords that editors and `help` can show."""

import inspect
import os
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from flashgym.env.replay.format import Replay

Function = TypeVar("Function", bound=Callable[..., Any])


class TaskOptions(TypedDict, total=False):
    """The options that say what an agent sees, does and is paid for.

    An option that is left out comes from the game's manifest, or else has the default given here.
    """

    frameskip: int
    """The frames in a step. The default is 4."""
    obs: Literal["pixels", "variables", "both"]
    """What an observation is: a picture (the default), a vector of numbers, or a dict of both."""
    size: tuple[int, int] | None
    """The picture's width and height. The default is `(84, 84)`, and None is the native size."""
    grayscale: bool
    """Whether the picture has one channel, which is the default, or three."""
    sticky: float
    """The chance that a frame keeps the previous frame's action, as in ALE. The default is 0."""
    max_steps: int | None
    """The steps after which an episode is truncated. None means no limit."""
    crop: tuple[int, int, int, int] | None
    """The x, y, width and height of the part of the screen to show. None is the whole screen."""
    score_each: Literal["frame", "step"]
    """When rewards and endings are looked at. The default is each frame; each step is quicker."""
    state: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Replay | None
    """Where episodes start: a state's name, a replay or its file, a console's `.state` file, or a
    Flash game's `.sol` files."""
    scenario: str | os.PathLike[str] | None
    """The name of one of the game's scenarios, or a Gym Retro scenario's `.json` file."""
    actions: Mapping[str, Any] | None
    """A table to use in place of the manifest's `[actions]`."""
    full_action_space: bool
    """Whether the actions are those of one controller, which is the same for every game."""
    reward_weights: Mapping[str, float | Mapping[str, float]] | None
    """New weights for reward terms, by name."""
    flash: Mapping[str, Any] | None
    """Flash: keys to change in the manifest's `[flash]`, as in `{"key_repeat": True}`."""
    idle_frames: int
    """Consoles: the seed lets up to so many frames pass at the start. The default is 30."""
    sound_chip: bool
    """Game Boy: False is quicker than the default, and may change how the game runs."""
    use_restricted_actions: Any
    """Gym Retro: `"filtered"`, `"discrete"`, `"multi_discrete"`, `"all"`, or one of its enum."""
    terrain: Literal["flat", "hills", "mountains"]
    """Voxel: the kind of map."""
    map_size: int
    """Voxel: the squares along a side of the map, with its wall. The default is 51."""
    roughness: float
    """Voxel: a factor for the heights. The default is 1."""
    view_radius: int
    """Voxel: how many squares the agent sees in each direction. The default is 5."""
    move_reward_scale: float
    """Voxel: the reward for a step nearer the goal. The default is 5."""
    heightmap: str | os.PathLike[str] | None
    """Voxel: a PNG or `.npy` file with a map of your own."""


class EnvOptions(TaskOptions, total=False):
    """All options of `make`. A training run is stored as data, so it cannot take these three."""

    reward_function: Callable[[dict[str, Any], dict[str, Any]], float] | None
    """A function of the variables before and after a frame, whose result is added to the reward."""
    render_mode: Literal["rgb_array", "human"] | None
    """What `render` does: return the screen at its native size, or show it in a window."""
    record: bool | str | os.PathLike[str] | None
    """True keeps the episode for `GameEnv.replay`. A folder also gets each episode as a file."""


def with_keywords(options: type) -> Callable[[Function], Function]:
    """Return a decorator that lists a TypedDict's keys in a signature, in place of `**options`.

    Type checkers learn them from `Unpack`, but `help` and notebooks only read the signature.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *named, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=..., annotation=hint)
            for name, hint in typing.get_type_hints(options).items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=named + keywords)
        return function

    return decorate
