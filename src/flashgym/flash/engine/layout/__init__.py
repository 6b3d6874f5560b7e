"""Every address, offset and tag that ties flashgym to this build of Ruffle.

Python, the compiled drawing code and the patches all take their numbers from here. Each class has
the name of a Rust type, with Avm1, Avm2 or Swf in front where Ruffle uses a name twice. In a class:

    field       is the offset of a field in bytes, from where a pointer to the type points
    Variant     is the tag of an enum's variant
    SIZE        is the type's size, and other capitals are its flags and constants

`compiled`, `control` and `handles` describe flashgym's own data, and `swf` the file format. The
rest is checked against Ruffle itself, by `tests/flash/test_layout.py`.
"""

import functools
from typing import Any

from flashgym.flash.engine.layout import (
    avm1,
    avm2,
    compiled,
    control,
    display,
    events,
    fonts,
    handles,
    ops,
    player,
    render,
    rust,
    swf,
)

RUFFLES_MODULES = (avm1, avm2, display, events, fonts, ops, player, render, rust)


@functools.cache
def _names() -> dict[str, Any]:
    modules = (*RUFFLES_MODULES, compiled, control, handles, swf)
    return {name: value for module in modules for name, value in vars(module).items()}


def number(name: str) -> int:
    """Return the number that a patch calls `Type.field`, or `CONSTANT`."""
    owner, _, field = name.partition(".")
    value = _names().get(owner)
    if not isinstance(value := getattr(value, field, None) if field else value, int):
        raise LookupError(f"The layout has no number {name}")
    return value
