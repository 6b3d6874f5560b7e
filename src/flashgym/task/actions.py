"""From an agent's action to the buttons that are down and the place of the mouse."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from flashgym.errors import Error
from flashgym.machine import Machine, Point
from flashgym.task.manifest import Actions


class Controls(NamedTuple):
    buttons: frozenset[str] = frozenset()
    pointer: Point | None = None  # None leaves the mouse where it is

    def apply(self, machine: Machine) -> None:
        if self.pointer:
            machine.point(*self.pointer)
        if self.buttons != machine.held:
            machine.hold(*self.buttons)


class ActionMap:
    def __init__(self, actions: Actions, machine: Machine) -> None:
        groups = actions.multi_discrete or [[[], [name]] for name in actions.multi_binary or []]
        if actions.discrete:
            groups = [actions.discrete]
        self.groups = [[machine.canonical_buttons(choice) for choice in group] for group in groups]
        mouse = actions.mouse
        self.uses_mouse = mouse is not None
        self._grid = mouse.grid if mouse else None
        self._region = (mouse and mouse.region) or (0, 0, *machine.size)
        self._sizes = [*map(len, self.groups), *(self._grid or ())]
        self._known: dict[int, Controls] = {}

        self.space: spaces.Space[Any]
        if mouse and mouse.continuous:
            self.space = spaces.Box(-1, 1, (2 + len(groups),), np.float32)
        elif actions.discrete or not groups:
            self.space = spaces.Discrete(math.prod(self._sizes))
        elif actions.multi_binary and not mouse:
            self.space = spaces.MultiBinary(len(groups))
        else:
            self.space = spaces.MultiDiscrete(self._sizes)

    def decode(self, action: Any) -> Controls:
        if isinstance(action, int | np.integer) and (known := self._known.get(int(action))):
            return known
        numbers = self._numbers(action)
        if isinstance(self.space, spaces.Box):
            across, down = (np.clip(numbers[:2], -1, 1) + 1) / 2
            return Controls(self._buttons((numbers[2:] > 0).tolist()), self._place(across, down))
        whole = numbers.astype(int)
        is_discrete = isinstance(self.space, spaces.Discrete)
        limits = math.prod(self._sizes) if is_discrete else self._sizes
        if not ((whole == numbers) & (whole >= 0) & (whole < limits)).all():
            raise self._refusal(action)
        if not is_discrete:
            return self._controls(whole.tolist())
        controls = self._controls(
            [int(each) for each in np.unravel_index(whole.item(), self._sizes)]
        )
        self._known[whole.item()] = controls
        return controls

    def _numbers(self, action: Any) -> np.typing.NDArray[np.float64]:
        try:
            numbers = (
                np.asarray(action)
                .astype(np.float64, casting="same_kind")
                .reshape(self.space.shape or ())
            )
        except (TypeError, ValueError):
            raise self._refusal(action) from None
        if not (np.abs(numbers) < 2**53).all():
            raise self._refusal(action)
        return numbers

    def _refusal(self, action: Any) -> Error:
        return Error(f"The action {action!r} is not in this game's action space, {self.space}.")

    def _buttons(self, choices: list[int]) -> frozenset[str]:
        return frozenset().union(
            *(group[choice] for group, choice in zip(self.groups, choices, strict=False))
        )

    def _controls(self, choices: list[int]) -> Controls:
        if not self._grid:
            return Controls(self._buttons(choices))
        (column, row), (columns, rows) = choices[-2:], self._grid
        return Controls(
            self._buttons(choices), self._place((column + 0.5) / columns, (row + 0.5) / rows)
        )

    def _place(self, across: float, down: float) -> Point:
        x, y, width, height = self._region
        return float(x + across * width), float(y + down * height)
