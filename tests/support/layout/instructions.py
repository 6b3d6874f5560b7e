"""Decodes the instructions of a WebAssembly function."""

import struct

from flashgym.flash.engine.wasm import ByteReader

_COMPARISONS = "== != < < > > <= <= >= >="
_FLOAT_COMPARISONS = "== != < > <= >="
_ARITHMETIC = "+ - * / / % % & | ^ << >> >> rotl rotr"
_FLOAT_ARITHMETIC = "+ - * / min max copysign"
BINARY = {
    first + i: symbol
    for first, symbols in [
        (0x46, _COMPARISONS),
        (0x51, _COMPARISONS),
        (0x5B, _FLOAT_COMPARISONS),
        (0x61, _FLOAT_COMPARISONS),
        (0x6A, _ARITHMETIC),
        (0x7C, _ARITHMETIC),
        (0x92, _FLOAT_ARITHMETIC),
        (0xA0, _FLOAT_ARITHMETIC),
    ]
    for i, symbol in enumerate(symbols.split())
}
# The suffix of each load and store: none for a word, then byte, half, quad, float and double.
_LOADS = dict(enumerate(["", *"qfdbbhhbbhh", "", ""], 0x28))
_STORES = dict(enumerate(["", *"qfdbhbh", ""], 0x36))
_PLAIN = {0: "trap", 1: "nop", 5: "else", 11: "end", 15: "return", 26: "drop", 27: "select"}
_INDEXED = {
    2: "block",
    3: "loop",
    4: "if",
    12: "br",
    13: "br_if",
    16: "call",
    32: "get",
    33: "set",
    34: "tee",
    35: "global",
    36: "set_global",
}
_UNARY_VECTORS = {
    *range(15, 21),
    *(77, 83, 94, 95, 96, 97, 98, 99, 100, 103, 104, 105, 106, 116, 117, 122, 148),
    *range(124, 130),
    *(131, 132, 160, 161, 163, 164, 192, 193, 195, 196, 224, 225, 227, 236, 237, 239),
    *(first + i for first in (135, 167, 199) for i in range(4)),
    *range(248, 256),
}


def signed(reader):
    start = reader.position
    value = reader.number()
    bits = 7 * (reader.position - start)
    return value - (value >> (bits - 1) << bits)


def _offset(reader):
    reader.number()  # the alignment
    return reader.number()


def _vector_instruction(reader):
    code = reader.number()
    if code <= 10 or code in (92, 93):
        return "load", ("v", _offset(reader))
    if code == 11:
        return "store", ("v", _offset(reader))
    if code == 12:
        return "const", f"v128({','.join(map(str, struct.unpack('<4i', reader.take(16))))})"
    if 84 <= code <= 91:
        offset, _ = _offset(reader), reader.take(1)
        return ("load_lane", offset) if code < 88 else ("store", ("v", offset))
    reader.take(16 if code == 13 else 21 <= code <= 34)
    is_unary = code in _UNARY_VECTORS or code in (21, 22, 24, 25, 27, 29, 31, 33)
    return "other", ("simd", 1 if is_unary else 3 if code == 82 else 2)


def _instruction(reader):
    (code,) = reader.take(1)
    if code in _INDEXED:
        return _INDEXED[code], reader.number()
    if code in _PLAIN:
        return _PLAIN[code], None
    if code in _LOADS:
        return "load", (_LOADS[code], _offset(reader))
    if code in _STORES:
        return "store", (_STORES[code], _offset(reader))
    if code in BINARY:
        return "binary", BINARY[code]
    match code:
        case 0x41 | 0x42:
            return "const", signed(reader)
        case 0x43:
            return "const", str(*struct.unpack("<f", reader.take(4)))
        case 0x44:
            return "const", str(*struct.unpack("<d", reader.take(8)))
        case 0x0E:
            return "br_table", [*reader.vector(ByteReader.number), reader.number()]
        case 0x11:
            return "call_indirect", (reader.number(), reader.number())[0]
        case 0x3F | 0x40:
            reader.number()
            return "other", ("memory", code - 0x3F)
        case 0x45 | 0x50:
            return "other", ("!", 1)
        case 0x8C | 0x9A | 0xC0 | 0xC1:
            return "other", ({0xC0: "extend8", 0xC1: "extend16"}.get(code, "neg"), 1)
        case _ if 0x67 <= code <= 0xC4:
            return "nop", None  # conversions and the like, which move no data
        case 0xFC:
            code = reader.number()
            if code < 8:
                return "nop", None
            reader.take({10: 2, 11: 1}[code])
            return "bulk", "copy" if code == 10 else "fill"
        case 0xFD:
            return _vector_instruction(reader)
    raise NotImplementedError(f"The opcode {code:#x} is unknown")


def decode(body):
    """Return a function's instructions, each as a kind and an argument."""
    reader = ByteReader(body)
    reader.vector(lambda each: (each.number(), each.take(1)))  # the locals
    instructions = []
    while not reader.at_end():
        instructions.append(_instruction(reader))
    return instructions
