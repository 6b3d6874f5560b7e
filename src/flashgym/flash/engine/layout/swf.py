"""AVM1's actions, which are read straight from the movie. The SWF format fixes these numbers."""

from flashgym.flash.engine.layout.structure import structure


@structure
class SwfAction:
    length = 1  # of the payload, in actions from 0x80 on
    payload = 3

    Subtract = 0x0B
    Multiply = 0x0C
    Divide = 0x0D
    Not = 0x12
    Pop = 0x17
    ToInteger = 0x18
    GetVariable = 0x1C
    SetVariable = 0x1D
    GetProperty = 0x22
    SetProperty = 0x23
    DefineLocal = 0x3C
    Modulo = 0x3F
    Add2 = 0x47
    Less2 = 0x48
    Equals2 = 0x49
    ToNumber = 0x4A
    PushDuplicate = 0x4C
    GetMember = 0x4E
    SetMember = 0x4F
    Increment = 0x50
    Decrement = 0x51
    BitAnd = 0x60
    BitOr = 0x61
    BitLShift = 0x63
    BitRShift = 0x64
    StrictEquals = 0x66
    Greater = 0x67
    StoreRegister = 0x87
    ConstantPool = 0x88
    Push = 0x96
    Jump = 0x99
    If = 0x9D


@structure
class PushItem:
    """One of the values of a Push."""

    value = 1

    String = 0
    Float = 1
    Null = 2
    Undefined = 3
    Register = 4
    Bool = 5
    Double = 6
    Int = 7
    Constant8 = 8
    Constant16 = 9
