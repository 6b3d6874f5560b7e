"""Messages between a worker and its parent, through memory that they share.

A pipe costs system calls for each message, and for each look at whether one has come. Here a
message is written into a ring and announced by a semaphore, which costs none while the receiver is
awake. Only what is too large for the ring goes through a pipe.
"""

import io
import multiprocessing
import os
import pickle
import struct
import time
from collections.abc import Mapping
from copy import copy
from multiprocessing.synchronize import Semaphore
from typing import Any

from flashgym._util.sharing import Shared, shared_by_token

CONTEXT = multiprocessing.get_context("spawn")
PATIENCE = 0.1  # seconds between looks at whether the other process lives
_ROOM = 2048  # bytes of a ring for each environment that a message is about
_SIZE = struct.Struct("<I")  # before each message; 0 for one that is in the pipe
_yield = getattr(os, "sched_yield", lambda: time.sleep(0))


def take_signal(signal: Semaphore, spin: float) -> bool:
    """Wait for a signal: awake for `spin` seconds, and then asleep. False if none comes soon."""
    deadline = time.perf_counter() + spin
    while time.perf_counter() < deadline:
        if signal.acquire(block=False):
            return True
        _yield()
    return signal.acquire(timeout=PATIENCE)


class _Ring:
    """Messages in one direction. At most one that is unread may be about any one environment."""

    def __init__(self, environments: int) -> None:
        self._most_unread = _ROOM * environments
        self._block = CONTEXT.RawArray("B", 3 * self._most_unread)
        self._place = 0  # where this end writes, or else reads, the next message
        self.signal = CONTEXT.Semaphore(0)

    def _advance(self, size: int) -> None:
        self._place += _SIZE.size + size
        if self._place > 2 * self._most_unread:  # so all that is unread lies in the last two thirds
            self._place = 0

    def write(self, data: bytes) -> None:
        struct.pack_into(f"<I{len(data)}s", self._block, self._place, len(data), data)
        self._advance(len(data))
        self.signal.release()

    def read(self) -> bytes:
        (size,) = _SIZE.unpack_from(self._block, self._place)
        data: bytes = struct.unpack_from(f"{size}s", self._block, self._place + _SIZE.size)[0]
        self._advance(size)
        return data


class _Pickler(pickle.Pickler):
    """Sends only the token of a common value that the other process has."""

    def __init__(self, file: io.BytesIO, on_both_sides: Mapping[bytes, Shared[Any]]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._on_both_sides = on_both_sides
        self.sent_whole: dict[bytes, Shared[Any]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Shared) and value.is_common:
            if value.token in self._on_both_sides:
                return shared_by_token, (value.token,)
            self.sent_whole[value.token] = value
        return NotImplemented


class Channel:
    """One end of a connection. Both `send` and `receive` raise `OSError` or `EOFError` if the pipe
    is needed and the other end has been closed."""

    def __init__(self, pipe: Any, outgoing: _Ring, incoming: _Ring, bell: Semaphore | None) -> None:
        self._pipe, self._outgoing, self._incoming, self._bell = pipe, outgoing, incoming, bell
        self.signal = incoming.signal
        """There is one of these for each message that has come. Take it before `receive`."""
        self._on_both_sides: dict[bytes, Shared[Any]] = {}

    def send(self, message: Any, environments: int) -> None:
        """Send a message that is about this many environments."""
        file = io.BytesIO()
        pickler = _Pickler(file, self._on_both_sides)
        pickler.dump(message)
        pickler.dump(pickler.sent_whole)
        self._on_both_sides |= pickler.sent_whole
        fits = file.tell() + _SIZE.size <= _ROOM * environments
        self._outgoing.write(file.getvalue() if fits else b"")
        if self._bell:
            self._bell.release()
        if not fits:
            self._pipe.send_bytes(file.getbuffer())

    def receive(self) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(self._incoming.read() or self._pipe.recv_bytes()))
        message = unpickler.load()
        self._on_both_sides |= unpickler.load()
        return message

    def has_ended(self) -> bool:
        """Return whether the other end has been closed, and all that it sent has been received."""
        try:
            if not self._pipe.poll():
                return False
        except OSError:  # as on Windows
            return True
        if self.signal.acquire(block=False):  # so the pipe may only hold a message
            self.signal.release()
            return False
        return True

    def close(self) -> None:
        self._pipe.close()


def open_channel(environments: int, bell: Semaphore) -> tuple[Channel, Channel]:
    """Return the parent's end and the worker's. The worker rings the bell after each message."""
    pipes, down, up = CONTEXT.Pipe(), _Ring(environments), _Ring(environments)
    return Channel(pipes[0], down, up, None), Channel(pipes[1], copy(up), copy(down), bell)
