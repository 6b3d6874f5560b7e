"""Worker processes for games, so that no game can stall or crash the server."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from flashgym._util.processes import attempt, kill_tree, new_process, without_main_module
from flashgym.errors import Error

MAX_LIVE = 24
_PATIENCE = 180  # seconds for one call
_served: Any = None  # in a worker, the object that it serves


def _create(recipe: tuple[Any, ...]) -> None:
    """Replace the served object with a new one, made from a class and its arguments."""
    global _served
    if _served:
        _served.close()
    _served = None
    _served = recipe[0](*recipe[1:])


def _ask(request: tuple[Any, ...]) -> Any:
    """Call a method of the served object, given its name and arguments."""
    return getattr(_served, request[0])(*request[1:])


def _pid(_: None) -> int:
    return os.getpid()


class Worker:
    """A process that runs functions for the server, and can hold one object between calls."""

    def __init__(self) -> None:
        self._process = new_process()
        with without_main_module():
            self._pid = self._process.submit(_pid, None)

    async def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Return `function(argument)`, run in the process. Raise `Error` if that dies or hangs."""
        try:
            future = asyncio.wrap_future(self._process.submit(attempt, function, argument))
            result = await asyncio.wait_for(future, _PATIENCE)
        except (BrokenProcessPool, TimeoutError):
            raise Error("The game's process died, or stopped answering.") from None
        if isinstance(result, Error):
            raise result
        return result

    async def create(self, kind: type, *arguments: Any) -> None:
        """Create `kind(*arguments)` in the process, as the object whose methods `ask` calls."""
        await self.call(_create, (kind, *arguments))

    async def ask(self, method: str, *arguments: Any) -> Any:
        """Call a method of the process's object, and return its result."""
        return await self.call(_ask, (method, *arguments))

    def close(self) -> None:
        def kill(started: Any) -> None:
            with contextlib.suppress(BrokenProcessPool):
                kill_tree(started.result())

        self._pid.add_done_callback(kill)
        self._process.shutdown(wait=False)


class Workers:
    """The server's worker processes: one for each live game, and one shared by short jobs."""

    def __init__(self) -> None:
        self._live = 0
        self._shared_lock, self._shared_worker = asyncio.Lock(), list[Worker]()

    @contextlib.asynccontextmanager
    async def live(self) -> AsyncIterator[Worker]:
        """Yield a new worker for a live game. Raise `Error` if there are `MAX_LIVE` already."""
        if self._live >= MAX_LIVE:
            raise Error(f"{MAX_LIVE} games are being played here already. Try again later.")
        self._live += 1
        try:
            with contextlib.closing(Worker()) as worker:
                yield worker
        finally:
            self._live -= 1

    async def call_shared(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Run a short job in the shared worker, one at a time. An `Error` ends that worker."""
        async with self._shared_lock:
            if not self._shared_worker:
                self._shared_worker.append(Worker())
            try:
                return await self._shared_worker[0].call(function, argument)
            except Error:
                self.close()
                raise

    def close(self) -> None:
        while self._shared_worker:
            self._shared_worker.pop().close()
