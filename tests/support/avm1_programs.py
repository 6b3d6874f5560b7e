"""Random ActionScript 1 programs, which trace all that they compute."""

import math
import random
import struct

from support.avm1 import action, compile_avm1, jump, push
from support.swf import avm1_movie

SET_UP = """
    def getter():
        trace('get')
        return this.x
    def setter(value):
        trace('set')
        this.x = value
    def watcher(name, old, value):
        trace('watch ' + name)
        return value + 1
    def counter():
        trace('valueOf')
        return 2
    def resolver(name): return name
    def leaving(): trace('unload')
    base = {'x': 1, 'y': 2, 'inherited': 3}
    plain = {'x': 0.5, 'Y': '7', '1': 4, 'a_name_of_more_than_16_letters': 5, 'é': 6}
    heir = {'y': 8, 'valueOf': counter}
    heir.__proto__ = base
    array = [1, 2, 3]
    x = 1; y = 'text'
    _root.createEmptyMovieClip('clip', 1)
    _root.createTextField('field', 2, 0, 0, 9, 9)
    field.variable = 'y'
    i = 0
    while i < 30:
        clip.createEmptyMovieClip('c' + i, i).x = i
        i += 1
    child = clip.c1
"""
OWNERS = ["base", "plain", "heir", "clip", "child", "field", "_root", "this"]
CHILDREN = ["c1", "c2", "C2", "c29", "new"]
NAMES = ["x", "x", "y", "Y", "inherited", "a_name_of_more_than_16_letters", "é", "É", "ж", ""]
KEYS = [*NAMES, *CHILDREN[:2], 1, "1", -0.0, 0.5, -1, 2.0**31, None, "_x", "_X"]
KEYS += ["_rotation", "_visible", "_totalframes", "_parent", "_level0", "_own", "toString"]
VARIABLES = [*NAMES, "plain.x", "clip:x", "/:y", "this", "THIS", "thistle", "missing"]
VARIABLES += ["_x", "_root", "_global", "c1", "Math"]
ARRAY_KEYS = [0, 1, 1, 2, 2, 4, "1", "length", "length", -1, 0.5]
ARRAY_VALUES = [0, 1, 2, 1.5, "3", "1", None, -1]  # they may become its length
NUMBERS = [0, 1, 2, -1, 2**31 - 1, -(2**31), -0.0, 0.5, 2.0**32, 1e308, 5e-324, math.nan, math.inf]
OTHERS = ["", "3", "x", True, False, None]
POOL = sorted(
    {
        each
        for each in (*OWNERS, *CHILDREN, *KEYS, *VARIABLES, "array", "length")
        if isinstance(each, str)
    }
)

POP, DUPLICATE, SWAP, TRACE, NOT, TYPE_OF, DIVIDE, THROW = (
    bytes([each]) for each in b"\x17\x4c\x4d\x26\x12\x44\x0d\x2a"
)
GET_VARIABLE, SET_VARIABLE, DEFINE_LOCAL, GET_MEMBER, SET_MEMBER, DELETE = (
    bytes([each]) for each in b"\x1c\x1d\x3c\x4e\x4f\x3a"
)
CALL_FUNCTION, CALL_METHOD, INCREMENT, LESS = b"\x3d", b"\x52", b"\x50", b"\x48"
GET_PROPERTY, SET_PROPERTY = b"\x22", b"\x23"
UNARY = b"\x12\x12\x50\x51\x4a\x18"
BINARY = b"\x47\x47\x0b\x0c\x0d\x3f\x48\x49\x49\x66\x67\x60\x61\x63\x64"
# Its reciprocal tells 0 from -0.
SHOW = DUPLICATE + TYPE_OF + TRACE + DUPLICATE + TRACE + push(1) + SWAP + DIVIDE + TRACE


