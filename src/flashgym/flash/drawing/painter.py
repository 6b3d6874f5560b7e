"""Carry out planned steps on a Skia canvas."""

import functools
import math
import struct
import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from flashgym._util.graphics import skia
from flashgym.errors import GameCrash
from flashgym.flash.drawing import filters, sources
from flashgym.flash.drawing.cache import SizedCache
from flashgym.flash.drawing.filter_records import filter_addresses
from flashgym.flash.drawing.geometry import Matrix
from flashgym.flash.drawing.pixels import Bitmap
from flashgym.flash.drawing.scene import MASK_LAYER, build_scene
from flashgym.flash.drawing.steps import (
    BEGIN_CLIP,
    BEGIN_LAYER,
    FILTER,
    IMAGE,
    SHADED,
    STROKE,
    plan_steps,
)
from flashgym.flash.engine import watchdog
from flashgym.flash.engine.layout.handles import FilterGroup, ShapePath, Texture
from flashgym.flash.engine.layout.render import (
    Blend,
    BlendMode,
    FillStyle,
    LineStyleFlag,
    RenderBitmap,
    RenderShape,
)
from flashgym.flash.engine.memory import LinearMemory

_ONE_TILE, _ONE_TILE_SHIFT = np.ones((1, 1), np.bool_), 30
_MAX_LAYER_PIXELS = 1 << 28
_FEW_STEPS = 200
_MOST_PAINTS = 1000
_PEN = struct.Struct("<if")  # the style and the width
_filtered = SizedCache(8 << 20)  # by the item's hash, which describes all of its content
_Paint, _Blend = skia.Paint, skia.BlendMode
_CAPS = (_Paint.kRound_Cap, _Paint.kButt_Cap, _Paint.kSquare_Cap, _Paint.kRound_Cap)
_JOINS = (_Paint.kRound_Join, _Paint.kBevel_Join, _Paint.kMiter_Join, _Paint.kRound_Join)
_SAMPLING = (skia.SamplingOptions(), skia.SamplingOptions(skia.FilterMode.kLinear))
_TILING = (skia.TileMode.kClamp, skia.TileMode.kRepeat)
_INTERSECT, _FAST = skia.ClipOp.kIntersect, skia.Canvas.kFast_SrcRectConstraint
_BLEND_MODES = {
    BlendMode.Multiply: _Blend.kMultiply,
    BlendMode.Screen: _Blend.kScreen,
    BlendMode.Lighten: _Blend.kLighten,
    BlendMode.Darken: _Blend.kDarken,
    BlendMode.Difference: _Blend.kDifference,
    BlendMode.Add: _Blend.kPlus,
    BlendMode.Subtract: _Blend.kPlus,  # on to the inverted picture, which is then inverted back
    BlendMode.Invert: _Blend.kDifference,
    BlendMode.Alpha: _Blend.kDstIn,
    BlendMode.Erase: _Blend.kDstOut,
    BlendMode.Overlay: _Blend.kOverlay,
    BlendMode.HardLight: _Blend.kHardLight,
}


@functools.cache
def _layer_paint(kind: int, mode: int) -> skia.Paint:
    if kind == MASK_LAYER:
        return skia.Paint(BlendMode=_Blend.kDstIn)
    paint = skia.Paint(BlendMode=_BLEND_MODES.get(mode, _Blend.kSrcOver))
    if mode == BlendMode.Invert:
        paint.setColorFilter(skia.ColorFilters.Blend(skia.ColorWHITE, _Blend.kSrcIn))
    elif mode == BlendMode.Alpha:  # it acts only where the object has pixels
        alphas = [255, *range(1, 256)]
        paint.setColorFilter(skia.TableColorFilter.MakeARGB(alphas, None, None, None))
    return paint


def _set_pen(paint: skia.Paint, pen: int) -> skia.Paint:
    """Make a paint a stroke, with the cap, join and mitre limit packed in `pen`, and return it."""
    paint.setStyle(_Paint.kStroke_Style)
    paint.setStrokeCap(_CAPS[pen >> LineStyleFlag.START_CAP_SHIFT & 3])
    paint.setStrokeJoin(_JOINS[pen >> LineStyleFlag.JOIN_SHIFT & 3])
    paint.setStrokeMiter(max((pen >> 16) / 256, 1))
    return paint


def _with_time_limit(steps: list[list[int]]) -> Iterator[list[int]]:
    """Yield the steps, and raise `GameCrash` if drawing them exceeds the time limit."""
    deadline = time.thread_time() + watchdog.TIME_LIMIT
    for first in range(0, len(steps), _FEW_STEPS):
        if time.thread_time() > deadline:
            raise GameCrash(f"The game cannot be drawn within {watchdog.TIME_LIMIT} seconds.")
        yield from steps[first : first + _FEW_STEPS]


