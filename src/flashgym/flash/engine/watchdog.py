"""Stop a call into the engine that takes far too long.

Scripts are stopped by counting their steps. This is for loops in the engine's own code, such as a
regular expression that never finishes. Every loop looks at one word, which a thread here can set.
The thread finds long calls on the other threads' stacks, so that ordinary calls cost nothing.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from types import CodeType, FrameType

from flashgym.flash.engine.layout import control

TIME_LIMIT = 10  # seconds, both on the clock and of the processor's time
_INTERVAL = 1
# Their time does not count, or a game could fail only because a cache was empty.
_COMPILERS = ("numba.", "flashgym.flash.compiler.")
_thread: threading.Thread | None = None


def guard(call: CodeType) -> None:
    """Watch the frames that run this code, in which `self` is an instance."""
    global _thread
    if _thread is None and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: guard(call))
    if not (_thread and _thread.is_alive()):
        _thread = threading.Thread(target=_watch, args=[call], name="flashgym", daemon=True)
        _thread.start()


def _frames_running(code: CodeType) -> Iterator[tuple[FrameType, bool]]:
    """Yield each frame that runs this code, and whether it is waiting for a compiler."""
    for top in sys._current_frames().values():
        frame: FrameType | None = top
        is_compiling = False
        while frame:
            is_compiling |= frame.f_globals.get("__name__", "").startswith(_COMPILERS)
            if frame.f_code is code:
                yield frame, is_compiling
            frame = frame.f_back


def _watch(call: CodeType) -> None:
    spent: dict[FrameType, float] = {}
    while True:
        clock, processor = time.monotonic(), time.process_time()
        time.sleep(_INTERVAL)
        passed = min(time.monotonic() - clock, time.process_time() - processor)
        spent = {
            frame: spent[frame] + passed * (not is_compiling) if frame in spent else 0
            for frame, is_compiling in _frames_running(call)
        }
        for frame, seconds in spent.items():
            if seconds >= TIME_LIMIT:
                frame.f_locals["self"].memory.set_word(control.OVERDUE, 1)
