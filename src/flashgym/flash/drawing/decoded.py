"""Remember the bitmaps that the engine has decoded, across restores and machines."""

import hashlib
import struct

from flashgym.flash.drawing.cache import SizedCache
from flashgym.flash.engine.instance import Instance

# Ruffle's Result<Bitmap>: -1 for success; the Vec of pixels; then width, height and format.
_RESULT = struct.Struct("<iIII9s")
_SOURCE = struct.Struct("<4I8s")
_cache = SizedCache(64 << 20)


def remember_decoded_bitmaps(instance: Instance) -> None:
    """Give an instance the imports through which it stores and reuses decoded bitmaps."""
    memory = instance.memory

    def key(source: int) -> tuple[bytes, int, bytes]:
        data, length, alpha, alpha_length, settings = _SOURCE.unpack_from(memory.bytes, source)
        digest = hashlib.sha256(memory.read(data, length))
        digest.update(memory.read(alpha, alpha_length))
        return digest.digest(), length, settings

    def recall(result: int, source: int) -> bool:
        if not (known := _cache.get(key(source))):
            return False
        # The same capacity too: the game's large blocks decide when garbage is collected.
        capacity, pixels, shape = known
        address = instance.call["__wbindgen_malloc"](capacity, 1)
        memory.write(address, pixels)
        _RESULT.pack_into(memory.bytes, result, -1, capacity, address, len(pixels), shape)
        return True

    def keep(result: int, source: int) -> None:
        status, capacity, address, length, shape = _RESULT.unpack_from(memory.bytes, result)
        if status == -1 and 0 < length <= capacity < 1 << 25:
            _cache.put(key(source), (capacity, bytes(memory.read(address, length)), shape), length)

    instance.provide({"recall_bitmap": recall, "keep_bitmap": keep})
