"""Get exceptions, above all Ctrl-C, back out of native code.

Python runs a signal's handler at the next line of Python. While an emulator runs, that line is in
a callback, and the native code in between mishandles what the handler raises: ctypes prints the
exception and goes on, and Numba wraps it in `SystemError`.
"""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_dropped: dict[int, BaseException] = {}  # by thread, until its native call returns
_hook: object = None


def reraising(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wrap a function that runs native code, so that it raises what that code's callbacks raised.

    The native code has by then run on without the callback's result, so its state may be wrong.
    """

    @functools.wraps(function)
    def wrapper(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if sys.unraisablehook is not _hook:
            _install_hook()
        try:
            return function(*arguments, **keywords)
        except SystemError as error:
            raise _unwrapped(error) from None
        finally:
            if _dropped and (dropped := _dropped.pop(threading.get_ident(), None)):
                raise _unwrapped(dropped) from None

    return wrapper


_WRAPPER = reraising(print).__code__


@contextlib.contextmanager
def suppress_os_errors(*others: type[Exception]) -> Iterator[None]:
    """Suppress `OSError` and `others`, but not the `TimeoutError` that an alarm's handler raises.

    That is an `OSError` too. Unlike one from the system, it has no `errno`.
    """
    suppressed: tuple[type[Exception], ...] = OSError, *others
    try:
        yield
    except suppressed as error:
        if isinstance(error, TimeoutError) and error.errno is None:
            raise


def _unwrapped(error: BaseException) -> BaseException:
    """Return the exception that Numba has wrapped in `SystemError`, or else `error` itself."""
    while isinstance(error, SystemError) and error.__cause__:
        error = error.__cause__
    return error


def _is_under_wrapper(frame: FrameType | None) -> bool:
    """Return whether a `reraising` wrapper is on the call stack of this frame."""
    while frame and frame.f_code is not _WRAPPER:
        frame = frame.f_back
    return frame is not None


def _install_hook() -> None:
    """Install a `sys.unraisablehook` that keeps callbacks' exceptions for `reraising`."""
    global _hook
    previous = sys.unraisablehook

    def hook(report: "sys.UnraisableHookArgs") -> None:
        # An ordinary error in some object's finaliser does not come from the game. But
        # wasmtime's finalisers run in mid-frame, and raise nothing of their own.
        error, in_callback = report.exc_value, "ctypes callback" in (report.err_msg or "")
        in_wasmtime = str(getattr(report.object, "__module__", "")).startswith("wasmtime.")
        is_ours = in_callback or in_wasmtime or not isinstance(error, Exception)
        if error and is_ours and _is_under_wrapper(sys._getframe()):
            _dropped.setdefault(threading.get_ident(), error)
        else:
            previous(report)

    sys.unraisablehook = _hook = hook
