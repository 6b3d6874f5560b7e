"""Games run in processes of their own, so that none can stall or crash the server."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from flashgym._util.processes import attempt, kill_tree, main_hidden, new_process
from flashgym.errors import Error

MAX_LIVE = 24
_PATIENCE = 180  # seconds for one call
_resident: Any = None  # in a worker, the object that it serves


def _settle(recipe: tuple[Any, ...]) -> None:
    global _resident
    if _resident:
        _resident.close()
    _resident = None
    _resident = recipe[0](*recipe[1:])


def _ask(request: tuple[Any, ...]) -> Any:
    return getattr(_resident, request[0])(*request[1:])


def _pid(_: None) -> int:
    return os.getpid()


class Worker:
    def __init__(self) -> None:
        self._process = new_process()
        with main_hidden():
            self._pid = self._process.submit(_pid, None)

    async def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            future = asyncio.wrap_future(self._process.submit(attempt, function, argument))
            result = await asyncio.wait_for(future, _PATIENCE)
        except (BrokenProcessPool, TimeoutError):
            raise Error("The game's process died, or stopped answering.") from None
        if isinstance(result, Error):
            raise result
        return result

    async def settle(self, kind: type, *arguments: Any) -> None:
        """Make the object whose methods `ask` calls."""
        await self.call(_settle, (kind, *arguments))

    async def ask(self, method: str, *arguments: Any) -> Any:
        return await self.call(_ask, (method, *arguments))

    def close(self) -> None:
        def kill(started: Any) -> None:
            with contextlib.suppress(BrokenProcessPool):
                kill_tree(started.result())

        self._pid.add_done_callback(kill)
        self._process.shutdown(wait=False)


class Workers:
    def __init__(self) -> None:
        self._live = 0
        self._shared_lock, self._shared_worker = asyncio.Lock(), list[Worker]()

    @contextlib.asynccontextmanager
    async def live(self) -> AsyncIterator[Worker]:
        if self._live >= MAX_LIVE:
            raise Error(f"{MAX_LIVE} games are being played here already. Try again later.")
        self._live += 1
        try:
            with contextlib.closing(Worker()) as worker:
                yield worker
        finally:
            self._live -= 1

    async def call_shared(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Short jobs share one process, and take turns."""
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
