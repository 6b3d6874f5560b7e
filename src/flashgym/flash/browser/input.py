"""Keyboard and mouse, as the events that Ruffle's player takes."""

import string
import struct

from flashgym.flash.engine import layout
from flashgym.flash.engine.instance import Instance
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
_NAMED = layout.NAMED_KEYS | {f"F{n}": layout.FIRST_F_KEY + n - 1 for n in range(1, 13)}
# Ruffle uses the physical key only to pair a release with its press, so any distinct number does.
_PHYSICAL = {name: number for number, name in enumerate([*_CHARACTERS, *_NAMED], start=1)}
BUTTONS = dict.fromkeys([*_PHYSICAL, *layout.MOUSE_BUTTONS]).keys()


class Input:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._set_mouse_in_stage(False)
        self._send("I", layout.EVENT_FOCUS)

    def _send(self, shape: str, *fields: float) -> None:
        self._instance.check_usable()
        struct.pack_into("<" + shape, self._instance.memory.bytes, layout.REQUEST, *fields)
        self._instance.call["event"]()

    def key(self, name: str, down: bool, shift: bool) -> None:
        kind = layout.EVENT_KEY_DOWN if down else layout.EVENT_KEY_UP
        if name in _NAMED:
            self._send("IBB6xBB", kind, layout.KEY_IS_NAMED, _NAMED[name], 0, _PHYSICAL[name])
            if down and name in layout.TEXT_CONTROLS:
                self._send("IB", layout.EVENT_TEXT_CONTROL, layout.TEXT_CONTROLS[name])
        else:
            character = ord(_CHARACTERS[name][shift])
            self._send("IIIBB", kind, layout.KEY_IS_CHARACTER, character, 0, _PHYSICAL[name])
            if down:
                self.type_character(character)

    def type_character(self, code_point: int) -> None:
        self._send("II", layout.EVENT_TEXT_INPUT, code_point)

    def mouse_button(self, name: str, down: bool, at: Point) -> None:
        kind = layout.EVENT_MOUSE_DOWN if down else layout.EVENT_MOUSE_UP
        self._send("I4xddB", kind, *at, layout.MOUSE_BUTTONS[name])

    def move(self, to: Point | None) -> None:
        self._set_mouse_in_stage(to is not None)
        if to is None:
            self._send("I", layout.EVENT_MOUSE_LEAVE)
        else:
            self._send("I4xdd", layout.EVENT_MOUSE_MOVE, *to)

    def _set_mouse_in_stage(self, inside: bool) -> None:
        self._instance.check_usable()
        memory = self._instance.memory
        memory.bytes[memory.word(layout.PLAYER) + layout.PLAYER_MOUSE_IN_STAGE] = inside
