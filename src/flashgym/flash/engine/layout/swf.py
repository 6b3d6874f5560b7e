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
    GetVariable = 0x1C
    Add2 = 0x47
    Less2 = 0x48
    Equals2 = 0x49
    PushDuplicate = 0x4C
    GetMember = 0x4E
    SetMember = 0x4F
    Increment = 0x50
    Decrement = 0x51
    Greater = 0x67
    StoreRegister = 0x87
    Push = 0x96
    Jump = 0x99
    If = 0x9D


@structure
class PushItem:
    """One of the values of a Push."""

    value = 1

    Null = 2
    Undefined = 3
    Register = 4
    Bool = 5
    Double = 6
    Int = 7
    Constant8 = 8
    Constant16 = 9
