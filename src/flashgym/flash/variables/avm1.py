"""The variables of ActionScript 1 and 2, looked up by the engine itself."""

import contextlib
import struct
from collections.abc import Callable, Iterator

from flashgym.errors import Error
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.avm1 import (
    Attribute,
    Avm1Property,
    Avm1Value,
    NativeObject,
    ObjectData,
)
from flashgym.flash.engine.layout.display import DisplayObject
from flashgym.flash.engine.layout.handles import Avm1Answer, Avm1Path, Avm1Request
from flashgym.flash.engine.layout.rust import AvmStringRepr
from flashgym.flash.engine.memory import encode_avm_string
from flashgym.flash.variables.heap import (
    Found,
    Heap,
    Missing,
    Names,
    Plain,
    Reference,
    ScriptNeeded,
    as_number,
    display_children,
    display_name,
)

_BUILT_IN = {
    NativeObject.MovieClip: ("_x", "_y", "_rotation", "_visible", "_currentframe"),
    NativeObject.Button: ("_x", "_y", "_visible"),
    NativeObject.EditText: ("text",),
}
_MORE_BUILT_IN = (
    "_width",
    "_height",
    "_xscale",
    "_yscale",
    "_alpha",
    "_name",
    "_totalframes",
    "_parent",
)
_ANSWER = struct.Struct("<B?xxIdI4x")
_HEADER = struct.Struct("<I4xI")


