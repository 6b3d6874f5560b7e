"""What a vector environment needs of the environments behind it, and their automatic resets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from flashgym.env.game_env import Info

Mask: TypeAlias = NDArray[np.bool_]
Steps: TypeAlias = tuple[Any, NDArray[np.float64], Mask, Mask, Info]
Flags = TypeVar("Flags", bool, Mask)


class Batch(Protocol):
    """Environments that are stepped together. `GameVectorEnv` has checked all arguments."""

    snapshot_type: type

    def describe(self) -> tuple[Sequence[spaces.Space[Any]], dict[str, Any]]:
        """Return each environment's action space, and the metadata of the first."""

    def reset(self, seeds: dict[int, int | None]) -> tuple[Any, Info]:
        """Reset the environments with these indices, and drop any steps sent to them."""

    def step(self, actions: NDArray[Any]) -> Steps: ...

    def send(self, actions: NDArray[Any], indices: list[int]) -> None:
        """Start a step in the environments with these indices, without waiting for it."""

    def recv(self, needed: int, most: int | None) -> tuple[list[int], Steps | Exception]:
        """Wait for `needed` steps. Return the indices of up to `most`, and their results."""

    def snapshot(self) -> list[Any]: ...

    def restore(self, snapshots: Sequence[Any]) -> tuple[Any, Info]: ...

    def apply(self, calls: Sequence["EnvCall"]) -> list[Any]:
        """Return `function(env, *arguments)` for each environment and its pair in `calls`."""

    def close(self) -> None: ...


EnvCall: TypeAlias = tuple[Any, tuple[Any, ...]]


class Autoreset(ABC, Generic[Flags]):
    """Gymnasium's autoreset modes, for one environment or for an array of them.

    `which` selects environments: it is a flag for one, and a mask for an array.
    """

    mode: AutoresetMode

    def step_with_autoreset(self, actions: Any, which: Flags) -> tuple[Any, Flags, Flags, Info]:
        """Return the reward, `terminated`, `truncated` and the info."""
        if self.mode is AutoresetMode.NEXT_STEP:
            due = which & self._is_over()
            self._restart(due)
            self._advance(actions, which ^ due)
        else:
            self._advance(actions, which)
        reward, terminated, truncated, info = self._result(which)
        if self.mode is AutoresetMode.SAME_STEP and (
            ending := self._final_info(over := which & (terminated | truncated))
        ):
            self._restart(over)
            info = self._result(which)[3] | ending
        return reward, terminated, truncated, info

    @abstractmethod
    def _is_over(self) -> Flags: ...

    @abstractmethod
    def _restart(self, which: Flags) -> None:
        """Begin new episodes, with seeds from the environments' own generators."""

    @abstractmethod
    def _advance(self, actions: Any, which: Flags) -> None:
        """Take one step in the selected environments."""

    @abstractmethod
    def _result(self, which: Flags) -> tuple[Any, Flags, Flags, Info]:
        """Return what the latest step or restart gave."""

    @abstractmethod
    def _final_info(self, which: Flags) -> Info:
        """Return `final_obs` and `final_info` of these environments; nothing if there are none."""
