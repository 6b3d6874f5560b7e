"""Action spaces, and the translation of an action into held buttons and a mouse position."""

import contextlib
import itertools
import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from flashgym.errors import Error
from flashgym.machine import Machine, Point
from flashgym.task.manifest import Actions

_MOST_KNOWN = 20_000  # actions whose controls are kept
MOST_COMBINATIONS = 100_000


class Controls(NamedTuple):
    """The input for one frame: the buttons that are down, and the position of the mouse."""

    buttons: frozenset[str] = frozenset()
    pointer: Point | None = None  # None leaves the mouse where it is

    def apply(self, machine: Machine) -> None:
        if self.pointer:
            machine.point(*self.pointer)
        if self.buttons != machine.held:
            machine.hold(*self.buttons)


def check_actions(space: spaces.Space[Any], actions: Any, count: int | None = None) -> NDArray[Any]:
    """Check one action, or a batch of `count`, against a space, and return it as an array.

    The numbers of a `Box` action need only be finite.
    """
    shape = (*([] if count is None else [count]), *(space.shape or ()))
    with contextlib.suppress(TypeError, ValueError):
        given = np.asarray(actions)
        numbers = given.astype(np.float64, casting="same_kind").reshape(shape)
        if given.squeeze().shape == numbers.squeeze().shape and (np.abs(numbers) < 2**53).all():
            if isinstance(space, spaces.Box):
                return numbers
            whole = numbers.astype(int)
            limit = space.n if isinstance(space, spaces.Discrete) else getattr(space, "nvec", 2)
            if ((whole == numbers) & (whole >= 0) & (whole < limit)).all():
                return whole
    what = (
        f"The action {actions!r:.200} is not"
        if count is None
        else f"{actions!r:.200} is not {count} actions"
    )
    raise Error(f"{what} in this game's action space, {space}.")


class ActionMap:
    """The mapping from a manifest's actions to `Controls`. `space` is their Gymnasium space."""

    def __init__(self, actions: Actions | None, machine: Machine) -> None:
        self.table = actions = actions or Actions(**machine.default_actions)
        groups = actions.multi_discrete or [
            [[], [name] if name else []] for name in actions.multi_binary or []
        ]
        if actions.discrete:
            groups = [actions.discrete]
        self.groups = [[machine.canonical_buttons(choice) for choice in group] for group in groups]
        self._allowed = [
            set(map(machine.canonical_buttons, each)) for each in actions.allowed or []
        ]
        self._press_frames = actions.press_frames
        mouse = actions.mouse
        self.uses_mouse, self.taps = mouse is not None, actions.tap or bool(actions.press_frames)
        self._grid = mouse.grid if mouse else None
        self._region = (mouse and mouse.region) or (0, 0, *machine.size)
        self._sizes = [*map(len, self.groups), *(self._grid or ())]
        self._known: dict[Hashable, Controls] = {}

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
        key: Hashable = None
        if isinstance(action, int | np.integer):
            key = int(action)
        elif type(action) is np.ndarray and action.dtype.kind in "iu":
            key = action.shape, *action.ravel().tolist()
        if not (controls := self._known.get(key)):
            controls = self._decode(action)
            if key is not None and len(self._known) < _MOST_KNOWN:
                self._known[key] = controls
        return controls

    def _decode(self, action: Any) -> Controls:
        numbers = check_actions(self.space, action)
        if isinstance(self.space, spaces.Box):
            across, down = (np.clip(numbers[:2], -1, 1) + 1) / 2
            return Controls(self._buttons((numbers[2:] > 0).tolist()), self._place(across, down))
        if not isinstance(self.space, spaces.Discrete):
            return self._controls(numbers.tolist())
        return self._controls([int(each) for each in np.unravel_index(numbers.item(), self._sizes)])

    def used_buttons(self) -> list[str]:
        """Return the buttons that some action holds, in the manifest's order."""
        named = (button for group in self.groups for choice in group for button in sorted(choice))
        allowed = frozenset().union(*itertools.chain(*self._allowed))
        return [each for each in dict.fromkeys(named) if each in allowed or not self._allowed]

    def combinations(self) -> dict[frozenset[str], Any]:
        """Return each set of buttons that can be held, with the first choices that hold it.

        In a game with no mouse, those choices are its action.
        """
        distinct = [sorted({group.index(each) for each in group}) for group in self.groups]
        if math.prod(map(len, distinct)) > MOST_COMBINATIONS:
            raise Error(f"The buttons combine into over {MOST_COMBINATIONS:,} actions.")
        found: dict[frozenset[str], Any] = {}
        for choices in map(list, itertools.product(*distinct)):
            action = choices[0] if self.table.discrete else np.array(choices, self.space.dtype)
            found.setdefault(self._buttons(choices), action)
        return found

    def check_frameskip(self, frameskip: int) -> None:
        """Raise `Error` if the actions are taps, and a step has too few frames for one."""
        if self.taps and frameskip < (fewest := (self._press_frames or 1) + 1 + self.uses_mouse):
            raise Error(
                f"The actions are taps, which take a frameskip of {fewest} or more, not"
                f" {frameskip}."
                " For a lower one, give make() actions of your own."
            )

    def spread(self, controls: Controls, frames: int) -> list[Controls]:
        """Return the controls of each frame of a step. The mouse arrives a frame before it taps."""
        if not self.taps:
            return [controls] * frames
        released = [Controls(pointer=controls.pointer)]
        down = released * self.uses_mouse + [controls] * (
            self._press_frames or frames - 1 - self.uses_mouse
        )
        return down + released * (frames - len(down))

    def _buttons(self, choices: list[int]) -> frozenset[str]:
        buttons = frozenset[str]().union(
            *(group[choice] for group, choice in zip(self.groups, choices, strict=False))
        )
        if not self._allowed:
            return buttons
        # A combination that a group does not list clears that whole group.
        parts = ((buttons & frozenset().union(*group), group) for group in self._allowed)
        return frozenset().union(*(part for part, group in parts if part in group))

    def _controls(self, choices: list[int]) -> Controls:
        if not self._grid:
            return Controls(self._buttons(choices))
        (column, row), (columns, rows) = choices[-2:], self._grid
        return Controls(
            self._buttons(choices), self._place((column + 0.5) / columns, (row + 0.5) / rows)
        )

    def _place(self, across: float, down: float) -> Point:
        """Return the screen position at these fractions of the mouse region's width and height."""
        x, y, width, height = self._region
        return float(x + across * width), float(y + down * height)
