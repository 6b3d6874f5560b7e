"""Carry out planned steps on a Skia canvas."""

import functools
import math
import struct

import numpy as np
from numpy.typing import NDArray

from flashgym.flash.drawing import sources
from flashgym.flash.drawing.library import skia
from flashgym.flash.drawing.scene import MASK_LAYER
from flashgym.flash.drawing.steps import BEGIN_CLIP, BEGIN_LAYER, FILL, IMAGE, SHADED, STROKE
from flashgym.flash.engine import layout
from flashgym.flash.engine.memory import Memory

_Paint, _Blend = skia.Paint, skia.BlendMode
_CAPS = (_Paint.kRound_Cap, _Paint.kButt_Cap, _Paint.kSquare_Cap, _Paint.kRound_Cap)
_JOINS = (_Paint.kRound_Join, _Paint.kBevel_Join, _Paint.kMiter_Join, _Paint.kRound_Join)
_SAMPLING = (skia.SamplingOptions(), skia.SamplingOptions(skia.FilterMode.kLinear))
_TILING = (skia.TileMode.kClamp, skia.TileMode.kRepeat)
_INTERSECT, _FAST = skia.ClipOp.kIntersect, skia.Canvas.kFast_SrcRectConstraint
_BLEND_MODES = {
    layout.BLEND_MULTIPLY: _Blend.kMultiply,
    layout.BLEND_SCREEN: _Blend.kScreen,
    layout.BLEND_LIGHTEN: _Blend.kLighten,
    layout.BLEND_DARKEN: _Blend.kDarken,
    layout.BLEND_DIFFERENCE: _Blend.kDifference,
    layout.BLEND_ADD: _Blend.kPlus,
    layout.BLEND_SUBTRACT: _Blend.kPlus,  # on to the inverted picture, which is then inverted back
    layout.BLEND_INVERT: _Blend.kDifference,
    layout.BLEND_ALPHA: _Blend.kDstIn,
    layout.BLEND_ERASE: _Blend.kDstOut,
    layout.BLEND_OVERLAY: _Blend.kOverlay,
    layout.BLEND_HARD_LIGHT: _Blend.kHardLight,
}


@functools.cache
def _layer_paint(kind: int, mode: int) -> skia.Paint:
    if kind == MASK_LAYER:
        return skia.Paint(BlendMode=_Blend.kDstIn)
    paint = skia.Paint(BlendMode=_BLEND_MODES.get(mode, _Blend.kSrcOver))
    if mode == layout.BLEND_INVERT:
        paint.setColorFilter(skia.ColorFilters.Blend(skia.ColorWHITE, _Blend.kSrcIn))
    elif mode == layout.BLEND_ALPHA:  # it acts only where the object has pixels
        alphas = [255, *range(1, 256)]
        paint.setColorFilter(skia.TableColorFilter.MakeARGB(alphas, None, None, None))
    return paint


def _set_pen(paint: skia.Paint, pen: int) -> skia.Paint:
    paint.setStyle(_Paint.kStroke_Style)
    paint.setStrokeCap(_CAPS[pen >> layout.LINE_CAP_SHIFT & 3])
    paint.setStrokeJoin(_JOINS[pen >> layout.LINE_JOIN_SHIFT & 3])
    paint.setStrokeMiter(max((pen >> 16) / 256, 1))
    return paint


