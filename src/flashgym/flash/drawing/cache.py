"""A cache with a limit in bytes."""

from collections.abc import Hashable
from typing import Any

_ENTRY_OVERHEAD = 500


class SizedCache:
    """A cache of about `size` bytes, in two generations.

    When the new generation is full it becomes the old one, and the previous old one is dropped. A
    hit in the old generation is copied into the new.
    """

    def __init__(self, size: int) -> None:
        self._generation_size = size // 2
        self._new: dict[Hashable, tuple[Any, int]] = {}
        self._old: dict[Hashable, tuple[Any, int]] = {}
        self._size = 0

    def get(self, key: Hashable) -> Any:
        if entry := self._new.get(key):
            return entry[0]
        if entry := self._old.get(key):
            self.put(key, *entry)
            return entry[0]
        return None

    def put(self, key: Hashable, value: Any, size: int) -> None:
        if self._size > self._generation_size:
            self._old, self._new, self._size = self._new, {}, 0
        self._new[key] = value, size
        self._size += size + _ENTRY_OVERHEAD

    def clear(self) -> None:
        self._new, self._old, self._size = {}, {}, 0
