"""The text of the patches: S-expressions, with macros and a switch.

    (@define (@name %a %b) body...)     afterwards, (@name x y) stands for the body, in which
                                        %a can also be part of a word
    (@switch value (@case N... body...)...)
        runs the case that lists the value, or none. A case must end with a branch.

Macros are for hot code, where a call would cost too much: wasmtime inlines nothing.
"""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

Form: TypeAlias = str | list["Form"]


def parse(text: str) -> list[Form]:
    stack: list[list[Form]] = [[]]
    for token in re.findall(r';;.*|\$?"[^"]*"|[()]|[^\s()]+', text):
        if token == "(":
            stack.append([])
        elif token == ")":
            stack[-2].append(stack[-1])
            stack.pop()
        elif not token.startswith(";;"):
            stack[-1].append(token)
    if len(stack) > 1:
        raise SyntaxError(f"A bracket is not closed: {unparse(stack[1])[:80]}")
    return stack[0]


def unparse(form: Form) -> str:
    return form if isinstance(form, str) else f"({' '.join(map(unparse, form))})"


def expand(forms: list[Form], number: Callable[[str], int]) -> list[Form]:
    """Carry out the definitions and switches. `number` gives the value of a case's name."""
    macros: dict[str, tuple[list[Form], list[Form]]] = {}
    rest: list[Form] = []
    for form in forms:
        match form:
            case ["@define", [str(name), *parameters], *body]:
                if name in macros:
                    raise SyntaxError(f"{name} is defined twice")
                macros[name] = parameters, body
            case _:
                rest.append(form)

    def expanded(forms: list[Form], arguments: dict[str, Form]) -> Iterator[Form]:
        for form in forms:
            if isinstance(form, str):
                yield arguments.get(form) or re.sub(
                    r"%\w+", lambda name: unparse(arguments[name[0]]), form
                )
                continue
            parts = list(expanded(form, arguments))
            match parts:
                case [str(name), *given] if name in macros:
                    parameters, body = macros[name]
                    yield from expanded(body, dict(zip(map(str, parameters), given, strict=True)))
                case ["@switch", value, *cases]:
                    yield _switch(value, cases, number)
                case _:
                    yield parts

    return list(expanded(rest, {}))


def _switch(value: Form, cases: list[Form], number: Callable[[str], int]) -> Form:
    """Nested blocks, the innermost holding the jump table, each followed by one case's code."""
    depths = {
        number(name): depth
        for depth, case in enumerate(cases)
        for name in case[1:]
        if isinstance(name, str)
    }
    table = [str(depths.get(index, len(cases))) for index in range(max(depths) + 2)]
    block: Form = ["block", ["br_table", *table, value]]
    for case in cases:
        block = ["block", block, *(part for part in case if isinstance(part, list))]
    return block
