"""Look-ups in the module's constants and its table, for the expressions of patterns."""

import itertools
import re

from flashgym.flash.engine import wasm
from support.layout import ops
from support.layout.instructions import signed
from support.layout.listing import written
from support.layout.ruffle import ruffle

# Flash's codes of the keys, by Ruffle's names.
KEY_CODES = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Pause": 19,
    "CapsLock": 20,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "Insert": 45,
    "Delete": 46,
    **{f"F{number}": 111 + number for number in range(1, 16)},
    "NumLock": 144,
    "ScrollLock": 145,
}
MATH_FUNCTIONS = [
    *("abs", "acos", "asin", "atan", "ceil", "cos", "exp", "floor", "log", "round"),
    *("sin", "sqrt", "tan", "atan2", "pow", "max", "min"),
]


def _index(items, item):
    if item not in items:
        raise LookupError(f"{item} is not among {items}")
    return items.index(item)


def word(address):
    return ruffle().word(address)


def stack_top():
    return ruffle().stack_top


def frame_size(name):
    """Return the most that a function, or one inlined in it, takes from the stack's pointer."""
    taking = rb"\x23\0\x41([\x80-\xff]*[\0-\x7f])\x6b"  # global.get 0, i32.const, i32.sub
    sizes = re.findall(taking, ruffle().named(name)[0].body)
    return max(signed(wasm.ByteReader(each)) for each in sizes)


def method(vtable, name):
    """Return the offset in a vtable of the first function that has this name."""
    for offset in range(0, 200, 4):
        if ruffle().table.get(word(vtable + offset), "").endswith(name):
            return offset
    raise LookupError(f"the vtable at {vtable} has no {name}")


def text_index(pointers, lengths, text):
    """Return the first place of a text in a table of pointers and a table of lengths."""
    texts = [ruffle().text_at(word(pointers + 4 * i), word(lengths + 4 * i)) for i in range(32)]
    return _index(texts, text)


def key_index(table, count, name):
    """Return the first place of a key in a table of Flash's codes."""
    return _index([word(table + 4 * i) for i in range(count)], KEY_CODES[name])


def any_bits(table, count):
    """Return the bits that are set anywhere in a table of 16-bit masks."""
    masks = [word(table + 2 * i) & 0xFFFF for i in range(count)]
    return sum(1 << bit for bit in range(16) if any(mask >> bit & 1 for mask in masks))


def table_place(name):
    """Return the place of the only function in the table that has this name."""
    places = [place for place, each in ruffle().table.items() if each == name]
    if len(places) != 1:
        raise LookupError(f"the places of {name} in the table are {places}")
    return places[0]


def math_place(name):
    """Return the place of a function of AVM2's Math. Number has shorter runs of the same names.

    The compiler takes everything from `abs` to `min` to be pure, so that must be MATH_FUNCTIONS.
    """
    table = ruffle().table
    runs = itertools.groupby(table, lambda place: table[place].startswith("math::"))
    places = max((list(run) for is_math, run in runs if is_math), key=len)
    names = [table[place].removeprefix("math::") for place in places]
    if names != [*MATH_FUNCTIONS, "random"]:
        raise LookupError(f"Math's functions in the table are {names}")
    return places[_index(names, name)]


def op_tag(code):
    """Return the tag of the `Op` that an instruction with this code in the file becomes."""
    return ops.tag_of_code(code)


def debug_field(name, field):
    """Return a field's offset from `Debug` of a struct so large that it passes two arrays."""
    text = written(ruffle().listings(f"<&{name} as Debug>::fmt")[0])
    names, count, values = map(int, re.search(r'",(\d+),(\d+),sp\+(\d+),', text).groups())
    fields = [ruffle().text_at(word(names + 8 * i), word(names + 8 * i + 4)) for i in range(count)]
    stores = dict(re.findall(r"\[(sp\+\d+)\]=([^;]*)", text))
    value = stores[f"sp+{values + 8 * _index(fields, field)}"]
    return int(stores.get(value, value).removeprefix("[a0+0]") or 0)  # the last is by reference
