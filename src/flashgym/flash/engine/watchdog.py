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
_thread: threading.Thread | None = None


def guard(call: CodeType) -> None:
    """Watch the frames that run this code, in which `self` is an instance."""
    global _thread
    if _thread is None and hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: guard(call))
    if not (_thread and _thread.is_alive()):
        _thread = threading.Thread(target=_watch, args=[call], name="flashgym", daemon=True)
        _thread.start()


def _frames_running(code: CodeType) -> Iterator[FrameType]:
    for top in sys._current_frames().values():
        frame: FrameType | None = top
        while frame:
            if frame.f_code is code:
                yield frame
            frame = frame.f_back


def _watch(call: CodeType) -> None:
    first_seen: dict[FrameType, tuple[float, float]] = {}
    while True:
        time.sleep(_INTERVAL)
        now = time.monotonic(), time.process_time()
        first_seen = {frame: first_seen.get(frame, now) for frame in _frames_running(call)}
        for frame, (clock, processor) in first_seen.items():
            if min(now[0] - clock, now[1] - processor) >= TIME_LIMIT:
                frame.f_locals["self"].memory.set_word(control.OVERDUE, 1)
