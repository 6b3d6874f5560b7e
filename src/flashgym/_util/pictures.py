"""Scaling and pixel format conversion, which turn a frame into an observation."""

import functools
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from flashgym.machine import Pixels, Size


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _average(source: Pixels, result: Pixels) -> None:
    """Scale `source` into `result` with a box filter, in grey if `result` has one channel."""
    (rows, columns, depth), (height, width, colors) = source.shape, result.shape
    lines, sums = source.reshape(rows, -1), np.empty(columns * depth, np.uint32)
    for y in range(height):
        top = y * rows // height
        bottom = max((y + 1) * rows // height, top + 1)
        sums[:] = 0
        for row in range(top, bottom):
            line = lines[row]
            for index in range(len(sums)):
                sums[index] += line[index]
        for x in range(width):
            left = x * columns // width
            right = max((x + 1) * columns // width, left + 1)
            red = green = blue = 0
            for at in range(left * depth, right * depth, depth):
                red, green, blue = red + sums[at], green + sums[at + 1], blue + sums[at + 2]
            share = 1 / ((bottom - top) * (right - left))
            if colors == 1:
                result[y, x, 0] = int((0.299 * red + 0.587 * green + 0.114 * blue) * share + 0.5)
            else:
                for color, total in enumerate((red, green, blue)):
                    result[y, x, color] = int(total * share + 0.5)


def scaled(source: Pixels, size: Size, grayscale: bool) -> Pixels:
    """Return a picture resized to `size`, each pixel the mean of those that it covers.

    `source` is RGB, or RGB and a spare byte.
    """
    result = np.empty((size[1], size[0], 1 if grayscale else 3), np.uint8)
    _average(np.require(source, requirements=["C", "W"]), result)
    return result


@functools.cache
def _palette(green_bits: int) -> NDArray[np.uint32]:
    """Return the 32-bit colour of every 16-bit pixel value, for RGB 555 or RGB 565."""
    words, colors = np.arange(1 << 16), np.zeros((1 << 16, 4), np.uint8)
    for color, (shift, bits) in enumerate([(5 + green_bits, 5), (5, green_bits), (0, 5)]):
        brightest = (1 << bits) - 1
        colors[:, color] = (words >> shift & brightest) * 255 // brightest
    return colors.view(np.uint32).ravel()


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _look_up(words: Any, width: int, palette: Any) -> Any:
    colors = np.empty((len(words), width), np.uint32)
    for y in range(len(words)):
        for x in range(width):
            colors[y, x] = palette[words[y, x]]
    return colors


def from_words(words: NDArray[np.uint16], width: int, green_bits: int) -> Pixels:
    """Convert 16-bit pixels to RGB and a spare byte. The rows may be padded beyond `width`."""
    colors: Pixels = _look_up(words, width, _palette(green_bits)).view(np.uint8)
    return colors.reshape(len(words), width, 4)
