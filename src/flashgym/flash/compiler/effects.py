"""What each instruction that Ruffle may run for compiled code does to the stack and the locals."""

from flashgym.flash.compiler.method import Instruction, Uncompilable
from flashgym.flash.compiler.values import ANY, BOOL, INT, NULL, NUMBER, NUMERIC, OBJECT, STRING

_NO_RESULT = 0
_EFFECTS = {
    name: (pops, result)
    for pops, result, names in [
        (0, _NO_RESULT, "PopScope DecLocal DecLocalI IncLocal IncLocalI"),
        (0, ANY, "FindDef FindProperty FindPropStrict GetOuterScope GetScopeObject"),
        (0, OBJECT, "GetScriptGlobals NewActivation NewArray NewCatch NewFunction NewObject"),
        (0, OBJECT, "PushNamespace"),
        (0, BOOL, "HasNext2"),
        (1, _NO_RESULT, "CallPropVoid ConstructSuper PushScope PushWith SetGlobalSlot Throw"),
        (1, _NO_RESULT, "ReturnValue"),
        (1, ANY, "ApplyType AsType CallMethod CallNative CallProperty CallPropLex CallStatic"),
        (1, ANY, "CallSuper CheckFilter Coerce CoerceO Construct ConstructProp ConstructSlot"),
        (1, ANY, "ConvertO GetDescendants GetPropertyFast GetPropertySlow GetPropertyStatic"),
        (1, ANY, "GetSlot GetSuper NewClass"),
        (1, BOOL, "CoerceB DeleteProperty IsType Not"),
        (1, INT, "BitNot CoerceI DecrementI IncrementI NegateI Sxi1 Sxi8 Sxi16"),
        (1, NUMBER, "CoerceD Negate"),
        (1, NUMERIC, "CoerceU Decrement Increment Lf32 Lf64 Li8 Li16 Li32"),
        (1, STRING, "ConvertS EscXAttr EscXElem TypeOf"),
        (1, STRING | NULL, "CoerceS"),
        (2, _NO_RESULT, "InitProperty SetPropertyFast SetPropertySlow SetPropertyStatic SetSuper"),
        (2, _NO_RESULT, "SetSlot SetSlotCoerceI SetSlotNoCoerce Sf32 Sf64 Si8 Si16 Si32"),
        (2, ANY, "Add AsTypeLate Call CoerceSwapPop HasNext NextName NextValue"),
        (2, BOOL, "Equals GreaterEquals GreaterThan In InstanceOf IsTypeLate LessEquals LessThan"),
        (2, BOOL, "StrictEquals"),
        (2, INT, "AddI BitAnd BitOr BitXor CoerceISwapPop LShift MultiplyI RShift SubtractI"),
        (2, NUMBER, "CoerceDSwapPop Modulo"),
        (2, NUMERIC, "CoerceUSwapPop Divide Multiply Subtract URShift"),
    ]
    for name in names.split()
}
_VALUES_AN_ARGUMENT = {"NewObject": 2, "NewArray": 1, "ApplyType": 1}
_VALUES_AN_ARGUMENT |= {name: 1 for name in _EFFECTS if name.startswith(("Call", "Construct"))}
_COUNTED_SECOND = {"CallMethod", "ConstructSlot"}
_WITHOUT_NAME = {*_COUNTED_SECOND, "CallNative", "HasNext2"}


def can_fall_back(instruction: Instruction) -> bool:
    """Whether Ruffle may have to run an instruction. The fast code of the others has no guard."""
    return instruction.name in _EFFECTS


def stack_effect(instruction: Instruction) -> tuple[int, int]:
    """Return how many values an instruction pops, and the types of its result, or 0."""
    name = instruction.name
    if name not in _EFFECTS:
        raise Uncompilable(f"it has the instruction {name}")
    pops, result = _EFFECTS[name]
    count = instruction.second if name in _COUNTED_SECOND else instruction.operand
    pops += count * _VALUES_AN_ARGUMENT.get(name, 0)
    if name not in _WITHOUT_NAME:
        pops += instruction.second.bit_count()  # the parts of its name that are on the stack
    if name in ("CallMethod", "CallNative") and not instruction.has_result:
        result = _NO_RESULT
    return pops, result


def changed_locals(instruction: Instruction) -> dict[int, int]:
    """Return the types that an instruction may leave in locals, by their numbers."""
    match instruction.name:
        case "HasNext2":
            return {instruction.operand: ANY, instruction.second: ANY}
        case "IncLocal" | "DecLocal":
            return {instruction.operand: NUMBER}
        case "IncLocalI" | "DecLocalI":
            return {instruction.operand: INT}
    return {}
