"""Find what has changed since the last picture, so that the rest need not be drawn.

Each tile of the picture has a hash of the items that touch it, in order. Where that is unchanged,
so are the pixels. Items that touch a changed tile are drawn whole, on a scratch picture, and only
the changed tiles are kept: clipping instead would shift Skia's edges, and the picture would then
depend on the ones before it. The leading items that are the same as last time form a background,
kept in the same way, so that scenery is not drawn again behind everything that moves.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flashgym.flash.drawing.compiled import compiled, inner, mix
from flashgym.flash.drawing.pixels import Bitmap
from flashgym.flash.drawing.scene import Records

Hashes: TypeAlias = NDArray[np.uint64]
Flags: TypeAlias = NDArray[np.bool_]


@inner
def _span(item: Any, shift: int) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the tiles that an item touches."""
    box = item.box
    if box[0] > box[2]:
        return 0, 0, 0, 0
    return (
        int(box[0]) >> shift,
        int(box[1]) >> shift,
        (int(box[2]) - 1 >> shift) + 1,
        (int(box[3]) - 1 >> shift) + 1,
    )


@inner
def _add_items(hashes: Hashes, items: Records, shift: int) -> None:
    for item in items:
        left, top, right, bottom = _span(item, shift)
        for y in range(top, bottom):
            row = hashes[y, left:right]
            for x in range(len(row)):
                row[x] = mix(row[x], item.hash)


@compiled
def find_changes(
    items: Records, previous: Records, color: int, shift: int, background: Hashes, picture: Hashes
) -> tuple[int, Flags, int, Flags, int]:
    """Update both grids of hashes, and find the tiles that must be drawn again.

    Return the number of items in the background, then a mask of the tiles to draw and their count,
    first for the background and then for the picture.
    """
    split = 0
    while split < min(len(items), len(previous)) and items[split].hash == previous[split].hash:
        split += 1
    while split < len(items) and items[split].in_layer:
        split -= 1

    behind = np.full(picture.shape, mix(np.uint64(0), color))
    _add_items(behind, items[:split], shift)
    whole = behind.copy()
    _add_items(whole, items[split:], shift)

    stale, changed = np.zeros(picture.shape, np.bool_), np.zeros(picture.shape, np.bool_)
    stale_count = changed_count = 0
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            if whole[y, x] != picture[y, x]:
                picture[y, x], changed[y, x], changed_count = whole[y, x], True, changed_count + 1
                if behind[y, x] != background[y, x]:
                    background[y, x], stale[y, x], stale_count = behind[y, x], True, stale_count + 1
    return split, stale, stale_count, changed, changed_count


@inner
def touches(item: Any, tiles: Flags, shift: int) -> bool:
    """Return whether an item's box overlaps any flagged tile. A tile's side is 2**shift pixels."""
    left, top, right, bottom = _span(item, shift)
    for y in range(top, bottom):
        for x in range(left, right):
            if tiles[y, x]:
                return True
    return False


@compiled
def copy_tiles(source: Bitmap, target: Bitmap, tiles: Flags, shift: int) -> None:
    height, width = source.shape
    for row in range(tiles.shape[0]):
        column = 0
        while column < tiles.shape[1]:
            first = column
            while column < tiles.shape[1] and tiles[row, column]:
                column += 1
            left, right = np.uint64(first << shift), np.uint64(min(column << shift, width))
            for y in range(row << shift, min(row + 1 << shift, height) if left < right else 0):
                read, write = source[y], target[y]
                for x in range(left, right):
                    write[x] = read[x]
            column += 1
