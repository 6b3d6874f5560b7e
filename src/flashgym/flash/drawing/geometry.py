"""Matrices, boxes, and the paths and styles of shapes in engine memory."""

import math
from typing import TypeAlias

import numpy as np

from flashgym.flash.drawing.compiled import (
    Hash,
    Words,
    byte,
    inner,
    mix,
    mix_words,
    short,
    single,
    store_hash,
    stored_hash,
    word,
)
from flashgym.flash.engine.layout.handles import ShapePath
from flashgym.flash.engine.layout.render import (
    DrawCommand,
    DrawPath,
    FillStyle,
    Gradient,
    GradientRecord,
    LineStyle,
    LineStyleFlag,
)
from flashgym.flash.engine.layout.rust import Vec

Matrix: TypeAlias = tuple[float, float, float, float, float, float]  # a, b, c, d, tx, ty
Box: TypeAlias = tuple[float, float, float, float]  # left, top, right, bottom
TWIPS = 20.0  # to a pixel
GRADIENT_RADIUS = 16384.0  # twips
NOTHING = (math.inf, math.inf, -math.inf, -math.inf)


@inner
def scaling(x: float, y: float) -> Matrix:
    return (x, 0.0, 0.0, y, 0.0, 0.0)


@inner
def multiply(outer: Matrix, within: Matrix) -> Matrix:
    a, b, c, d, _, _ = outer
    x, y = apply(outer, within[4], within[5])
    return (
        a * within[0] + c * within[1], b * within[0] + d * within[1],
        a * within[2] + c * within[3], b * within[2] + d * within[3], x, y,
    )  # fmt: skip


@inner
def apply(matrix: Matrix, x: float, y: float) -> tuple[float, float]:
    return matrix[0] * x + matrix[2] * y + matrix[4], matrix[1] * x + matrix[3] * y + matrix[5]


@inner
def transform_box(matrix: Matrix, box: Box, margin: float) -> Box:
    """Return the bounds of a transformed box, grown by `margin`; `NOTHING` if they are absurd."""
    x, y = apply(matrix, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2)
    half_width, half_height = (box[2] - box[0]) / 2, (box[3] - box[1]) / 2
    reach_x = abs(matrix[0]) * half_width + abs(matrix[2]) * half_height + margin
    reach_y = abs(matrix[1]) * half_width + abs(matrix[3]) * half_height + margin
    if not abs(x) + abs(y) + reach_x + reach_y < 1e9:  # also if any is not a number
        return NOTHING
    return x - reach_x, y - reach_y, x + reach_x, y + reach_y


@inner
def union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@inner
def pixels_touched(box: Box, limit: Box) -> Box:
    """Round a box outwards, allowing for Skia's single precision, and cut it to the limit."""
    left, top = max(np.floor(box[0] - 0.001), limit[0]), max(np.floor(box[1] - 0.001), limit[1])
    right, bottom = min(np.ceil(box[2] + 0.001), limit[2]), min(np.ceil(box[3] + 0.001), limit[3])
    return (left, top, right, bottom) if left < right and top < bottom else NOTHING


@inner
def is_empty(box: Box) -> bool:
    return box[0] > box[2]


@inner
def contains(outer: Box, within: Box) -> bool:
    return (
        outer[0] <= within[0]
        and outer[1] <= within[1]
        and within[2] <= outer[2]
        and within[3] <= outer[3]
    )


@inner
def command_matrix(memory: Words, at: int) -> Matrix:
    """Return the command's matrix at this address, in pixels."""
    return (
        single(memory, at), single(memory, at + 4), single(memory, at + 8), single(memory, at + 12),
        word(memory, at + 16) / TWIPS, word(memory, at + 20) / TWIPS,
    )  # fmt: skip


@inner
def fill_kind(memory: Words, path: int) -> int:
    first = word(memory, path + ShapePath.style)
    return FillStyle.FocalGradient if first >= 0 else first & 0xFF


@inner
def fill_value(memory: Words, path: int) -> int:
    """Return the address of a path's colour, gradient or bitmap matrix."""
    is_focal = fill_kind(memory, path) == FillStyle.FocalGradient
    return path + ShapePath.style + (0 if is_focal else FillStyle.value)


