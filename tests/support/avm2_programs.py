"""Random ActionScript 3 programs, which trace all that they compute."""

import itertools
import random

from support.avm2 import BRANCHES, Class, Method
from support.swf import abc_movie

SMALL = [f"pushint {each}" for each in (0, 0, 1, 1, 2, 3, -1, -7)]
NUMBERS = [
    *SMALL,
    *(f"pushint {each}" for each in (31, 32, 46341, 2**28, 2**31 - 1, -(2**31))),
    *(f"pushuint {each}" for each in (5, 2**31, 2**32 - 1)),
    *(
        f"pushdouble {each}"
        for each in (-0.0, 0.5, -1.5, 2.0, 2.0**31, 2.0**32, 9e17, -1e19, "nan", "inf")
    ),
]
OTHERS = [
    *(
        "pushnull",
        "pushundefined",
        "pushtrue",
        "pushfalse",
        "getlocal 0",
        "getlex Math",
        "newobject 0",
    ),
    *(f"pushstring {each}" for each in ("", "3", "x")),
    "findpropstrict QName; pushstring q; constructprop QName 1",
    "findpropstrict XMLList; constructprop XMLList 0",
    "findpropstrict Date; pushint 5; constructprop Date 1; pop; getlocal 0; getproperty other",
]
TYPES = ["int", "uint", "Number"] * 2 + ["Boolean", "String", "Object", "*", "Base"]
SLOTS = {f"s{index}": kind for index, kind in enumerate(dict.fromkeys(TYPES))}
MEMBERS = [*SLOTS, *list(SLOTS)[:3] * 3, "accessor", "dynamic", "inherited"]
LISTS = {
    "array": "Array",
    "holes": "Array",
    "ints": "<int>",
    "uints": "<uint>",
    "reals": "<Number>",
    "things": "<Base>",
}
UNARY = """negate negate_i increment decrement increment_i decrement_i not bitnot convert_i convert_u
    convert_d convert_b coerce_a coerce_o coerce_s""".split()  # noqa: SIM905
BINARY = """add add subtract multiply multiply divide modulo add_i subtract_i multiply_i lshift rshift urshift
    bitand bitor bitxor equals strictequals lessthan lessequals greaterthan greaterequals""".split()  # noqa: SIM905
MATH = {
    "abs": 1,
    "ceil": 1,
    "floor": 1,
    "round": 1,
    "sqrt": 1,
    "sin": 1,
    "log": 1,
    "min": 2,
    "max": 2,
    "pow": 2,
    "atan2": 2,
}
COUNTER = 8  # the local of the outermost loop; those before it are free for any use

SET_UP = """
    getlocal 0; findpropstrict Derived; constructprop Derived 0; setproperty other;
    getlocal 0; getlocal 0; setproperty self;
    getlocal 0; getproperty other; getlocal 0; setproperty self;
    getlex Base; getproperty prototype; pushint 4; setproperty inherited;
    getlocal 0; pushint 1; pushdouble 2.5; pushint 3; newarray 3; setproperty array;
    getlocal 0; findpropstrict Array; pushint 3; constructprop Array 1; setproperty holes;
""" + "".join(
    f"getlocal 0; getlex __AS3__.vec::Vector; getlex {kind[1:-1]}; applytype 1; pushint 3; construct 1; setproperty {name};"
    for name, kind in LISTS.items()
    if kind != "Array"
)
# Its reciprocal tells 0 from -0.
SHOW = """
    findpropstrict trace; getlocal 1; typeof; getlocal 1; pushint 1; getlocal 1; divide;
    callpropvoid trace 3; returnvoid
"""


