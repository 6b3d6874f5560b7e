"""Skia's images and shaders for the engine's textures and gradients.

Skia is fast only on BGRA pixels, and the engine's are RGBA. Since nothing here treats red and blue
differently, Skia is told that they are BGRA, and gets every colour with the two swapped: that is,
as the engine stores it.
"""

import math
import struct
from typing import Any, NamedTuple, cast

import numpy as np

from flashgym._util.graphics import skia
from flashgym.flash.drawing import pixels
from flashgym.flash.drawing.cache import SizedCache
from flashgym.flash.engine.layout.handles import Texture
from flashgym.flash.engine.layout.render import FillStyle, Gradient, GradientRecord
from flashgym.flash.engine.memory import LinearMemory

_SPREADS = (skia.TileMode.kClamp, skia.TileMode.kMirror, skia.TileMode.kRepeat)
_COLOR_TYPE, _PREMULTIPLIED = skia.kBGRA_8888_ColorType, skia.kPremul_AlphaType
_PIXELS, _WIDTH, _HEIGHT = Texture.pixels >> 2, Texture.width >> 2, Texture.height >> 2

# Its keys describe content or a place in the process's memory, so it serves every machine and
# outlives restores.
_cache = SizedCache(16 << 20)


def _as_channels(bitmap: pixels.Bitmap) -> Any:
    return bitmap.view(np.uint8).reshape(*bitmap.shape, 4)


def canvas_over(bitmap: pixels.Bitmap) -> skia.Canvas:
    """Return a canvas that draws into a bitmap. The caller must keep the bitmap alive."""
    return skia.Canvas(_as_channels(bitmap), _COLOR_TYPE, _PREMULTIPLIED)


def image_of(bitmap: pixels.Bitmap, copy: bool) -> skia.Image:
    return skia.Image.fromarray(_as_channels(bitmap), _COLOR_TYPE, _PREMULTIPLIED, None, copy)


class TextureViews(NamedTuple):
    """The pixels of a texture in three forms, which all share the engine's memory."""

    bitmap: pixels.Bitmap
    image: skia.Image
    canvas: skia.Canvas


def is_blank(memory: LinearMemory, texture: int) -> bool:
    return not (memory.word(texture + Texture.width) and memory.word(texture + Texture.height))


def forget_all() -> None:
    _cache.clear()


def views_of(memory: LinearMemory, texture: int) -> TextureViews:
    """Return the views of a texture that has pixels. They depend only on where those lie."""
    words, at = memory.words, texture >> 2
    key = memory.address + words[at + _PIXELS], words[at + _WIDTH], words[at + _HEIGHT]
    if (views := _cache.get(key)) is None:
        bitmap = pixels.texture_pixels(memory.array, texture)
        views = TextureViews(bitmap, image_of(bitmap, copy=False), canvas_over(bitmap))
        _cache.put(key, views, 8000)
    return cast(TextureViews, views)


def split_colors(memory: LinearMemory, colors: int) -> tuple[float, bytes]:
    """Return a colour transform as an opacity, if that is all it is, or else as its bytes."""
    red, green, blue, alpha, additions = struct.unpack_from("<4hq", memory.bytes, colors)
    if red == green == blue == 256 >= alpha and not additions:
        return max(alpha, 0) / 256, b""
    return 1.0, bytes(memory.read(colors, 16))


def halvings(scale: float) -> int:
    """Return how often to halve a bitmap so that drawing it at this scale skips no pixel."""
    return min(max(int(0.4 - math.log2(scale)), 0), 12) if 0 < scale < 1 else 0


def texture_image(
    memory: LinearMemory,
    texture: int,
    shifts: tuple[int, int],
    colors: int,
    recoloring: bytes,
    copy: bool,
) -> skia.Image:
    """Return a texture as an image, halved as often as `shifts` says, and recoloured if asked.

    The image may share the engine's memory, unless `copy` is set.
    """
    if shifts == (0, 0) and not recoloring:
        views = views_of(memory, texture)
        return image_of(views.bitmap, copy=True) if copy else views.image
    key = pixels.texture_hash(memory.array, texture), shifts, recoloring
    image = _cache.get(key)
    if image is None:
        bitmap = pixels.texture_pixels(memory.array, texture)
        bitmap = bitmap.copy() if shifts == (0, 0) else pixels.shrink(bitmap, *shifts)
        if recoloring:
            pixels.recolor(memory.array, colors, bitmap)
        image = image_of(bitmap, True)
        _cache.put(key, image, bitmap.nbytes)
    return image


def gradient_shader(
    memory: LinearMemory, style: int, colors: int, recoloring: bytes
) -> skia.Shader:
    """Return a shader for the gradient in a fill style, with a radius of 1."""
    first = memory.word(style)
    kind = first & 0xFF if first >> 31 else FillStyle.FocalGradient
    gradient, focus = style + FillStyle.value, 0.0
    if kind == FillStyle.FocalGradient:
        gradient = style
        focus = struct.unpack_from("<h", memory.bytes, style + FillStyle.focal_point)[0] / 256
    stops = memory.items(gradient, GradientRecord.SIZE)
    records = bytes(memory.bytes[stops.start : stops.stop])
    spread = memory.bytes[gradient + Gradient.spread]
    in_linear_light = memory.bytes[gradient + Gradient.interpolation]
    key = kind, records, focus, spread, in_linear_light, recoloring
    shader = _cache.get(key)
    if shader is None:
        ramp = [(ratio / 255, color) for color, ratio in struct.iter_unpack("<IB", records)]
        if len(ramp) < 2:  # Skia needs two
            ramp = (ramp or [(0, 0)]) * 2
        if in_linear_light:
            ramp = _interpolate_in_linear_light(ramp)
        positions = [position for position, _ in ramp]
        values = [
            pixels.transform_color(memory.array, colors if recoloring else 0, color)
            for _, color in ramp
        ]
        shape = values, positions, _SPREADS[spread]
        if kind == FillStyle.LinearGradient:
            shader = skia.GradientShader.MakeLinear([(-1, 0), (1, 0)], *shape)
        else:
            centre = min(max(focus, -0.98), 0.98), 0
            shader = skia.GradientShader.MakeTwoPointConical(centre, 0, (0, 0), 1, *shape)
        _cache.put(key, shader, 1000)
    return shader


def _interpolate_in_linear_light(ramp: list[tuple[float, int]]) -> list[tuple[float, int]]:
    known = [position for position, _ in ramp]
    positions = np.union1d(known, np.linspace(0, 1, 64))
    channels = np.array([color for _, color in ramp], "<u4").view(np.uint8).reshape(-1, 4) / 255
    mixed = [
        np.interp(positions, known, channel**gamma) ** (1 / gamma)
        for channel, gamma in zip(channels.T, (2.2, 2.2, 2.2, 1), strict=True)
    ]
    values = np.rint(np.stack(mixed, axis=1) * 255).astype(np.uint8).view("<u4")[:, 0]
    return list(zip(positions.tolist(), values.tolist(), strict=True))