class Painter:
    def __init__(self, memory: Memory, *, antialias: bool = True, reduced: bool = False) -> None:
        """`reduced`: the picture is smaller than the stage, so no pixel of a bitmap may be
        skipped."""
        self._memory = memory
        self._antialias = antialias
        self._reduced = reduced
        self._path = skia.Path()
        self._fill = skia.Paint(AntiAlias=antialias)
        self._image_paint = skia.Paint()
        self._pen = functools.lru_cache(64)(
            lambda pen: _set_pen(skia.Paint(AntiAlias=antialias), pen)
        )
        self._target = 0

    def paint(
        self,
        canvas: skia.Canvas,
        plan: tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.uint8]],
        target: int = 0,
    ) -> None:
        """`target` is the texture that the canvas draws on, if any."""
        steps, details, outlines = plan[0], plan[1], plan[2].data
        self._target = target
        path, fill = self._path, self._fill
        load, draw, set_color = path.readFromMemory, canvas.drawPath, fill.setColor
        scopes: list[tuple[int, bool]] = []
        for index, (step, start, end, first, second) in enumerate(steps.tolist()):
            if start != end and not load(outlines[start:end]):
                path.reset()
            if step == FILL:
                set_color(first)
                draw(path, fill)
            elif step == STROKE:
                pen = self._pen(second)
                pen.setColor(first)
                pen.setStrokeWidth(details.item(index, 0))
                draw(path, pen)
            elif step == SHADED:
                self._draw_shaded(canvas, first, second, details[index].tolist())
            elif step == IMAGE:
                self._draw_image(canvas, first, details[index].tolist())
            elif step == BEGIN_CLIP:
                scopes.append((canvas.save(), False))
                canvas.clipPath(path, _INTERSECT, self._antialias)
            elif step == BEGIN_LAYER:
                subtracts = second == layout.BLEND_SUBTRACT
                scopes.append((canvas.save(), subtracts))
                box = skia.Rect(*details[index, 1:5].tolist())
                canvas.clipRect(box)
                if subtracts:
                    canvas.drawColor(skia.ColorWHITE, _Blend.kDifference)
                canvas.saveLayer(box, _layer_paint(first, second))
            else:
                count, subtracts = scopes.pop()
                if subtracts:
                    canvas.restore()
                    canvas.drawColor(skia.ColorWHITE, _Blend.kDifference)
                canvas.restoreToCount(count)

    def _image(
        self, texture: int, colors: int, recoloring: bytes, smoothed: int, details: list[float]
    ) -> tuple[skia.Image, float, float, skia.SamplingOptions]:
        """Return an image for a texture, how many of its pixels one stands for, and its
        sampling."""
        _, a, b, c, d, *_ = details
        smooth = bool(smoothed) or self._reduced
        shifts = (0, 0)
        if smooth and not self._target:
            shifts = sources.halvings(math.hypot(a, b)), sources.halvings(math.hypot(c, d))
        image = sources.texture_image(
            self._memory, texture, shifts, colors, recoloring, texture == self._target
        )
        width, height = struct.unpack_from(
            "<II", self._memory.bytes, texture + layout.TEXTURE_WIDTH
        )
        return image, width / image.width(), height / image.height(), _SAMPLING[smooth]

    def _is_blank(self, texture: int) -> bool:
        memory = self._memory
        return not (
            memory.word(texture + layout.TEXTURE_WIDTH)
            and memory.word(texture + layout.TEXTURE_HEIGHT)
        )

    def _draw_shaded(
        self, canvas: skia.Canvas, command: int, path: int, details: list[float]
    ) -> None:
        memory, style, colors = (
            self._memory,
            path + layout.PATH_STYLE,
            command + layout.SHAPE_COLORS,
        )
        width, a, b, c, d, x, y, pen = details
        opacity, recoloring = sources.split_colors(memory, colors)
        if texture := memory.word(path + layout.PATH_TEXTURE):
            if self._is_blank(texture):
                return
            smoothed = memory.bytes[style + layout.FILL_SMOOTHED]
            image, across, down, sampling = self._image(
                texture, colors, recoloring, smoothed, details
            )
            tiling = _TILING[memory.bytes[style + layout.FILL_REPEATING]]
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
        memory, colors = self._memory, command + layout.BITMAP_COLORS
        texture = memory.word(command + layout.BITMAP_HANDLE)
        opacity, recoloring = sources.split_colors(memory, colors)
        if not opacity or self._is_blank(texture):
            return
        smoothed = memory.bytes[command + layout.BITMAP_SMOOTHED]
        image, across, down, sampling = self._image(texture, colors, recoloring, smoothed, details)
        left, top, right, bottom = struct.unpack_from(
            "<4I", memory.bytes, command + layout.BITMAP_REGION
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
