"""`make_vec`"""

from collections.abc import Sequence
from typing import Any

from flashgym.env.game_env import GameEnv, make
from flashgym.env.vector.arguments import parse_autoreset_mode
from flashgym.env.vector.vector_env import GameVectorEnv
from flashgym.library import catalog
from flashgym.library.games import GameName, find_game
from flashgym.machine import check_whole_number

# With any of these, each world needs an environment of its own.
_SEPARATE = ("workers", "state", "record", "reward_function", "render_mode")


def _has_the_plain_task(env: GameEnv) -> bool:
    """The one whose rewards and ending are those of the rules, whatever the weights."""
    parts = {
        "options": {"obs", "frameskip", "sticky"},
        "rewards": {"__all__": {"kind", "of", "when", "fall_weight"}},
        **dict.fromkeys(("variables", "start", "prompts", "actions", "end"), True),
    }
    plain = catalog.shipped_manifest("Voxel/Flat-v0")
    return env.manifest.model_dump(include=parts) == plain.model_dump(include=parts)  # type: ignore[arg-type]


def make_vec(
    game: GameName | Sequence[GameName], num_envs: int | None = None, **options: Any
) -> Any:
    """Make `num_envs` environments of a game, or of a list of games taken in turn.

    Options, besides those of `make`:
        workers: processes to run them in; by default one for each core, and with 0 this one.
        autoreset_mode="next_step": or "same_step", or "disabled", as in Gymnasium.
        frame_stack=1: with more, each observation is the latest so many, on a new first axis.
    """
    if isinstance(game, Sequence) and not isinstance(game, str):
        return GameVectorEnv(game, num_envs, **options)
    found, rest = find_game(game), dict(options)
    mode = parse_autoreset_mode(rest.pop("autoreset_mode", "next_step"))
    is_separate = any(rest.pop(each, None) for each in _SEPARATE)
    depth = check_whole_number("frame_stack", rest.pop("frame_stack", 1), minimum=1)
    if found.manifest.voxel and not is_separate:
        from flashgym.env.vector.terrain_env import TerrainVectorEnv

        count = check_whole_number("num_envs", 1 if num_envs is None else num_envs, minimum=1)
        with make(found, **rest) as env:
            if _has_the_plain_task(env):
                return TerrainVectorEnv(env, count, mode, depth)
    return GameVectorEnv(found, num_envs, **options)