class Generator:
    def __init__(self, seed):
        self.chance, self.labels, self.callable = random.Random(seed), itertools.count(), []
        self.pick = self.chance.choice

    def label(self):
        return f"L{next(self.labels)}"

    def owner(self):
        others = ["getlocal 0; getproperty other", "getlocal 0; getproperty s7"]
        untyped = "getlocal 0; getproperty self"  # so its members are looked up by name
        return self.pick(["getlocal 0"] * 8 + [untyped] * 2 + others)

    def element(self):
        index = self.pick([*SMALL, "pushdouble 1", "pushdouble 0.5"])
        return f"getlocal 0; getproperty {self.pick(list(LISTS))}; {index}"

    def call(self, depth, operation="callproperty"):
        method = self.pick(self.callable)
        count = max(0, len(method.parameters) + self.pick([0] * 12 + [-1, -1, 1]))
        arguments = ";".join(self.value(depth) for _ in range(count))
        return f"{self.owner()}; {arguments}; {operation} {method.name} {count}"

    def branch(self, depth, label):
        test = self.pick([each for each in BRANCHES if each != "jump"] + ["iftrue", "iffalse"] * 3)
        second = "" if test in ("iftrue", "iffalse") else self.value(depth)
        return f"{self.value(depth)}; {second}; {test} {label}"

    def value(self, depth):
        pick, depth = self.pick, depth - 1
        if depth < 0:
            local, member = (
                f"getlocal {pick(range(1, 6))}",
                f"{self.owner()}; getproperty {pick(MEMBERS)}",
            )
            return pick(
                [pick(NUMBERS)] * 6
                + [local, member] * 2
                + [pick(OTHERS), f"{self.element()}; getproperty []"]
            )
        match pick(range(14)):
            case 0 | 1:
                return f"{self.value(depth)}; {pick(UNARY)}"
            case 2:
                return (
                    f"{self.value(depth)}; coerce {pick([each for each in TYPES if each != '*'])}"
                )
            case 3:
                name = pick(list(MATH))
                arguments = ";".join(self.value(depth) for _ in range(MATH[name]))
                return f"getlex Math; {arguments}; callproperty {name} {MATH[name]}"
            case 4:
                end, test = self.label(), pick(["iftrue", "iffalse"])
                return f"{self.value(depth)}; coerce_a; dup; {test} {end}; pop; {self.value(depth)}; coerce_a; {end}:"
            case 5 | 6 if self.callable:
                return self.call(depth)
            case 7:
                kind = pick(["int", "uint", "Number"])
                return f"findpropstrict {kind}; {self.value(depth)}; callproperty {kind} 1"
            case 8:
                kind = pick(["Base", "Derived", "Array", "int", "String"])
                return f"{self.value(depth)}; {pick(['istype', 'astype'])} {kind}"
            case 9:
                owner = pick([f"getlocal 0; getproperty {pick(list(LISTS))}", "pushstring abc"])
                return f"{owner}; getproperty length"
        return f"{self.value(depth)}; {self.value(depth)}; {pick(['', '', '', 'swap'])}; {pick(BINARY)}"

    def statement(self, depth):
        pick, value, end = self.pick, self.value(self.pick([0, 1, 2])), self.label()
        match pick(range(11 if depth else 7)):
            case 0 | 1:
                return f"{value}; {pick(['', 'dup; setlocal 5'])}; setlocal {pick(range(1, 6))}"
            case 2 | 3:
                return f"{self.owner()}; {value}; setproperty {pick(MEMBERS)}"
            case 4:
                return f"{self.element()}; {value}; setproperty []"
            case 5 if self.callable:
                return self.call(1, "callpropvoid")
            case 7 | 8:
                return f"{self.branch(1, end)}; {self.statement(depth - 1)}; {end}:"
            case 9:
                counter, body = COUNTER + depth, self.statement(depth - 1)
                return f"pushint 0; setlocal {counter}; {end}:; {body}; inclocal_i {counter}; getlocal {counter}; pushint 3; iflt {end}"
            case 10:
                labels = [self.label() for _ in range(3)]
                cases = ";".join(f"{each}:; {self.statement(0)}; jump {end}" for each in labels)
                return f"{value}; convert_i; lookupswitch {' '.join(labels)}; {cases}; {end}:"
        return f"{pick(['inclocal_i', 'inclocal_i', 'declocal_i', 'inclocal', 'declocal', 'kill'])} {pick(range(1, 6))}"

    def body(self, result):
        """It may throw after its stores, and it may catch that itself."""
        start, end, handler, passed = (self.label() for _ in range(4))
        locals_ = "".join(f"{self.pick(NUMBERS)}; setlocal {index};" for index in (3, 4, 5))
        code = ";".join(self.statement(2) for _ in range(self.pick(range(4))))
        if self.chance.random() < 0.2:
            code += f"; {self.branch(0, passed)}; {self.value(0)}; throw; {passed}:"
        ending = (
            "returnvoid"
            if result == "void" or self.chance.random() < 0.1
            else f"{self.value(2)}; returnvalue"
        )
        code = f"{locals_} {start}:; {code}; {ending}; {end}:; {handler}:; returnvalue"
        return {
            "code": code,
            "result": result,
            "handlers": [(start, end, handler)] * (self.chance.random() < 0.2),
        }

    def classes(self):
        own = [Method("show", SHOW, ("*",))]
        own.append(
            Method("accessor", "getlocal 0; getproperty s2; returnvalue", kind="get", result="int")
        )
        own.append(
            Method(
                "accessor",
                "getlocal 0; getlocal 1; setproperty s2; returnvoid",
                ("Number",),
                "void",
                kind="set",
            )
        )
        overrides = []
        for index in range(8):
            parameters = tuple(self.pick(TYPES) for _ in range(self.pick(range(3))))
            defaults = (6,) * (parameters[-1:] in [("int",), ("Number",)] and self.pick([0, 1]))
            heading = {"name": f"m{index}", "parameters": parameters, "defaults": defaults}
            result = self.pick([*TYPES, "void"])
            own.append(Method(**heading, **self.body(result)))
            if index % 3 == 0:
                body = self.body(result)
                arguments = ";".join(self.value(0) for _ in parameters)
                inherited = f"getlocal 0; {arguments}; callsuper m{index} {len(parameters)}; pop;"
                body["code"] = inherited + body["code"]
                overrides.append(Method(**heading, **body, is_override=True))
            self.callable.append(own[-1])
        own.append(self.main())
        slots = SLOTS | LISTS | {"other": "Base", "self": "*"}
        return [Class("Base", "Object", slots, own), Class("Derived", "Base", {}, overrides)]

    def main(self):
        code, handlers = [], []
        for _ in range(40):
            start, end, handler, done = (self.label() for _ in range(4))
            work = f"{self.statement(1)}; getlocal 0; {self.value(self.pick([1, 1, 2, 3]))}; callpropvoid show 1"
            code.append(
                f"{start}:; {work}; {end}:; jump {done}; {handler}:; getlocal 0; swap; callpropvoid show 1; {done}:"
            )
            handlers.append((start, end, handler))
        code += [
            f"getlocal 0; getlocal 0; getproperty {name}; callpropvoid show 1"
            for name in SLOTS | LISTS
        ]
        return Method("main", ";".join([SET_UP, *code, "returnvoid"]), handlers=handlers)


def avm2_program(seed):
    # Several times, so that code is compiled from what it has met, and then meets something else.
    first, second = (
        f"findpropstrict {name}; constructprop {name} 0;" for name in ("Base", "Derived")
    )
    calls = "dup; callpropvoid main 0;" * 2 + "pop;"
    return abc_movie(Generator(seed).classes(), first + calls + second + calls)
