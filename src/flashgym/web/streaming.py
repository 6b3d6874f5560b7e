"""Stream a game to a page in real time, and receive the page's input and commands."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from flashgym.display.keyboard import Wheel
from flashgym.errors import Error
from flashgym.web.workers import Worker

Command = Callable[[str, dict[str, Any]], Awaitable[dict[str, Any]]]
_STATUS_SECONDS = 0.15
_UNSEEN = 4  # unacknowledged pictures, at which further ones are dropped
_CATCH_UP = 4  # frames at once, in a game that has fallen behind


class _Message(BaseModel):
    """A message from the page: input, a pause, a picture's acknowledgement or a command."""

    keys: list[str] | None = Field(None, max_length=64)
    pointer: tuple[FiniteFloat, FiniteFloat] | None = None
    wheel: FiniteFloat = 0  # notches, upwards
    paused: bool | None = None
    seen: bool = False
    command: str | None = None
    arguments: dict[str, Any] = {}


@contextlib.asynccontextmanager
async def accept_socket(socket: WebSocket) -> AsyncIterator[None]:
    """Accept a WebSocket, and close it afterwards.

    An `Error` is sent to the client, and a disconnection is ignored.
    """
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect):
        try:
            yield
        except Error as error:
            await socket.send_json({"error": str(error), "fatal": True})
        await socket.close()


class Stream:
    """The connection between a page's WebSocket and a `PlaySession` in a worker."""

    def __init__(self, socket: WebSocket, worker: Worker, command: Command) -> None:
        self._socket, self._worker, self._command = socket, worker, command
        self._down: list[str] = []
        self._tapped: set[str] = set()
        self._wheel = Wheel()
        self._pointer: tuple[float, float] | None = None
        self._is_paused, self._is_stale, self._unseen = True, True, 0

    async def run(self) -> None:
        """Stream until the page disconnects or an error occurs."""
        tasks = [asyncio.create_task(each) for each in (self._listen(), self._play())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        done.pop().result()

    async def _listen(self) -> None:
        """Receive the page's messages: store its input, and run its commands."""
        while True:
            try:
                message = _Message.model_validate_json(await self._socket.receive_text())
            except (ValidationError, KeyError):
                raise Error("The page sent a message that makes no sense here.") from None
            self._unseen = max(self._unseen - message.seen, 0)
            self._pointer = message.pointer or self._pointer
            self._wheel.turn(0 if self._is_paused else message.wheel)
            if message.keys is not None:
                self._down = message.keys
                self._tapped |= set() if self._is_paused else set(message.keys)
            if message.paused is not None:
                self._is_paused = message.paused
            if message.command:
                try:
                    answer = await self._command(message.command, message.arguments)
                except Error as error:
                    answer = {"error": str(error)}
                self._is_stale = True
                await self._socket.send_json(answer)

    async def _play(self) -> None:
        """Advance the game at its frame rate, and send its pictures and status."""
        due, told_at, rate = time.monotonic(), 0.0, 30.0
        while True:
            await asyncio.sleep(max(due - time.monotonic(), 0))
            now = time.monotonic()
            frames = 0 if self._is_paused else min(1 + int(max(now - due, 0) * rate), _CATCH_UP)
            due = max(due + (frames or 1) / rate, now - _CATCH_UP / rate)
            was_stale, self._is_stale = self._is_stale, False
            if frames or was_stale:
                keys, self._tapped = [*self._down, *self._tapped, *self._wheel.keys()], set()
                picture, rate = await self._worker.ask("play", keys, self._pointer, frames)
                if picture and self._unseen < _UNSEEN:
                    self._unseen += 1
                    await self._socket.send_bytes(picture)
            if was_stale or now - told_at > _STATUS_SECONDS:
                told_at = now
                await self._socket.send_json({"status": await self._worker.ask("status")})
