"""The patched module, compiled once per machine and then kept in the cache folder."""

import contextlib
import functools
import hashlib
import importlib.metadata
import logging
import platform
from pathlib import Path

import filelock
import wasmtime
from wasmtime import _ffi

from flashgym.errors import Error
from flashgym.flash.engine.patcher import apply_patches
from flashgym.folders import cache_folder, write_atomically
from flashgym.stacks import NATIVE_STACK

_log = logging.getLogger(__name__)
_HERE = Path(__file__).parent
RUFFLE_VERSION = "0.6.0"


def _patches() -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(_HERE.glob("patches/*.wat")))


@functools.cache
def engine_build() -> str:
    """Identifies the engine: memory from one build means nothing to another."""
    sources = _patches() + "".join(
        (_HERE / name).read_text("utf-8")
        for name in ("layout.py", "loops.py", "patcher.py", "syntax.py")
    )
    return f"{RUFFLE_VERSION}-{hashlib.sha256(sources.encode()).hexdigest()[:12]}"


def patched_binary() -> bytes:
    binary = _HERE / "ruffle" / "ruffle.wasm"
    if not binary.is_file():
        raise Error(
            "Ruffle's module is missing. It comes with the build: run `pip install .` first."
        )
    return apply_patches(binary.read_bytes(), _patches())


def new_engine(*, perf_map: bool = False) -> wasmtime.Engine:
    config = wasmtime.Config()
    _ffi.wasmtime_config_max_wasm_stack_set(config.ptr(), NATIVE_STACK)
    _ffi.wasmtime_config_async_stack_size_set(config.ptr(), 2 * NATIVE_STACK)
    # Python holds views of the memory.
    _ffi.wasmtime_config_memory_may_move_set(config.ptr(), False)
    if perf_map:
        _ffi.wasmtime_config_profiler_set(config.ptr(), 3)
    return wasmtime.Engine(config)


def load_module(engine: wasmtime.Engine) -> wasmtime.Module:
    wasmtime_version = importlib.metadata.version("wasmtime")
    path = cache_folder() / f"ruffle-{engine_build()}-{wasmtime_version}-{platform.machine()}.cwasm"

    def from_cache() -> wasmtime.Module | None:
        # It fails if the file is missing, damaged, or made for a processor with other features.
        with contextlib.suppress(wasmtime.WasmtimeError, OSError):
            if platform.system() == "Windows":
                # There a mapped file cannot be replaced, and Wine cannot map this one at all.
                return wasmtime.Module.deserialize(engine, path.read_bytes())
            return wasmtime.Module.deserialize_file(engine, str(path))
        return None

    if module := from_cache():
        return module
    with contextlib.ExitStack() as stack:
        # The lock only saves other processes the work, and a read-only cache only costs time.
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(path.with_suffix(".lock")))
        if module := from_cache():
            return module
        _log.warning("flashgym is compiling its Flash engine. This takes 15 s or so, once.")
        module = wasmtime.Module(engine, patched_binary())
        with contextlib.suppress(OSError):
            write_atomically(path, module.serialize())
        # From the file, its code is shared between processes.
        return from_cache() or module
