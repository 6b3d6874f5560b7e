"""The fast code of each instruction. A method has the name that Ruffle gives its instruction.

It may raise `Unusual`, and may guard before its first effect. Ruffle runs whatever has no method.
"""

from collections.abc import Callable

from flashgym.flash.compiler import conversions
from flashgym.flash.compiler.conversions import by_type, to_boolean, to_int, to_number
from flashgym.flash.compiler.frame import FRAME, RECORD, CallFrame, Unusual
from flashgym.flash.compiler.method import Instruction
from flashgym.flash.compiler.values import (
    ANY,
    BOOL,
    INT,
    NOTHING,
    NULL,
    NULL_VALUE,
    NUMBER,
    NUMERIC,
    OBJECT,
    STRING,
    UNDEFINED,
    UNDEFINED_VALUE,
    Value,
    i32,
    in_memory,
    load,
    low_half,
    rarely,
    unboxed,
)
from flashgym.flash.engine.layout.avm2 import (
    ArrayObjectData,
    Avm2Object,
    Avm2Property,
    Avm2Scope,
    Avm2Value,
    BuiltinType,
    ByteArrayObjectData,
    ClassBoundMethod,
    ClassObjectData,
    DomainData,
    MethodData,
    NativeMethod,
    ScriptData,
    ScriptObjectData,
    VectorObjectData,
    VTableData,
)
from flashgym.flash.engine.layout.compiled import ANY_TYPE, CallRecord, Status
from flashgym.flash.engine.layout.ops import Op
from flashgym.flash.engine.layout.rust import VALUE_SHIFT, WORD, AvmStringRepr, AvmValue, Slice, Vec

Operation = Callable[["Operations"], None]
BOUND_METHOD = load(CallRecord.bound_method, RECORD)
_INLINE_MATH = {
    NativeMethod.abs: "(f64.abs {})",
    NativeMethod.ceil: "(f64.ceil {})",
    NativeMethod.floor: "(f64.floor {})",
    NativeMethod.round: "(f64.floor (f64.add {} (f64.const 0.5)))",
    NativeMethod.sqrt: "(f64.sqrt {})",
    NativeMethod.max: "(f64.max {} {})",
    NativeMethod.min: "(f64.min {} {})",
}
_COMPARED_BY_CONTENT = sum(
    1 << getattr(Avm2Object, f"{kind}Object") for kind in ("Namespace", "QName", "Xml", "XmlList")
)
_LENGTHS = {
    NativeMethod.array_length: (Avm2Object.ArrayObject, ArrayObjectData.length),
    NativeMethod.vector_length: (Avm2Object.VectorObject, VectorObjectData.storage + Vec.len),
}


def _nth(values: str, index: str) -> str:
    return f"(i32.add {values} (i32.shl {index} {i32(VALUE_SHIFT)}))"


def _address_of(place: int) -> str:
    return f"(i32.add {FRAME} {i32(place * AvmValue.SIZE)})"


def _pushing(value: Value) -> Operation:
    return lambda self: self.frame.push(value)


def _on_ints(template: str) -> Operation:
    """An instruction that converts its operands to ints, and gives an int."""

    def operation(self: "Operations") -> None:
        self.push_unboxed(INT, template.format(*self.pop_ints(template.count("{}"))))

    return operation


def _on_numbers(template: str, promotes: bool = False) -> Operation:
    """An instruction that converts its operands to Numbers. One that `promotes` gives an int if
    its result is whole."""

    def operation(self: "Operations") -> None:
        code = template.format(*self.pop_numbers(template.count("{}")))
        if not promotes:
            self.push_unboxed(NUMBER, code)
            return
        number = self.frame.temporary("f64", code)
        integer = self.frame.temporary("i32", f"(i32.trunc_sat_f64_s {number})")
        back = f"(i64.reinterpret_f64 (f64.convert_i32_s {integer}))"
        self.push_numeric(f"(i64.eq (i64.reinterpret_f64 {number}) {back})", integer, number)

    return operation


