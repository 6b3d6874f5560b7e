"""`make_vec`, the usual way to make a vector environment."""

from collections.abc import Sequence
from typing import Unpack

from gymnasium.vector import AutoresetMode

from flashgym.env.keywords import EnvOptions, with_keywords
from flashgym.env.vector.vector_env import GameVectorEnv
from flashgym.library.games import GameName


@with_keywords(EnvOptions)
def make_vec(
    game: GameName | Sequence[GameName],
    num_envs: int | None = None,
    *,
    workers: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    frame_stack: int = 1,
    max_episode_steps: int | None = None,
    **options: Unpack[EnvOptions],
) -> GameVectorEnv:
    """Make several environments that are stepped together.

    Args:
        game: A game, as for `make`, or a list of games that the environments take in turn.
        num_envs: The number of environments. By default there is one for each game.
        workers: The number of processes that run them. By default there is one for each core.
            With 0 they run in this process. The results do not depend on it.
        autoreset_mode: `"next_step"`, `"same_step"` or `"disabled"`, as in Gymnasium.
        frame_stack: With more than 1, an observation is the latest so many, on a new first axis.
        max_episode_steps: Gymnasium's name for `max_steps`, which it overrides. -1 is no limit.
        **options: The options of `make`. They apply to every environment.

    Returns:
        A Gymnasium vector environment. Close it to end its workers.

    Raises:
        Error: A game cannot be found or started, an option is wrong, or the games differ in their
            observations or actions.

    Example:
        ```python
        envs = flashgym.make_vec("Flash/Juggle-v0", num_envs=8)
        observations, info = envs.reset(seed=0)
        ```
    """
    if max_episode_steps is not None:
        options["max_steps"] = None if max_episode_steps == -1 else max_episode_steps
    return GameVectorEnv(
        game,
        num_envs,
        workers=workers,
        autoreset_mode=autoreset_mode,
        frame_stack=frame_stack,
        **options,
    )
