"""Turn the engine's nested commands into a flat list of items, each with its bounds and a hash.

An item is a path, a rectangle, a bitmap or a whole filtered group. Masks and blend modes become
scopes, which form a tree; each item names the innermost scope that it needs. What an item does to
a pixel depends only on its hash and on that pixel, and it touches none outside its bounds. `tiles`
relies on both.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flashgym.errors import GameCrash
from flashgym.flash.drawing.compiled import (
    Hash,
    Words,
    byte,
    compiled,
    inner,
    mix,
    mix_words,
    short,
    word,
)
from flashgym.flash.drawing.filter_records import is_filtered, mix_filters, reach
from flashgym.flash.drawing.geometry import (
    NOTHING,
    TWIPS,
    Box,
    Matrix,
    command_matrix,
    contains,
    fill_kind,
    is_empty,
    is_stroke,
    measure_path,
    multiply,
    pixels_touched,
    scaling,
    stroke_width,
    transform_box,
    union,
)
from flashgym.flash.drawing.pixels import texture_hash
from flashgym.flash.engine.layout.handles import FilterGroup, ShapeHandle, ShapePath
from flashgym.flash.engine.layout.render import (
    Blend,
    BlendMode,
    DrawRect,
    FillStyle,
    LineStyle,
    PixelRegion,
    PixelSnapping,
    RenderAlphaMask,
    RenderBitmap,
    RenderCommand,
    RenderShape,
)
from flashgym.flash.engine.layout.rust import Vec

Records: TypeAlias = NDArray[Any]

# A mark draws nothing. It stands for a layer, which must be opened wherever it reaches.
ITEM = np.dtype(
    [
        ("command", "i8"),  # 0 for a mark
        ("path", "i8"),
        ("scope", "i8"),
        ("box", "f8", 4),  # whole pixels
        ("hash", "u8"),
        ("is_mask", "?"),  # drawn in solid colour, for its shape alone
        ("in_layer", "?"),
    ],
    align=True,
)
SCOPE = np.dtype(
    [
        ("kind", "i8"),
        ("parent", "i8"),
        ("command", "i8"),  # a clip's outline, or a layer's blend mode
        ("path", "i8"),
        ("first_item", "i8"),
        ("limit", "f8", 4),  # the pixels that its items can touch
        ("inside", "f8", 4),  # a rectangular clip leaves alone whatever lies in here
        ("hash", "u8"),
        ("in_layer", "?"),
    ],
    align=True,
)
WHOLE, CLIP, FILTERED, LAYER, MASK_LAYER = range(5)  # kinds of scope
MAX_ITEMS = 2_000_000
_END_GROUP, _BEGIN_MASK = -1, -2  # among the addresses of commands


@inner
def box_of(field: NDArray[np.float64]) -> Box:
    return field[0], field[1], field[2], field[3]


@inner
def _store(field: NDArray[np.float64], box: Box) -> None:
    field[0], field[1], field[2], field[3] = box


@inner
def command_kind(memory: Words, command: int) -> int:
    return max(word(memory, command), RenderCommand.RenderBitmap)


@inner
def placement(memory: Words, command: int) -> Matrix:
    """Return the matrix from the pixels of what a command draws to those of the stage."""
    kind = command_kind(memory, command)
    if kind == RenderCommand.RenderShape:
        return command_matrix(memory, command + RenderShape.matrix)
    if kind != RenderCommand.RenderBitmap:
        a, b, c, d, x, y = command_matrix(memory, command + DrawRect.matrix)
        centre = 0.0 if kind == RenderCommand.DrawRect else 0.5  # lines run through pixels' middles
        return a, b, c, d, x + centre, y + centre
    a, b, c, d, x, y = command_matrix(memory, command + RenderBitmap.matrix)
    snapping = byte(memory, command + RenderBitmap.pixel_snapping)
    if snapping == PixelSnapping.Auto and b == c == 0 and max(abs(a - 1), abs(d - 1)) <= 0.001:
        a, d, snapping = 1.0, 1.0, PixelSnapping.Always
    if snapping == PixelSnapping.Always:
        x, y = np.floor(x + 0.5), np.floor(y + 0.5)
    return a, b, c, d, x, y


@inner
def extent(memory: Words, command: int) -> Box:
    """Return the rectangle that a command without paths draws, before its placement."""
    kind, region = command_kind(memory, command), command + RenderBitmap.region
    if kind == RenderCommand.RenderBitmap:
        width = word(memory, region + PixelRegion.x_max) - word(memory, region + PixelRegion.x_min)
        height = word(memory, region + PixelRegion.y_max) - word(memory, region + PixelRegion.y_min)
        return 0.0, 0.0, float(width), float(height)
    return 0.0, 0.0, 1.0, 0.0 if kind == RenderCommand.DrawLine else 1.0


@inner
def _paths(memory: Words, command: int) -> range:
    """Return the addresses of a command's paths; a lone 0 for one that draws without any."""
    kind = command_kind(memory, command)
    if kind == RenderCommand.RenderShape:
        shape = word(memory, command + RenderShape.shape)
        first = word(memory, shape + ShapeHandle.paths)
        count = word(memory, shape + ShapeHandle.path_count)
        return range(first, first + count * ShapePath.SIZE, ShapePath.SIZE)
    draws = (
        kind == RenderCommand.RenderBitmap
        or RenderCommand.DrawRect <= kind <= RenderCommand.DrawLineRect
    )
    return range(0, 1 if draws else 0, 1)


