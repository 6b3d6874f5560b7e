"""Compile a small part of Python's syntax to AVM1 bytecode.

Assignment, `if`, `while`, `def`, calls, attributes, subscripts, lists, dicts and arithmetic mean
what they would in ActionScript. `new(Class, ...)`, `trace(x)`, `getTimer()`, `random(n)` and
`stop()` are built in. Without attributes, calls or `def`, the result is valid in SWF 4.
"""

import ast
import struct
import textwrap

OPERATORS = {
    ast.Add: b"\x47", ast.Sub: b"\x0b", ast.Mult: b"\x0c", ast.Div: b"\x0d", ast.Mod: b"\x3f",
    ast.Eq: b"\x49", ast.NotEq: b"\x49\x12", ast.Lt: b"\x48", ast.Gt: b"\x67",
}  # fmt: skip
SWF4_OPERATORS = OPERATORS | {ast.Add: b"\x0a", ast.Eq: b"\x0e", ast.Lt: b"\x0f"}
BUILT_IN = {"trace": b"\x26", "getTimer": b"\x34", "random": b"\x30", "stop": b"\x07"}


def action(code, payload):
    return struct.pack("<BH", code, len(payload)) + payload


def push(value):
    if isinstance(value, str):
        return action(0x96, b"\0" + value.encode() + b"\0")
    if isinstance(value, bool):
        return action(0x96, bytes([5, value]))
    if value is None:
        return action(0x96, b"\2")
    double = struct.pack("<d", value)
    return action(0x96, b"\6" + double[4:] + double[:4])


def jump(offset, conditional=False):
    return action(0x9D if conditional else 0x99, struct.pack("<h", offset))


class Compiler:
    def __init__(self, version):
        self.operators = SWF4_OPERATORS if version < 5 else OPERATORS

    def block(self, statements):
        return b"".join(map(self.statement, statements))

    def statement(self, node):
        match node:
            case ast.Assign(targets=[target], value=value):
                return self.assign(target, self.value(value))
            case ast.AugAssign(target=target, op=op, value=value):
                return self.assign(target, self.value(ast.BinOp(target, op, value)))
            case ast.If(test=test, body=body, orelse=orelse):
                otherwise = self.block(orelse) + jump(len(then := self.block(body)))
                return self.value(test) + jump(len(otherwise), conditional=True) + otherwise + then
            case ast.While(test=test, body=body):
                code = self.block(body)
                code = self.value(test) + b"\x12" + jump(len(code) + 5, conditional=True) + code
                return code + jump(-len(code) - 5)
            case ast.FunctionDef(name=name, args=arguments, body=body):
                code, names = (
                    self.block(body),
                    [each.arg.encode() + b"\0" for each in arguments.args],
                )
                heading = b"\0" + struct.pack("<H", len(names)) + b"".join(names)
                return (
                    push(name)
                    + action(0x9B, heading + struct.pack("<H", len(code)))
                    + code
                    + b"\x1d"
                )
            case ast.Return(value=value):
                return self.value(value) + b"\x3e"
            case ast.Expr(value=ast.Call(func=ast.Name(id="trace" | "stop")) as call):
                return self.value(call)
            case ast.Expr(value=value):
                return self.value(value) + b"\x17"
            case ast.Pass():
                return b""
        raise SyntaxError(ast.unparse(node))

    def member(self, node):
        name = push(node.attr) if isinstance(node, ast.Attribute) else self.value(node.slice)
        return self.value(node.value) + name

    def assign(self, target, value):
        if isinstance(target, ast.Name):
            return push(target.id) + value + b"\x1d"
        return self.member(target) + value + b"\x4f"

    def arguments(self, nodes):
        return b"".join(map(self.value, reversed(nodes))) + push(len(nodes))

    def value(self, node):
        match node:
            case ast.Constant(value=value):
                return push(value)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return push(0) + self.value(operand) + b"\x0b"
            case ast.Name(id=name):
                return push(name) + b"\x1c"
            case ast.Attribute() | ast.Subscript():
                return self.member(node) + b"\x4e"
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                return self.value(left) + self.value(right) + self.operators[type(op)]
            case ast.List(elts=elements):
                return self.arguments(elements) + b"\x42"
            case ast.Dict(keys=keys, values=values):
                pairs = (
                    self.value(key) + self.value(value)
                    for key, value in zip(keys, values, strict=True)
                )
                return b"".join(pairs) + push(len(keys)) + b"\x43"
            case ast.Call(func=ast.Name(id="new"), args=[constructor, *arguments]):
                return self.arguments(arguments) + self.value(constructor) + push("") + b"\x53"
            case ast.Call(func=ast.Name(id=name), args=arguments) if name in BUILT_IN:
                return b"".join(map(self.value, arguments)) + BUILT_IN[name]
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self.arguments(arguments) + push(name) + b"\x3d"
            case ast.Call(func=method, args=arguments):
                return self.arguments(arguments) + self.member(method) + b"\x52"
        raise SyntaxError(ast.unparse(node))


def compile_avm1(source, version):
    return Compiler(version).block(ast.parse(textwrap.dedent(source)).body) + b"\0"
