"""Just enough of WebAssembly's binary format to edit a module's functions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

CUSTOM, TYPE, IMPORT, FUNCTION, TABLE, MEMORY, _, EXPORT, _, ELEMENT, CODE = range(11)
VALUE_TYPES = {0x7F: "i32", 0x7E: "i64", 0x7D: "f32", 0x7C: "f64", 0x7B: "v128"}
FUNCTION_NAMES = 1


class ByteReader:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def at_end(self) -> bool:
        return self.position == len(self.data)

    def take(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.position)

    def number(self) -> int:
        value = shift = 0
        while True:
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def blob(self) -> bytes:
        return self.take(self.number())

    def vector(self, read_item: Callable[["ByteReader"], T]) -> list[T]:
        return [read_item(self) for _ in range(self.number())]


def number(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded) + bytes([value])


def blob(data: bytes) -> bytes:
    return number(len(data)) + data


def vector(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return number(len(listed)) + b"".join(listed)


def split_locals(body: bytes) -> tuple[bytes, bytes]:
    """Split a function's body into the declarations of its locals, and its instructions."""
    reader = ByteReader(body)
    reader.vector(lambda local: (local.number(), local.take(1)))
    return body[: reader.position], reader.rest()


@dataclass(frozen=True)
class Signature:
    parameters: bytes
    results: bytes

    @classmethod
    def read(cls, reader: ByteReader) -> "Signature":
        reader.take(1)
        return cls(reader.blob(), reader.blob())

    def encode(self) -> bytes:
        return b"\x60" + blob(self.parameters) + blob(self.results)

    def text(self) -> str:
        parameters = " ".join(VALUE_TYPES[kind] for kind in self.parameters)
        results = " ".join(VALUE_TYPES[kind] for kind in self.results)
        return f"(func (param {parameters}) (result {results}))"


@dataclass
class WasmFunction:
    name: str
    type_index: int
    body: bytes | None = None  # None for an import


def _read_import(reader: ByteReader) -> WasmFunction:
    reader.blob()
    name = reader.blob().decode()
    reader.take(1)
    return WasmFunction(name, reader.number())


class ModuleEditor:
    """A module that imports only functions, and has at most one table and one memory."""

    def __init__(self, binary: bytes) -> None:
        reader = ByteReader(binary)
        self._header = reader.take(8)
        self._sections: dict[int, bytes] = {}
        names = b""
        while not reader.at_end():
            kind, section = reader.number(), ByteReader(reader.blob())
            if kind != CUSTOM:
                self._sections[kind] = section.data
            elif section.blob() == b"name":
                names = section.rest()

        self.types = self._section(TYPE).vector(Signature.read)
        self.functions = self._section(IMPORT).vector(_read_import)
        type_indices = self._section(FUNCTION).vector(ByteReader.number)
        for type_index, body in zip(
            type_indices, self._section(CODE).vector(ByteReader.blob), strict=True
        ):
            self.functions.append(WasmFunction("", type_index, body))
        self._read_names(ByteReader(names))

    def _section(self, kind: int) -> ByteReader:
        return ByteReader(self._sections.get(kind, b"\0"))

    def _read_names(self, reader: ByteReader) -> None:
        while not reader.at_end():
            kind, names = reader.number(), ByteReader(reader.blob())
            if kind == FUNCTION_NAMES:
                for _ in range(names.number()):
                    function = self.functions[names.number()]
                    function.name = names.blob().decode()

    def _append(self, kind: int, item: bytes) -> None:
        section = self._section(kind)
        self._sections[kind] = number(section.number() + 1) + section.rest() + item

    def export_function(self, name: str, index: int) -> None:
        self._append(EXPORT, blob(name.encode()) + b"\0" + number(index))

    def export_table(self, name: str) -> None:
        self._append(EXPORT, blob(name.encode()) + b"\x01\0")

    def grow_table(self, places: int) -> int:
        """Add empty places to the table of function pointers, and return the first."""
        size = ByteReader(self._sections[TABLE], position=3).number()
        self._sections[TABLE] = b"\x01\x70\x01" + number(size + places) * 2
        return size

    def append_to_table(self, function_index: int) -> int:
        """Return the function's new place in the table of function pointers."""
        place = self.grow_table(1)
        # The offset is a signed constant: a last byte of zero keeps it positive.
        offset = bytes(place >> shift & 0x7F | 0x80 for shift in (0, 7, 14)) + b"\0"
        self._append(ELEMENT, b"\0\x41" + offset + b"\x0b" + vector([number(function_index)]))
        return place

    def set_initial_pages(self, pages: int) -> None:
        self._sections[MEMORY] = b"\x01\0" + number(pages)

    def encode(self) -> bytes:
        """Return the module in binary form. An import is named by its index and its function."""
        functions = self.functions
        sections = self._sections | {
            TYPE: vector(signature.encode() for signature in self.types),
            IMPORT: vector(
                blob(b"%d" % i) + blob(each.name.encode()) + b"\0" + number(each.type_index)
                for i, each in enumerate(functions)
                if each.body is None
            ),
            FUNCTION: vector(
                number(function.type_index) for function in functions if function.body
            ),
            CODE: vector(blob(function.body) for function in functions if function.body),
        }
        names = vector(number(i) + blob(each.name.encode()) for i, each in enumerate(functions))
        sections[CUSTOM] = blob(b"name") + number(FUNCTION_NAMES) + blob(names)
        return self._header + b"".join(number(kind) + blob(data) for kind, data in sections.items())
