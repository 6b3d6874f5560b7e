"""Observations in memory that the workers and their parent share."""

import multiprocessing
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


class ObservationBuffer:
    """One stack of observations for each environment, oldest first."""

    def __init__(self, space: spaces.Space[Any], count: int, depth: int) -> None:
        parts = space.spaces if isinstance(space, spaces.Dict) else {"": space}
        self._depth = depth
        self._forms = {
            name: ((count, depth, *(part.shape or ())), part.dtype) for name, part in parts.items()
        }
        # Backed by a file that has no name, so that nothing is left behind however a process ends.
        self._blocks = {
            name: multiprocessing.get_context("spawn").RawArray(
                "B", int(np.prod(shape)) * np.dtype(dtype).itemsize
            )
            for name, (shape, dtype) in self._forms.items()
        }
        self._make_views()

    def _make_views(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {
            name: np.frombuffer(self._blocks[name], dtype).reshape(shape)
            for name, (shape, dtype) in self._forms.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_arrays"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    def fill(self, index: int, observation: Any) -> None:
        """Set a whole stack, to what `read` returned or to copies of one observation."""
        for name, array in self._arrays.items():
            array[index] = observation[name] if name else observation

    def push(self, index: int, observation: Any) -> None:
        """Append an observation to a stack, and drop its oldest."""
        for name, array in self._arrays.items():
            if self._depth > 1:
                array[index, :-1] = array[index, 1:]
            array[index, -1] = observation[name] if name else observation

    def read(self, which: int | slice | list[int]) -> Any:
        """Return a copy of the selected stacks, without the stack axis if the depth is 1."""
        level = slice(None) if self._depth > 1 else 0
        parts = {name: array[which, level].copy() for name, array in self._arrays.items()}
        return parts.get("", parts)
