"""Compiled WebAssembly modules, kept in the cache folder."""

import contextlib
import functools
import logging
import platform
import zlib
from collections.abc import Callable
from pathlib import Path

import filelock
import wasmtime

from flashgym._util.caches import DAY, mark_used, remove_unused
from flashgym._util.folders import cache_folder, write_atomically
from flashgym._util.interrupts import suppress_os_errors

_log = logging.getLogger(__name__)
# A file ends with its own CRC-32, after which the CRC-32 of the whole is always this.
_INTACT = 0x2144DF1C


def load_module(engine: wasmtime.Engine, key: str, binary: Callable[[], bytes]) -> wasmtime.Module:
    """Return the module that is cached under `key`. If none is, or it is damaged, compile
    `binary()` and cache that."""
    path = cache_folder() / f"ruffle-{key}.cwasm"
    lock = path.with_suffix(".lock")
    mark_used(path)
    mark_used(lock)
    remove_unused(path.parent, "ruffle-*.cwasm")
    remove_unused(path.parent, "ruffle-*.lock")
    remove_unused(path.parent, ".*.partial", DAY)

    if module := _read(engine, path):
        return module
    with contextlib.ExitStack() as stack:
        # The lock only saves other processes the work, and a read-only cache only costs time.
        with suppress_os_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(lock))
        if module := _read(engine, path):
            return module
        _log.warning("flashgym is compiling its Flash engine. This takes 15 s or so, once.")
        module = wasmtime.Module(engine, binary())
        with suppress_os_errors():
            code = module.serialize()
            write_atomically(path, code + zlib.crc32(code).to_bytes(4, "little"))
        # From the file, its code is shared between processes.
        return _read(engine, path) or module


def _read(engine: wasmtime.Engine, path: Path) -> wasmtime.Module | None:
    with suppress_os_errors(wasmtime.WasmtimeError):
        # wasmtime runs the file's machine code as it is.
        if not _is_intact(path):
            return None
        if platform.system() == "Windows":
            # There a mapped file cannot be replaced, and Wine cannot map this one at all.
            return wasmtime.Module.deserialize(engine, path.read_bytes())
        return wasmtime.Module.deserialize_file(engine, str(path))
    return None


def _is_intact(path: Path) -> bool:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(functools.partial(file.read, 1 << 18), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum == _INTACT
