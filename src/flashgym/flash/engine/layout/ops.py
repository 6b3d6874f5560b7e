"""The instructions of AVM2."""

from flashgym.flash.engine.layout.structure import structure


@structure
class Op:
    """An AVM2 instruction, as Ruffle's verifier leaves it.

    One with a name or a function and a number of arguments has that number as its first operand.
    """

    tag = 0
    push_return_value = 1  # of CallMethod and CallNative
    operand = 4
    second_operand = 8  # or a double
    SIZE = 16

    Add = 0
    AddI = 1
    ApplyType = 2
    AsType = 3
    AsTypeLate = 4
    BitAnd = 5
    BitNot = 6
    BitOr = 7
    BitXor = 8
    Bkpt = 9
    BkptLine = 10
    Call = 11
    CallMethod = 12
    CallNative = 13
    CallProperty = 14
    CallPropLex = 15
    CallPropVoid = 16
    CallStatic = 17
    CallSuper = 18
    CheckFilter = 19
    Coerce = 20
    CoerceSwapPop = 21
    CoerceA = 22
    CoerceB = 23
    CoerceD = 24
    CoerceDSwapPop = 25
    CoerceI = 26
    CoerceISwapPop = 27
    CoerceO = 28
    CoerceS = 29
    CoerceU = 30
    CoerceUSwapPop = 31
    Construct = 32
    ConstructProp = 33
    ConstructSlot = 34
    ConstructSuper = 35
    ConvertO = 36
    ConvertS = 37
    Debug = 38
    DebugFile = 39
    DebugLine = 40
    DecLocal = 41
    DecLocalI = 42
    Decrement = 43
    DecrementI = 44
    DeleteProperty = 45
    Divide = 46
    Dup = 47
    Dxns = 48
    DxnsLate = 49
    Equals = 50
    EscXAttr = 51
    EscXElem = 52
    FindDef = 53
    FindProperty = 54
    FindPropStrict = 55
    GetDescendants = 56
    GetLocal = 57
    GetOuterScope = 58
    GetPropertyStatic = 59
    GetPropertyFast = 60
    GetPropertySlow = 61
    GetScopeObject = 62
    GetScriptGlobals = 63
    GetSlot = 64
    GetSuper = 65
    GreaterEquals = 66
    GreaterThan = 67
    HasNext = 68
    HasNext2 = 69
    IfFalse = 70
    IfTrue = 71
    In = 72
    IncLocal = 73
    IncLocalI = 74
    Increment = 75
    IncrementI = 76
    InitProperty = 77
    InstanceOf = 78
    IsType = 79
    IsTypeLate = 80
    Jump = 81
    Kill = 82
    LessEquals = 83
    LessThan = 84
    Lf32 = 85
    Lf64 = 86
    Li16 = 87
    Li32 = 88
    Li8 = 89
    LookupSwitch = 90
    LShift = 91
    Modulo = 92
    Multiply = 93
    MultiplyI = 94
    Negate = 95
    NegateI = 96
    NewActivation = 97
    NewArray = 98
    NewCatch = 99
    NewClass = 100
    NewFunction = 101
    NewObject = 102
    NextName = 103
    NextValue = 104
    Nop = 105
    Not = 106
    Pop = 107
    PopJump = 108
    PopScope = 109
    PushDouble = 110
    PushFalse = 111
    PushInt = 112
    PushNamespace = 113
    PushNull = 114
    PushScope = 115
    PushString = 116
    PushTrue = 117
    PushUint = 118
    PushUndefined = 119
    PushWith = 120
    ReturnValue = 121
    ReturnVoid = 122
    RShift = 123
    SetGlobalSlot = 124
    SetLocal = 125
    SetPropertyStatic = 126
    SetPropertyFast = 127
    SetPropertySlow = 128
    SetSlot = 129
    SetSlotCoerceI = 130
    SetSlotNoCoerce = 131
    SetSuper = 132
    Sf32 = 133
    Sf64 = 134
    Si16 = 135
    Si32 = 136
    Si8 = 137
    StrictEquals = 138
    StoreLocal = 139
    Subtract = 140
    SubtractI = 141
    Swap = 142
    Sxi1 = 143
    Sxi16 = 144
    Sxi8 = 145
    Throw = 146
    TypeOf = 147
    Timestamp = 148
    URShift = 149


@structure
class LookupSwitch:
    case_offsets = 0  # a Slice
    default_offset = 8
