"""The limit on the native stack that a game's scripts may use, and the stack size of threads."""

import sys
import threading

# The main thread has 2 MB at least on Windows, and 8 MB elsewhere.
NATIVE_STACK = 1_500_000 if sys.platform == "win32" else 5_500_000


def enlarge_thread_stacks() -> None:
    """Give new threads a stack of at least 8 MB on Linux.

    Under `ulimit -s unlimited`, as is common on clusters, Linux gives them just 2 MB. A game that
    recursed without end on such a thread would crash the process.
    """
    if sys.platform == "linux":
        threading.stack_size(max(threading.stack_size(), 8 << 20))
