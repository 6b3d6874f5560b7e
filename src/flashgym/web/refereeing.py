"""Referee an agent that runs on its entrant's machine."""

import asyncio
import secrets
from pathlib import Path

from fastapi import WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from flashgym.contest.entry import Attempt
from flashgym.contest.referee import Referee
from flashgym.contest.rules import Contest
from flashgym.contest.running import save_best_video, schedule, warn_of_crashes
from flashgym.errors import Error, GameCrash
from flashgym.web.leaderboards import Leaderboards
from flashgym.web.workers import Worker

_GRACE = 30  # seconds beyond the budget, in which the entrant's side must move on


def _save_video(job: tuple[Contest, list[Attempt], Path]) -> None:
    save_best_video(*job)


async def _host_level(socket: WebSocket, worker: Worker, minutes: float) -> None:
    """Relay the agent's requests to the referee, until a text message ends the level."""
    try:
        async with asyncio.timeout(60 * minutes + _GRACE):
            while (message := await socket.receive())["type"] != "websocket.disconnect":
                if message.get("bytes") is None:
                    return
                await socket.send_bytes(await worker.ask("answer", message["bytes"]))
    except TimeoutError:
        raise Error("The level's time ran out, and the agent's side did not move on.") from None
    raise WebSocketDisconnect


async def referee_run(
    socket: WebSocket,
    worker: Worker,
    boards: Leaderboards,
    contest: Contest,
    entrant: str,
    agent: str,
) -> None:
    """Referee a whole run over a WebSocket, and store it as an entry.

    An entrant who disconnects is scored on what they have played, with 0 for the rest.
    """
    is_hidden = bool(contest.rules.hidden)
    parts = schedule(contest, "hidden" if is_hidden else "test")
    entry = await run_in_threadpool(boards.begin, contest, "refereed", entrant, agent)
    attempts: list[Attempt] = []
    refusal: str | None = None
    warnings: list[str] = []

    def add_attempt(attempt: Attempt) -> None:
        nonlocal refusal
        attempts.append(attempt)
        try:
            warning = attempt.describe_crashes() if is_hidden else warn_of_crashes(attempt)
            warnings.extend(filter(None, [warning]))
        except GameCrash as crash:
            refusal = str(crash)

    def save(status: str) -> None:
        if refusal:
            boards.refuse(entry, refusal)
            return
        levels = dict.fromkeys((level.name for level, _ in parts), 0.0)
        for each in attempts:
            levels[each.level] += each.score / len(contest.rules.seeds)
        score = sum(levels.values()) / len(levels)
        boards.save_scores(
            entry, score, {} if is_hidden else levels, status, warning=" ".join(warnings) or None
        )

    try:
        for part, (level, _) in enumerate(parts):
            try:
                await worker.create(Referee, contest, level, secrets.randbits(62))
            except Error as cause:  # its message might name a hidden level
                refusal = "The server cannot start a level." + ("" if is_hidden else f" {cause}")
                raise Error(refusal) from None
            description = await worker.ask("describe")
            try:
                await socket.send_json(
                    {"part": part, "parts": len(parts), "description": description}
                )
                await _host_level(socket, worker, contest.rules.budget.minutes)
            finally:
                add_attempt(await worker.ask("finish", "returned"))
                await run_in_threadpool(save, "playing")
            if refusal:
                raise Error(refusal)
    finally:
        await run_in_threadpool(save, "verified")
    if not is_hidden:
        await worker.call(_save_video, (contest, attempts, boards.video(entry)))
    await socket.send_json(await run_in_threadpool(boards.entry, entry))
