"""Deterministic replacements for the C functions whose results would vary between a core's runs."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numba
from numba import types

# 1 January 2035. A clock in a state file was set by a real one, and must not find it going back.
EPOCH = 2_051_222_400
# Cores call `rand` only at power-on, so one number serves. It is the first that glibc's gives.
_RANDOM = 1_804_289_383
_calloc = types.ExternalFunction("calloc", types.voidptr(types.uintp, types.uintp))


def _zeroed(size: int) -> Any:
    return _calloc(1, size)


@functools.cache
def _malloc() -> Any:
    """Return a `malloc` that zeroes memory. It is compiled: some cores allocate in every frame."""
    return numba.cfunc(types.voidptr(types.uintp), cache=True)(_zeroed)


def replacements(seconds: Callable[[], float]) -> dict[str, Any]:
    """Return C functions by the names they replace. `seconds` gives the time since power-on."""

    def time(result: Any) -> int:
        now = EPOCH + int(seconds())
        if result:
            result[0] = now
        return now

    host = ctypes.CDLL(None)
    return {
        "malloc": _malloc().ctypes,
        "rand": ctypes.CFUNCTYPE(ctypes.c_int)(lambda: _RANDOM),
        "time": ctypes.CFUNCTYPE(ctypes.c_long, ctypes.POINTER(ctypes.c_long))(time),
        "localtime": host.gmtime,
        "localtime_r": host.gmtime_r,
    }
