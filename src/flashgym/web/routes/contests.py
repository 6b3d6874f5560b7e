"""The pages and API for contests: leaderboards, entries and entrants."""

import contextlib
import csv
import io
import statistics
from typing import Any, Literal

from fastapi import APIRouter, Request, WebSocket
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response

from flashgym.contest.rules import Contest, contest_files, find_contest
from flashgym.errors import Error
from flashgym.web.leaderboards import KINDS, badges, check_name
from flashgym.web.play_sessions import ContestSession
from flashgym.web.refereeing import referee_run
from flashgym.web.routes.games import PageNumber
from flashgym.web.routes.runs import Number
from flashgym.web.site import PAGE, SiteArgument, found, page, read_upload
from flashgym.web.streaming import Stream, accept_socket

router = APIRouter()
Kind = Literal["refereed", "replayed", "human"]


def _contest(name: str) -> Contest:
    return find_contest(found(contest_files().get(name), "contest"))


def _contests() -> dict[str, Contest]:
    """Return every contest whose file is valid, by id."""
    contests = {}
    for name, path in contest_files().items():
        with contextlib.suppress(Error):  # an invalid contest's own page shows the error
            contests[name] = find_contest(path)
    return contests


@router.get("/contests")
def contests(request: Request, site: SiteArgument) -> Response:
    """Show the contests, with their best scores."""
    rows = [
        (each, {kind: site.boards.best(each, kind) for kind in KINDS})
        for each in _contests().values()
    ]
    return page(request, "contests", contests=rows)


@router.get("/contests/{name}")
def leaderboard(
    request: Request,
    name: str,
    site: SiteArgument,
    kind: Kind | None = None,
    level: str = "",
    number: PageNumber = 1,
) -> Response:
    """Show a page of a contest's leaderboard, for one kind of entry."""
    contest = _contest(name)
    bests = {each: site.boards.best(contest, each) for each in KINDS}
    filled = [each for each, best in bests.items() if best is not None]
    shown = kind or [*filled, "refereed"][0]
    rows = site.boards.board(contest, shown, level, PAGE, PAGE * (number - 1))
    for row in rows:
        row["badges"] = badges(row, shown, None if level else bests["human"])
    more = bool(rows) and rows[0]["entrants"] > PAGE * number
    values = {"kinds": KINDS, "kind": shown, "level": level, "number": number, "more": more}
    return page(request, "contest", contest=contest, rows=rows, **values)


def _escape_formula(cell: str) -> str:
    """Escape a CSV cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") else cell


@router.get("/contests/{name}/leaderboard.csv")
def export(name: str, site: SiteArgument, kind: Kind = "refereed", level: str = "") -> Response:
    """Return a leaderboard as CSV."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["rank", "entrant", "agent", "score", "created"])
    writer.writerows(
        (
            row["rank"],
            _escape_formula(row["entrant"]),
            _escape_formula(row["agent"]),
            row["score"],
            row["created"],
        )
        for row in site.boards.board(_contest(name), kind, level)
    )
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


@router.get("/api/contests/{name}")
def rules(name: str) -> Any:
    """Return a contest's rules, without its hidden levels."""
    return _contest(name).rules.model_dump(exclude={"hidden"})


@router.post("/api/contests/{name}/entries")
async def submit(request: Request, name: str, entrant: str, site: SiteArgument) -> Any:
    """Accept an entry's file for verification, and return its status."""
    contest, data = _contest(name), await read_upload(request)
    number = await run_in_threadpool(site.boards.submit, contest, entrant, data)
    site.jobs.wake()
    return await run_in_threadpool(entry_status, number, site) | {"url": f"/entries/{number}"}


@router.websocket("/api/contests/{name}/referee")
async def referee(
    socket: WebSocket, name: str, entrant: str, agent: str, site: SiteArgument
) -> None:
    """Referee an agent that runs on the entrant's machine."""
    contest = _contest(name)
    async with accept_socket(socket), site.workers.live() as worker:
        await referee_run(socket, worker, site.boards, contest, entrant, agent)


@router.get("/contests/{name}/play")
def play_page(request: Request, name: str) -> Response:
    return page(request, "human", contest=_contest(name))


@router.websocket("/api/contests/{name}/play")
async def play(socket: WebSocket, name: str, site: SiteArgument) -> None:
    """Stream a contest's levels to a person, and enter their scores when they ask."""
    contest, entered = _contest(name), list[int]()
    async with accept_socket(socket), site.workers.live() as worker:

        async def command(what: str, arguments: dict[str, Any]) -> Any:
            if what != "enter":
                return await worker.ask("command", what, arguments)
            if not entered:
                entrant = check_name(str(arguments.get("entrant", "")))
                levels = await worker.ask("results")
                entered.append(
                    await run_in_threadpool(site.boards.begin, contest, "human", entrant, "by hand")
                )
                score = statistics.fmean(levels.values())
                await run_in_threadpool(
                    site.boards.save_scores, entered[0], score, levels, "verified"
                )
                await worker.ask("save_best_video", site.boards.video(entered[0]))
            return {"url": f"/entries/{entered[0]}"}

        await worker.create(ContestSession, contest)
        await Stream(socket, worker, command).run()


@router.get("/api/entries/{number}")
def entry_status(number: Number, site: SiteArgument) -> dict[str, Any]:
    """Return an entry's status, scores and rank."""
    entry = found(site.boards.entry(number), "entry")
    return entry | {"is_waiting": entry["status"] in ("pending", "playing")}


@router.get("/entries/{number}")
def entry(request: Request, number: Number, site: SiteArgument) -> Response:
    """Show an entry's page."""
    return page(request, "entry", entry=entry_status(number, site), kinds=KINDS)


@router.get("/entries/{number}/best.mp4")
def video(number: Number, site: SiteArgument) -> Response:
    """Return the video of an entry's best episode."""
    path = site.boards.video(number)
    return FileResponse(found(path if path.exists() else None, "video"))


@router.get("/entrant")
def entrant(request: Request, name: str, site: SiteArgument) -> Response:
    """Show an entrant's entries, ranks and badges."""
    entries = found(site.boards.entries_of(name) or None, "entrant")
    known, standings = _contests(), []
    for contest_id, kind in sorted({(each["contest"], each["kind"]) for each in entries}):
        if (contest := known.get(contest_id)) and (
            row := site.boards.standing(contest, kind, name)
        ):
            earned = badges(row, kind, site.boards.best(contest, "human"))
            standings.append(row | {"contest": contest, "kind": kind, "badges": earned})
    return page(
        request, "entrant", name=entries[0]["entrant"], entries=entries, standings=standings
    )
