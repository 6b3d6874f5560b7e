"""Ruffle's unpatched module: its functions by name, its constants and its table."""

import functools
import re
from collections import defaultdict

from flashgym.flash.engine import wasm
from flashgym.flash.engine.module import ruffle_binary
from flashgym.flash.engine.patcher import short_name
from support.layout.instructions import signed
from support.layout.listing import listing

_GLOBAL, _DATA = 6, 11


def _sections(binary):
    reader, sections = wasm.ByteReader(binary, position=8), {}
    while not reader.at_end():
        kind = reader.number()
        sections[kind] = wasm.ByteReader(reader.blob())
    return sections


def _constant(reader):
    """Read a byte of flags, and an expression that is one `i32.const`."""
    _, value, _ = reader.take(2), signed(reader), reader.take(1)
    return value


class Ruffle:
    def __init__(self):
        binary = ruffle_binary()
        module, sections = wasm.ModuleEditor(binary), _sections(binary)
        self.types, self.functions = module.types, module.functions
        self._named = defaultdict(list)
        self._listings = {}
        for function in self.functions:
            function.name = short_name(re.sub(r"\[[0-9a-f]+\]", "", function.name))
            if function.body:
                self._named[function.name].append(function)

        sections[_GLOBAL].take(2)
        self.stack_top = _constant(sections[_GLOBAL])
        self.segments = sections[_DATA].vector(lambda each: (_constant(each), each.blob()))
        self.memory = bytearray(max(start + len(data) for start, data in self.segments))
        for start, data in self.segments:
            self.memory[start : start + len(data)] = data
        self.table = {
            place: self.functions[index].name
            for start, indices in sections[wasm.ELEMENT].vector(
                lambda each: (_constant(each), each.vector(wasm.ByteReader.number))
            )
            for place, index in enumerate(indices, start)
        }

    def word(self, address):
        return int.from_bytes(self.memory[address : address + 4], "little")

    def text_at(self, address, length):
        """Return the constant text at an address, or None if there is none."""
        if address >= self.stack_top and 0 < length < 80:
            data = self.memory[address : address + length]
            if re.fullmatch(rb"[ -~]+", data):
                return data.decode()
        return None

    def named(self, name):
        """Return the functions of this name, in which a `*` is any text."""
        if "*" not in name:
            return self._named.get(name, [])
        pattern = re.compile(re.escape(name).replace(r"\*", ".*"))
        return [
            each for found in filter(pattern.fullmatch, self._named) for each in self._named[found]
        ]

    def listings(self, name):
        """Return the lines of each function of this name."""
        if name not in self._listings:
            self._listings[name] = [listing(self, each) for each in self.named(name)]
        return self._listings[name]


ruffle = functools.cache(Ruffle)
