"""The keys of a US keyboard by X's keysyms, which VNC clients send."""

_NAMES = {
    0x20: "Space", 0xFF08: "Backspace", 0xFF09: "Tab", 0xFF0D: "Enter", 0xFF13: "Pause",
    0xFF14: "ScrollLock", 0xFF1B: "Escape", 0xFF63: "Insert", 0xFF7F: "NumLock", 0xFFFF: "Delete",
    0xFFE1: "Shift", 0xFFE2: "Shift", 0xFFE3: "Control", 0xFFE4: "Control", 0xFFE5: "CapsLock",
    0xFFE9: "Alt", 0xFFEA: "Alt", 0xFF8D: "NumpadEnter", 0xFFAA: "NumpadMultiply",
    0xFFAB: "NumpadAdd", 0xFFAD: "NumpadSubtract", 0xFFAE: "NumpadDecimal", 0xFFAF: "NumpadDivide",
    0xFF9E: "Insert", 0xFF9F: "Delete",
}  # fmt: skip
_NAVIGATION = "Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown", "PageUp", "PageDown", "End"
_NAMES |= dict(enumerate(_NAVIGATION, 0xFF50))
_NAMES |= dict(enumerate(_NAVIGATION, 0xFF95))  # on the number pad, without Num Lock
_NAMES |= {0xFFB0 + digit: f"Numpad{digit}" for digit in range(10)}
_NAMES |= {0xFFBD + number: f"F{number}" for number in range(1, 16)}
_SHIFTED = dict(zip(b')!@#$%^&*(~_+{}|:"<>?', "0123456789`-=[]\\;',./", strict=True))
_SHIFTED[0xFE20] = "Tab"


def keys_of(keysym: int) -> tuple[str, ...]:
    """Return the key that gives a keysym, and then Shift if it takes that; or nothing."""
    if keysym in _SHIFTED:
        return _SHIFTED[keysym], "Shift"
    name = _NAMES.get(keysym) or (chr(keysym).upper() if keysym < 0x7F else "")
    return (name,) if name else ()
