"""Images of an instance's memory, most of which hold only what has changed.

An image is either whole, or the difference from a parent image: the lines of 64 bytes that differ,
XORed with the parent's and compressed. So images form trees, with a whole one at each root. XOR is
its own inverse, so a copy of one image can be turned into any other by walking through their tree.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import zstandard
from numpy.typing import NDArray

from flashgym._util.jit import jit
from flashgym._util.sharing import Shared

Ranges: TypeAlias = NDArray[np.uint32]  # a row for each part of memory: its start and its end
_Lines: TypeAlias = NDArray[np.uint64]  # a row of eight for each line
_LINE = 64
# A chain of differences is cut short where walking it would take much longer than a plain copy.
_LONGEST_CHAIN = 32
_CHAIN_SHARE = 0.5  # of the image's size


class WholeImage(Shared[tuple[tuple[int, bytes], ...]]):
    """The parts of memory that are in use, each with its address."""

    is_common = True


class _ChangedLines(NamedTuple):
    parent: "MemoryImage"
    ranges: Ranges
    line_count: int
    places: bytes  # compressed: how far each line lies after the one before it
    lines: bytes  # compressed


class Difference(Shared[_ChangedLines]):
    """An image that is given by how it differs from another."""


MemoryImage: TypeAlias = WholeImage | Difference


def _as_lines(data: bytes | memoryview) -> _Lines:
    return np.frombuffer(data, np.uint64).reshape(-1, 8)


def _ancestry(image: MemoryImage) -> tuple[WholeImage, list[Difference]]:
    """Return an image's root, and the differences that lead from there to the image."""
    chain = []
    while isinstance(image, Difference):
        chain.append(image)
        image = image.content.parent
    return image, chain[::-1]


@jit(nogil=True)
def _changed_lines(memory: _Lines, copy: _Lines, ranges: Ranges) -> NDArray[np.uint32]:
    places, count = np.empty(len(copy), np.uint32), 0
    done = np.uint64(0)  # two parts can share a line
    for part in range(len(ranges)):
        end = np.uint64((ranges[part, 1] + _LINE - 1) // _LINE)
        for line in range(max(np.uint64(ranges[part, 0] // _LINE), done), end):
            bits = np.uint64(0)
            for word in range(8):
                bits |= memory[line, word] ^ copy[line, word]
            if bits:
                places[count] = line
                count += 1
        done = end
    return places[:count]


@jit(nogil=True)
def _flip(copy: _Lines, places: NDArray[np.uint32], lines: _Lines) -> None:
    for index in range(len(places)):
        for word in range(8):
            copy[places[index], word] ^= lines[index, word]


class ImageKeeper:
    """Makes and unpacks the images of one instance. Each new one is a child of the latest."""

    def __init__(self) -> None:
        self.latest: MemoryImage | None = None
        """The image that was last made or unpacked. Without one, the next is whole."""
        self._copy: _Lines = np.zeros((0, 8), np.uint64)  # made only once there are differences
        self._copied: MemoryImage | None = None  # None while `_copy` is being changed

    def make(self, memory: memoryview, ranges: Ranges) -> MemoryImage:
        """Return an image of these parts of memory."""
        if not self.latest:
            parts = tuple((start, bytes(memory[start:end])) for start, end in ranges.tolist())
            self.latest = WholeImage(parts)
            return self.latest
        root, chain = _ancestry(self.latest)
        walk = _LINE * sum(each.content.line_count for each in chain[1:])
        is_long = len(chain) >= _LONGEST_CHAIN or walk > _CHAIN_SHARE * np.diff(ranges).sum()
        parent = root if is_long else self.latest
        self._turn_copy_into(parent)
        self._reserve(int(ranges[-1, 1]))
        now = _as_lines(memory)
        places = _changed_lines(now, self._copy, ranges)
        lines = (now.take(places, 0) ^ self._copy.take(places, 0)).tobytes()
        steps = np.diff(places, prepend=np.uint32(0)).tobytes()
        packed = (zstandard.compress(each, 1) for each in (steps, lines))
        self.latest = image = Difference(_ChangedLines(parent, ranges, len(places), *packed))
        self._copied = None
        _flip(self._copy, places, _as_lines(lines))
        self._copied = image
        return image

    def unpack(self, image: MemoryImage) -> Sequence[tuple[int, bytes | memoryview]]:
        """Return the parts of an image with their addresses. They are good until the next call."""
        self.latest = image
        if isinstance(image, WholeImage):
            return image.content
        self._turn_copy_into(image)
        copy = self._copy.data.cast("B")
        return [(start, copy[start:end]) for start, end in image.content.ranges.tolist()]

    def _reserve(self, size: int) -> None:
        if size > self._copy.nbytes:
            # What is never written takes no memory.
            larger = np.zeros((2 * size // _LINE, 8), np.uint64)
            larger[: len(self._copy)] = self._copy
            self._copy = larger

    def _turn_copy_into(self, image: MemoryImage) -> None:
        root, chain = _ancestry(image)
        old_root, old_chain = _ancestry(self._copied) if self._copied else (None, [])
        self._copied = None
        if old_root is not root:
            self._copy, old_chain = self._copy[:0], []
            self._reserve(root.content[-1][0] + len(root.content[-1][1]))
            for start, data in root.content:
                self._copy.data.cast("B")[start : start + len(data)] = data
        for difference in set(chain).symmetric_difference(old_chain):
            _, ranges, _, steps, lines = difference.content
            self._reserve(int(ranges[-1, 1]))
            places = np.frombuffer(zstandard.decompress(steps), np.uint32).cumsum(dtype=np.uint32)
            _flip(self._copy, places, _as_lines(zstandard.decompress(lines)))
        self._copied = image