class Generator:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def push(self, *values):
        """One action for them all, in any of the encodings that a value has."""
        items = b""
        for value in values:
            if isinstance(value, str) and value in POOL and self.chance.random() < 0.9:
                items += self.pick(
                    [
                        struct.pack("<BB", 8, POOL.index(value)),
                        struct.pack("<BH", 9, POOL.index(value)),
                    ]
                )
            elif type(value) is int:
                items += struct.pack("<Bi", 7, value)
            else:
                items += self.pick([b"\2", b"\3"]) if value is None else push(value)[3:]
        return action(0x96, items)

    def get(self, name):
        return self.push(name) + GET_VARIABLE

    def register(self):
        return bytes([self.pick([0, 1, 2, 3, 7])])

    def member(self):
        if self.chance.random() < 0.3:
            return self.get("array") + self.push(self.pick(ARRAY_KEYS)), self.push(
                self.pick(ARRAY_VALUES)
            )
        return self.get(self.pick(OWNERS)) + self.push(self.pick(KEYS)), self.value(
            self.pick([0, 1])
        )

    def property(self):
        return self.push(self.pick(["", "", "clip"]), self.pick([0, 0, 1.5, 4, 7, 10, 22, -0.5]))

    def child(self):
        return self.get("clip") + self.push(self.pick(CHILDREN)) + GET_MEMBER

    def value(self, depth):
        pick, depth = self.pick, depth - 1
        if depth >= 0:
            if self.chance.random() < 0.3:
                return self.value(depth) + bytes([pick(UNARY)])
            return (
                self.value(depth)
                + pick([self.value(depth)] * 5 + [DUPLICATE])
                + bytes([pick(BINARY)])
            )
        match pick(range(10)):
            case 0:
                return self.push(pick(OTHERS))
            case 1:
                return pick([self.get(pick(OWNERS)), self.child()])
            case 2:
                return pick([self.get(pick(VARIABLES))] * 3 + [self.property() + GET_PROPERTY])
            case 3:
                return action(0x96, b"\4" + self.register())
            case 4 | 5:
                return self.member()[0] + GET_MEMBER
        return (
            self.push(pick(OTHERS), pick(NUMBERS)) + SWAP + POP
            if pick(range(4)) == 0
            else self.push(pick(NUMBERS))
        )

    def call(self, owner, name, *arguments):
        return (
            b"".join(reversed(arguments))
            + self.push(len(arguments))
            + owner
            + push(name)
            + CALL_METHOD
            + POP
        )

    def change_of_rules(self):
        pick, get = self.pick, self.get
        owner, key = get(pick([*OWNERS, "array"])), self.push(pick([*NAMES, "1", "length"]))
        return pick(
            [
                self.call(owner, "watch", key, get("watcher")),
                self.call(owner, "unwatch", key),
                self.call(
                    owner,
                    "addProperty",
                    self.push(pick(["y", "1", "é"])),
                    get("getter"),
                    pick([get("setter"), push(None)]),
                ),
                self.call(
                    get("_global"),
                    "ASSetPropFlags",
                    owner,
                    key,
                    self.push(pick([1, 4, 128, 0x1000, 0x4000])),
                ),
                get(pick(["plain", "heir", "array"]))
                + push("__proto__")
                + pick([get("base"), push(None)])
                + SET_MEMBER,
                owner + push("__resolve") + get("resolver") + SET_MEMBER,
                self.member()[0] + DELETE + POP,
                self.call(get("array"), pick(["push", "pop", "shift", "reverse"]), self.push(7)),
            ]
        )

    def change_of_clips(self):
        name, depth = self.push(self.pick(CHILDREN)), self.push(self.pick([-5, 1, 2, 29, 40]))
        return self.pick(
            [
                self.call(self.get("clip"), "createEmptyMovieClip", name, depth),
                self.call(self.child(), "duplicateMovieClip", name, depth),
                self.call(self.child(), "swapDepths", depth),
                self.call(self.child(), "removeMovieClip"),
                self.child() + push("_name") + name + SET_MEMBER,
                self.child() + push("onUnload") + self.get("leaving") + SET_MEMBER,
                push("child") + self.child() + SET_VARIABLE,
            ]
        ) + b"".join(self.call(self.child(), "getDepth")[:-1] + TRACE for _ in range(3))

    def statement(self, depth):
        pick = self.pick
        match pick(range(15 if depth else 10)):
            case 0 | 1 | 2:
                stores = [self.member() for _ in range(3)]
                return (
                    b"".join(place + value + SET_MEMBER for place, value in stores)
                    + self.get("array")
                    + TRACE
                )
            case 3:
                name = self.push(pick([*NAMES, "_x", "missing"]))
                store = name + self.value(1) + pick([SET_VARIABLE, DEFINE_LOCAL])
                return pick([store] * 4 + [self.property() + self.value(0) + SET_PROPERTY])
            case 4:
                return self.value(1) + action(0x87, self.register()) + POP
            case 5:
                return self.change_of_rules()
            case 6:
                return self.change_of_clips()
            case 10:
                body = self.block(depth - 1)
                return self.value(1) + jump(len(body), conditional=True) + body
            case 11:  # the count is on the stack
                body = self.block(depth - 1) + INCREMENT + DUPLICATE + self.push(2) + LESS
                return self.push(0) + body + jump(-len(body) - 5, conditional=True) + POP
            case 12:
                body = self.block(depth - 1)
                return (
                    self.get(pick([*OWNERS, "array"]))
                    + action(0x94, struct.pack("<H", len(body)))
                    + body
                )
            case 13:
                body, handler = self.block(depth - 1) + self.value(0) + THROW, self.get("x") + SHOW
                return (
                    action(0x8F, struct.pack("<BHHH", 1, len(body), len(handler), 0) + b"x\0")
                    + body
                    + handler
                )
            case 14:
                return self.call(
                    self.function(self.block(depth - 1)),
                    "call",
                    self.get(pick(OWNERS)),
                    self.value(0),
                )
        return self.value(pick([0, 1, 2])) + SHOW

    def function(self, body):
        """It takes x, and has registers of its own or does not."""
        size = struct.pack("<H", len(body))
        with_registers = action(
            0x8E, struct.pack("<xHBHB", 1, 4, 0, self.pick([0, 1])) + b"x\0" + size
        )
        return self.pick([with_registers, with_registers, action(0x9B, b"\0\1\0x\0" + size)]) + body

    def block(self, depth, length=4):
        return b"".join(self.statement(depth) for _ in range(length))


def avm1_program(seed):
    """It has two frames, and traces "done" at the end of each."""
    generator, version = Generator(seed), [8, 6, 7, 8, 5][seed % 5]
    pool = action(
        0x88, struct.pack("<H", len(POOL)) + b"".join(each.encode() + b"\0" for each in POOL)
    )
    first, second = (pool + generator.block(2, 30) + push("done") + TRACE + b"\0" for _ in range(2))
    return avm1_movie(compile_avm1(SET_UP, version)[:-1] + first, second, version=version)
