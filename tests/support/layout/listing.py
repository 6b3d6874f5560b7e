"""Writes a function as statements, in which each value shows where it came from.

    a0, a1          the arguments
    sp              the function's frame on the stack
    [a0+8]          the word at an address. [..]b, h, q and v are 1, 2, 8 and 16 bytes; f, d floats
    [a0+8]=1        a store
    name(a0,"text") a call, whose result is then `name()`. A pointer and a length show as the text
    (x)(a0)         a call through the pointer x
    v               a value that depends on the path taken, or is too long to write. `v=1` sets one
    if x            a branch, in either sense
    switch x        a jump table, whose arms start with `case 3`
    step 16         what a loop adds to one of its variables

So a listing depends little on how the compiler chose its locals and blocks.
"""

import re
from dataclasses import dataclass, field

from support.layout.instructions import decode

_LONGEST_VALUE = 90
_UNKNOWN = ("v", 0)  # a value is a text and a constant that is added to it
_NO_RESULT = 0x40


def _text(value):
    base, constant = value
    return f"{base}{constant:+}" if base and constant else base or str(constant)


def _value(text):
    return (text, 0) if len(text) <= _LONGEST_VALUE else _UNKNOWN


def _place(address, suffix, offset):
    base, constant = address
    return f"[{base}{constant + offset:+}]{suffix}" if base else f"[{constant + offset}]{suffix}"


def _combine(left, symbol, right):
    if left[0] == "stack":
        return "sp", 0
    if symbol == "-" and not right[0]:
        return left[0], left[1] - right[1]
    if symbol == "+":
        both = left[0] and right[0]
        base = _value(f"({left[0]}+{right[0]})")[0] if both else left[0] or right[0]
        return base, left[1] + right[1]
    return _value(f"({_text(left)}{symbol}{_text(right)})")


def _set_in_loops(instructions):
    """Return the locals that each loop sets, by the loop's position."""
    found, blocks = {}, [set()]
    for position, (kind, argument) in enumerate(instructions[:-1]):
        if kind in ("block", "loop", "if"):
            blocks.append(found.setdefault(position, set()))
        elif kind in ("set", "tee"):
            blocks[-1].add(argument)
        elif kind == "end":
            inner = blocks.pop()
            blocks[-1] |= inner
    return found


