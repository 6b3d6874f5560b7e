"""Formulas and conditions over a manifest's variables, such as `lives == 0 or x > 400`.

They are a small part of Python's own grammar, checked node by node before they are compiled: one
can reach nothing but the variables, and cannot loop or build anything large.
"""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from flashgym.errors import Error, suggest

Scalar: TypeAlias = bool | int | float | str
Values: TypeAlias = Mapping[str, Scalar]

MAX_LENGTH = 500
FUNCTIONS: dict[str, Callable[..., Any]] = {"abs": abs, "min": min, "max": max, "floor": math.floor}
CHANGE = "change"
CONSTANTS = {"true": True, "false": False}
_OPERATORS = (
    ast.And, ast.Or, ast.Not, ast.USub, ast.UAdd, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv,
    ast.Mod, ast.BitAnd, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn,
)  # fmt: skip
_STRUCTURE = (ast.Expression, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Compare, ast.IfExp, ast.Load)


class TypedVariable(Protocol):
    """A manifest's variable, as far as a formula needs to know it."""

    @property
    def type(self) -> str: ...


def _changed_variable(node: ast.AST) -> str | None:
    """Return `name` if the node is a call `change(name)`, or else None."""
    match node:
        case ast.Call(ast.Name(function), [ast.Name(name)], []) if function == CHANGE:
            return None if name in CONSTANTS else name
    return None


class _Changes(ast.NodeTransformer):
    """A transformer that replaces each call `change(x)` with a variable named `change(x)`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _changed_variable(node)
        return ast.Name(f"{CHANGE}({name})", ast.Load()) if name else self.generic_visit(node)


class Expression:
    """A checked and compiled formula. Calling it with the variables' values evaluates it."""

    def __init__(self, text: str, variables: Mapping[str, TypedVariable]) -> None:
        self.text = text
        self.names: set[str] = set()
        self.changes: set[str] = set()
        """The variables used in `change()`. The values must have each as `change(name)`."""
        self._variables = variables
        if len(text) > MAX_LENGTH:
            raise Error(f"a formula may be {MAX_LENGTH} characters long at most")
        try:
            tree = ast.parse(" ".join(text.splitlines()).strip(), mode="eval")
        except (SyntaxError, ValueError):
            raise Error(
                f"{text!r} is not a formula. Write it as in: lives == 0 or not playing"
            ) from None
        self._check(tree)
        self._code = compile(
            ast.fix_missing_locations(_Changes().visit(tree)), "<manifest>", "eval"
        )
        self._globals = {"__builtins__": {}, **FUNCTIONS, **CONSTANTS}

    def _holds_text(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._variables and self._variables[node.id].type == "text"
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    @staticmethod
    def _compared(node: ast.Compare) -> list[ast.AST]:
        """Return a comparison's operators and operands, with each choice of `in (1, 2)` as one."""
        parts: list[ast.AST] = [node.left, *node.ops]
        for operator, side in zip(node.ops, node.comparators, strict=True):
            if isinstance(operator, ast.In | ast.NotIn) and isinstance(
                side, ast.Tuple | ast.List | ast.Set
            ):
                parts += side.elts
            else:
                parts.append(side)
        return parts

    def _check(self, node: ast.AST, compared: bool = False) -> None:
        """Raise `Error` for anything not allowed below a node, and collect the names it uses."""
        children = list(ast.iter_child_nodes(node))
        if self._holds_text(node) and not compared:
            raise Error(
                f"in {self.text!r}, {ast.unparse(node)} is text, which can only be compared"
            )
        if isinstance(node, ast.Name):
            if node.id in self._variables:
                self.names.add(node.id)
            elif node.id not in CONSTANTS:
                raise Error(
                    f"{node.id!r} is not listed under [variables]."
                    f" {suggest(node.id, self._variables)}"
                )
        elif name := _changed_variable(node):
            self.changes.add(name)
            children = children[1:]
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Name)
            and node.func.id in FUNCTIONS
        ):
            children.remove(node.func)
        elif isinstance(node, ast.Compare):
            children = self._compared(node)
            kinds = {self._holds_text(side) for side in children if isinstance(side, ast.expr)}
            if len(kinds) > 1 and any(ast.unparse(side) in self._variables for side in children):
                raise Error(
                    f"{self.text!r} compares text with a number."
                    f' A variable that holds text needs type = "text"'
                )
        elif not (
            isinstance(node, _STRUCTURE + _OPERATORS)
            or (isinstance(node, ast.Constant) and isinstance(node.value, int | float | str))
        ):
            part = ast.unparse(node) or type(node).__name__
            raise Error(
                f"{part!r} is not allowed in {self.text!r}. Use the names listed under [variables]"
            )
        for child in children:
            self._check(child, compared=isinstance(node, ast.Compare))

    def __call__(self, values: Values) -> Any:
        try:
            return eval(self._code, self._globals, values)
        except (ArithmeticError, TypeError, ValueError) as cause:
            used = ", ".join(f"{name} = {values[name]!r}" for name in sorted(self.names))
            raise Error(
                f"The manifest's formula {self.text!r} fails with {used}: {cause}."
            ) from None
