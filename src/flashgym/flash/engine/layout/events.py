"""The events of the keyboard and the mouse."""

from flashgym.flash.engine.layout.structure import structure


@structure
class PlayerEvent:
    MouseDown = 0
    KeyDown = 2
    KeyUp = 3
    MouseMove = 4
    MouseUp = 5
    MouseLeave = 7
    MouseWheel = 8
    TextInput = 11
    TextControl = 12
    FocusGained = 14


@structure
class MouseWheelDelta:
    Lines = 0


@structure
class KeyLocation:
    Numpad = 3


@structure
class LogicalKey:
    Character = 1
    Named = 2


@structure
class NamedKey:
    Alt, CapsLock, Control, Shift, Enter, Tab = 0, 2, 3, 9, 12, 13
    ArrowDown, ArrowLeft, ArrowRight, ArrowUp = 14, 15, 16, 17
    End, Home, PageDown, PageUp = 18, 19, 20, 21
    Backspace, Delete, Insert, Escape, Pause = 22, 27, 30, 35, 36
    F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12 = range(42, 54)
    F13, F14, F15 = range(54, 57)
    NumLock, ScrollLock = 7, 8


@structure
class TextControlCode:
    MoveLeft, MoveLeftLine, MoveRight, MoveRightLine = 0, 2, 4, 6
    Backspace, Enter, Delete = 20, 22, 23


@structure
class MouseButton:
    Left, Right, Middle = 1, 2, 3
