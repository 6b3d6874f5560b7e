"""Assemble AVM2 bytecode, for instructions that Haxe does not emit, or emits only in set patterns.

Code is text such as "getlocal 1; iftrue end; pushint 5; pop; end:; returnvoid". A name is public
unless it is written "package::name". "*" is any type, "[]" a name on the stack, and "<int>" a Vector.
"""

import struct
from dataclasses import dataclass, field


def _table(text):
    return {name: int(code, 16) for name, code in (each.split("=") for each in text.split())}


PLAIN = _table("""
    nop=02 throw=03 kill=08 label=09 popscope=1d pushnull=20 pushundefined=21 pushtrue=26 pushfalse=27
    pop=29 dup=2a swap=2b pushscope=30 construct=42 returnvoid=47 returnvalue=48 constructsuper=49
    applytype=53 newobject=55 newarray=56 newclass=58 getlocal=62 setlocal=63 getscopeobject=65
    getouterscope=67 convert_s=70 convert_i=73 convert_u=74 convert_d=75 convert_b=76 coerce_a=82
    coerce_s=85 negate=90 increment=91 inclocal=92 decrement=93 typeof=95 not=96 bitnot=97 add=a0
    subtract=a1 multiply=a2 divide=a3 modulo=a4 lshift=a5 rshift=a6 urshift=a7 bitand=a8 bitor=a9
    bitxor=aa equals=ab strictequals=ac lessthan=ad lessequals=ae greaterthan=af greaterequals=b0
    increment_i=c0 decrement_i=c1 inclocal_i=c2 declocal_i=c3 negate_i=c4 add_i=c5 subtract_i=c6
    multiply_i=c7 declocal=94 coerce_o=89 hasnext2=32 nextvalue=23 call=41 astypelate=87
    istypelate=b3 in=b4
""")
NAMED = _table("""
    callproperty=46 constructprop=4a callpropvoid=4f findpropstrict=5d getlex=60 setproperty=61
    getproperty=66 initproperty=68 deleteproperty=6a coerce=80 callsuper=45 getsuper=04 astype=86
    istype=b2
""")
BRANCHES = _table("""
    ifnlt=0c ifnle=0d ifngt=0e ifnge=0f jump=10 iftrue=11 iffalse=12 ifeq=13 ifne=14 iflt=15 ifle=16
    ifgt=17 ifge=18 ifstricteq=19 ifstrictne=1a
""")
CONSTANTS = {"pushstring": 0x2C, "pushint": 0x2D, "pushuint": 0x2E, "pushdouble": 0x2F}
TRAIT_KINDS = {"method": 1, "get": 2, "set": 3}


@dataclass
class Method:
    name: str
    code: str
    parameters: tuple = ()  # their types
    result: str = "*"
    defaults: tuple = ()  # whole numbers, for the last parameters
    kind: str = "method"
    handlers: tuple = ()  # of any exception, each with the labels (from, to, target)
    is_override: bool = False
    flags: int = 0
    max_stack: int = 40
    local_count: int = 12


@dataclass
class Class:
    """A dynamic class."""

    name: str
    parent: str = "Object"
    slots: dict = field(default_factory=dict)  # types, by name
    methods: list = field(default_factory=list)


def u30(*values):
    encoded = bytearray()
    for value in values:
        value &= 0xFFFFFFFF
        while value >= 0x80:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def vector(items):
    return u30(len(items)) + b"".join(items)


