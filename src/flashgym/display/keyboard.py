"""Map a person's keyboard and wheel to a game's buttons."""

from collections.abc import Collection

_ON_A_PAD = {
    "arrowleft": ("left",),
    "arrowright": ("right",),
    "arrowup": ("up", "forward"),
    "arrowdown": ("down",),
    "enter": ("start",),
    "numpadenter": ("start",),
    "backspace": ("select",),
    "space": ("jump",),
}
_SIGNS = {
    "backquote": "`", "minus": "-", "equal": "=", "bracketleft": "[", "bracketright": "]",
    "backslash": "\\", "semicolon": ";", "quote": "'", "comma": ",", "period": ".", "slash": "/",
}  # fmt: skip
_MOST_NOTCHES = 10  # that wait for their frames


class Keyboard:
    """A map from key names to one game's buttons, including those of a console's pad."""

    def __init__(self, buttons: Collection[str]) -> None:
        self._buttons = {name.lower(): name for name in buttons}

    def buttons(self, *keys: str) -> frozenset[str]:
        """Return the buttons for keys named as in browsers, without those that the game lacks."""
        names = (
            name
            for key in map(str.lower, keys)
            for name in (_SIGNS.get(key, key), *_ON_A_PAD.get(key, ()))
        )
        return frozenset(self._buttons[name] for name in names if name in self._buttons)


class Wheel:
    """A mouse wheel. Each notch becomes a press of its own, however quickly they come."""

    def __init__(self) -> None:
        self._notches, self._is_down = 0.0, False

    def turn(self, notches: float) -> None:
        """Turn it, upwards if positive. Parts of a notch add up."""
        self._notches = min(max(self._notches + notches, -_MOST_NOTCHES), _MOST_NOTCHES)

    def keys(self) -> list[str]:
        """Return what is down in the next frame."""
        self._is_down = abs(self._notches) >= 1 and not self._is_down
        if not self._is_down:
            return []
        is_up = self._notches > 0
        self._notches -= 1 if is_up else -1
        return ["WheelUp" if is_up else "WheelDown"]
