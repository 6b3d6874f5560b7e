"""Finds the value that Ruffle's module has for a number, without a look at the layout."""

import functools
import re

from support.layout import lookups, ops
from support.layout.listing import written
from support.layout.patterns import Witness, compiled, definitions
from support.layout.ruffle import ruffle
from support.layout.witnesses import avm1, avm2, display, events, fonts, player, render, rust

_NAME = re.compile(r"\b[A-Z]\w*\.\w+")
_WITNESSES = [
    Witness(*each)
    for module in (avm1, avm2, display, events, fonts, player, render, rust)
    for each in module.WITNESSES
]
DEFINED = [
    (name, witness)
    for witness in _WITNESSES
    for name in definitions(witness.pattern)
    if "." in name
]
_BY_NAME = dict(DEFINED)


def witness_of(name):
    """Return a number's `Witness`, its patterns if it is the tag of an `Op`, or None."""
    owner, _, field = name.partition(".")
    if name in _BY_NAME:
        return _BY_NAME[name]
    if owner == "Op":
        return ops.ARMS.get(field)
    if re.fullmatch(r"[A-Z]\w*[a-z\d]\w*", field) and (general := _BY_NAME.get(f"{owner}.$")):
        return general._replace(pattern=general.pattern.replace("$", field))
    return None


def _evaluate(expression, **holes):
    return eval(_NAME.sub(r"found('\g<0>')", expression), vars(lookups) | holes | {"found": found})


@functools.cache
def _texts(function, among):
    texts = map(written, ruffle().listings(function))
    return [text for text in texts if compiled(among).search(text)]


@functools.cache
def _matches(witness):
    if not witness.function:
        return [{}]
    if not (texts := _texts(witness.function, witness.among)):
        raise LookupError(f"the module has no function {witness.function} {witness.among}")
    pattern = compiled(witness.pattern, _evaluate)
    if not (matches := [each.groupdict() for text in texts for each in pattern.finditer(text)]):
        raise LookupError(f"{witness.function} no longer holds {witness.pattern}")
    return matches


@functools.cache
def found(name):
    """Return the module's value for `Type.field`, or raise `LookupError` with the reason."""
    witness = witness_of(name)
    if witness is None:
        raise LookupError(f"{name} has no witness")
    if not isinstance(witness, Witness):
        return ops.tag(name.removeprefix("Op."))
    defined, values = definitions(witness.pattern), set()
    group, expression = defined[name]
    for match in _matches(witness):
        holes = {each: int(match[at] or 0) for each, (at, _) in defined.items() if "." not in each}
        values.add(_evaluate(expression, n=int(match.get(group) or 0), **holes))
    if len(values) > 1:
        raise LookupError(f"{witness.function} shows {name} as each of {sorted(values)}")
    return values.pop()
