"""The instructions of AVM2."""

from flashgym.flash.engine.layout.structure import structure


@structure
class Op:
    """An AVM2 instruction, as Ruffle's verifier leaves it."""

    tag = 0
    push_return_value = 1  # of the calls
    operand = 4  # an index, an offset, a class, a constant, or a CallNative's number of arguments
    second_operand = 8  # a double, a CallMethod's number of arguments, or a CallNative's function
    SIZE = 16

    Add = 0
    AddI = 1
    BitAnd = 5
    BitNot = 6
    BitOr = 7
    BitXor = 8
    CallMethod = 12
    CallNative = 13
    Coerce = 20
    CoerceB = 23
    CoerceD = 24
    CoerceDSwapPop = 25
    CoerceI = 26
    CoerceISwapPop = 27
    CoerceU = 30
    CoerceUSwapPop = 31
    Decrement = 43
    DecrementI = 44
    Divide = 46
    Dup = 47
    Equals = 50
    GetLocal = 57
    GetOuterScope = 58
    GetPropertyFast = 60
    GetScriptGlobals = 63
    GetSlot = 64
    GreaterEquals = 66
    GreaterThan = 67
    IfFalse = 70  # the patches rely on its being even, with IfTrue next
    IfTrue = 71
    IncLocalI = 74
    Increment = 75
    IncrementI = 76
    Jump = 81
    Kill = 82
    LessEquals = 83
    LessThan = 84
    LookupSwitch = 90
    LShift = 91
    Multiply = 93
    Negate = 95
    Nop = 105
    Not = 106
    Pop = 107
    PopJump = 108
    PushDouble = 110
    PushFalse = 111
    PushInt = 112
    PushNull = 114
    PushString = 116
    PushTrue = 117
    PushUndefined = 119
    ReturnValue = 121
    ReturnVoid = 122
    RShift = 123
    SetLocal = 125
    SetPropertyFast = 127
    SetSlot = 129
    SetSlotCoerceI = 130
    SetSlotNoCoerce = 131
    StrictEquals = 138
    StoreLocal = 139
    Subtract = 140
    SubtractI = 141
    Swap = 142


@structure
class LookupSwitch:
    case_offsets = 0  # a Slice
    default_offset = 8
