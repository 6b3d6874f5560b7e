"""How much of a thread's stack a game's scripts may take, and making sure that it is there."""

import sys
import threading

# The main thread has 2 MB at least on Windows, and 8 MB elsewhere.
NATIVE_STACK = 1_500_000 if sys.platform == "win32" else 4_000_000


def give_threads_room() -> None:
    """Under `ulimit -s unlimited`, as is common on clusters, Linux gives other threads just 2 MB.
    A game that recursed without end on one would then take the process down."""
    if sys.platform == "linux":
        threading.stack_size(max(threading.stack_size(), 8 << 20))