def _arithmetic(name: str) -> Operation:
    """An instruction that gives an int for two ints unless it overflows, and else a Number."""

    def operation(self: "Operations") -> None:
        frame = self.frame
        second, first = frame.pop_as(NUMERIC), frame.pop_as(NUMERIC)
        number = f"(f64.{name} {to_number(frame, first)} {to_number(frame, second)})"
        if NUMBER in (first.types, second.types):
            self.push_unboxed(NUMBER, number)
            return
        operands = (f"(i64.extend_i32_s {each.word()})" for each in (first, second))
        wide = frame.temporary("i64", f"(i64.{name} {' '.join(operands)})")
        are_ints = f"(i32.and {first.has_type(INT)} {second.has_type(INT)})"
        is_int = f"(i32.and {are_ints} (i64.eq {wide} (i64.extend32_s {wide})))"
        self.push_numeric(is_int, f"(i32.wrap_i64 {wide})", number)

    return operation


def _counting(amount: int) -> Operation:
    """Increment or Decrement, which need no Number for an int."""
    on_numbers = _on_numbers(f"(f64.add {{}} (f64.const {amount}))", promotes=True)

    def operation(self: "Operations") -> None:
        if self.frame.peek(0).types != INT and self.op.top_types != INT:
            on_numbers(self)
            return
        self.frame.push(self.frame.pop_as(INT))
        self.frame.push(unboxed(INT, i32(amount)))
        _arithmetic("add")(self)

    return operation


def _comparison(name: str) -> Operation:
    def operation(self: "Operations") -> None:
        second, first = self.frame.pop_as(NUMERIC), self.frame.pop_as(NUMERIC)
        self.push_unboxed(BOOL, self.compare(name, first, second))

    return operation


def _equality(is_strict: bool) -> Operation:
    def operation(self: "Operations") -> None:
        frame = self.frame
        second, first = frame.pop_as(ANY), frame.pop_as(ANY)
        types = first.types | second.types
        if NULL in (first.types, second.types) or not types & ~(OBJECT | NOTHING):
            self.push_unboxed(BOOL, self.same_reference(first, second, is_strict))
            return
        if types in (BOOL, STRING):
            code = f"(call $same_text {first.word()} {second.word()})"
            flags = f"(i32.eq {first.flag()} {second.flag()})"
            self.push_unboxed(BOOL, flags if types == BOOL else code)
            return
        if frame.is_guessing and types & ~NUMERIC:
            raise Unusual
        first, second = (frame.restrict(each, NUMERIC) for each in (first, second))
        self.push_unboxed(BOOL, self.compare("eq", first, second))

    return operation


def _coercion(builtin: int | None = None, pops_under: bool = False) -> Operation:
    """An instruction that coerces to a built-in type, or else to the class that is its operand."""

    def operation(self: "Operations") -> None:
        value = self.pop_coerced(self.op.operand if builtin is None else builtin, self.next_types)
        if pops_under:
            self.frame.pop()
        self.frame.push(value)

    return operation


def _adding_to_local(types: int, template: str) -> Operation:
    def operation(self: "Operations") -> None:
        frame, place = self.frame, self.op.operand
        value = frame.restrict(frame.local(place), NUMERIC)
        old = (to_int if types == INT else to_number)(frame, value)
        frame.set_local(place, unboxed(types, template.format(old)))

    return operation


def _loading(size: int, types: int, template: str) -> Operation:
    """An instruction that reads domain memory, as games compiled from C do."""

    def operation(self: "Operations") -> None:
        self.push_unboxed(types, template.format(self.pop_domain_address(size)))

    return operation


def _storing(size: int, types: int, template: str) -> Operation:
    def operation(self: "Operations") -> None:
        address = self.pop_domain_address(size)
        (value,) = self.pop_ints(1) if types == INT else self.pop_numbers(1)
        self.frame.flush()
        self.frame.emit(template.format(address, value))

    return operation


