"""The cache of compiled methods: a folder for each game, and a file for each method."""

import functools
import os
import struct
import threading
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import wasmtime

from flashgym._util.caches import code_digest, mark_used, remove_unused
from flashgym._util.folders import write_atomically
from flashgym._util.interrupts import suppress_os_errors
from flashgym.flash.compiler.method import Uncompilable, read_method
from flashgym.flash.compiler.translation import translate
from flashgym.flash.engine.module import serial_engine

_HEADER = struct.Struct("<II")  # the CRC-32 of the rest, and the size of the description
_thread: threading.Thread | None = None  # that compiles a method while the games go on


def is_busy() -> bool:
    return bool(_thread and _thread.is_alive())


def wait() -> None:
    """Return once the method that is being compiled, if any, is in its cache."""
    if _thread and _thread.is_alive():
        _thread.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=wait)  # or the child could inherit a lock that is held


class CompiledMethod(NamedTuple):
    """A method's code, and the description that it was compiled from."""

    description: bytes
    module: wasmtime.Module | None  # None if it cannot be compiled


class MethodCache:
    """The compiled methods of one game, by their keys. Its instances in a process share them."""

    def __init__(self, engine: wasmtime.Engine, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self._compiler = serial_engine()
        self._loaded: dict[int, CompiledMethod] = {}
        mark_used(folder)
        remove_unused(folder.parent, "*")

    def get(self, key: int) -> CompiledMethod | None:
        if key not in self._loaded:
            self._read(key)
        return self._loaded.get(key)

    def _read(self, key: int) -> None:
        with suppress_os_errors(struct.error, wasmtime.WasmtimeError):
            data = (self._folder / f"{key:016x}").read_bytes()
            (checksum, size), rest = _HEADER.unpack_from(data), data[_HEADER.size :]
            if checksum == zlib.crc32(rest):  # wasmtime runs the file's machine code as it is
                module = wasmtime.Module.deserialize(self._engine, rest[size:])
                self._loaded[key] = CompiledMethod(rest[:size], module)

    def compile(self, key: int, description: bytes) -> None:
        """Translate a method, and have a thread make machine code of it. See `wait`."""
        global _thread
        wait()
        try:
            text = translate(read_method(description), f"method_{key:016x}")
        except Uncompilable:
            self._loaded[key] = CompiledMethod(description, None)
        else:
            _thread = threading.Thread(target=self._assemble, args=[key, description, text])
            _thread.start()

    def _assemble(self, key: int, description: bytes, text: str) -> None:
        module = None
        try:
            code = wasmtime.Module(self._compiler, text).serialize()
            module = wasmtime.Module.deserialize(self._engine, code)
        except wasmtime.WasmtimeError as error:  # a fault of ours, which only costs the game time
            warnings.warn(f"A method could not be compiled: {error}", RuntimeWarning, stacklevel=1)
        else:
            rest = description + code
            with suppress_os_errors():  # a read-only cache only costs time
                data = _HEADER.pack(zlib.crc32(rest), len(description)) + rest
                write_atomically(self._folder / f"{key:016x}", data, is_durable=False)
        self._loaded[key] = CompiledMethod(description, module)


@functools.lru_cache(64)
def method_cache(engine: wasmtime.Engine, engine_key: str, game: str, root: Path) -> MethodCache:
    """Return the cache of the game with this hash. No game can get at another's code."""
    build = code_digest(Path(__file__).parent.glob("*.py"), engine_key)
    return MethodCache(engine, root / "methods" / f"{build}-{game[:24]}")
