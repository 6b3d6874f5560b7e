"""The environment that a contest's agent gets."""

import json
import os
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from flashgym.errors import Error, suggest


class BudgetSpent(BaseException):
    """The exception that ends a level.

    As with KeyboardInterrupt, `except Exception` lets it through.
    """


class RemoteEnv(gymnasium.Env[Any, Any]):
    """The environment that a contest's agent gets. It has only `reset` and `step`.

    Both raise `BudgetSpent` when the level is over. `metadata` has the budget's `steps` and
    `minutes`, and the `buttons` of each choice of action.
    """

    def __init__(self, description: dict[str, Any], ask: Callable[[bytes], bytes]) -> None:
        self._ask, sizes = ask, description["sizes"]
        self.observation_space = spaces.Box(0, 255, tuple(description["pixels"]), np.uint8)
        kinds: dict[str, Callable[[Any], spaces.Space[Any]]] = {
            "Discrete": spaces.Discrete,
            "MultiDiscrete": spaces.MultiDiscrete,
            "MultiBinary": spaces.MultiBinary,
            "Box": lambda shape: spaces.Box(-1, 1, tuple(shape), np.float32),
        }
        self.action_space = kinds[description["actions"]](sizes)
        told = {name: description[name] for name in ("steps", "minutes", "buttons")}
        self.metadata = {"render_modes": [], **told}

    def _call(self, **request: Any) -> tuple[Any, Any]:
        """Send a request to the referee, and return its picture and its result."""
        line, _, pixels = self._ask(json.dumps(request).encode()).partition(b"\n")
        reply = json.loads(line)
        if "spent" in reply:
            raise BudgetSpent(reply["spent"])
        if "error" in reply:
            raise Error(reply["error"])
        picture = np.frombuffer(pixels, np.uint8).reshape(self.observation_space.shape or ())
        return picture.copy(), reply.get("result")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. Return its picture and an empty info. The referee picks the seed."""
        super().reset(seed=seed)
        return self._call(call="reset")[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the picture, the reward, `terminated`, `truncated` and an empty info."""
        picture, (reward, terminated, truncated) = self._call(
            call="step", action=np.asarray(action).tolist()
        )
        return picture, reward, terminated, truncated, {}


def make(contest: str | os.PathLike[str], level: str | None = None, seed: int = 0) -> RemoteEnv:
    """Make a level of a contest in this process, to try an agent on it.

    Args:
        contest: A contest's id, such as `"bundled"`, or its file.
        level: A level's name. By default, the first training level.
        seed: The seed that the episodes' seeds are derived from.

    Returns:
        The environment that the agent would get in the contest.

    Raises:
        Error: There is no such contest or level, or the level's game is missing.
    """
    from flashgym.contest.referee import Referee
    from flashgym.contest.rules import find_contest

    found = find_contest(contest)
    levels = {each.name: each for each in found.levels("train") + found.levels("test")}
    if level is not None and level not in levels:
        raise Error(f"{found.id} has no level {level!r}. {suggest(level, levels)}")
    referee = Referee(found, levels[level or next(iter(levels))], seed)
    return RemoteEnv(referee.describe(), referee.answer)
