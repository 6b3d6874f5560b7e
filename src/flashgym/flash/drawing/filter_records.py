"""Reading the engine's filters: their blur, their offset, and how far they spread a picture."""

import math

import numpy as np
from numpy.typing import NDArray

from flashgym.flash.drawing.compiled import Hash, Words, byte, compiled, inner, mix, mix_words, word
from flashgym.flash.engine.layout.handles import FilterGroup
from flashgym.flash.engine.layout.render import (
    FILTER_BLURS,
    FILTER_ITEM_SIZES,
    Blend,
    Filter,
    RenderCommand,
)
from flashgym.flash.engine.layout.rust import Slice, Vec

_BLURS, _ITEM_SIZES = (
    np.array([table.get(kind, 0) for kind in range(Filter.ShaderFilter + 1)])
    for table in (FILTER_BLURS, FILTER_ITEM_SIZES)
)
_FIXED = 65536
_MAX_REACH = 1024.0


@inner
def is_filtered(memory: Words, command: int) -> bool:
    """Return whether a command is a group with filters."""
    return (
        word(memory, command) == RenderCommand.Blend
        and not word(memory, command + Blend.shader)
        and byte(memory, command + Blend.mode) == FilterGroup.MODE
    )


@compiled
def filter_addresses(memory: Words, command: int) -> NDArray[np.int64]:
    first = word(memory, command + FilterGroup.filters)
    count = word(memory, command + FilterGroup.filters + Slice.len)
    return first + np.arange(count) * Filter.SIZE


@compiled
def blur_of(memory: Words, record: int) -> tuple[float, float, float, float, float, int]:
    """Return the blur's deviations and the offset, in stage pixels, the strength and the flags."""
    kind = word(memory, record)
    if not _BLURS[kind]:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0
    field = record + _BLURS[kind]
    width, height = word(memory, field) / _FIXED, word(memory, field + 4) / _FIXED
    angle = distance = 0.0
    if kind not in (Filter.BlurFilter, Filter.GlowFilter):
        field += 8
        angle, distance = word(memory, field) / _FIXED, word(memory, field + 4) / _FIXED
    strength, flags = (word(memory, field + 8) & 0xFFFF) / 256, byte(memory, field + 10)
    passes = flags & (31 if kind in (Filter.GlowFilter, Filter.DropShadowFilter) else 15)
    if kind == Filter.BlurFilter:
        passes = byte(memory, field + 8) >> 3
    # Flash blurs with a box, several times over. This is the Gaussian of the same variance.
    across = math.sqrt(passes * (min(max(width, 1), 255) ** 2 - 1) / 12)
    down = math.sqrt(passes * (min(max(height, 1), 255) ** 2 - 1) / 12)
    return across, down, distance * math.cos(angle), distance * math.sin(angle), strength, flags


@inner
def reach(memory: Words, command: int, scale: float) -> float:
    """Return how far a group's filters can spread a pixel, in the picture's pixels."""
    total = 0.0
    for record in filter_addresses(memory, command):
        across, down, x, y, _, _ = blur_of(memory, record)
        total += 3 * max(across, down) + max(abs(x), abs(y))
        if word(memory, record) == Filter.ConvolutionFilter:
            total += 8
    return float(math.ceil(min(total, _MAX_REACH) * scale))


@inner
def mix_filters(state: Hash, memory: Words, command: int) -> Hash:
    """Return a running hash with a group's filters mixed in."""
    for record in filter_addresses(memory, command):
        state = mix_words(state, memory, record, Filter.SIZE)
        item_size = _ITEM_SIZES[word(memory, record)]
        if item_size:
            items = record + Filter.value
            first = word(memory, items + Vec.ptr)
            for index in range(item_size * word(memory, items + Vec.len)):
                state = mix(state, byte(memory, first + index))
    return state
