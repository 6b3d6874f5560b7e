"""Typed views of an instance's linear memory."""

import builtins
import ctypes
import mmap
import struct
import sys

import numpy as np

from flashgym.flash.engine.layout.rust import Statics, Vec

_WIDE = 1 << 31


class LinearMemory:
    """The memory can grow and move in any call into the engine, so keep no view across one."""

    def map(self, address: int, size: int) -> None:
        self.address = address
        if sys.platform == "linux" and size:
            # Games touch memory all over, and each small page costs the processor a lookup.
            self._advise(Statics.MUTABLE_START, size, mmap.MADV_HUGEPAGE)
        self.bytes = memoryview((ctypes.c_char * size).from_address(address)).cast("B")
        self.words = self.bytes.cast("I")
        self.array = np.frombuffer(self.bytes, np.int32)

    def release(self, start: int, end: int) -> None:
        """Give whole pages back to the system, where it can take them. Their content is lost."""
        if sys.platform != "win32":
            self._advise(start, end, mmap.MADV_DONTNEED)

    def _advise(self, start: int, end: int, advice: int) -> None:
        place, size = ctypes.c_void_p(self.address + start), ctypes.c_size_t(end - start)
        ctypes.CDLL(None).madvise(place, size, advice)

    def word(self, address: int) -> int:
        return self.words[address >> 2]

    def set_word(self, address: int, value: int) -> None:
        self.words[address >> 2] = value

    def double(self, address: int) -> float:
        value: float = struct.unpack_from("<d", self.bytes, address)[0]
        return value

    def set_double(self, address: int, value: float) -> None:
        struct.pack_into("<d", self.bytes, address, value)

    def read(self, address: int, size: int) -> memoryview:
        return self.bytes[address : address + size]

    def write(self, address: int, data: builtins.bytes | memoryview) -> None:
        self.bytes[address : address + len(data)] = data

    def utf8(self, address: int, size: int) -> str:
        return str(self.bytes[address : address + size], "utf-8", "replace")

    def avm_string(self, address: int) -> str:
        start, length = self.words[address >> 2], self.words[(address >> 2) + 1]
        if length < _WIDE:
            return str(self.bytes[start : start + length], "latin-1")
        return str(self.bytes[start : start + 2 * (length - _WIDE)], "utf-16-le", "surrogatepass")

    def items(self, vec: int, item_size: int) -> range:
        """The addresses of a Vec's items."""
        start = self.word(vec + Vec.ptr)
        return range(start, start + item_size * self.word(vec + Vec.len), item_size)


def encode_avm_string(text: str, address: int) -> tuple[bytes, bytes]:
    """Return a string that the VMs can look at but not keep, and its characters for `address`."""
    if max(text, default="") < "\u0100":
        characters, length = text.encode("latin-1"), len(text)
    else:
        characters = text.encode("utf-16-le", "surrogatepass")
        length = len(characters) // 2 | _WIDE
    return struct.pack("<II12x", address, length), characters + b"\0" * (len(characters) % 2)