@inner
def line_width(memory: Words, command: int, path: int) -> float:
    """Return the width of a stroke in stage pixels, or 0 for a fill."""
    if path:
        return (
            stroke_width(memory, path, placement(memory, command))
            if is_stroke(memory, path)
            else 0.0
        )
    return (
        1.0
        if RenderCommand.DrawLine <= command_kind(memory, command) <= RenderCommand.DrawLineRect
        else 0.0
    )


@inner
def _measure(memory: Words, command: int, path: int, view: Matrix) -> tuple[Hash, Box]:
    """Return a hash of an outline with its style and placement, and its exact bounds."""
    matrix = multiply(view, placement(memory, command))
    margin = line_width(memory, command, path) * math.sqrt(view[0] * view[3])
    if margin:
        miter = short(memory, path + ShapePath.style + LineStyle.miter_limit) / 256 if path else 0.0
        margin = margin / 2 * max(1.5, miter) + 1  # thin lines blur over the next pixel
    if path:
        state, box = measure_path(memory, path)
        box = (
            transform_box(multiply(matrix, scaling(1 / TWIPS, 1 / TWIPS)), box, margin)
            if box[0] <= box[2]
            else NOTHING
        )
    else:
        box = extent(memory, command)
        state = mix(mix(np.uint64(command_kind(memory, command)), int(box[2])), int(box[3]))
        box = transform_box(matrix, box, margin)
    for value in matrix:
        state = mix(state, np.float64(value).view(np.uint64))
    return state, box


@inner
def _mix_colors(state: Hash, memory: Words, command: int, path: int) -> Hash:
    """Return a running hash with an item's colours and texture mixed in."""
    if path:
        state = mix_words(state, memory, command + RenderShape.color_transform, 16)
        texture = word(memory, path + ShapePath.texture)
        return mix(state, texture_hash(memory, texture)) if texture else state
    if command_kind(memory, command) != RenderCommand.RenderBitmap:
        return mix(state, word(memory, command + DrawRect.color))
    state = mix_words(state, memory, command + RenderBitmap.color_transform, 16)
    state = mix_words(state, memory, command + RenderBitmap.region, 8)
    state = mix(state, byte(memory, command + RenderBitmap.smoothing))
    return mix(state, texture_hash(memory, word(memory, command + RenderBitmap.bitmap)))


@inner
def _is_invisible(memory: Words, command: int, path: int) -> bool:
    if not path:
        return False
    colors = command + RenderShape.color_transform
    if short(memory, colors + 6) <= 0 and short(memory, colors + 14) <= 0:
        return True
    return fill_kind(memory, path) == FillStyle.Bitmap and not word(
        memory, path + ShapePath.texture
    )


@inner
def _push_commands(memory: Words, pending: list[int], vec: int) -> None:
    first = word(memory, vec + Vec.ptr)
    for index in range(word(memory, vec + Vec.len) - 1, -1, -1):
        pending.append(first + index * RenderCommand.SIZE)


