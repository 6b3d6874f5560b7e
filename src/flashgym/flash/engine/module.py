"""Ruffle's module with our patches, and the settings that wasmtime compiles it with."""

import hashlib
import os
import sys
from pathlib import Path

import wasmtime
from wasmtime import _ffi

from flashgym._util.caches import code_digest
from flashgym._util.stacks import NATIVE_STACK
from flashgym.errors import Error
from flashgym.flash.engine import cache
from flashgym.flash.engine.patcher import apply_patches

Patches = tuple[Path, ...]
_HERE = Path(__file__).parent
RUFFLE_VERSION = "0.6.0"
_ROOMY_ADDRESS_SPACE = 1 << 40  # enough for 250 games, at the 4 GB that each usually reserves
_GROWTH_RESERVE = 32 << 20
_PERF_MAP = 3


def _patches_in(folder: str) -> Patches:
    return tuple(sorted(_HERE.glob(f"patches/{folder}/*.wat")))


REQUIRED_PATCHES, SPEED_PATCHES = _patches_in("required"), _patches_in("speed")


def chosen_patches() -> Patches:
    """Return all patches, or only the required ones if FLASHGYM_SPEED_PATCHES is 0."""
    choice = os.environ.get("FLASHGYM_SPEED_PATCHES") or "1"
    if choice not in ("0", "1"):
        raise Error(f"FLASHGYM_SPEED_PATCHES is {choice!r}. Set it to 0 or 1, or unset it.")
    return REQUIRED_PATCHES + SPEED_PATCHES * int(choice)


def ruffle_binary() -> bytes:
    path = _HERE / "ruffle" / "ruffle.wasm"
    if not path.is_file():
        raise Error(
            "Ruffle's module is missing. It comes with the build: run `pip install .` first."
        )
    return path.read_bytes()


def patched_binary(patches: Patches) -> bytes:
    return apply_patches(ruffle_binary(), "\n".join(path.read_text("utf-8") for path in patches))


def address_space_limit() -> int | None:
    """Return the bytes that `ulimit -v` allows this process, or None if there is no limit."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def _config() -> wasmtime.Config:
    config = wasmtime.Config()
    _ffi.wasmtime_config_wasm_branch_hinting_set(config.ptr(), True)
    _ffi.wasmtime_config_max_wasm_stack_set(config.ptr(), NATIVE_STACK)
    _ffi.wasmtime_config_async_stack_size_set(config.ptr(), 2 * NATIVE_STACK)
    # Reserving all 4 GB that a game could address spares the code its checks of bounds. Where
    # addresses are scarce, a memory reserves little, and moves when it outgrows that.
    is_scarce = (address_space_limit() or _ROOMY_ADDRESS_SPACE) < _ROOMY_ADDRESS_SPACE
    _ffi.wasmtime_config_memory_may_move_set(config.ptr(), is_scarce)
    if is_scarce:
        _ffi.wasmtime_config_memory_reservation_set(config.ptr(), 0)
        _ffi.wasmtime_config_memory_reservation_for_growth_set(config.ptr(), _GROWTH_RESERVE)
        _ffi.wasmtime_config_memory_guard_size_set(config.ptr(), 1 << 16)
    return config


def serial_engine(config: wasmtime.Config | None = None) -> wasmtime.Engine:
    """Return an engine that compiles in the calling thread, with our settings by default.

    Others use a pool of threads, for which a forked process would wait for ever.
    """
    config = config or _config()
    config.parallel_compilation = False
    return wasmtime.Engine(config)


def compiler_digest(config: wasmtime.Config) -> str:
    """Return a hash of wasmtime's version, its settings and the processor's features.

    wasmtime writes all three into whatever it compiles, even into an empty module.
    """
    empty = wasmtime.Module(serial_engine(config), "(module)")
    return hashlib.sha256(empty.serialize()).hexdigest()


def load_engine(patches: Patches) -> tuple[wasmtime.Engine, wasmtime.Module, str]:
    """Return a wasmtime engine, the patched module, and a key that changes with either."""
    sources = [*_HERE.rglob("*.py"), *patches]
    key = f"{RUFFLE_VERSION}-{code_digest(sources, compiler_digest(_config()))}"
    config = _config()
    if os.environ.get("FLASHGYM_PERF_MAP"):
        _ffi.wasmtime_config_profiler_set(config.ptr(), _PERF_MAP)
    engine = wasmtime.Engine(config)
    return engine, cache.load_module(engine, key, lambda: patched_binary(patches)), key
