"""Turn items into steps for the painter, with their paths in the form that Skia deserialises.

Paths are in the pixels of the picture, so most steps need no matrix and take three calls.
"""

import math

import numpy as np
from numpy.typing import NDArray

from flashgym.errors import GameCrash
from flashgym.flash.drawing.compiled import Words, byte, compiled, inner, word
from flashgym.flash.drawing.filter_records import is_filtered, reach
from flashgym.flash.drawing.geometry import (
    TWIPS,
    Matrix,
    apply,
    fill_kind,
    fill_matrix,
    fill_value,
    is_stroke,
    multiply,
    scaling,
    segment_points,
)
from flashgym.flash.drawing.pixels import transform_color
from flashgym.flash.drawing.scene import (
    CLIP,
    Records,
    command_kind,
    extent,
    line_width,
    placement,
)
from flashgym.flash.drawing.tiles import Flags, touches
from flashgym.flash.engine.layout.handles import ShapePath
from flashgym.flash.engine.layout.render import (
    DrawCommand,
    DrawPath,
    DrawRect,
    FillStyle,
    LineStyle,
    LineStyleFlag,
    RenderCommand,
    RenderShape,
)
from flashgym.flash.engine.layout.rust import Vec

# A step is a row of five numbers, and a row of DETAILS real ones.
FILL = 0  # start, end, colour, 0
STROKE = 1  # start, end, colour, pen with the width's 32 bits above it
SHADED = 2  # start, end, command, path; details: width (0 to fill), matrix, pen
IMAGE = 3  # -, -, command; details: -, matrix
BEGIN_CLIP = 4  # start, end
BEGIN_LAYER = 5  # -, -, kind of scope, blend mode; details: -, box
END_SCOPE = 6
FILTER = 7  # -, -, command, hash; details: margin, box
DETAILS = 8

_PATH_VERSION, _EVEN_ODD = 5, 1 << 8
_LINE, _CUBIC, _CLOSE = 1, 4, 5
_SQUARE_PEN = 1 << LineStyleFlag.START_CAP_SHIFT | 2 << LineStyleFlag.JOIN_SHIFT | 4 << 24
_WHITE = 0xFFFFFFFF
_MAX_PLAN_SIZE = 1 << 30


@inner
def _segment_count(memory: Words, path: int) -> int:
    return word(memory, path + DrawPath.commands + Vec.len) if path else 4


@inner
def _write_outline(
    memory: Words, command: int, path: int, view: Matrix, out: NDArray[np.uint8], start: int
) -> int:
    """Serialise an outline at `start`, as a header, points and verbs. Return where it ends."""
    header, points = out[start:].view(np.int32), out[start + 16 :].view(np.float32)
    matrix, verb_count = multiply(view, placement(memory, command)), _segment_count(memory, path)
    point_count, closed, even_odd = 0, True, True
    first = word(memory, path + DrawPath.commands + Vec.ptr) if path else 0
    if path:
        matrix = multiply(matrix, scaling(1 / TWIPS, 1 / TWIPS))
        flag = byte(memory, path + DrawPath.flag) != 0
        closed, even_odd = flag and is_stroke(memory, path), not flag
        for segment in range(first, first + verb_count * DrawCommand.SIZE, DrawCommand.SIZE):
            point = segment + DrawCommand.points
            for at in range(point, point + 8 * segment_points(word(memory, segment)), 8):
                x, y = apply(matrix, float(word(memory, at)), float(word(memory, at + 4)))
                points[2 * point_count], points[2 * point_count + 1] = x, y
                point_count += 1
    else:
        _, _, width, height = extent(memory, command)
        for corner in ((0.0, 0.0), (width, 0.0), (width, height), (0.0, height)):
            points[2 * point_count], points[2 * point_count + 1] = apply(matrix, *corner)
            point_count += 1
        if command_kind(memory, command) == RenderCommand.DrawLine:
            point_count, verb_count, closed = 2, 2, False

    verbs = start + 16 + 8 * point_count
    for index in range(verb_count):
        verb = word(memory, first + index * DrawCommand.SIZE) if path else min(index, _LINE)
        out[verbs + index] = _CUBIC if verb == DrawCommand.CubicCurveTo else verb
    if closed:
        out[verbs + verb_count] = _CLOSE
        verb_count += 1
    header[0], header[1] = _PATH_VERSION | (_EVEN_ODD if even_odd else 0), point_count
    header[2], header[3] = 0, verb_count
    return verbs + verb_count + 3 & ~3


