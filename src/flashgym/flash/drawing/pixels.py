"""Loops over pixels. A pixel is a word whose bytes are red, green, blue and alpha."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flashgym.flash.drawing.compiled import (
    Hash,
    Words,
    compiled,
    inner,
    mix,
    short,
    store_hash,
    stored_hash,
    word,
)
from flashgym.flash.engine.layout.handles import Texture
from flashgym.flash.engine.layout.render import BitmapRawData, DirtyState

Bitmap: TypeAlias = NDArray[np.uint32]


@compiled
def transform_color(memory: Words, colors: int, color: int) -> int:
    """Apply the colour transform at `colors`, if that is not 0, to a straight colour."""
    if not colors:
        return color & 0xFFFFFFFF
    result = 0
    for channel in range(4):
        value = (color >> 8 * channel & 0xFF) * short(memory, colors + 2 * channel) >> 8
        result |= min(max(value + short(memory, colors + 8 + 2 * channel), 0), 255) << 8 * channel
    return result


@compiled
def texture_pixels(memory: Words, texture: int) -> Bitmap:
    """Return a texture's pixels, as a view of engine memory."""
    start = word(memory, texture + Texture.pixels) >> 2
    width = word(memory, texture + Texture.width)
    height = word(memory, texture + Texture.height)
    return memory[start : start + width * height].view(np.uint32).reshape(height, width)


@compiled
def texture_hash(memory: Words, texture: int) -> Hash:
    """Return a hash of a texture's pixels, cached in the texture until they change."""
    owner = word(memory, texture + Texture.owner)
    # Ruffle reports a change only for a bitmap that is shown as such, and not for a fill.
    if owner and word(memory, owner + BitmapRawData.dirty_state) == DirtyState.CpuModified:
        memory[(owner + BitmapRawData.dirty_state) >> 2] = DirtyState.Clean
    elif stored_hash(memory, texture + Texture.hash):
        return stored_hash(memory, texture + Texture.hash)
    pixels = texture_pixels(memory, texture)
    state = np.uint64(pixels.shape[1])
    # One running hash for each column, so that the loop can use vector instructions.
    columns = np.zeros(pixels.shape[1], np.uint64)
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            columns[x] = mix(columns[x], pixels[y, x])
    for column in columns:
        state = mix(state, column)
    store_hash(memory, texture + Texture.hash, state)
    return state


@compiled
def shrink(pixels: Bitmap, x_shift: int, y_shift: int) -> Bitmap:
    """Average blocks of 2**x_shift by 2**y_shift pixels. Skia's mipmaps take ten times as long."""
    height, width = pixels.shape
    channels = pixels.view(np.uint8)
    result = np.empty((-(-height >> y_shift), -(-width >> x_shift)), np.uint32)
    out = result.view(np.uint8)
    across = result.shape[1]
    sums = np.empty(4 * across << x_shift, np.uint32)
    pairs = sums.view(np.uint64)  # of channels, which are added both at once
    for y in range(result.shape[0]):
        top, bottom = y << y_shift, min(y + 1 << y_shift, height)
        sums[:] = 0
        for row in range(top, bottom):
            line = channels[row]
            for index in range(len(line)):
                sums[index] += line[index]
        for level in range(x_shift - 1, -1, -1):
            for x in range(np.uint64(across << level)):
                to, at = np.uint64(2) * x, np.uint64(4) * x
                pairs[to] = pairs[at] + pairs[at + np.uint64(2)]
                pairs[to + np.uint64(1)] = pairs[at + np.uint64(1)] + pairs[at + np.uint64(3)]
        last = across - 1  # which may be narrower
        for first, end, columns in (
            (0, last, 1 << x_shift),
            (last, across, width - (last << x_shift)),
        ):
            share = np.float32(1) / np.float32(columns * (bottom - top))
            totals, averages = sums[4 * first : 4 * end], out[y, 4 * first : 4 * end]
            for index in range(len(totals)):
                averages[index] = np.uint8(np.float32(totals[index]) * share + np.float32(0.5))
    return result


@inner
def _scale_colors(pixel: Any, numerator: int, denominator: int) -> int:
    result = np.int64(pixel) & 0xFF000000
    for shift in range(0, 24, 8):
        scaled = ((np.int64(pixel) >> shift & 0xFF) * numerator + denominator // 2) // denominator
        result |= min(int(scaled), 255) << shift
    return int(result)


@compiled
def recolor(memory: Words, colors: int, pixels: Bitmap) -> None:
    """Apply a colour transform to premultiplied pixels. Empty pixels stay empty, as in Flash."""
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            alpha = int(np.int64(pixels[y, x])) >> 24
            if alpha:
                color = transform_color(memory, colors, _scale_colors(pixels[y, x], 255, alpha))
                pixels[y, x] = _scale_colors(color, color >> 24, 255)


@compiled
def to_observation(pixels: Bitmap, grayscale: bool) -> NDArray[np.uint8]:
    result = np.empty((len(pixels), pixels.shape[1], 1 if grayscale else 3), np.uint8)
    source, out = pixels.reshape(-1), result.reshape(-1)
    if grayscale:
        for index in range(len(source)):
            pixel = source[index]
            # The weights of ITU-R 601, as in Pillow and OpenCV.
            luma = (
                (pixel & 0xFF) * 19595 + (pixel >> 8 & 0xFF) * 38470 + (pixel >> 16 & 0xFF) * 7471
            )
            out[index] = luma + 0x8000 >> 16
    else:
        for index in range(len(source)):
            for channel in range(3):
                out[3 * index + channel] = source[index] >> 8 * channel
    return result
