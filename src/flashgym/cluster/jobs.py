"""Run many jobs on a cluster, each with its game."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from flashgym._util.processes import attempt
from flashgym.cluster.connection import connected, cores, ray
from flashgym.cluster.games import PackagedGame
from flashgym.errors import Error

Job = TypeVar("Job")
Result = TypeVar("Result")


def _work_on(work: Callable[[Any], Result], job: Any, package: PackagedGame) -> Result | Error:
    """Unpack a job's game on this node, and run the job. An `Error` is returned, not raised."""
    return attempt(work, dataclasses.replace(job, game=package.open()))


def for_each_on_cluster(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[tuple[Job, Result | Error]]:
    """Run `work` on each job on a cluster, and yield each job with its result or `Error`.

    This is the cluster's `processes.for_each`. A job is a dataclass with a field `game`. A job
    whose node dies is run again.
    """
    with connected(address):
        remote: Any = ray.remote(_work_on)
        waiting, running = list(reversed(jobs)), dict[Any, Job]()
        package: PackagedGame | None = None
        while waiting or running:
            # Only a few ahead, or a large library would fill the object store.
            while waiting and len(running) < 2 * cores():
                job: Any = waiting.pop()
                if package is None or package.game is not job.game:
                    package = PackagedGame.of(job.game)
                running[remote.remote(work, job, package)] = job
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
                result = Error("Its process died again and again. It may have run out of memory.")
            yield running.pop(done), result