class Assembler:
    def __init__(self):
        kinds = ["pushint", "pushuint", "pushdouble", "pushstring", "namespace", "set", "name"]
        self.pools, self.methods, self.bodies = {kind: {} for kind in kinds}, [], []

    def intern(self, pool, encoded):
        return self.pools[pool].setdefault(encoded, len(self.pools[pool]) + 1)

    def constant(self, pool, text):
        if pool == "pushstring":
            return self.intern(pool, u30(len(text.encode())) + text.encode())
        is_double = pool == "pushdouble"
        return self.intern(pool, struct.pack("<d", float(text)) if is_double else u30(int(text)))

    def name(self, text):
        package, _, local = text.rpartition("::")
        space = self.intern("namespace", b"\x16" + u30(self.constant("pushstring", package)))
        if text == "*":
            return 0
        if text == "[]":
            return self.intern("name", b"\x1b" + u30(self.intern("set", u30(1, space))))
        if text.startswith("<"):
            parts = self.name("__AS3__.vec::Vector"), 1, self.name(text[1:-1])
            return self.intern("name", b"\x1d" + u30(*parts))
        return self.intern("name", b"\x07" + u30(space, self.constant("pushstring", local)))

    def code(self, text):
        """Return the bytes, and the places of the labels."""
        code, labels, jumps = bytearray(), {}, []

        def jump(label, base):
            jumps.append((len(code), label, base))
            code.extend(bytes(3))

        for operation, *operands in filter(None, map(str.split, text.split(";"))):
            if operation.endswith(":"):
                labels[operation[:-1]] = len(code)
                code.append(PLAIN["label"])
            elif operation in CONSTANTS:
                code += bytes([CONSTANTS[operation]]) + u30(
                    self.constant(operation, " ".join(operands))
                )
            elif operation in BRANCHES:
                code.append(BRANCHES[operation])
                jump(operands[0], len(code) + 3)
            elif operation == "lookupswitch":  # the default, and then the cases
                code.append(0x1B)
                jump(operands[0], base := len(code) - 1)
                code += u30(len(operands) - 2)
                for label in operands[1:]:
                    jump(label, base)
            elif operation in NAMED:
                code += bytes([NAMED[operation]]) + u30(
                    self.name(operands[0]), *map(int, operands[1:])
                )
            else:
                code += bytes([PLAIN[operation]]) + u30(*map(int, operands))
        for place, label, base in jumps:
            code[place : place + 3] = (labels[label] - base).to_bytes(3, "little", signed=True)
        return bytes(code), labels

    def method(self, method):
        index, (code, labels) = len(self.methods), self.code(method.code)
        types = map(self.name, (method.result, *method.parameters))
        info = u30(len(method.parameters), *types, 0, method.flags | 8 * bool(method.defaults))
        defaults = [u30(self.constant("pushint", each), 3) for each in method.defaults]
        self.methods.append(info + (vector(defaults) if defaults else b""))
        handlers = [u30(*map(labels.get, each), 0, 0) for each in method.handlers]
        sizes = u30(index, method.max_stack, method.local_count, 0, 4, len(code))
        self.bodies.append(sizes + code + vector(handlers) + vector([]))
        return index

    def instance(self, definition):
        traits = [
            u30(self.name(name), 0, 0, self.name(kind), 0)
            for name, kind in definition.slots.items()
        ]
        for each in definition.methods:
            kind = TRAIT_KINDS[each.kind] | 0x20 * each.is_override
            traits.append(u30(self.name(each.name), kind, 0, self.method(each)))
        constructor = self.method(Method("", "getlocal 0; constructsuper 0; returnvoid"))
        return u30(
            self.name(definition.name), self.name(definition.parent), 0, 0, constructor
        ) + vector(traits)


def assemble_abc(classes, main):
    """One script, which defines the classes and then runs the code `main`."""
    abc = Assembler()
    instances = [abc.instance(each) for each in classes]
    statics = [u30(abc.method(Method("", "returnvoid")), 0) for _ in classes]
    code = "getlocal 0; pushscope;" + "".join(
        f"getscopeobject 0; getlex {each.parent}; newclass {index}; initproperty {each.name};"
        for index, each in enumerate(classes)
    )
    traits = [u30(abc.name(each.name), 4, 0, index) for index, each in enumerate(classes)]
    script = u30(abc.method(Method("", f"{code} {main}; returnvoid"))) + vector(traits)
    pools = b"".join(u30(len(pool) + 1) + b"".join(pool) for pool in abc.pools.values())
    return b"".join(
        [
            struct.pack("<HH", 16, 46),
            pools,
            vector(abc.methods),
            vector([]),
            vector(instances),
            *statics,
            vector([script]),
            vector(abc.bodies),
        ]
    )