class _Merged(str):
    """A value that depends on the path taken. Its sources are written only if it is read."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __new__(cls, sources):
        self = super().__new__(cls, "v")
        self.sources = sources
        return self

    def write_sources(self):
        pending = [self]
        while pending:
            merged = pending.pop()
            sources, merged.sources = merged.sources, []
            for value, line in sources:
                if isinstance(value[0], _Merged):
                    pending.append(value[0])
                elif value != _UNKNOWN:
                    line.statements.append(f"v={_text(value)}")


@dataclass(eq=False)
class Line:
    statements: list
    successors: list = field(default_factory=list)  # all but the start of a loop
    cases: list = field(default_factory=list)  # of a switch


@dataclass
class _Block:
    kind: str
    height: int
    has_result: bool
    skipped: tuple | None = None  # the other path of an `if`, as an arrival
    arrivals: list = field(
        default_factory=list
    )  # the locals and the line of each branch to its end
    cases: list = field(default_factory=list)  # the lines that label its end


class _Lister:
    def __init__(self, ruffle, function):
        self.ruffle = ruffle
        signature = ruffle.types[function.type_index]
        self.locals = {i: (f"a{i}", 0) for i in range(len(signature.parameters))}
        self.blocks = [_Block("function", 0, bool(signature.results))]
        self.stack, self.lines, self.is_reachable = [], [Line([])], True

    def pop(self, count):
        return [self.stack.pop() if self.stack else _UNKNOWN for _ in range(count)][::-1]

    def say(self, *statements):
        line = Line(list(statements))
        if self.is_reachable:
            self.lines[-1].successors.append(line)
        self.lines.append(line)

    def branch(self, depth):
        block = self.blocks[-1 - depth]
        if self.is_reachable and block.kind != "loop":
            if block.has_result and self.stack:
                self.say(
                    f"{'return ' if block.kind == 'function' else 'v='}{_text(self.stack[-1])}"
                )
            block.arrivals.append((dict(self.locals), self.lines[-1]))
        elif self.is_reachable:
            steps = {constant for base, constant in self.locals.values() if str(base) == "v"}
            self.lines[-1].statements += [f"step {step}" for step in sorted(steps - {0})]
        return block

    def end(self):
        if self.is_reachable:
            self.say()
        if self.blocks[-1].kind == "loop":
            self.blocks.pop()
            return
        block = self.branch(0)
        self.blocks.pop()
        if block.skipped is not None:
            block.arrivals.append(block.skipped)
        self.stack[block.height :] = [_UNKNOWN] * block.has_result
        self.lines += block.cases
        self.resume(block.arrivals)
        for case in block.cases:
            case.successors.append(self.lines[-1])

    def resume(self, arrivals):
        self.lines.append(Line([]))
        self.is_reachable = bool(arrivals)
        for _, line in arrivals:
            line.successors.append(self.lines[-1])
        if arrivals:
            self.merge(arrivals)

    def merge(self, arrivals):
        first, *others = (values for values, _ in arrivals)
        self.locals = dict(set(first.items()).intersection(*(each.items() for each in others)))
        for index in set(first).union(*others) - set(self.locals):
            sources = [(each[index], line) for each, line in arrivals if index in each]
            self.locals[index] = _Merged(sources), 0

    def switch(self, depths):
        ((base, constant),) = self.pop(1)
        self.say(f"switch {base}")
        for depth in dict.fromkeys(depths):
            cases = [i - constant for i, each in enumerate(depths[:-1]) if each == depth]
            if depth == depths[-1]:
                # A table that starts at 1 leaves 0 to its default.
                cases = [0 if constant == -1 else "other"]
            labels = [Line([f"case {case}"]) for case in cases]
            self.branch(depth).cases += labels
            self.lines[-1].cases += labels
        self.is_reachable = False

    def call(self, name, type_index):
        signature = self.ruffle.types[type_index]
        values, arguments = self.pop(len(signature.parameters)), []
        while values:
            value = values.pop(0)
            if values and not value[0] and not values[0][0]:
                text = self.ruffle.text_at(value[1], values[0][1])
                if text:
                    arguments.append(f'"{text}"')
                    values.pop(0)
                    continue
            arguments.append(_text(value))
        self.say(f"{name}({','.join(arguments)})")
        result = re.search(r"\w*(?=(::<.*>)?$)", name)[0]
        self.stack += [(f"{result}()", 0)] * len(signature.results)

    def step(self, kind, argument, set_inside):
        stack = self.stack
        match kind:
            case "get":
                stack.append(self.locals.get(argument, _UNKNOWN))
                if isinstance(stack[-1][0], _Merged):
                    stack[-1][0].write_sources()
            case "const":
                stack.append(("", argument) if isinstance(argument, int) else (argument, 0))
            case "set" | "tee":
                (self.locals[argument],) = values = self.pop(1)
                stack += values * (kind == "tee")
            case "load":
                stack.append(_value(_place(*self.pop(1), *argument)))
            case "load_lane":
                stack.append(_value(_place(self.pop(2)[0], "v", argument)))
            case "store":
                address, value = self.pop(2)
                self.say(f"{_place(address, *argument)}={_text(value)}")
            case "binary":
                left, right = self.pop(2)
                stack.append(_combine(left, argument, right))
            case "other" | "select":
                name, count = argument or (kind, 3)
                stack.append(_value(f"{name}({','.join(map(_text, self.pop(count)))})"))
            case "bulk":
                self.say(f"{argument}({','.join(map(_text, self.pop(3)))})")
            case "global":
                stack.append(("stack", 0))
            case "set_global" | "drop":
                self.pop(1)
            case "call":
                callee = self.ruffle.functions[argument]
                self.call(callee.name, callee.type_index)
            case "call_indirect":
                self.call(f"({_text(*self.pop(1))})", argument)
            case "block" | "loop" | "if":
                skipped = None
                if kind == "if":
                    self.say(f"if {_text(*self.pop(1))}")
                    skipped = dict(self.locals), self.lines[-1]
                elif kind == "loop":
                    self.locals |= dict.fromkeys(set_inside & set(self.locals), _UNKNOWN)
                self.blocks.append(_Block(kind, len(stack), argument != _NO_RESULT, skipped))
            case "else":
                block = self.branch(0)
                self.resume([block.skipped])
                block.skipped = None
                del stack[block.height :]
            case "end":
                self.end()
            case "br_if":
                self.say(f"if {_text(*self.pop(1))}")
                self.branch(argument)
            case "br_table":
                self.switch(argument)
            case "br" | "return" | "trap":
                self.say()
                if kind != "trap":
                    self.branch(argument if kind == "br" else len(self.blocks) - 1)
                self.is_reachable = False


def listing(ruffle, function):
    """Return a function's lines."""
    instructions = decode(function.body)
    set_in_loops, lister = _set_in_loops(instructions), _Lister(ruffle, function)
    for position, (kind, argument) in enumerate(instructions):
        lister.step(kind, argument, set_in_loops.get(position))
    return lister.lines


def written(lines):
    return "; ".join(statement for line in lines for statement in line.statements)