@inner
def _outline_size(memory: Words, path: int) -> int:
    """Return an upper bound on the bytes of a serialised outline."""
    return 24 + 25 * _segment_count(memory, path) & ~3


@inner
def _write_paint(
    memory: Words,
    command: int,
    path: int,
    view: Matrix,
    step: NDArray[np.int64],
    details: NDArray[np.float64],
) -> None:
    """Fill in a step's kind, and the colour, pen and matrix that its item is painted with."""
    matrix = multiply(view, placement(memory, command))
    details[0] = line_width(memory, command, path) * math.sqrt(view[0] * view[3])
    pen = word(memory, path + ShapePath.style + LineStyle.flags) if path else _SQUARE_PEN
    if details[0]:
        width = np.int64(np.float32(details[0]).view(np.int32))
        step[0], step[4] = STROKE, pen & 0xFFFFFFFF | width << 32
    if command_kind(memory, command) == RenderCommand.RenderBitmap:
        step[0], step[3] = IMAGE, command
    elif not path:
        step[3] = word(memory, command + DrawRect.color) & _WHITE
    elif fill_kind(memory, path) == FillStyle.Color:
        color = word(memory, fill_value(memory, path))
        step[3] = transform_color(memory, command + RenderShape.color_transform, color)
    else:
        step[0], step[3], step[4], details[7] = SHADED, command, path, pen
        matrix = multiply(
            multiply(matrix, scaling(1 / TWIPS, 1 / TWIPS)), fill_matrix(memory, path)
        )
    for index in range(6):
        details[1 + index] = matrix[index]


@compiled
def plan_steps(
    memory: Words, items: Records, scopes: Records, view: Matrix, tiles: Flags, shift: int
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.uint8]]:
    """Return the steps that draw the items which touch these tiles, their details, and paths."""
    chosen = np.empty(len(items), np.int64)
    chosen_count, step_bound, size, previous = 0, 0, 16, 0
    for index in range(len(items)):
        item = items[index]
        if touches(item, tiles, shift):
            chosen[chosen_count], chosen_count = index, chosen_count + 1
            step_bound, size = step_bound + 1, size + _outline_size(memory, item.path)
            scope = item.scope if item.scope != previous else 0
            previous = item.scope
            while scope:
                step_bound, size = step_bound + 2, size + _outline_size(memory, scopes[scope].path)
                scope = scopes[scope].parent

    if size + 100 * step_bound > _MAX_PLAN_SIZE:
        raise GameCrash("The game cannot be drawn: the outlines on its screen take over 1 GB.")
    steps, details = np.zeros((step_bound, 5), np.int64), np.empty((step_bound, DETAILS))
    outlines, to_open = np.empty(size, np.uint8), np.empty(len(scopes), np.int64)
    count = end = current = 0
    for position in range(chosen_count + 1):
        wanted = items[chosen[position]].scope if position < chosen_count else 0
        # A scope comes after its parent, so the later of two is never the other's ancestor.
        ancestor, depth = wanted, 0
        while ancestor != current:
            if ancestor > current:
                to_open[depth], ancestor, depth = ancestor, scopes[ancestor].parent, depth + 1
            else:
                steps[count, 0], current, count = END_SCOPE, scopes[current].parent, count + 1
        for level in range(depth - 1, -1, -1):
            opening, step = scopes[to_open[level]], steps[count]
            if opening.kind == CLIP:
                step[0], step[1] = BEGIN_CLIP, end
                step[2] = end = _write_outline(
                    memory, opening.command, opening.path, view, outlines, end
                )
            else:
                step[0], step[3], step[4] = BEGIN_LAYER, opening.kind, opening.command
                for side in range(4):
                    details[count, 1 + side] = opening.limit[side]
            count += 1
        current = wanted

        if position < chosen_count and items[chosen[position]].command:
            item, step = items[chosen[position]], steps[count]
            if is_filtered(memory, item.command):
                step[0], step[3], step[4] = FILTER, item.command, np.int64(item.hash)
                details[count, 0] = reach(memory, item.command, max(view[0], view[3]))
                for side in range(4):
                    details[count, 1 + side] = item.box[side]
            else:
                step[1] = end
                step[2] = end = _write_outline(memory, item.command, item.path, view, outlines, end)
                if item.is_mask:
                    step[0], step[3] = FILL, _WHITE
                else:
                    _write_paint(memory, item.command, item.path, view, step, details[count])
            count += 1
    return steps[:count], details, outlines
