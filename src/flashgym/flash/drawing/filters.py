"""Skia's image filters for Flash's. Red and blue change places, as `sources` explains."""

import functools
import struct
from collections.abc import Iterable

import numpy as np

from flashgym._util.graphics import skia
from flashgym.flash.drawing.filter_records import blur_of
from flashgym.flash.engine.layout.render import FILTER_BLURS, FILTER_ITEM_SIZES, Filter
from flashgym.flash.engine.memory import LinearMemory

_Filters, _Blend = skia.ImageFilters, skia.BlendMode
_INNER, _KNOCKOUT, _WITH_SOURCE, _ON_TOP = 0x80, 0x40, 0x20, 0x10
_KEEPS_ALPHA, _CLAMPS = 1, 2
_BEVELS = (Filter.BevelFilter, Filter.GradientBevelFilter)
_ALPHA_EVERYWHERE = skia.ColorFilters.Matrix([0, 0, 0, 1, 0] * 4)
_SWAPPED = [2, 1, 0, 3]
_RGB = 0xFFFFFF
_SAME_COLORS = struct.pack("<4h8x", 256, 256, 256, 256)
_Ramp = list[tuple[int, int]]  # of colours, each with its place from 0 to 255


def filtering_paint(
    memory: LinearMemory,
    records: Iterable[int],
    scale: tuple[float, float],
    colors: bytes = _SAME_COLORS,
) -> skia.Paint:
    """Return a paint that applies the filters at these addresses in order, then `colors`."""
    descriptions = []
    for record in records:
        kind, items = memory.word(record), b""
        if item_size := FILTER_ITEM_SIZES.get(kind):
            addresses = memory.items(record + Filter.value, item_size)
            items = bytes(memory.bytes[addresses.start : addresses.stop])
        fields = bytes(memory.bytes[record + Filter.value : record + Filter.SIZE])
        descriptions.append((kind, fields, items, blur_of(memory.array, record)))
    return _chain(tuple(descriptions), scale, colors)


@functools.lru_cache(256)
def _chain(
    descriptions: tuple[tuple[int, bytes, bytes, tuple[float, ...]], ...],
    scale: tuple[float, float],
    colors: bytes,
) -> skia.Paint:
    result = None
    for kind, fields, items, blur in descriptions:
        if kind == Filter.ColorMatrixFilter:
            step = _color_matrix(np.frombuffer(fields, "<f4").reshape(4, 5))
        elif kind == Filter.ConvolutionFilter:
            step = _convolution(fields, items, scale)
        elif kind in FILTER_BLURS:
            step = _blur_effect(kind, fields, items, blur, scale)
        else:
            continue  # the engine has reported it
        result = _compose(step, result)
    if colors != _SAME_COLORS:
        factors, additions = np.frombuffer(colors, "<i2").reshape(2, 4)
        result = _compose(_color_matrix(np.c_[np.diag(factors / 256), additions]), result)
    return skia.Paint(ImageFilter=result) if result else skia.Paint()


def _compose(
    outer: skia.ImageFilter | None, inner: skia.ImageFilter | None
) -> skia.ImageFilter | None:
    return _Filters.Compose(outer, inner) if outer and inner else outer or inner


def _color_matrix(matrix: np.ndarray) -> skia.ImageFilter:
    values = np.nan_to_num(matrix[_SWAPPED][:, [*_SWAPPED, 4]] / [1, 1, 1, 1, 255])
    return _Filters.ColorFilter(skia.ColorFilters.Matrix(values.clip(-1e6, 1e6).ravel().tolist()))


def _convolution(
    fields: bytes, items: bytes, scale: tuple[float, float]
) -> skia.ImageFilter | None:
    divisor, bias, rows, columns, flags = struct.unpack_from("<12xff4xBBB", fields)
    if not 0 < rows * columns <= min(len(items) // 4, 225):
        return None
    kernel = np.nan_to_num(np.frombuffer(items, "<f4")[: rows * columns]).tolist()
    if min(scale) < 0.5:  # the kernel is then smaller than a pixel
        kernel, rows, columns = [sum(kernel)], 1, 1
    return _Filters.MatrixConvolution(
        skia.ISize(columns, rows),
        kernel,
        1 / (divisor or 1),
        bias,
        skia.IPoint(columns // 2, rows // 2),
        skia.TileMode.kClamp if flags & _CLAMPS else skia.TileMode.kDecal,
        not flags & _KEEPS_ALPHA,
    )


def _blur_effect(
    kind: int, fields: bytes, items: bytes, blur: tuple[float, ...], scale: tuple[float, float]
) -> skia.ImageFilter | None:
    """Return the Skia filter for a blur, a glow, a drop shadow or a bevel.

    All but the plain blur turn the blurred alpha into colours, and mix those with the source.
    """
    across, down, x, y, strength, flags = *blur[:5], int(blur[5])
    blurred = _Filters.Blur(across * scale[0], down * scale[1])
    if kind == Filter.BlurFilter:
        return blurred
    x, y = x * scale[0], y * scale[1]
    levels, field = np.arange(256.0), _Filters.Offset(x, y, blurred)
    if kind in _BEVELS:
        opposite = _Filters.Offset(-x, -y, blurred)
        field = _Filters.Arithmetic(0, -0.5, 0.5, 128 / 255, True, field, opposite)
        places = 128 + (levels - 128) * strength
    else:
        places = (255 - levels if flags & _INNER and not items else levels) * strength
    effect = _Filters.ColorFilter(_colorizer(_ramp(kind, fields, items), places), field)

    hides_source = flags & _KNOCKOUT or not flags & _WITH_SOURCE
    if flags & _ON_TOP and kind not in (Filter.GlowFilter, Filter.DropShadowFilter):
        mode = _Blend.kSrc if hides_source else _Blend.kSrcOver
    elif flags & _INNER:
        mode = _Blend.kSrcIn if hides_source else _Blend.kSrcATop
    else:
        mode = (
            _Blend.kSrcOut
            if flags & _KNOCKOUT
            else _Blend.kSrc
            if hides_source
            else _Blend.kDstOver
        )
    return _Filters.Xfermode(mode, None, effect)


def _ramp(kind: int, fields: bytes, items: bytes) -> _Ramp:
    """Return the colour ramp of a glow, a drop shadow or a bevel."""
    first, second = struct.unpack_from("<II", fields)
    if kind in FILTER_ITEM_SIZES:
        return list(struct.iter_unpack("<IB", items)) or [(0, 0)]
    if kind == Filter.BevelFilter:
        return [(second, 0), (second & _RGB, 127), (first & _RGB, 128), (first, 255)]
    return [(first & _RGB, 0), (first, 255)]


def _colorizer(ramp: _Ramp, places: np.ndarray) -> skia.ColorFilter:
    """Return a filter that turns each level of alpha into the colour at its place on the ramp."""
    colors, stops = zip(*ramp, strict=True)
    channels = np.array(colors, "<u4").view(np.uint8).reshape(-1, 4).T[::-1]
    tables = [
        np.interp(places, stops, channel).round().astype(int).tolist() for channel in channels
    ]
    return skia.ColorFilters.Compose(skia.TableColorFilter.MakeARGB(*tables), _ALPHA_EVERYWHERE)
