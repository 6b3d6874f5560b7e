"""A witness is a function of Ruffle's and a pattern, with a hole where its listing has a number.

A pattern is a piece of a listing (see `listing`), in which

    {Type.field}        is the number of that name
    {Type.field=n-4}    is some number n, from which that one follows. The expression may use other
                        numbers of the module, lower-case holes, and the functions of `lookups`
    {A.a=n; B.b=n+1}    is the source of two numbers
    {base}              is a number that is the same each time
    {=Type.field+4}     is what the module has shown elsewhere
    {Type.$}            is any variant of Type, whose name also replaces each other `$`
    #                   is any number. After a `+`, it or a hole may be negative, or a missing 0
    ~                   is any text within a statement
    ..                  is any text up to the next `case`
    ...                 is any text
    ^                   is the start of the function

Statements of the form `v=x` may be left out. All matches must agree on a number. A hole may name a
number that the layout lacks, such as `Frame.activation`, for other witnesses to use. A witness
without a function only evaluates its holes.
"""

import functools
import re
from typing import NamedTuple

HOLE = re.compile(r"\{([^{}]*)\}")
_TOKEN = re.compile(r"(\+?\{[^{}]*\}|\+?#|\.\.\.|\.\.|~|; |^\^)")
_NUMBER, _TERM = r"(?<![\d-])-?\d+(?![\d.])", r"[+-]\d+(?![\d.])|(?![+\d-])"
_WILDCARDS = {
    "#": f"(?:{_NUMBER})",
    "+#": f"(?:{_TERM})",
    "...": ".*?",
    "..": "(?:(?!; case ).)*?",
    "~": "[^;]*?",
    "; ": "(?:; v=[^;]*)*?; ",
    "^": "^(?:v=[^;]*; )*?",
}


class Witness(NamedTuple):
    function: str  # as `patcher.short_name` gives it, with `*` for any text
    pattern: str
    among: str = ""  # a pattern that tells the function from others of its name


@functools.cache
def definitions(pattern):
    """Return the hole and the expression of each name that a pattern defines."""
    found = {}
    for index, hole in enumerate(HOLE.findall(pattern)):
        for part in [] if hole.startswith("=") else hole.split("; "):
            name, _, expression = part.partition("=")
            found.setdefault(name, (f"h{index}", expression or "n"))
    return found


def compiled(pattern, evaluate=None):
    """Return a regular expression, whose groups are the holes that `definitions` names."""
    pieces, index = [], 0
    for place, token in enumerate(_TOKEN.split(pattern)):
        if place % 2 == 0 or token in _WILDCARDS:
            pieces.append(_WILDCARDS[token] if place % 2 else re.escape(token))
            continue
        is_term, hole = token.startswith("+"), token.strip("+{}")
        if hole.startswith("="):
            value = evaluate(hole[1:])
            text = re.escape(f"{value:+}" if is_term else str(value)) + r"(?!\d)"
            pieces.append(rf"(?:{text}|(?![+\d-]))" if is_term and not value else text)
        elif (first := definitions(pattern).get(hole, [f"h{index}"])[0]) != f"h{index}":
            pieces.append(r"\+?" * is_term + rf"(?P={first})(?!\d)")
        else:
            pieces.append(
                rf"(?:\+(?=\d))?(?P<h{index}>(?<=\+)\d+(?![\d.])|-\d+(?![\d.])|(?![+\d-]))"
                if is_term
                else f"(?P<h{index}>{_NUMBER})"
            )
        index += 1
    return re.compile("".join(pieces))
