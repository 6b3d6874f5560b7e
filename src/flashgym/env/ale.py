"""What wrappers and tools that were written for ALE ask of an environment."""

from collections.abc import Collection
from typing import Any

from gymnasium import spaces

from flashgym.env.observations import Observer
from flashgym.errors import Error
from flashgym.machine import Pixels
from flashgym.task.action_sets import CLICK, name_of
from flashgym.task.actions import ActionMap
from flashgym.task.task import Task


class AleInterface:
    """The part of ALE's own interface that the Atari wrappers call, as `env.unwrapped.ale`."""

    def __init__(self, task: Task, observer: Observer) -> None:
        self._task, self._observer = task, observer

    def lives(self) -> int:
        """Return the manifest's variable `lives`, or 0 if it has none."""
        return int(self._task.variables().get("lives", 0))

    def getScreenRGB(self, out: Pixels | None = None) -> Pixels:
        """Return the picture in colour, at the observation's size. It also goes into `out`."""
        return _into(out, self._observer.picture(self._task.machine, grayscale=False))

    def getScreenGrayscale(self, out: Pixels | None = None) -> Pixels:
        """Likewise in grey, with no axis for the channel."""
        return _into(out, self._observer.picture(self._task.machine, grayscale=True)[:, :, 0])


def _into(out: Pixels | None, picture: Pixels) -> Pixels:
    if out is not None:
        out[...] = picture
    return picture


def action_meanings(actions: ActionMap) -> list[str]:
    if not isinstance(actions.space, spaces.Discrete):
        parts = ["|".join(dict.fromkeys(map(name_of, group))) for group in actions.groups]
        mouse = ["MOUSE_X", "MOUSE_Y"] * actions.uses_mouse
        return mouse + parts if isinstance(actions.space, spaces.Box) else parts + mouse
    return [
        name_of(buttons) + ("@{:.0f},{:.0f}".format(*pointer) if pointer else "")
        for buttons, pointer in map(actions.decode, range(int(actions.space.n)))
    ]


def keys_to_action(actions: ActionMap, buttons: Collection[str]) -> dict[tuple[int, ...], Any]:
    if actions.uses_mouse:
        raise Error("This game needs the mouse, which no key can move. Use `flashgym play`.")
    from flashgym.display.window import key_codes

    codes = key_codes(buttons)
    if "Space" in codes and "Space" not in actions.used_buttons():
        codes[CLICK] = codes["Space"]
    return {
        tuple(sorted(codes[each] for each in held)): action
        for held, action in actions.combinations().items()
        if held and held <= codes.keys()
    }
