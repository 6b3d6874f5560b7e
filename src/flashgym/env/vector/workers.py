"""The runners of groups of environments: worker processes, or this process."""

import contextlib
import itertools
import pickle
import signal
import time
import traceback
from collections.abc import Mapping
from typing import Any

import cloudpickle
from gymnasium.vector import AutoresetMode

from flashgym._util.processes import without_main_module
from flashgym.env.vector.buffers import ObservationBuffer
from flashgym.env.vector.channels import CONTEXT, PATIENCE, Channel, open_channel, take_signal
from flashgym.env.vector.slots import Answers, Group, WorkerRequest
from flashgym.errors import Error
from flashgym.library.games import FoundGame

# Waking a sleeping process takes as long as a step of a fast game, so a worker first stays awake.
_SPIN_SECONDS = 0.002
_SAVING_SECONDS = 30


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


def _work(channel: Channel, recipe: bytes, buffer: ObservationBuffer, mode: AutoresetMode) -> None:
    """Serve requests in a worker process, until the parent closes the channel."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with
    games, options = pickle.loads(recipe)
    group, spin = Group(games, options, buffer, mode), 0.0
    with contextlib.suppress(EOFError, OSError):  # the parent has gone
        while True:
            if take_signal(channel.signal, spin):
                spin = _SPIN_SECONDS
                for answers in group.serve(WorkerRequest(*channel.receive())):
                    picklable = {index: _picklable(each) for index, each in answers.items()}
                    channel.send(picklable, len(answers))
            elif channel.has_ended():
                break
            else:
                spin = 0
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
        self._bell = CONTEXT.Semaphore(0)
        self._workers: dict[Channel, tuple[Any, dict[int, FoundGame]]] = {}
        self._next_check = 0.0
        self._saves = options.get("record") not in (None, False, True)
        edges = [len(games) * worker // count for worker in range(count + 1)]
        for start, end in itertools.pairwise(edges):
            share = dict(enumerate(games[start:end], start))
            ours, theirs = open_channel(len(share), self._bell)
            recipe = cloudpickle.dumps((share, options))
            process = CONTEXT.Process(
                target=_work, args=(theirs, recipe, buffer, mode), daemon=True
            )
            with without_main_module():
                process.start()
            theirs.close()
            self._workers[ours] = process, share

    def submit(self, request: WorkerRequest) -> None:
        """Send each worker the part of a request that concerns its environments."""
        for channel, (_, share) in self._workers.items():
            if arguments := {
                index: each for index, each in request.arguments.items() if index in share
            }:
                try:
                    channel.send((request.method, arguments, request.one_by_one), len(arguments))
                except OSError:
                    raise self._dead_worker_error(channel) from None

    def collect(self, block: bool) -> Answers:
        """Return the answers of one message, if any has come. With `block`, wait for one."""
        while not self._bell.acquire(block, PATIENCE):
            if not block:
                return {}
            self._check_workers()
        channel = next(each for each in self._workers if each.signal.acquire(block=False))
        try:
            answers: Answers = channel.receive()
        except (EOFError, OSError):
            raise self._dead_worker_error(channel) from None
        if time.monotonic() > self._next_check:  # the others may keep answering for ever
            self._check_workers()
        return answers

    def _check_workers(self) -> None:
        self._next_check = time.monotonic() + PATIENCE
        for channel, (process, _) in self._workers.items():
            if not process.is_alive():
                raise self._dead_worker_error(channel)

    def _dead_worker_error(self, channel: Channel) -> Error:
        """Return the error that reports a dead worker, with its games and exit status."""
        process, share = self._workers[channel]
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
        for channel in self._workers:
            channel.close()
        # Unfinished episodes for a record folder are all that a worker has to save.
        deadline = time.monotonic() + _SAVING_SECONDS * self._saves
        for process, _ in self._workers.values():
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
        self._workers.clear()
