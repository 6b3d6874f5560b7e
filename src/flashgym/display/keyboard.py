"""Map the keys of a keyboard to a game's buttons."""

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
    """A map from key names to one game's buttons, including those of a console's pad."""

    def __init__(self, buttons: Collection[str]) -> None:
        self._buttons = {name.lower(): name for name in buttons}

    def buttons(self, *keys: str) -> frozenset[str]:
        """Return the buttons for keys named as in browsers, without those that the game lacks."""
        names = (name for key in map(str.lower, keys) for name in (key, *_ON_A_PAD.get(key, ())))
        return frozenset(self._buttons[name] for name in names if name in self._buttons)
