"""Keyboard and mouse, as the events that Ruffle's player takes."""

import string
import struct

from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.events import (
    LogicalKey,
    MouseButton,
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
_PHYSICAL = {name: number for number, name in enumerate([*_CHARACTERS, *_NAMED], start=1)}
BUTTONS = dict.fromkeys([*_PHYSICAL, *MOUSE_BUTTONS]).keys()


class InputDevices:
    """The keyboard and mouse of one player, which send their events to the engine."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._set_mouse_in_stage(False)
        self._send("I", PlayerEvent.FocusGained)

    def _send(self, shape: str, *fields: float) -> None:
        """Send the player an event, whose fields are packed by the `struct` format `shape`."""
        self._instance.check_usable()
        struct.pack_into("<" + shape, self._instance.memory.bytes, control.REQUEST, *fields)
        self._instance.call["event"]()

    def key(self, name: str, down: bool, shift: bool) -> None:
        """Press or release a key. A press also sends its character or its editing command."""
        kind = PlayerEvent.KeyDown if down else PlayerEvent.KeyUp
        if name in _NAMED:
            self._send("IBB6xBB", kind, LogicalKey.Named, _NAMED[name], 0, _PHYSICAL[name])
            if down and name in _TEXT_CONTROLS:
                self._send("IB", PlayerEvent.TextControl, _TEXT_CONTROLS[name])
        else:
            character = ord(_CHARACTERS[name][shift])
            self._send("IIIBB", kind, LogicalKey.Character, character, 0, _PHYSICAL[name])
            if down:
                self.type_character(character)

    def type_character(self, code_point: int) -> None:
        self._send("II", PlayerEvent.TextInput, code_point)

    def mouse_button(self, name: str, down: bool, at: Point) -> None:
        kind = PlayerEvent.MouseDown if down else PlayerEvent.MouseUp
        self._send("I4xddB", kind, *at, MOUSE_BUTTONS[name])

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
