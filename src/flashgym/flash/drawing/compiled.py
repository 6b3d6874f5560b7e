"""Compilation with Numba, and the reading of engine memory that the compiled code shares."""

from typing import Any, TypeAlias, cast

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from flashgym._util.jit import Compilable, jit

Words: TypeAlias = NDArray[np.int32]
Hash: TypeAlias = np.uint64


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


compiled = jit(nogil=True, **_OPTIONS)


def inner(function: Compilable) -> Compilable:
    """Mark a function that only compiled code calls. It compiles sooner than a `compiled` one."""
    return cast(Compilable, register_jitable(**_OPTIONS)(function))


@inner
def word(memory: Words, address: int) -> int:
    """Read a signed 32-bit integer at a byte address."""
    return int(memory[address >> 2])


@inner
def byte(memory: Words, address: int) -> int:
    return word(memory, address) >> 8 * (address & 3) & 0xFF


@inner
def short(memory: Words, address: int) -> int:
    """Read a signed 16-bit integer at a byte address."""
    return int(np.int16(word(memory, address) >> 8 * (address & 2)))


@inner
def single(memory: Words, address: int) -> float:
    """Read a 32-bit float at a byte address."""
    return float(np.int32(memory[address >> 2]).view(np.float32))


@inner
def mix(state: Hash, value: Any) -> Hash:
    """Return a running hash with one more value mixed in."""
    product = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return (product ^ product >> np.uint64(29)) + np.uint64(1)


@inner
def mix_words(state: Hash, memory: Words, address: int, size: int) -> Hash:
    """Return a running hash with `size` bytes of memory mixed in."""
    for offset in range(0, size, 4):
        state = mix(state, word(memory, address + offset))
    return state


@inner
def stored_hash(memory: Words, address: int) -> Hash:
    return np.uint64(
        np.int64(word(memory, address)) & 0xFFFFFFFF | np.int64(word(memory, address + 4)) << 32
    )


@inner
def store_hash(memory: Words, address: int, value: Hash) -> None:
    memory[address >> 2] = np.int32(value)
    memory[(address >> 2) + 1] = np.int32(value >> np.uint64(32))