@inner
def _flatten(memory: Words, command_list: int) -> tuple[list[int], int]:
    """Return every command in drawing order, and a bound on the number of items."""
    pending, flat, bound = [0][:0], [0][:0], 1
    _push_commands(memory, pending, command_list)
    while pending:
        command = pending.pop()
        flat.append(command)
        kind = command_kind(memory, command) if command > 0 else 0
        bound += max(1, len(_paths(memory, command))) if command > 0 else 1
        if kind in (RenderCommand.Blend, RenderCommand.RenderAlphaMask):
            pending.append(_END_GROUP)
            if kind == RenderCommand.RenderAlphaMask:
                pending.append(_END_GROUP)
                _push_commands(memory, pending, command + RenderAlphaMask.mask_commands)
                pending.append(_BEGIN_MASK)
            _push_commands(memory, pending, command + Blend.commands)
    return flat, bound


@inner
def _add_item(
    items: Records, count: int, command: int, path: int, scope: int, box: Box, state: Hash
) -> Any:
    item = items[count]
    item.command, item.path, item.scope = command, path, scope
    item.hash, item.is_mask = state, False
    _store(item.box, box)
    return item


@inner
def _open(
    scopes: Records, index: int, parent: int, kind: int, command: int, limit: Box, state: Hash
) -> Any:
    """Initialise the scope at `index` as a child of `parent`, and return it."""
    scope = scopes[index]
    scope.kind, scope.parent, scope.command, scope.path = kind, parent, command, 0
    scope.hash = mix(mix(scopes[parent].hash, kind), state)
    scope.in_layer = kind != CLIP or scopes[parent].in_layer
    _store(scope.limit, limit)
    _store(scope.inside, NOTHING)
    return scope


@inner
def _fit_layer(items: Records, count: int, scope: Any) -> Box:
    """Shrink a layer to its items, unless it is a mask, which also acts where it is empty."""
    box = box_of(scope.limit)
    if scope.kind == LAYER:
        box = NOTHING
        for index in range(scope.first_item + 1, count):
            box = union(box, box_of(items[index].box))
    _store(scope.limit, box)
    mark = items[scope.first_item]
    _store(mark.box, box)
    for side in box:
        mark.hash = mix(mark.hash, np.float64(side).view(np.uint64))
    return box


@inner
def _grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


@inner
def _merge_filtered(
    memory: Words, items: Records, count: int, scopes: Records, index: int, view: Matrix
) -> int:
    """Replace a filtered group's items by one. Return the new number of items."""
    group, parent = scopes[index], scopes[scopes[index].parent]
    state, box = (
        mix_words(group.hash, memory, group.command + FilterGroup.color_transform, 16),
        NOTHING,
    )
    for item in items[group.first_item : count]:
        state, box = mix(state, item.hash), union(box, box_of(item.box))
    margin = reach(memory, group.command, max(view[0], view[3]))
    box = pixels_touched(_grown(box, margin - 0.01), box_of(parent.limit))
    if is_empty(box):
        return int(group.first_item)
    for side in (*box, view[0], view[3]):
        state = mix(state, np.float64(side).view(np.uint64))
    state = mix_filters(state, memory, group.command)
    item = _add_item(items, group.first_item, group.command, 0, group.parent, box, state)
    item.in_layer = parent.in_layer
    return int(group.first_item) + 1


@inner
def _scan_mask(
    memory: Words, commands: list[int], index: int, view: Matrix
) -> tuple[int, int, int, int, Hash, Box]:
    """Scan the commands of a mask's outline, from `index`.

    Return the index after the outline, its number of paths, the last path's command, address and
    hash, and the bounds of all the paths.
    """
    count = last_command = last_path = 0
    state, bounds = np.uint64(0), NOTHING
    while index < len(commands):
        command = commands[index]
        index += 1
        if command < 0:
            continue
        if command_kind(memory, command) == RenderCommand.ActivateMask:
            break
        for path in _paths(memory, command):
            if not line_width(memory, command, path):
                state, box = _measure(memory, command, path, view)
                count, last_command, last_path = count + 1, command, path
                bounds = union(bounds, box)
    return index, count, last_command, last_path, state, bounds


