"""Which of a game's buttons a person means by a key."""

from collections.abc import Collection

_ON_A_PAD = {
    "arrowleft": ("left",),
    "arrowright": ("right",),
    "arrowup": ("up", "forward"),
    "arrowdown": ("down",),
    "enter": ("start",),
    "backspace": ("select",),
    "space": ("jump",),
}


class Keyboard:
    def __init__(self, buttons: Collection[str]) -> None:
        self._buttons = {name.lower(): name for name in buttons}

    def buttons(self, *keys: str) -> frozenset[str]:
        """Keys are named as in browsers. Those that the game lacks are left out."""
        names = (name for key in map(str.lower, keys) for name in (key, *_ON_A_PAD.get(key, ())))
        return frozenset(self._buttons[name] for name in names if name in self._buttons)