class Operations:
    """Emits the code of one instruction into a frame."""

    def __init__(self, frame: CallFrame) -> None:
        self.frame, code = frame, frame.method.code
        self.op: Instruction = code[frame.index]
        following = code[min(frame.index + 1, len(code) - 1)]
        self.next_types = following.top_types if frame.is_guessing else 0
        """The types of the result that the interpreter has seen, or 0."""

    def pointer(self, field: int = Op.operand) -> str:
        """Return code for an operand that is an address, which compiled code must not hold."""
        return load(self.frame.index * Op.SIZE + field, "(local.get $code)")

    def push_unboxed(self, types: int, code: str) -> None:
        kind = "f64" if types == NUMBER else "i32"
        self.frame.push(unboxed(types, self.frame.temporary(kind, code)))

    def push_numeric(self, is_int: str, integer: str, number: str) -> None:
        frame = self.frame
        frame.push(conversions.int_or_number(frame, is_int, integer, number, self.next_types))

    def push_from(self, address: str, offset: int = 0) -> None:
        self.frame.push(in_memory(ANY, self.frame.temporary("i32", address), offset))

    def pop_ints(self, count: int) -> list[str]:
        return [to_int(self.frame, self.frame.pop_as(NUMERIC)) for _ in range(count)][::-1]

    def pop_numbers(self, count: int) -> list[str]:
        return [to_number(self.frame, self.frame.pop_as(NUMERIC)) for _ in range(count)][::-1]

    def pop_object(self) -> str:
        return self.frame.temporary("i32", self.frame.pop_as(OBJECT).pointer())

    def pop_coerced(self, builtin: int, seen: int = 0) -> Value:
        accepted = conversions.accepted_types(builtin)
        value = self.frame.pop_as(accepted, exactly=conversions.is_converting(builtin))
        return conversions.coerce(self.frame, value, builtin, self.pointer(), seen)

    # Constants, locals and the stack.

    PushUndefined, PushNull = _pushing(UNDEFINED_VALUE), _pushing(NULL_VALUE)
    PushFalse, PushTrue = _pushing(unboxed(BOOL, i32(0))), _pushing(unboxed(BOOL, i32(1)))

    def PushInt(self) -> None:
        self.frame.push(unboxed(INT, i32(self.op.operand)))

    def PushUint(self) -> None:
        number = self.op.operand
        is_int = number < 2**31
        self.frame.push(
            unboxed(INT, i32(number)) if is_int else unboxed(NUMBER, f"(f64.const {number})")
        )

    def PushDouble(self) -> None:
        self.frame.push(unboxed(NUMBER, f"(f64.reinterpret_i64 (i64.const {self.op.second}))"))

    def PushString(self) -> None:
        self.frame.push(Value(STRING, low_half(Avm2Value.String, self.pointer())))

    def Nop(self) -> None:
        pass

    CoerceA = Bkpt = BkptLine = Debug = DebugFile = DebugLine = Timestamp = Nop

    def Pop(self) -> None:
        self.frame.pop()

    def Dup(self) -> None:
        self.frame.push(self.frame.peek(0))

    def Swap(self) -> None:
        frame = self.frame
        for value in (frame.pop(), frame.pop()):  # loaded, since each takes the other's place
            halves = frame.temporary("i64", value.low), frame.temporary("i64", value.high)
            frame.push(Value(value.types, *halves))

    def GetLocal(self) -> None:
        self.frame.push(self.frame.local(self.op.operand))

    def SetLocal(self) -> None:
        self.frame.set_local(self.op.operand, self.frame.pop())

    def StoreLocal(self) -> None:
        self.SetLocal()
        self.GetLocal()

    def Kill(self) -> None:
        self.frame.set_local(self.op.operand, UNDEFINED_VALUE)

    IncLocalI = _adding_to_local(INT, "(i32.add {} (i32.const 1))")
    DecLocalI = _adding_to_local(INT, "(i32.sub {} (i32.const 1))")
    IncLocal = _adding_to_local(NUMBER, "(f64.add {} (f64.const 1))")
    DecLocal = _adding_to_local(NUMBER, "(f64.sub {} (f64.const 1))")

    # Arithmetic.

    Add, Subtract, Multiply = _arithmetic("add"), _arithmetic("sub"), _arithmetic("mul")
    Increment, Decrement = _counting(1), _counting(-1)
    Divide = _on_numbers("(f64.div {} {})", promotes=True)
    Modulo = _on_numbers("(call $remainder {} {})")
    Negate = _on_numbers("(f64.neg {})")
    AddI, SubtractI = _on_ints("(i32.add {} {})"), _on_ints("(i32.sub {} {})")
    MultiplyI, NegateI = _on_ints("(i32.mul {} {})"), _on_ints("(i32.sub (i32.const 0) {})")
    IncrementI = _on_ints("(i32.add {} (i32.const 1))")
    DecrementI = _on_ints("(i32.sub {} (i32.const 1))")
    BitAnd, BitOr = _on_ints("(i32.and {} {})"), _on_ints("(i32.or {} {})")
    BitXor, BitNot = _on_ints("(i32.xor {} {})"), _on_ints("(i32.xor {} (i32.const -1))")
    LShift, RShift = _on_ints("(i32.shl {} {})"), _on_ints("(i32.shr_s {} {})")

    def URShift(self) -> None:
        word = self.frame.temporary("i32", "(i32.shr_u {} {})".format(*self.pop_ints(2)))
        self.frame.push(conversions.from_unsigned(self.frame, word, self.next_types))

    # Comparisons and coercions.

    def compare(self, name: str, first: Value, second: Value) -> str:
        if first.types == second.types == INT:
            return f"(i32.{name}{'_s' * (name != 'eq')} {first.word()} {second.word()})"
        return f"(f64.{name} {to_number(self.frame, first)} {to_number(self.frame, second)})"

    def same_reference(self, first: Value, second: Value, is_strict: bool) -> str:
        """Compare two values, each an object or nothing; or any value with null."""
        keys = []
        for value in (first, second):
            kinds = (
                f"(i64.shr_u (i64.const {_COMPARED_BY_CONTENT}) (i64.extend_i32_u {value.word()}))"
            )
            is_plain = f"(i32.eqz (i32.and (i32.wrap_i64 {kinds}) (i32.const 1)))"
            self.frame.guard(by_type(value, "i32", {OBJECT: is_plain, ANY & ~OBJECT: i32(1)}))
            cases = {OBJECT: value.pointer(), NULL: i32(0), UNDEFINED: i32(is_strict), ANY: i32(2)}
            keys.append(by_type(value, "i32", cases))
        return f"(i32.eq {keys[0]} {keys[1]})"

    LessThan, LessEquals = _comparison("lt"), _comparison("le")
    GreaterThan, GreaterEquals = _comparison("gt"), _comparison("ge")
    Equals, StrictEquals = _equality(is_strict=False), _equality(is_strict=True)

    def Not(self) -> None:
        self.push_unboxed(BOOL, f"(i32.eqz {to_boolean(self.frame, self.frame.pop_as(ANY))})")

    Coerce, CoerceSwapPop = _coercion(), _coercion(pops_under=True)
    CoerceB, CoerceS = _coercion(BuiltinType.Boolean), _coercion(BuiltinType.String)
    CoerceO = _coercion(BuiltinType.Object)
    CoerceD, CoerceDSwapPop = _coercion(BuiltinType.Number), _coercion(BuiltinType.Number, True)
    CoerceI, CoerceISwapPop = _coercion(BuiltinType.Int), _coercion(BuiltinType.Int, True)
    CoerceU, CoerceUSwapPop = _coercion(BuiltinType.Uint), _coercion(BuiltinType.Uint, True)

    def _test_type(self) -> tuple[Value, str]:
        if conversions.accepted_types(self.op.operand) != OBJECT | NULL:
            raise Unusual
        value = self.frame.pop()
        cases = {OBJECT: conversions.is_instance(value, self.pointer()), ANY: i32(0)}
        return value, self.frame.temporary("i32", by_type(value, "i32", cases))

    def IsType(self) -> None:
        self.push_unboxed(BOOL, self._test_type()[1])

    def AsType(self) -> None:
        value, fits = self._test_type()
        low = self.frame.temporary("i64", f"(select {value.low} {NULL_VALUE.low} {fits})")
        self.frame.push(Value(OBJECT | NULL, low, self.frame.temporary("i64", value.high)))

    # Scopes, slots and elements. Stores need no barrier, since no collection is ever half done.

    def GetOuterScope(self) -> None:
        scopes = load(ClassBoundMethod.scopes, BOUND_METHOD)
        self.push_from(load(Vec.ptr, scopes), self.op.operand * Avm2Scope.SIZE)

    def GetScriptGlobals(self) -> None:
        script = self.frame.temporary("i32", self.pointer())
        self.frame.guard(load(ScriptData.initialized, script, "i32.load8_u"))
        low = low_half(Avm2Value.Object, load(ScriptData.globals, script))
        self.frame.push(Value(OBJECT, low, load(ScriptData.globals + WORD, script, "i64.load32_u")))

    def GetSlot(self) -> None:
        """The verifier has checked the index against the object's class."""
        slots = load(ScriptObjectData.slots, self.pop_object())
        self.push_from(slots, self.op.operand * AvmValue.SIZE)

    def _store(self, address: str, value: Value) -> None:
        address = self.frame.temporary("i32", address)
        self.frame.flush()
        self.frame.emit(value.store(address, 0))

    def _set_slot(self, value: Value, owner: str, index: str) -> None:
        self.frame.guard(f"(i32.lt_u {index} {load(ScriptObjectData.slots + Slice.len, owner)})")
        self._store(_nth(load(ScriptObjectData.slots, owner), index), value)

    def SetSlotNoCoerce(self) -> None:
        self._set_slot(self.frame.pop(), self.pop_object(), i32(self.op.operand))

    def SetSlotCoerceI(self) -> None:
        self._set_slot(self.pop_coerced(BuiltinType.Int), self.pop_object(), i32(self.op.operand))

    def _pop_to_coerce(self) -> tuple[Value, str]:
        """Pop a value that is to be coerced where it lies. Return it, and its address."""
        self.frame.checkpoint()
        self.frame.pop()
        return self.frame.home(self.frame.height, ANY), _address_of(self.frame.height)

    def _set_typed_slot(self, find_index: Callable[[str], str]) -> None:
        (value, address), owner = self._pop_to_coerce(), self.pop_object()
        index = find_index(owner)
        self.frame.guard(f"(call $coerce_for_slot {address} {owner} {index})")
        self._set_slot(value, owner, index)

    def SetSlot(self) -> None:
        self._set_typed_slot(lambda _: i32(self.op.operand))

    def _member_index(self, vtable: str, name: str, first_kind: int, last_kind: int) -> str:
        """Look a name up in a class. The guard fails unless it is a member of one of the kinds."""
        if self.op.second:  # a part of the name is on the stack
            raise Unusual
        kinds = f"{i32(first_kind)} {i32(last_kind)}"
        index = self.frame.temporary("i32", f"(call $member_index {vtable} {name} {kinds})")
        self.frame.guard(f"(i32.ge_s {index} (i32.const 0))")
        return index

    def _slot_index(self, owner: str, last_kind: int = Avm2Property.ConstSlot) -> str:
        vtable = load(ScriptObjectData.vtable, owner)
        return self._member_index(vtable, self.pointer(), Avm2Property.Slot, last_kind)

    def GetPropertyStatic(self) -> None:
        owner = self.pop_object()
        self.push_from(_nth(load(ScriptObjectData.slots, owner), self._slot_index(owner)))

    def SetPropertyStatic(self) -> None:
        self._set_typed_slot(lambda owner: self._slot_index(owner, Avm2Property.Slot))

    def InitProperty(self) -> None:
        self._set_typed_slot(self._slot_index)

    def _pop_element(self) -> tuple[str, Value]:
        """Pop an index and a dense array or a vector. Return the element's address and the list."""
        frame = self.frame
        if self.op.second != 2:  # only the name is on the stack, and not its namespace
            raise Unusual
        key, owner = frame.pop_as(NUMERIC), frame.pop_as(OBJECT)
        index = to_int(frame, key)
        if key.types != INT:
            frame.guard(f"(f64.eq (f64.convert_i32_s {index}) {to_number(frame, key)})")
        data, kind = frame.temporary("i32", owner.pointer()), frame.temporary("i32", owner.word())
        is_vector = f"(i32.eq {kind} {i32(Avm2Object.VectorObject)})"
        is_array = f"(i32.eq {kind} {i32(Avm2Object.ArrayObject)})"
        is_dense = f"(i32.eqz {load(ArrayObjectData.is_sparse, data)})"
        frame.guard(f"(i32.or {is_vector} (i32.and {is_array} {is_dense}))")
        field = (
            f"(select {i32(VectorObjectData.storage)} {i32(ArrayObjectData.storage)} {is_vector})"
        )
        storage = frame.temporary("i32", f"(i32.add {data} {field})")
        frame.guard(f"(i32.lt_u {index} {load(Vec.len, storage)})")
        address = frame.temporary("i32", _nth(load(Vec.ptr, storage), index))
        frame.guard(f"(i32.ne {in_memory(ANY, address).tag()} {i32(Avm2Value.ABSENT)})")
        return address, owner

    def GetPropertyFast(self) -> None:
        self.push_from(self._pop_element()[0])

    def SetPropertyFast(self) -> None:
        (value, place), (address, owner) = self._pop_to_coerce(), self._pop_element()
        is_array = f"(i32.eq {owner.word()} {i32(Avm2Object.ArrayObject)})"
        coerced = f"(call $coerce {place} {load(VectorObjectData.value_type, owner.pointer())})"
        self.frame.guard(f"(if (result i32) {is_array} (then {i32(1)}) (else {coerced}))")
        self._store(address, value)

    # Domain memory.

    def pop_domain_address(self, size: int) -> str:
        """Pop an offset, with a guard that this many bytes are there, and return their address."""
        frame, (offset,) = self.frame, self.pop_ints(1)
        domain = load(ClassBoundMethod.domain, BOUND_METHOD)
        array = frame.temporary("i32", load(DomainData.domain_memory, domain))
        frame.guard(array)
        frame.guard(f"(i32.eqz {load(ByteArrayObjectData.borrow, array)})")
        end = f"(i64.add (i64.extend_i32_u {offset}) (i64.const {size}))"
        length = load(ByteArrayObjectData.bytes + Vec.len, array, "i64.load32_u")
        frame.guard(f"(i64.le_u {end} {length})")
        start = load(ByteArrayObjectData.bytes + Vec.ptr, array)
        return frame.temporary("i32", f"(i32.add {start} {offset})")

    Li8, Si8 = _loading(1, INT, "(i32.load8_u {})"), _storing(1, INT, "(i32.store8 {} {})")
    Li16, Si16 = _loading(2, INT, "(i32.load16_u {})"), _storing(2, INT, "(i32.store16 {} {})")
    Li32, Si32 = _loading(4, INT, "(i32.load {})"), _storing(4, INT, "(i32.store {} {})")
    Lf32 = _loading(4, NUMBER, "(f64.promote_f32 (f32.load {}))")
    Sf32 = _storing(4, NUMBER, "(f32.store {} (f32.demote_f64 {}))")
    Lf64, Sf64 = _loading(8, NUMBER, "(f64.load {})"), _storing(8, NUMBER, "(f64.store {} {})")
    Sxi1 = _on_ints("(i32.sub (i32.const 0) (i32.and {} (i32.const 1)))")
    Sxi8, Sxi16 = _on_ints("(i32.extend8_s {})"), _on_ints("(i32.extend16_s {})")

    # Calls.

    def _receiver(self, count: int) -> str:
        """Return the object that lies under a call's arguments."""
        if self.frame.method.has_handlers:  # Ruffle has to see what the callee throws
            raise Unusual
        if count < 2 and (self.op.top_types, self.op.under_types)[count] & ~(OBJECT | NOTHING):
            raise Unusual
        return self.frame.restrict(self.frame.peek(count), OBJECT).pointer()

    def _call(self, vtable: str, index: str, count: int, has_result: bool) -> None:
        """Call a method in a class's table. Its frame starts at the receiver, on our stack."""
        frame = self.frame
        frame.guard(f"(i32.lt_u {index} {load(VTableData.method_table + Slice.len, vtable)})")
        callee = frame.temporary("i32", _nth(load(VTableData.method_table, vtable), index))
        frame.flush()
        position, place = i32(frame.position()), frame.height - count - 1
        slot = load(MethodData.padding, load(ClassBoundMethod.method, callee), "i32.load16_u")
        arguments = f"{_address_of(place)} (i32.add {RECORD} {i32(CallRecord.SIZE)}) {i32(count)}"
        call = (
            f"(call_indirect (type $method) {arguments} (i32.add {slot} (global.get $first_slot)))"
        )
        finish = f"(call $finish_call {FRAME} {RECORD} {position} {i32(count)} (local.get $status))"
        frame.emit(
            f"(i32.store offset={CallRecord.SIZE + CallRecord.bound_method} {RECORD} {callee})"
        )
        frame.emit(
            rarely(
                f"(i32.ne (local.tee $status {call}) {i32(Status.FINISHED)})",
                f"(br_if $leave (local.tee $status {finish}))",
            )
        )
        del frame.stack[-count - 1 :]
        if has_result:
            frame.push(frame.home(place, ANY))

    def _vtable_of_receiver(self, count: int) -> str:
        return self.frame.temporary("i32", load(ScriptObjectData.vtable, self._receiver(count)))

    def _call_by_name(self, vtable: str, has_result: bool) -> None:
        name, kind = self.pointer(Op.second_operand), Avm2Property.Method
        self._call(
            vtable, self._member_index(vtable, name, kind, kind), self.op.operand, has_result
        )

    def CallMethod(self) -> None:
        count = self.op.second
        self._call(self._vtable_of_receiver(count), i32(self.op.operand), count, self.op.has_result)

    def CallProperty(self) -> None:
        self._call_by_name(self._vtable_of_receiver(self.op.operand), has_result=True)

    def CallPropVoid(self) -> None:
        self._call_by_name(self._vtable_of_receiver(self.op.operand), has_result=False)

    def CallSuper(self) -> None:
        frame, receiver = self.frame, self._receiver(self.op.operand)
        parent = frame.temporary("i32", load(ClassBoundMethod.super_class_obj, BOUND_METHOD))
        frame.guard(parent)
        frame.guard(f"(call $is_instance {receiver} {load(ClassObjectData.class_, parent)})")
        vtable = frame.temporary("i32", load(ClassObjectData.instance_vtable, parent))
        self._call_by_name(vtable, has_result=True)

    def CallNative(self) -> None:
        frame, function, count = self.frame, self.op.second, self.op.operand
        if NativeMethod.abs <= function <= NativeMethod.min and count in (1, 2):
            numbers, template = self.pop_numbers(count), _INLINE_MATH.get(function, "")
            frame.pop_as(OBJECT)
            if template.count("{}") != count:
                template = f"(call $call_math {{0}} {{{count - 1}}} {i32(count)} {i32(function)})"
            self.push_unboxed(NUMBER, template.format(*numbers))
        elif function in _LENGTHS and not count:
            (kind, field), owner = _LENGTHS[function], frame.pop_as(OBJECT)
            frame.guard(f"(i32.eq {owner.word()} {i32(kind)})")
            self.push_unboxed(INT, load(field, owner.pointer()))
            frame.guard(f"(i32.ge_s {frame.peek(0).word()} (i32.const 0))")
        elif function == NativeMethod.string_length and not count:
            meta = load(AvmStringRepr.meta, frame.pop_as(STRING).word())
            self.push_unboxed(INT, f"(i32.and {meta} (i32.const 0x7fffffff))")
        else:
            raise Unusual
        if not self.op.has_result:
            frame.pop()

    def _return(self, value: Value) -> None:
        finished = f"(local.set $status {i32(Status.FINISHED)})"
        self.frame.emit(f"{value.store(FRAME, 0)} {finished} (br $leave)")

    def ReturnValue(self) -> None:
        self._return(self.pop_coerced(self.op.operand))

    def ReturnVoid(self) -> None:
        zero, false = unboxed(INT, i32(0)), unboxed(BOOL, i32(0))
        results: dict[int, Value] = {ANY_TYPE: UNDEFINED_VALUE, BuiltinType.Void: UNDEFINED_VALUE}
        results |= dict.fromkeys((BuiltinType.Int, BuiltinType.Uint, BuiltinType.Number), zero)
        self._return((results | {BuiltinType.Boolean: false}).get(self.op.operand, NULL_VALUE))