class Painter:
    """The executor of planned drawing steps on a Skia canvas."""

    def __init__(
        self, memory: LinearMemory, *, antialias: bool = True, reduced: bool = False
    ) -> None:
        """Set `reduced` if the picture is smaller than the stage, so that bitmaps are smoothed.

        No pixel of a bitmap is then skipped.
        """
        self._memory = memory
        self._antialias = antialias
        self._reduced = reduced
        self._path = skia.Path()
        self._image_paint = skia.Paint()
        self._solid_paints: dict[tuple[int, int], skia.Paint] = {}  # by colour and pen
        self._spare_paint = functools.lru_cache(64)(self._new_paint)
        self._target = 0

    def _new_paint(self, style: int | None) -> skia.Paint:
        paint = skia.Paint(AntiAlias=self._antialias)
        return paint if style is None else _set_pen(paint, style)

    def _solid_paint(self, color: int, pen: int) -> skia.Paint:
        """Return a paint for a FILL or a STROKE step. The first ones are kept, and the rest reuse
        a few, since some games never draw a colour twice."""
        style, width = _PEN.unpack(pen.to_bytes(8, "little")) if pen else (None, 0)
        if len(self._solid_paints) < _MOST_PAINTS:
            paint = self._solid_paints[color, pen] = self._new_paint(style)
        else:
            paint = self._spare_paint(style)
        paint.setColor(color)
        if pen:
            paint.setStrokeWidth(width)
        return paint

    def paint_whole(
        self, canvas: skia.Canvas, bitmap: Bitmap, commands: int, view: Matrix, target: int
    ) -> bool:
        """Draw a list of commands on a bitmap's canvas. Return whether it had masks or layers."""
        words = self._memory.array
        items, scopes = build_scene(words, commands, view, bitmap.shape[1], len(bitmap), True)
        if len(items):
            plan = plan_steps(words, items, scopes, view, _ONE_TILE, _ONE_TILE_SHIFT)
            self.paint(canvas, plan, view, target, has_hashes=False)
        return len(scopes) > 1

    def paint(
        self,
        canvas: skia.Canvas,
        plan: tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.uint8]],
        view: Matrix,
        target: int = 0,
        has_hashes: bool = True,
    ) -> None:
        """Draw a plan from `plan_steps`. `target` is the texture that is being drawn on, if any."""
        steps, details, outlines = plan[0].tolist(), plan[1], plan[2].data
        self._target = target
        path, known_paint = self._path, self._solid_paints.get
        load, draw = path.readFromMemory, canvas.drawPath
        scopes: list[tuple[int, bool]] = []
        for index, (step, start, end, first, second) in enumerate(
            _with_time_limit(steps) if len(steps) > _FEW_STEPS else steps
        ):
            if start != end and not load(outlines[start:end]):
                path.reset()
            if step <= STROKE:
                draw(path, known_paint((first, second)) or self._solid_paint(first, second))
            elif step == SHADED:
                self._draw_shaded(canvas, first, second, details[index].tolist())
            elif step == IMAGE:
                self._draw_image(canvas, first, details[index].tolist())
            elif step == FILTER:
                margin, *box = map(int, details[index, :5].tolist())
                if (image := _filtered.get(second) if has_hashes else None) is None:
                    image = self._filter(first, view, margin, *box)
                    if has_hashes:
                        _filtered.put(second, image, 4 * image.width() * image.height())
                canvas.drawImage(image, *box[:2])
            elif step == BEGIN_CLIP:
                scopes.append((canvas.save(), False))
                canvas.clipPath(path, _INTERSECT, self._antialias)
            elif step == BEGIN_LAYER:
                subtracts = second == BlendMode.Subtract
                scopes.append((canvas.save(), subtracts))
                area = skia.Rect(*details[index, 1:5].tolist())
                if len(scopes) * area.width() * area.height() > _MAX_LAYER_PIXELS:
                    raise GameCrash("The game cannot be drawn: its layers take over 1 GB.")
                canvas.clipRect(area)
                if subtracts:
                    canvas.drawColor(skia.ColorWHITE, _Blend.kDifference)
                canvas.saveLayer(area, _layer_paint(first, second))
            else:
                count, subtracts = scopes.pop()
                if subtracts:
                    canvas.restore()
                    canvas.drawColor(skia.ColorWHITE, _Blend.kDifference)
                canvas.restoreToCount(count)

    def _filter(
        self, command: int, view: Matrix, margin: int, left: int, top: int, right: int, bottom: int
    ) -> skia.Image:
        """Return the image of a filtered group within a box. `margin` is the filters' reach."""
        memory, (across, _, _, down, x, y) = self._memory, view
        source = np.zeros((bottom - top + 2 * margin, right - left + 2 * margin), np.uint32)
        moved = across, 0.0, 0.0, down, x - left + margin, y - top + margin
        canvas = sources.canvas_over(source)
        self.paint_whole(canvas, source, command + Blend.commands, moved, self._target)
        colors = bytes(memory.read(command + FilterGroup.color_transform, 16))
        records = filter_addresses(memory.array, command).tolist()
        paint = filters.filtering_paint(memory, records, (across, down), colors)
        result = np.zeros((bottom - top, right - left), np.uint32)
        sources.canvas_over(result).drawImage(
            sources.image_of(source, copy=False),
            -margin,
            -margin,
            paint=paint,
        )
        return sources.image_of(result, copy=True)

    def _image(
        self, texture: int, colors: int, recoloring: bytes, smoothed: int, details: list[float]
    ) -> tuple[skia.Image, float, float, skia.SamplingOptions]:
        """Return a texture's image, its reduction factors across and down, and its sampling."""
        _, a, b, c, d, *_ = details
        smooth = bool(smoothed) or self._reduced
        shifts = (0, 0)
        if smooth and not self._target:
            shifts = sources.halvings(math.hypot(a, b)), sources.halvings(math.hypot(c, d))
        image = sources.texture_image(
            self._memory, texture, shifts, colors, recoloring, texture == self._target
        )
        width, height = struct.unpack_from("<II", self._memory.bytes, texture + Texture.width)
        return image, width / image.width(), height / image.height(), _SAMPLING[smooth]

    def _draw_shaded(
        self, canvas: skia.Canvas, command: int, path: int, details: list[float]
    ) -> None:
        """Fill or stroke the current path with a bitmap or a gradient."""
        memory = self._memory
        style, colors = path + ShapePath.style, command + RenderShape.color_transform
        width, a, b, c, d, x, y, pen = details
        opacity, recoloring = sources.split_colors(memory, colors)
        if texture := memory.word(path + ShapePath.texture):
            if sources.is_blank(memory, texture):
                return
            smoothed = memory.bytes[style + FillStyle.is_smoothed]
            image, across, down, sampling = self._image(
                texture, colors, recoloring, smoothed, details
            )
            tiling = _TILING[memory.bytes[style + FillStyle.is_repeating]]
            matrix = skia.Matrix.MakeAll(a * across, c * down, x, b * across, d * down, y, 0, 0, 1)
            shader = image.makeShader(tiling, tiling, sampling, matrix)
        else:
            shader = sources.gradient_shader(memory, style, colors, recoloring)
            shader = shader.makeWithLocalMatrix(skia.Matrix.MakeAll(a, c, x, b, d, y, 0, 0, 1))
        # Not setShader, which copies the shader by serialising it, images and all.
        paint = skia.Paint(Shader=shader, AntiAlias=self._antialias, Alphaf=opacity)
        if width:
            _set_pen(paint, int(pen)).setStrokeWidth(width)
        canvas.drawPath(self._path, paint)

    def _draw_image(self, canvas: skia.Canvas, command: int, details: list[float]) -> None:
        memory, colors = self._memory, command + RenderBitmap.color_transform
        texture = memory.word(command + RenderBitmap.bitmap)
        opacity, recoloring = sources.split_colors(memory, colors)
        if not opacity or sources.is_blank(memory, texture):
            return
        smoothed = memory.bytes[command + RenderBitmap.smoothing]
        image, across, down, sampling = self._image(texture, colors, recoloring, smoothed, details)
        left, top, right, bottom = struct.unpack_from(
            "<4I", memory.bytes, command + RenderBitmap.region
        )
        _, a, b, c, d, x, y, _ = details
        paint = self._image_paint
        paint.setAlphaf(opacity)
        # Upright bitmaps have hard edges in Flash, which keeps seams out of tiled scenery.
        paint.setAntiAlias(self._antialias and (self._reduced or b != 0 or c != 0))
        canvas.setMatrix(skia.Matrix.MakeAll(a, c, x, b, d, y, 0, 0, 1))
        source = skia.Rect(left / across, top / down, right / across, bottom / down)
        canvas.drawImageRect(
            image, source, skia.Rect(0, 0, right - left, bottom - top), sampling, paint, _FAST
        )
        canvas.resetMatrix()