class Avm1Heap(Heap):
    """The objects of AVM1, the virtual machine of ActionScript 1 and 2."""

    def _root_clip(self) -> int:
        return self.instance.call["avm1_root"](DisplayObject.Stage, self.stage)

    def _request(self, paths: list[tuple[int, Names]]) -> bytes | None:
        """Return a lookup request, or None if it is too large for one call."""
        size = sum(Avm1Path.names + AvmStringRepr.SIZE * len(names) for _, names in paths)
        table, characters = bytearray(), bytearray()
        for start, names in paths:
            table += struct.pack("<II", start, len(names))
            for name in names:
                string, text = encode_avm_string(
                    name, control.REQUEST + _HEADER.size + size + len(characters)
                )
                table += string
                characters += text
        if (
            _HEADER.size + size + len(characters) > control.REQUEST_SIZE
            or len(paths) * Avm1Answer.SIZE > control.REPLY_SIZE
        ):
            return None
        return _HEADER.pack(0, len(paths)) + table + characters

    def _finder(self, paths: list[tuple[int, Names]]) -> Callable[[], list[Found | Missing]]:
        """Return a function that looks up paths, each from an object's address (0 for the root)."""
        request, memory = self._request(paths), self.memory
        if request is None:
            if not (half := len(paths) // 2):
                raise Error("This path is too long for any variable.")
            first, second = self._finder(paths[:half]), self._finder(paths[half:])
            return lambda: first() + second()
        lengths = [len(names) for _, names in paths]
        reply_end = control.REPLY + len(paths) * Avm1Answer.SIZE
        found: list[Found | Missing] = []
        plain_reply = None  # the last reply, unless it pointed to something that may have changed

        def find() -> list[Found | Missing]:
            nonlocal found, plain_reply
            memory.write(control.REQUEST, request)
            self.ask("read_avm1")
            if not memory.word(control.REQUEST + Avm1Request.root):
                return [Missing(0)] * len(paths)
            reply = memory.bytes[control.REPLY : reply_end].tobytes()
            if reply != plain_reply:
                plain_reply = None  # in case Ctrl-C comes between the next two assignments
                found = [
                    self._decode(kind, flag, address, number) if names == length else Missing(names)
                    for (kind, flag, address, number, names), length in zip(
                        _ANSWER.iter_unpack(reply), lengths, strict=True
                    )
                ]
                is_plain = max(reply[:: Avm1Answer.SIZE], default=0) < Avm1Value.String
                plain_reply = reply if is_plain else None
            return found

        return find

    def finder(self, paths: list[Names]) -> Callable[[], list[Found | Missing]]:
        return self._finder([(0, names) for names in paths])

    def _decode(self, kind: int, flag: bool, address: int, number: float) -> Found:
        if kind == Avm1Value.Number:
            return as_number(number)
        if kind == Avm1Value.Bool:
            return flag
        if kind == Avm1Value.String:
            return self.memory.avm_string(address)
        if kind == Avm1Value.Object:
            return Reference(self.memory.bytes[address + ObjectData.native_kind], address)
        return None

    def roots(self) -> dict[str, Reference]:
        names = ("_root", "_global")
        found = zip(names, self.finder([(name,) for name in names])(), strict=True)
        return {name: each for name, each in found if isinstance(each, Reference)}

    def first_names(self) -> list[str]:
        roots = self.roots()
        return [*roots, *self.names(roots["_root"])]

    def _properties(self, owner: Reference) -> Iterator[tuple[str, int]]:
        """Yield the name and address of each property that the game has made."""
        memory = self.memory
        for entry in memory.items(owner.address + ObjectData.properties, Avm1Property.SIZE):
            if not memory.bytes[entry + Avm1Property.attributes] & Attribute.DONT_ENUM:
                yield memory.avm_string(memory.word(entry + Avm1Property.name)), entry

    def _display_names(self, owner: Reference) -> list[str]:
        """Return the names of a display object's listed built-in properties and its children."""
        names = list(_BUILT_IN.get(owner.kind, ()))
        if owner.kind == NativeObject.MovieClip:
            clip = self.memory.word(owner.address + ObjectData.native)
            for kind, child in display_children(self.memory, DisplayObject.MovieClip, clip):
                if kind in (
                    DisplayObject.MovieClip,
                    DisplayObject.Avm1Button,
                    DisplayObject.EditText,
                ):
                    names.append(display_name(self.memory, child))
        return list(filter(None, names))

    def names(self, owner: Reference) -> list[str]:
        more = _MORE_BUILT_IN if owner.kind in _BUILT_IN else ("length",) * self.is_array(owner)
        return [*(name for name, _ in self._properties(owner)), *self._display_names(owner), *more]

    def members(self, owner: Reference) -> Iterator[tuple[str, Found]]:
        memory = self.memory
        stored: dict[str, Found] = {}
        to_ask = self._display_names(owner)
        for name, entry in self._properties(owner):
            kind, flag, address, number, _ = _ANSWER.unpack_from(memory.bytes, entry)
            if kind == Avm1Value.MovieClip:
                to_ask.append(name)
            elif not memory.word(entry + Avm1Property.getter):
                stored[name] = self._decode(kind, flag, address, number)
        for name in to_ask:
            with contextlib.suppress(ScriptNeeded):
                (found,) = self._finder([(owner.address, (name,))])()
                if not isinstance(found, Missing):
                    stored[name] = found
        for name, found in stored.items():
            if not (
                isinstance(found, Reference)
                and found.kind == NativeObject.Function
                and not self._has_data(found)
            ):
                yield name, found

    def _has_data(self, function: Reference) -> bool:
        """Return whether a function has properties, as a class has its static variables."""
        return any(name != "prototype" for name, _ in self._properties(function))

    def is_array(self, owner: Reference) -> bool:
        return owner.kind == NativeObject.Array

    def assign(self, names: Names, value: Plain) -> bool:
        owner = self.find(names[:-1])
        assert isinstance(owner, Reference)
        if isinstance(value, bool):
            packed = struct.pack("<B?", Avm1Value.Bool, value)
        elif isinstance(value, str):
            packed = struct.pack("<II", Avm1Value.String, self.new_string(value))
        elif value is None:
            packed = struct.pack("<B", Avm1Value.Null)
        else:
            packed = struct.pack("<I4xd", Avm1Value.Number, value)
        header = struct.pack("<I4xII", self._root_clip(), owner.address, self.new_string(names[-1]))
        self.memory.write(control.REQUEST, header + packed)
        self.instance.call["write_avm1"]()
        return self.memory.bytes[control.REPLY] == 255
