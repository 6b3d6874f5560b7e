"""Find the loops in a function's code."""

import re

from flashgym.flash.engine.wasm import ByteReader, split_locals

_LOOP, _BRANCH_TABLE = 0x03, 0x0E
# Any run of instructions but those two, by the immediates that they take. N is a number.
_OTHERS = re.compile(
    rb"""(?:
        [\x02\x04\x0c\x0d\x10\x12\x20-\x26\x3f-\x42] N
      | [\x00\x01\x05\x0b\x0f\x1a\x1b\x45-\xc4]
      | [\x11\x13\x28-\x3e] N N
      | \x43 .{4} | \x44 .{8} | \x1c ..
      | \xfc (?: [\x00-\x07] | \x0a N N | \x0b N )
      | \xfd (?: [\x00-\x0b\x5c\x5d] N N | [\x0c\x0d] .{16} | [\x15-\x22] .
               | [\x54-\x5b] N N . | N )
    )*+""".replace(b"N", rb"[\x80-\xff]*+[\x00-\x7f]"),
    re.VERBOSE | re.DOTALL,
)


def start_loops_with(body: bytes, code: bytes) -> bytes:
    """Put some instructions at the top of every loop in a function's body."""
    reader, starts = ByteReader(body, len(split_locals(body)[0])), [0]
    while True:
        others = _OTHERS.match(body, reader.position)
        assert others
        reader.position = others.end()
        if reader.at_end():
            return code.join(body[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True))
        (opcode,) = reader.take(1)
        if opcode == _BRANCH_TABLE:
            reader.vector(ByteReader.number)
        elif opcode != _LOOP:
            raise SyntaxError(f"Unknown instruction {opcode:#x}")
        reader.number()  # the default branch, or the loop's type
        if opcode == _LOOP:
            starts.append(reader.position)
