"""Other action spaces for the buttons and the mouse of a task."""

from typing import Any

from gymnasium import spaces

from flashgym.errors import Error
from flashgym.task.actions import ActionMap
from flashgym.task.manifest import Actions, Mouse

CLICK = "MouseLeft"
_AXES = (("UP", "DOWN"), ("LEFT", "RIGHT"))
_DIRECTIONS = [name for axis in _AXES for name in axis]
_SWITCHES, _SPARE_KEYS = 8, 64
_GRID = (32, 32)
FULL_SPACE = spaces.MultiDiscrete([3, 3, *[2] * _SWITCHES, 1 + _SPARE_KEYS, 2, *_GRID])


def _short_name(button: str) -> str:
    return button.upper().removeprefix("ARROW")


def name_of(buttons: frozenset[str]) -> str:
    """Name a combination of buttons in ALE's manner: `NOOP`, `UPLEFT` or `RIGHT+SPACE`."""
    names = set(map(_short_name, buttons))
    direction = "".join(each for each in _DIRECTIONS if each in names)
    return "+".join(filter(None, [direction, *sorted(names.difference(_DIRECTIONS))])) or "NOOP"


def _on_a_grid(mouse: Mouse, grid: tuple[int, int]) -> Mouse:
    return Mouse(grid=grid, region=mouse.region)


def full_actions(own: ActionMap) -> Actions:
    """Return a task's buttons and mouse on one controller that is the same for every game.

    Its parts are two axes, eight switches, a choice of one further key, a click and a position.
    """
    used = own.used_buttons()
    directions = {_short_name(each): each for each in used if _short_name(each) in _DIRECTIONS}
    others = [each for each in used if each != CLICK and each not in directions.values()]
    if len(others) > (most := _SWITCHES + _SPARE_KEYS):
        raise Error(f"The full action space has room for {most} keys, not {len(others)}.")

    def group(buttons: list[Any], size: int) -> list[list[str]]:
        choices = [[], *([each] if each else [] for each in buttons)]
        return choices + [[]] * (size - len(choices))

    groups = [group([directions.get(name) for name in axis], 3) for axis in _AXES]
    groups += [group(others[place : place + 1], 2) for place in range(_SWITCHES)]
    groups += [group(others[_SWITCHES:], 1 + _SPARE_KEYS), group([CLICK] * (CLICK in used), 2)]
    mouse = own.table.mouse
    return Actions(
        multi_discrete=groups + ([] if mouse else [group([], side) for side in _GRID]),
        mouse=mouse and _on_a_grid(mouse, _GRID),
        tap=own.table.tap,
        press_frames=own.table.press_frames,
    )


def flat_actions(own: ActionMap) -> Actions:
    """Return a task's combinations as one list that starts with no button. None of them taps."""
    combinations = dict.fromkeys([frozenset(), *own.combinations()])
    mouse = own.table.mouse
    return Actions(
        discrete=list(map(sorted, combinations)),
        mouse=mouse and _on_a_grid(mouse, mouse.grid or _GRID),
    )
