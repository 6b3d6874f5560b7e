"""Work on a Ray cluster. Its nodes need flashgym installed, and get the games from here."""

import contextlib
import dataclasses
import hashlib
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from unittest import mock

from flashgym.cores import usable_cores
from flashgym.errors import Error, needs_extra
from flashgym.folders import cache_folder, write_atomically
from flashgym.library.games import FoundGame
from flashgym.pool import attempt

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
with needs_extra("ray", "Using a cluster"):
    import ray

Job = TypeVar("Job")
Result = TypeVar("Result")
MAX_PARCEL = 1 << 30
_LOOPBACK_ONLY = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # when 0, on every system


@contextlib.contextmanager
def staying_local() -> Iterator[None]:
    """Ray nodes that are started inside this listen on loopback, and call no one.

    Ray takes orders from whoever can reach it. And its API server, which is not needed here, asks
    the cloud providers' metadata addresses where it is running, even with usage reporting off.
    """
    with (
        mock.patch.dict(os.environ, {_LOOPBACK_ONLY: "0", "RAY_USAGE_STATS_ENABLED": "0"}),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.services.start_api_server", return_value=(None, None)),
    ):
        yield


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """`local` starts a cluster on this machine. One that the caller has joined stays joined."""
    if ray.is_initialized():
        yield
        return
    quietly: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    with contextlib.ExitStack() as stack:
        if address == "local":
            stack.enter_context(staying_local())
            quietly |= {"num_cpus": usable_cores(), "include_dashboard": False}
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(address, **quietly)
        except (ConnectionError, ValueError, RuntimeError) as cause:
            reason = str(cause).partition("\n")[0].rstrip(".")
            raise Error(
                f"No Ray cluster can be joined at {address!r}: {reason}. Run this on one of its"
                " nodes, or use --ray local."
            ) from None
        stack.callback(ray.shutdown)
        yield


def cores() -> int:
    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


@dataclasses.dataclass(frozen=True)
class Parcel:
    """A game whose files lie in the cluster's object store."""

    game: FoundGame
    digest: str
    files: Any

    @classmethod
    def of(cls, game: FoundGame) -> "Parcel":
        files: dict[str, bytes] = {}
        size, digest = 0, hashlib.sha256()
        for path in game.own_files():
            if (size := size + path.stat().st_size) > MAX_PARCEL:
                raise Error(
                    f"{game.path.parent} holds more than the {MAX_PARCEL >> 20:,} MB that are sent"
                    " to a cluster. Put the game in a folder of its own."
                )
            files[name := path.relative_to(game.path.parent).as_posix()] = data = path.read_bytes()
            digest.update(f"{name}\0{len(data)}\0".encode() + data)
        return cls(game, digest.hexdigest(), ray.put(files))

    def open(self) -> FoundGame:
        folder = cache_folder() / "parcels" / self.digest
        for name, data in ray.get(self.files).items():
            if not (folder / name).exists():
                write_atomically(folder / name, data)
        return dataclasses.replace(self.game, path=folder / self.game.path.name)


def _work_on(work: Callable[[Any], Result], job: Any, parcel: Parcel) -> Result | Error:
    return attempt(work, dataclasses.replace(job, game=parcel.open()))


def for_each(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[tuple[Job, Result | Error]]:
    """As the pool's. A job is a dataclass with a `game`. One whose node dies is done again."""
    with connected(address):
        remote: Any = ray.remote(_work_on)
        waiting, running = list(reversed(jobs)), dict[Any, Job]()
        parcel: Parcel | None = None
        while waiting or running:
            # Only a few ahead, or a large library would fill the object store.
            while waiting and len(running) < 2 * cores():
                job: Any = waiting.pop()
                if parcel is None or parcel.game is not job.game:
                    parcel = Parcel.of(job.game)
                running[remote.remote(work, job, parcel)] = job
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError):
                result = Error("Its process died again and again. It may have run out of memory.")
            yield running.pop(done), result