@compiled
def build_scene(
    memory: Words, command_list: int, view: Matrix, width: int, height: int, is_bitmap: bool
) -> tuple[Records, Records]:
    """Return the items and the scopes. `view` scales stage pixels to those of the picture."""
    commands, bound = _flatten(memory, command_list)
    if bound > MAX_ITEMS:
        raise GameCrash("The game cannot be drawn: it shows more than 2,000,000 shapes at once.")
    items, scopes = np.empty(bound, ITEM), np.empty(len(commands) + 1, SCOPE)
    scopes[0].hash, scopes[0].in_layer = 0, False
    _open(
        scopes, 0, 0, WHOLE, 0, (0.0, 0.0, float(width), float(height)), np.uint64(0)
    ).in_layer = False
    count, scope_count, current, index = 0, 1, 0, 0
    # The engine gives a mask's outline again after what it masks. A layer needs it; a clip does
    # not.
    in_outline = False

    while index < len(commands):
        command = commands[index]
        index += 1
        kind = command_kind(memory, command) if command > 0 else command
        limit = box_of(scopes[current].limit)
        opens, mode = WHOLE, BlendMode.Layer

        if kind == RenderCommand.PopMask or (kind == _END_GROUP and not in_outline):
            for _ in range(2 if kind != _END_GROUP and scopes[current].kind == MASK_LAYER else 1):
                if scopes[current].kind >= LAYER:
                    _fit_layer(items, count, scopes[current])
                elif scopes[current].kind == FILTERED:
                    count = _merge_filtered(memory, items, count, scopes, current, view)
                current = scopes[current].parent
            in_outline = False
        elif in_outline and (command < 0 or scopes[current].kind != MASK_LAYER):
            continue
        elif kind == RenderCommand.PushMask:
            index, paths, outline, path, state, box = _scan_mask(memory, commands, index, view)
            limit = pixels_touched(box, limit)
            if paths > 1:  # a clip can intersect paths, but not unite them
                opens = LAYER
            else:
                clip = _open(scopes, scope_count, current, CLIP, outline, limit, state)
                clip.path = path
                if paths and not path and placement(memory, outline)[1:3] == (0.0, 0.0):
                    _store(clip.inside, box)
                current, scope_count = scope_count, scope_count + 1
        elif kind == RenderCommand.DeactivateMask or kind == _BEGIN_MASK:
            in_outline = kind != _BEGIN_MASK
            if scopes[current].kind == LAYER:
                opens, limit = MASK_LAYER, _fit_layer(items, count, scopes[current])
        elif is_filtered(memory, command):
            limit = _grown(limit, reach(memory, command, max(view[0], view[3])))
            _open(
                scopes, scope_count, current, FILTERED, command, limit, np.uint64(0)
            ).first_item = count
            current, scope_count = scope_count, scope_count + 1
        elif kind in (RenderCommand.Blend, RenderCommand.RenderAlphaMask):
            opens = WHOLE if in_outline else LAYER
            if kind == RenderCommand.Blend and not word(memory, command + Blend.shader):
                mode = byte(memory, command + Blend.mode)
            if mode in (BlendMode.Alpha, BlendMode.Erase) and not (
                is_bitmap or scopes[current].in_layer
            ):
                limit = NOTHING  # these act only on a layer
        else:
            for path in _paths(memory, command):
                if (
                    line_width(memory, command, path)
                    if in_outline
                    else _is_invisible(memory, command, path)
                ):
                    continue
                state, exact = _measure(memory, command, path, view)
                box = pixels_touched(exact, limit)
                if is_empty(box):
                    continue
                scope = current
                while scopes[scope].kind == CLIP and contains(box_of(scopes[scope].inside), exact):
                    scope = scopes[scope].parent
                if not (in_outline or is_bitmap):
                    state = _mix_colors(state, memory, command, path)
                item = _add_item(
                    items, count, command, path, scope, box, mix(state, scopes[scope].hash)
                )
                item.is_mask, item.in_layer = in_outline, scopes[scope].in_layer
                count += 1

        if opens != WHOLE:
            layer = _open(scopes, scope_count, current, opens, mode, limit, np.uint64(mode))
            layer.first_item = count
            _add_item(items, count, 0, 0, scope_count, NOTHING, layer.hash).in_layer = scopes[
                current
            ].in_layer
            current, scope_count, count = scope_count, scope_count + 1, count + 1

    return items[:count], scopes[:scope_count]
