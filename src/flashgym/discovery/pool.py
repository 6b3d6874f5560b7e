"""Work on many games at once, so that none can take the others down."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import TypeVar

import psutil

from flashgym.errors import CompatibilityWarning, Error

Job = TypeVar("Job")
Result = TypeVar("Result")


def _attempt(work: Callable[[Job], Result], job: Job) -> Result | Error:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CompatibilityWarning)
        try:
            return work(job)
        except Error as error:
            return error


def _attempt_apart(work: Callable[[Job], Result], job: Job) -> Result | Error:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        try:
            return process.submit(_attempt, work, job).result()
        except BrokenProcessPool:
            return Error("Its process died. It may have run out of memory.")


def for_each(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None
) -> Iterator[tuple[Job, Result | Error]]:
    """Yield the results as they come. By default every core is used."""
    if len(jobs) == 1 or workers == 1:
        yield from ((job, _attempt(work, job)) for job in jobs)
        return
    threads = ThreadPoolExecutor(workers or psutil.cpu_count())
    try:
        futures = {threads.submit(_attempt_apart, work, job): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(cancel_futures=True)
