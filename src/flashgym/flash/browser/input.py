"""Keyboard and mouse, as the events that Ruffle's player takes."""

import string
import struct

from flashgym.flash.browser import menu
from flashgym.flash.browser.page import Page
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.events import (
    KeyLocation,
    LogicalKey,
    MouseButton,
    MouseWheelDelta,
    NamedKey,
    PlayerEvent,
    TextControlCode,
)
from flashgym.flash.engine.layout.player import Player
from flashgym.machine import Point

# A US keyboard: what each key types without Shift, and with it.
_CHARACTERS = (
    {letter: (letter.lower(), letter) for letter in string.ascii_uppercase}
    | {
        pair[0]: pair
        for pair in zip("0123456789`-=[]\\;',./", ')!@#$%^&*(~_+{}|:"<>?', strict=True)
    }
    | {"Space": (" ", " ")}
)
_NAMED = {name: code for name, code in vars(NamedKey).items() if not name.startswith("_")}
_SIGNS = {"Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "Decimal": "."}
# The key of the main block that each of the number pad's acts as, with Num Lock on.
_NUMPAD = {
    f"Numpad{name}": key
    for name, key in ({each: each for each in string.digits} | _SIGNS | {"Enter": "Enter"}).items()
}
_TEXT_CONTROLS = {
    "ArrowLeft": TextControlCode.MoveLeft,
    "ArrowRight": TextControlCode.MoveRight,
    "Home": TextControlCode.MoveLeftLine,
    "End": TextControlCode.MoveRightLine,
    "Backspace": TextControlCode.Backspace,
    "Enter": TextControlCode.Enter,
    "Delete": TextControlCode.Delete,
}
MOUSE_BUTTONS = {
    "MouseLeft": MouseButton.Left,
    "MouseRight": MouseButton.Right,
    "MouseMiddle": MouseButton.Middle,
}
# Ruffle uses the physical key only to pair a release with its press, so any distinct number does.
_PHYSICAL = {name: number for number, name in enumerate([*_CHARACTERS, *_NAMED, *_NUMPAD], start=1)}
WHEEL_BUTTONS = {"WheelUp": 3, "WheelDown": -3}  # the lines of one notch, as on Windows
BUTTONS = dict.fromkeys([*_PHYSICAL, *WHEEL_BUTTONS, *MOUSE_BUTTONS]).keys()
_REPEAT_DELAY, _REPEAT_INTERVAL = 500, 1000 / 30  # milliseconds, as on Windows


class InputDevices:
    """The keyboard and mouse of one page, which send their events to the engine."""

    def __init__(self, page: Page) -> None:
        self._page, self._instance = page, page.instance
        self._set_mouse_in_stage(False)
        self._send("I", PlayerEvent.FocusGained)

    def _send(self, shape: str, *fields: float) -> bool:
        """Send an event, packed by the `struct` format `shape`. Return whether it was handled."""
        self._instance.check_usable()
        struct.pack_into("<" + shape, self._instance.memory.bytes, control.REQUEST, *fields)
        return bool(self._instance.call["event"]())

    def key(self, name: str, down: bool, shift: bool) -> None:
        """Press or release a key. A press also sends its character or its editing command."""
        js = self._page.js
        if js.menu and name == "Escape":
            js.menu = None
            return
        self._send_key(name, down, shift)
        if down and self._page.settings.key_repeat:
            js.repeating = name, self._page.time + _REPEAT_DELAY
        elif js.repeating and js.repeating[0] == name:
            js.repeating = None

    def repeat_key(self, shift: bool) -> None:
        """Press the last key again, as often as is due, as a keyboard does while it is held."""
        js = self._page.js
        while js.repeating and js.repeating[1] <= self._page.time:
            name, due = js.repeating
            js.repeating = name, due + _REPEAT_INTERVAL
            self._send_key(name, True, shift)

    def _send_key(self, name: str, down: bool, shift: bool) -> None:
        kind, key = PlayerEvent.KeyDown if down else PlayerEvent.KeyUp, _NUMPAD.get(name, name)
        place = KeyLocation.Numpad * (name in _NUMPAD), _PHYSICAL[name]
        if key in _NAMED:
            self._send("IBB6xBB", kind, LogicalKey.Named, _NAMED[key], *place)
            if down and key in _TEXT_CONTROLS:
                self._send("IB", PlayerEvent.TextControl, _TEXT_CONTROLS[key])
        else:
            character = ord(key if name in _NUMPAD else _CHARACTERS[key][shift])
            self._send("IIIBB", kind, LogicalKey.Character, character, *place)
            if down:
                self.type_character(character)

    def type_character(self, code_point: int) -> None:
        self._send("II", PlayerEvent.TextInput, code_point)

    def scroll(self, lines: float) -> None:
        self._send("I4xQd", PlayerEvent.MouseWheel, MouseWheelDelta.Lines, lines)

    def mouse_button(self, name: str, down: bool, at: Point) -> None:
        """Press or release a button. A right click that the game ignores opens its menu."""
        js = self._page.js
        if name == "MouseLeft" and (js.menu if down else js.is_menu_click):
            js.is_menu_click = down
            if down:
                menu.click(self._page, at)
            return
        kind = PlayerEvent.MouseDown if down else PlayerEvent.MouseUp
        is_handled = self._send("I4xddB", kind, *at, MOUSE_BUTTONS[name])
        if name == "MouseRight" and down and not is_handled and self._page.settings.context_menu:
            menu.open_at(self._page, at)

    def move(self, to: Point | None) -> None:
        """Move the mouse to a point, or off the stage if `to` is None."""
        self._set_mouse_in_stage(to is not None)
        if to is None:
            self._send("I", PlayerEvent.MouseLeave)
        else:
            self._send("I4xdd", PlayerEvent.MouseMove, *to)

    def _set_mouse_in_stage(self, inside: bool) -> None:
        self._instance.check_usable()
        memory = self._instance.memory
        memory.bytes[memory.word(control.PLAYER) + Player.mouse_in_stage] = inside
