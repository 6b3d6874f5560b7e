"""Run jobs in parallel in separate processes, so that a crash in one spares the others."""

import contextlib
import multiprocessing
import os
import queue
import sys
import threading
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

import psutil

from flashgym.errors import CompatibilityWarning, Error

Job = TypeVar("Job")
Result = TypeVar("Result")
_main_module_lock = threading.Lock()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def without_main_module() -> Iterator[None]:
    """Hide `__main__` in the block, so that a spawned process does not rerun the user's script."""
    with _main_module_lock:
        main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _end_with_parent() -> None:
    """Start a thread that exits this process when its parent ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def new_process() -> ProcessPoolExecutor:
    """Return an executor with one worker process, which starts with its first job.

    The worker does not outlive this process, however this process ends.
    """
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def kill_tree(pid: int) -> None:
    """Kill one of our processes, and all that it has started."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.Error):
                each.kill()


def attempt(work: Callable[[Job], Result], job: Job) -> Result | Error:
    """Return `work(job)`, or the `Error` that it raises. Compatibility warnings are silenced."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CompatibilityWarning)
        try:
            return work(job)
        except Error as error:
            return error


def for_each(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None, reuse: bool = False
) -> Iterator[tuple[Job, Result | Error]]:
    """Run `work` on each job, and yield each job with its result or `Error` as it finishes.

    By default every core is used. With one worker, jobs run in this process. Otherwise each job
    gets a new process, unless `reuse` is set.
    """
    workers = min(usable_cores() if workers is None else workers, len(jobs))
    if workers <= 1:
        yield from ((job, attempt(work, job)) for job in jobs)
        return
    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()

    def attempt_apart(job: Job) -> Result | Error:
        try:
            process = idle.get_nowait()
        except queue.Empty:
            process = new_process()
        with contextlib.ExitStack() as stack:
            stack.enter_context(process)
            with without_main_module():
                future = process.submit(attempt, work, job)
            try:
                result = future.result()
            except BrokenProcessPool:
                return Error("Its process died. It may have run out of memory.")
            if reuse:
                stack.pop_all()
                idle.put(process)
            return result

    threads = ThreadPoolExecutor(workers)
    try:
        futures = {threads.submit(attempt_apart, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().shutdown()
