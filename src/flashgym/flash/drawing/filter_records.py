"""Reading the engine's filters: their blur, their offset, and how far they spread a picture."""

import math

import numpy as np
from numpy.typing import NDArray

from flashgym.flash.drawing.compiled import Hash, Words, byte, compiled, inner, mix, mix_words, word
from flashgym.flash.engine import layout

_BLURS, _ITEM_SIZES = np.array(layout.FILTER_BLURS), np.array(layout.FILTER_ITEM_SIZES)
_FIXED = 65536
_MAX_REACH = 1024.0


@inner
def is_filtered(memory: Words, command: int) -> bool:
    return (
        word(memory, command) == layout.COMMAND_BLEND
        and not word(memory, command + layout.GROUP_SHADER)
        and byte(memory, command + layout.GROUP_BLEND_MODE) == layout.BLEND_FILTERS
    )


@compiled
def filter_addresses(memory: Words, command: int) -> NDArray[np.int64]:
    first = word(memory, command + layout.GROUP_FILTERS)
    count = word(memory, command + layout.GROUP_FILTERS + 4)
    return first + np.arange(count) * layout.FILTER_SIZE


@compiled
def blur_of(memory: Words, record: int) -> tuple[float, float, float, float, float, int]:
    """Return the blur's deviations and the offset, in stage pixels, the strength and the flags."""
    kind = word(memory, record)
    if not _BLURS[kind]:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0
    field = record + _BLURS[kind]
    width, height = word(memory, field) / _FIXED, word(memory, field + 4) / _FIXED
    angle = distance = 0.0
    if kind not in (layout.FILTER_BLUR, layout.FILTER_GLOW):
        field += 8
        angle, distance = word(memory, field) / _FIXED, word(memory, field + 4) / _FIXED
    strength, flags = (word(memory, field + 8) & 0xFFFF) / 256, byte(memory, field + 10)
    passes = flags & (31 if kind in (layout.FILTER_GLOW, layout.FILTER_SHADOW) else 15)
    if kind == layout.FILTER_BLUR:
        passes = byte(memory, field + 8) >> 3
    # Flash blurs with a box, several times over. This is the Gaussian of the same variance.
    across = math.sqrt(passes * (min(max(width, 1), 255) ** 2 - 1) / 12)
    down = math.sqrt(passes * (min(max(height, 1), 255) ** 2 - 1) / 12)
    return across, down, distance * math.cos(angle), distance * math.sin(angle), strength, flags


@inner
def reach(memory: Words, command: int, scale: float) -> float:
    """How many of the picture's pixels a group's filters can move anything."""
    total = 0.0
    for record in filter_addresses(memory, command):
        across, down, x, y, _, _ = blur_of(memory, record)
        total += 3 * max(across, down) + max(abs(x), abs(y))
        if word(memory, record) == layout.FILTER_CONVOLUTION:
            total += 8
    return float(math.ceil(min(total, _MAX_REACH) * scale))


@inner
def mix_filters(state: Hash, memory: Words, command: int) -> Hash:
    for record in filter_addresses(memory, command):
        state = mix_words(state, memory, record, layout.FILTER_SIZE)
        item_size = _ITEM_SIZES[word(memory, record)]
        if item_size:
            items = record + layout.FILTER_VALUE
            first = word(memory, items + layout.VEC_POINTER)
            for index in range(item_size * word(memory, items + layout.VEC_LENGTH)):
                state = mix(state, byte(memory, first + index))
    return state