@inner
def fill_matrix(memory: Words, path: int) -> Matrix:
    """Return the matrix from a bitmap's pixels, or a gradient of radius 1, to the shape's twips."""
    at, scale = fill_value(memory, path), 1 / 65536
    if fill_kind(memory, path) != FillStyle.Bitmap:
        at, scale = at + Gradient.matrix, GRADIENT_RADIUS / 65536
    a, b = word(memory, at) * scale, word(memory, at + 4) * scale
    c, d = word(memory, at + 8) * scale, word(memory, at + 12) * scale
    if fill_kind(memory, path) == FillStyle.LinearGradient and a * d == b * c:
        c, d = -b, a  # a linear gradient has no need of height, but Skia inverts the matrix
    return a, b, c, d, float(word(memory, at + 16)), float(word(memory, at + 20))


@inner
def is_stroke(memory: Words, path: int) -> bool:
    return byte(memory, path + DrawPath.is_fill) == 0


@inner
def stroke_width(memory: Words, path: int, matrix: Matrix) -> float:
    """Return a stroke's width in stage pixels. Flash draws no line thinner than one."""
    flags = short(memory, path + ShapePath.style + LineStyle.flags)
    across, down = abs(matrix[0] + matrix[2]), abs(matrix[1] + matrix[3])
    if flags & LineStyleFlag.NO_H_SCALE:
        scale = 1.0 if flags & LineStyleFlag.NO_V_SCALE else down
    elif flags & LineStyleFlag.NO_V_SCALE:
        scale = across
    else:
        scale = math.sqrt((across * across + down * down) / 2)
    return max(1.0, word(memory, path + ShapePath.style + LineStyle.width) / TWIPS * scale)


@inner
def segment_points(verb: int) -> int:
    """Return the number of points in a path segment with this verb."""
    return max(verb, 1)


@inner
def measure_path(memory: Words, path: int) -> tuple[Hash, Box]:
    """Return a hash of a path's outline and style, and its bounds in twips, cached in the path."""
    bounds = path + ShapePath.bounds
    if stored_hash(memory, path + ShapePath.hash) == 0:
        state = _style_hash(memory, path)
        box = (2.0**30, 2.0**30, -(2.0**30), -(2.0**30))
        first = word(memory, path + DrawPath.commands + Vec.ptr)
        for index in range(word(memory, path + DrawPath.commands + Vec.len)):
            segment = first + index * DrawCommand.SIZE
            points, count = segment + DrawCommand.points, segment_points(word(memory, segment))
            state = mix_words(state, memory, segment, DrawCommand.points + 8 * count)
            for point in range(points, points + 8 * count, 8):
                x, y = float(word(memory, point)), float(word(memory, point + 4))
                box = union(box, (x, y, x, y))
        store_hash(memory, path + ShapePath.hash, state)
        for side in range(4):
            memory[(bounds >> 2) + side] = int(box[side])
    return stored_hash(memory, path + ShapePath.hash), (
        float(word(memory, bounds)), float(word(memory, bounds + 4)),
        float(word(memory, bounds + 8)), float(word(memory, bounds + 12)),
    )  # fmt: skip


@inner
def _style_hash(memory: Words, path: int) -> Hash:
    """Hash a path's style field by field, since padding holds whatever was there before."""
    style, kind, value = path + ShapePath.style, fill_kind(memory, path), fill_value(memory, path)
    state = mix(np.uint64(kind), short(memory, path + DrawPath.is_fill))
    if is_stroke(memory, path):
        state = mix_words(state, memory, style + LineStyle.width, LineStyle.SIZE - LineStyle.width)
    if kind == FillStyle.Color:
        return mix(state, word(memory, value))
    if kind == FillStyle.Bitmap:
        return mix(
            mix_words(state, memory, value, 24), short(memory, style + FillStyle.is_smoothed)
        )
    if kind == FillStyle.FocalGradient:
        state = mix(state, short(memory, style + FillStyle.focal_point))
    stops = word(memory, value + Vec.ptr)
    for offset in range(word(memory, value + Vec.len) * GradientRecord.SIZE):
        state = mix(state, byte(memory, stops + offset))
    state = mix_words(state, memory, value + Gradient.matrix, 24)
    return mix(state, short(memory, value + Gradient.spread))
