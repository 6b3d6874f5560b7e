"""The runners of groups of environments: worker processes, or this process."""

import contextlib
import itertools
import multiprocessing
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Mapping
from multiprocessing.connection import Connection, wait
from typing import Any

import cloudpickle
from gymnasium.vector import AutoresetMode

from flashgym._util.processes import without_main_module
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.env.vector.slots import Answers, Group, WorkerRequest
from flashgym.errors import Error
from flashgym.library.games import FoundGame

# Waking a sleeping process takes as long as a step of a fast game, so a worker first spins a
# little.
_SPIN_SECONDS = 0.0005
_SAVING_SECONDS = 30
MAX_WORKERS = 60 if sys.platform == "win32" else 4096  # Windows waits for no more pipes at once


class InProcess:
    """A runner that serves all of a pool's requests in this process."""

    def __init__(
        self,
        games: list[FoundGame],
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
    ) -> None:
        self._group = Group(dict(enumerate(games)), options, buffer, mode)
        self._answers: list[Answers] = []

    def submit(self, request: WorkerRequest) -> None:
        self._answers += self._group.serve(request)

    def collect(self, block: bool) -> Answers:
        answers, self._answers = self._answers, []
        return {index: each for some in answers for index, each in some.items()}

    def close(self) -> None:
        self._group.close()


def _work(
    connection: Connection, recipe: bytes, buffer: ObservationBuffer, mode: AutoresetMode
) -> None:
    """Serve requests in a worker process, until the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    games, options = pickle.loads(recipe)
    group = Group(games, options, buffer, mode)
    with contextlib.suppress(EOFError, OSError):  # the parent has gone
        while True:
            deadline = time.perf_counter() + _SPIN_SECONDS
            while time.perf_counter() < deadline and not connection.poll():
                pass
            for answers in group.serve(connection.recv()):
                connection.send({index: _picklable(each) for index, each in answers.items()})
    group.close()


def _picklable(answer: Any) -> Any:
    """Return an answer, with any unexpected exception as a `RuntimeError` with its traceback."""
    if isinstance(answer, Exception) and not isinstance(answer, Error):
        return RuntimeError("In a worker process:\n" + "".join(traceback.format_exception(answer)))
    return answer


class Processes:
    """A runner that divides a pool's environments among worker processes."""

    def __init__(
        self,
        games: list[FoundGame],
        options: Mapping[str, Any],
        buffer: ObservationBuffer,
        mode: AutoresetMode,
        count: int,
    ) -> None:
        context = multiprocessing.get_context("spawn")
        self._workers: dict[Any, tuple[Any, dict[int, FoundGame]]] = {}
        self._saves = options.get("record") not in (None, False, True)
        edges = [len(games) * worker // count for worker in range(count + 1)]
        for start, end in itertools.pairwise(edges):
            share = dict(enumerate(games[start:end], start))
            ours, theirs = context.Pipe()
            recipe = cloudpickle.dumps((share, options))
            process = context.Process(
                target=_work, args=(theirs, recipe, buffer, mode), daemon=True
            )
            with without_main_module():
                process.start()
            theirs.close()
            self._workers[ours] = process, share

    def submit(self, request: WorkerRequest) -> None:
        """Send each worker the part of a request that concerns its environments."""
        for connection, (_, share) in self._workers.items():
            if arguments := {
                index: each for index, each in request.arguments.items() if index in share
            }:
                try:
                    connection.send(request._replace(arguments=arguments))
                except OSError:
                    raise self._dead_worker_error(connection) from None

    def collect(self, block: bool) -> Answers:
        """Return the answers that have arrived. With `block`, wait for at least one."""
        answers: Answers = {}
        connection: Any
        for connection in wait(list(self._workers), None if block else 0):
            try:
                answers |= connection.recv()
            except (EOFError, OSError):
                raise self._dead_worker_error(connection) from None
        return answers

    def _dead_worker_error(self, connection: Any) -> Error:
        """Return the error that reports a dead worker, with its games and exit status."""
        process, share = self._workers[connection]
        process.join(5)
        status = process.exitcode
        with contextlib.suppress(ValueError, TypeError):
            status = f"{status} ({signal.Signals(-status).name})"
        names = ", ".join(sorted({game.name for game in share.values()}))
        return Error(
            f"The worker that ran {names} (environments {min(share)} to {max(share)}) died with"
            f" exit status {status}."
            " If the system ran out of memory, use fewer environments."
        )

    def close(self) -> None:
        for connection in self._workers:
            connection.close()
        # Unfinished episodes for a record folder are all that a worker has to save.
        deadline = time.monotonic() + _SAVING_SECONDS * self._saves
        for process, _ in self._workers.values():
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
        self._workers.clear()
