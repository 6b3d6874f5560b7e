"""What the compiler knows of a value: the types that it may have, and where its parts are.

Code is WebAssembly text. A set of types has a bit for each tag of Ruffle's `Value`.
"""

from dataclasses import dataclass

from flashgym.flash.engine.layout.avm2 import Avm2Value
from flashgym.flash.engine.layout.rust import AvmValue

UNDEFINED, NULL, BOOL = 1, 1 << Avm2Value.Null, 1 << Avm2Value.Bool
NUMBER, INT = 1 << Avm2Value.Number, 1 << Avm2Value.Integer
STRING, OBJECT = 1 << Avm2Value.String, 1 << Avm2Value.Object
NUMERIC, NOTHING = NUMBER | INT, UNDEFINED | NULL
ANY = NOTHING | BOOL | NUMERIC | STRING | OBJECT
_WITH_HIGH_HALF = NUMBER | OBJECT


def i32(number: int) -> str:
    return f"(i32.const {int(number)})"


def load(offset: int, address: str, instruction: str = "i32.load") -> str:
    return f"({instruction} offset={offset} {address})"


def rarely(condition: str, code: str) -> str:
    """Return code that runs `code` if the condition holds, and keeps it out of the usual path."""
    return f'{condition} (@metadata.code.branch_hint "\\00") if {code} end '


def low_half(tag: int, word: str, shift: int = 32) -> str:
    """Return code for the first eight bytes of a value with this tag and payload."""
    return f"(i64.or (i64.shl (i64.extend_i32_u {word}) (i64.const {shift})) (i64.const {tag}))"


@dataclass(frozen=True)
class Value:
    """A value whose halves are the results of two pieces of code, which have no effects.

    Each method returns code for one part, which means something only if the value has that type.
    """

    types: int
    low: str
    high: str = "(i64.const 0)"

    def tag(self) -> str:
        return f"(i32.and (i32.wrap_i64 {self.low}) (i32.const 255))"

    def flag(self) -> str:
        return f"(i32.and (i32.shr_u (i32.wrap_i64 {self.low}) (i32.const 8)) (i32.const 1))"

    def word(self) -> str:
        """An integer, a string's address, or the kind of an object."""
        return f"(i32.wrap_i64 (i64.shr_u {self.low} (i64.const 32)))"

    def number(self) -> str:
        return f"(f64.reinterpret_i64 {self.high})"

    def pointer(self) -> str:
        return f"(i32.wrap_i64 {self.high})"

    def has_type(self, types: int) -> str:
        """Return code that tests whether the value has one of these types."""
        possible = self.types & types
        if possible in (0, self.types):
            return i32(bool(possible))
        first = (possible & -possible).bit_length() - 1
        if possible == 1 << first:
            return f"(i32.eq {self.tag()} {i32(first)})"
        return f"(i32.and (i32.shr_u {i32(possible)} {self.tag()}) (i32.const 1))"

    def store(self, address: str, offset: int, old_types: int = ANY) -> str:
        """Return code that writes the value over one of `old_types`.

        It writes whole halves: a processor stalls on reading what was stored in smaller pieces.
        """
        is_number = self.types == NUMBER
        low = f"(i64.store offset={offset} {address} {self.low})"
        at = f"offset={offset + AvmValue.number} {address}"
        high = f"(f64.store {at} {self.number()})" if is_number else f"(i64.store {at} {self.high})"
        needs_low = not (is_number and old_types == NUMBER)
        return low * needs_low + high * bool(self.types & _WITH_HIGH_HALF)


@dataclass(frozen=True)
class Unboxed(Value):
    """An int, a Number or a Boolean, which `code` gives as a WebAssembly number."""

    code: str = ""

    def flag(self) -> str:
        return self.code

    word = number = flag


def unboxed(types: int, code: str) -> Unboxed:
    if types == NUMBER:
        low, high = f"(i64.const {Avm2Value.Number})", f"(i64.reinterpret_f64 {code})"
        return Unboxed(types, low, high, code)
    tag, shift = (Avm2Value.Integer, 32) if types == INT else (Avm2Value.Bool, 8 * AvmValue.bool)
    return Unboxed(types, low_half(tag, code, shift), code=code)


@dataclass(frozen=True)
class InMemory(Value):
    """A value that has not been loaded. It is valid until something is stored."""

    address: str = ""
    offset: int = 0

    def _load(self, field: int, instruction: str) -> str:
        return load(self.offset + field, self.address, instruction)

    def tag(self) -> str:
        return self._load(AvmValue.tag, "i32.load8_u")

    def flag(self) -> str:
        return self._load(AvmValue.bool, "i32.load8_u")

    def word(self) -> str:
        return self._load(AvmValue.word, "i32.load")

    def number(self) -> str:
        return self._load(AvmValue.number, "f64.load")

    def pointer(self) -> str:
        return self._load(AvmValue.object, "i32.load")


def in_memory(types: int, address: str, offset: int = 0) -> InMemory:
    low, high = (load(offset + half, address, "i64.load") for half in (0, AvmValue.number))
    return InMemory(types, low, high, address, offset)


UNDEFINED_VALUE = Value(UNDEFINED, "(i64.const 0)")
NULL_VALUE = Value(NULL, f"(i64.const {Avm2Value.Null})")
