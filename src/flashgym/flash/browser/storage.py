"""Shared objects, which are Flash's saved games: the page's storage, and .sol files."""

import base64
import posixpath
import struct
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from flashgym.errors import Error
from flashgym.flash.browser.binding import Text, imports
from flashgym.flash.browser.objects import JsException
from flashgym.flash.browser.page import Page

MAX_STORAGE = 16 << 20
_HEADER = struct.Struct(">2sI4s6xH")  # a mark, the size of the rest, a mark, the name's length
_COUNTED_FROM = 6


def _name(key: str) -> str:
    """Return an object's name without its site and folders, which depend on where it was saved."""
    return posixpath.basename(key).removeprefix("#")


@imports("<Storage>::get")
def read_storage(page: Page, _storage: Any, key: str) -> Text:
    js = page.js
    if key not in js.storage and _name(key) in js.saves:
        js.storage[key] = js.saves.pop(_name(key))
    return js.storage.get(key)


@imports("<Storage>::set")
def write_storage(page: Page, _storage: Any, key: str, value: str) -> None:
    others = (len(name) + len(text) for name, text in page.js.storage.items() if name != key)
    if sum(others) + len(key) + len(value) > MAX_STORAGE:
        raise JsException("the storage is full")
    page.js.storage[key] = value


@imports("<Storage>::delete")
def delete_storage(page: Page, _storage: Any, key: str) -> None:
    page.js.storage.pop(key, None)


def _split(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the bytes of each of some .sol files that are joined together."""
    while True:
        mark, size, kind, length = _HEADER.unpack(data[: _HEADER.size].ljust(_HEADER.size))
        if (mark, kind) != (b"\0\xbf", b"TCSO"):
            raise Error("The save is not a .sol file, or has other bytes after its end.")
        if not _HEADER.size + length <= (end := _COUNTED_FROM + size) <= len(data):
            raise Error("The .sol file is cut off. Copy it again.")
        yield _name(data[_HEADER.size :][:length].decode(errors="replace")), data[:end]
        if not (data := data[end:]):
            return


def load_saves(page: Page, data: bytes) -> None:
    """Keep .sol files for the game, which gets each when it opens an object of that name."""
    if len(data) > MAX_STORAGE:
        raise Error(f"The save is larger than the limit of {MAX_STORAGE >> 20} MB.")
    page.js.saves |= {name: base64.b64encode(file).decode() for name, file in _split(data)}


def export_saves(page: Page) -> dict[str, bytes]:
    """Have the game save, as on closing its page, and return the .sol files by their names."""
    page.instance.call["flush_shared_objects"]()
    files: dict[str, bytes] = {}
    for key, text in sorted((page.js.saves | page.js.storage).items()):
        name = quote(_name(key), safe="")
        while f"{name}.sol".lower() in map(str.lower, files):
            name += "_"
        files[f"{name}.sol"] = base64.b64decode(text)
    return files
