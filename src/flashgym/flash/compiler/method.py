"""Read the description of a verified method that `avm2_linking.wat` writes."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from flashgym.flash.engine.layout.compiled import (
    MAX_FRAME_VALUES,
    MAX_INSTRUCTIONS,
    DescriptionHeader,
    Feedback,
    Position,
)
from flashgym.flash.engine.layout.ops import Op

_HEADER = struct.Struct("<7I")
_OP = struct.Struct("<4BIII")
_NAMES = {tag: name for name, tag in vars(Op).items() if name[0].isupper() and not name.isupper()}
JUMPS = {"Jump", "PopJump", "IfTrue", "IfFalse", "LookupSwitch"}
_LOCALS = {"GetLocal", "SetLocal", "StoreLocal", "Kill", "HasNext2"}
_LOCALS |= {"IncLocal", "IncLocalI", "DecLocal", "DecLocalI"}
_SCOPES = {"PushScope", "PushWith", "PopScope"}
_TYPES = Feedback.GUARD_FAILED - 1


class Uncompilable(Exception):
    """A method is left to the interpreter."""


class Instruction(NamedTuple):
    """One of Ruffle's optimised instructions, with what the interpreter has seen it meet.

    An operand that is a class is given as its BuiltinType, and a name as its lazy parts.
    """

    name: str
    operand: int
    second: int  # or the bits of a double
    has_result: bool  # of CallMethod and CallNative
    top_types: int  # 0 if it has not run
    under_types: int
    has_failed: bool  # a guard of its compiled code has
    cases: tuple[int, ...] = ()

    @property
    def targets(self) -> tuple[int, ...]:
        return (*self.cases, self.operand) if self.name in JUMPS else ()


@dataclass(frozen=True)
class Method:
    """A method's signature and code."""

    num_locals: int
    max_stack: int
    parameters: tuple[int, ...]  # the BuiltinType of each, or ANY_TYPE
    is_variadic: bool
    has_handlers: bool
    code: tuple[Instruction, ...]
    entry: tuple[int, int] | None = None
    """For code that takes over in a loop: its first instruction, and the values in the frame."""

    @property
    def has_scopes(self) -> bool:
        return any(each.name in _SCOPES for each in self.code)


def read_method(description: bytes) -> Method:
    """Parse a description. Raise `Uncompilable` unless all of its indices are in range."""
    try:
        header = _HEADER.unpack_from(description)
        _, num_locals, max_stack, count, is_variadic, handlers, entered_at = header
        parameters = struct.unpack_from(f"<{count}I", description, DescriptionHeader.SIZE)
        code, position = [], DescriptionHeader.SIZE + 4 * count
        while position < len(description):
            tag, flag, top, under, operand, low, high = _OP.unpack_from(description, position)
            position += _OP.size
            cases: tuple[int, ...] = ()
            if tag == Op.LookupSwitch:
                cases = struct.unpack_from(f"<{low}I", description, position)
                position += 4 * low
            feedback = top & _TYPES, under & _TYPES, top >= Feedback.GUARD_FAILED
            code.append(
                Instruction(_NAMES[tag], operand, low | high << 32, bool(flag), *feedback, cases)
            )
    except (struct.error, KeyError):
        raise Uncompilable("its description is damaged") from None

    start, height = entered_at & Position.INDEX_MASK, entered_at >> Position.height
    if not (
        start < len(code) <= MAX_INSTRUCTIONS
        and count + bool(is_variadic) < num_locals <= MAX_FRAME_VALUES - max_stack
        and (not entered_at or 0 <= height - num_locals <= max_stack)
        and all(target < len(code) for each in code for target in each.targets)
        and all(
            max(each.operand, each.second) < num_locals for each in code if each.name in _LOCALS
        )
    ):
        raise Uncompilable("an index is out of range")
    signature = num_locals, max_stack, parameters, bool(is_variadic)
    return Method(*signature, bool(handlers), tuple(code), (start, height) if entered_at else None)


def merge_feedback(first: bytes, second: bytes) -> bytes:
    """Return a description with all that two descriptions of one method have seen."""
    return (int.from_bytes(first) | int.from_bytes(second)).to_bytes(len(first))
