"""ActionScript's conversions and coercions, for the values on which they run no script."""

from flashgym.flash.compiler.frame import CallFrame, Unusual
from flashgym.flash.compiler.values import (
    ANY,
    BOOL,
    INT,
    NOTHING,
    NULL,
    NUMBER,
    NUMERIC,
    OBJECT,
    STRING,
    UNDEFINED,
    Value,
    i32,
    load,
    low_half,
    unboxed,
)
from flashgym.flash.engine.layout.avm2 import Avm2Value, BuiltinType, ScriptObjectData
from flashgym.flash.engine.layout.compiled import ANY_TYPE
from flashgym.flash.engine.layout.rust import AvmStringRepr

_ACCEPTED = {
    ANY_TYPE: ANY,
    BuiltinType.Int: NUMERIC,
    BuiltinType.Uint: NUMERIC,
    BuiltinType.Number: NUMERIC,
    BuiltinType.Boolean: ANY,
    BuiltinType.Void: UNDEFINED,
    BuiltinType.Object: ANY & ~UNDEFINED,
    BuiltinType.String: STRING | NULL,
}


def by_type(value: Value, kind: str, cases: dict[int, str]) -> str:
    """Return code that picks a case by the value's type. The cases cover all that it may have."""
    *tested, (_, code) = [(types, code) for types, code in cases.items() if types & value.types]
    for types, case in reversed(tested):
        code = f"(if (result {kind}) {value.has_type(types)} (then {case}) (else {code}))"
    return code


def to_number(frame: CallFrame, value: Value) -> str:
    """Return code for a numeric value as an f64."""
    cases = {INT: f"(f64.convert_i32_s {value.word()})", NUMBER: value.number()}
    return frame.temporary("f64", by_type(value, "f64", cases))


def to_int(frame: CallFrame, value: Value) -> str:
    """Return code for a numeric value as an i32, wrapped around as ToInt32 does."""
    # Saturating is right for NaN and for all that fits 64 bits.
    fits = f"(i32.eqz (f64.ge (f64.abs {value.number()}) (f64.const 0x1p63)))"
    frame.guard(by_type(value, "i32", {INT: i32(1), NUMBER: fits}))
    wrapped = f"(i32.wrap_i64 (i64.trunc_sat_f64_s {value.number()}))"
    return frame.temporary("i32", by_type(value, "i32", {INT: value.word(), NUMBER: wrapped}))


def to_boolean(frame: CallFrame, value: Value) -> str:
    """Return code for any value as an i32 that is 0 or 1."""
    length = f"(i32.shl {load(AvmStringRepr.meta, value.word())} (i32.const 1))"
    cases = {
        BOOL: value.flag(),
        INT: f"(i32.ne {value.word()} (i32.const 0))",
        NUMBER: f"(f64.gt (f64.abs {value.number()}) (f64.const 0))",
        STRING: f"(i32.ne {length} (i32.const 0))",
        OBJECT | NOTHING: value.has_type(OBJECT),
    }
    return frame.temporary("i32", by_type(value, "i32", cases))


def int_or_number(frame: CallFrame, is_int: str, integer: str, number: str, seen: int = 0) -> Value:
    """Return a value that is an int if the condition holds, and otherwise a Number.

    If the interpreter has only ever `seen` one of the two here, the code guesses that.
    """
    if seen == INT:
        frame.guard(is_int, is_hinted=True)
        return unboxed(INT, frame.temporary("i32", integer))
    if seen == NUMBER:
        frame.guard(f"(i32.eqz {is_int})", is_hinted=True)
        return unboxed(NUMBER, frame.temporary("f64", number))
    as_int = low_half(Avm2Value.Integer, integer)
    low = frame.temporary("i64", f"(select {as_int} (i64.const {Avm2Value.Number}) {is_int})")
    return Value(NUMERIC, low, f"(i64.reinterpret_f64 {frame.temporary('f64', number)})")


def from_unsigned(frame: CallFrame, word: str, seen: int = 0) -> Value:
    """Return a uint as Ruffle holds it: as a Number if it is too large for an int."""
    is_int = f"(i32.ge_s {word} (i32.const 0))"
    return int_or_number(frame, is_int, word, f"(f64.convert_i32_u {word})", seen)


def is_instance(value: Value, class_address: str) -> str:
    """Return code that tests whether an object is of a class, or has it as an interface."""
    own = load(ScriptObjectData.instance_class, value.pointer())
    search = f"(call $is_instance {value.pointer()} {class_address})"
    return f"(if (result i32) (i32.eq {own} {class_address}) (then {i32(1)}) (else {search}))"


def accepted_types(builtin: int) -> int:
    """Return the types of the values that `coerce` takes for a class of this BuiltinType."""
    return _ACCEPTED.get(builtin, OBJECT | NULL)


def is_converting(builtin: int) -> bool:
    """Whether `coerce` makes a new value for a class of this BuiltinType, or only checks one."""
    return builtin <= BuiltinType.Boolean


def coerce(
    frame: CallFrame, value: Value, builtin: int, class_address: str, seen: int = 0
) -> Value:
    """Coerce a value that has the `accepted_types` to a class."""
    if value.types & ~accepted_types(builtin):
        raise Unusual
    match builtin:
        case BuiltinType.Int:
            return value if value.types == INT else unboxed(INT, to_int(frame, value))
        case BuiltinType.Uint:
            return from_unsigned(frame, to_int(frame, value), seen)
        case BuiltinType.Number:
            return value if value.types == NUMBER else unboxed(NUMBER, to_number(frame, value))
        case BuiltinType.Boolean:
            return value if value.types == BOOL else unboxed(BOOL, to_boolean(frame, value))
    if builtin not in _ACCEPTED:
        frame.guard(
            by_type(value, "i32", {OBJECT: is_instance(value, class_address), NULL: i32(1)})
        )
    return value
