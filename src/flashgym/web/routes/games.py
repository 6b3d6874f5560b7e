"""The pages and API for the library, uploads and the studio."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, WebSocket
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response

from flashgym import __version__
from flashgym._util.folders import cache_folder
from flashgym.discovery.copies import recognise
from flashgym.errors import Error
from flashgym.library import catalog, store
from flashgym.library.details import describe
from flashgym.library.importing.adding import ImportResult
from flashgym.library.importing.importer import import_source
from flashgym.library.importing.sources import Source
from flashgym.library.listing import GameListing, find_listed, list_games
from flashgym.web.play_sessions import draw_thumbnail
from flashgym.web.site import PAGE, STATIC, SiteArgument, page, read_upload
from flashgym.web.streaming import Stream, accept_socket
from flashgym.web.studio import Studio

router = APIRouter()
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]


def listed(game_id: str) -> GameListing:
    """Return a game's listing, or raise a 404 error.

    Only ids from the library are accepted: a path would reach the server's other files.
    """
    try:
        return find_listed(game_id)
    except Error as error:
        raise HTTPException(404, str(error)) from None


@router.get("/")
def library(request: Request, q: str = "", label: str = "", number: PageNumber = 1) -> Response:
    """Show a page of the library, filtered by the search words `q` and by a label."""
    games, words = list_games(), q.lower().split()
    labels = sorted(
        {each for game in games if game.status != "not imported" for each in game.labels}
    )
    shown = [
        game
        for game in games
        if (not label or label in game.labels)
        and all(word in " ".join([game.id, game.title, *game.labels]).lower() for word in words)
    ]
    shown.sort(key=lambda game: game.status == "not imported")
    values = {"q": q, "label": label, "labels": labels, "number": number, "count": len(shown)}
    return page(
        request,
        "library",
        games=shown[PAGE * (number - 1) :][:PAGE],
        more=len(shown) > PAGE * number,
        **values,
    )


@router.get("/thumbnails/{game_id:path}")
async def thumbnail(game_id: str, site: SiteArgument) -> Response:
    """Return a game's thumbnail, which is drawn on first use."""
    entry = await run_in_threadpool(store.by_id, game_id)
    if entry and (probed := entry.folder / store.THUMBNAIL_NAME).exists():
        return FileResponse(probed)
    # What it shows depends on the file, and on the manifest's way into the game.
    key = hashlib.sha256(f"{__version__} {game_id} {entry and entry.sha256}".encode())
    if entry and entry.manifest_path.exists():
        key.update(entry.manifest_path.read_bytes())
    if not (path := cache_folder() / "thumbnails" / f"{key.hexdigest()}.png").exists():
        game = await run_in_threadpool(listed, game_id)
        try:
            await site.workers.call_shared(draw_thumbnail, (game.id, path))
        except Error:
            return FileResponse(STATIC / "logo.svg")
    return FileResponse(path)


def _import(upload: tuple[str, bytes]) -> ImportResult:
    # Flash only: it runs in a sandbox, and a console's emulator does not.
    source = Source(upload[0], f"{Path(upload[0]).stem}.swf", lambda: upload[1])
    if (outcome := import_source(source, None, recognise)).error:
        raise Error(outcome.error)
    return outcome


@router.post("/api/games")
async def upload(
    request: Request, name: Annotated[str, Query(max_length=200)], site: SiteArgument
) -> Any:
    """Import an uploaded Flash game, and queue a probe if it has no manifest."""
    outcome = await site.workers.call_shared(_import, (name, await read_upload(request)))
    if not outcome.has_manifest:
        await run_in_threadpool(site.jobs.add, "probe", outcome.id, {})
    return {"id": outcome.id, "url": f"/games/{outcome.id}"}


@router.websocket("/api/studio/{game_id:path}")
async def studio(socket: WebSocket, game_id: str, site: SiteArgument) -> None:
    """Stream a game's studio to the page."""
    async with accept_socket(socket), site.workers.live() as worker:
        await worker.create(Studio, (await run_in_threadpool(find_listed, game_id)).id)
        await socket.send_json(await worker.ask("command", "task", {}))
        await Stream(socket, worker, lambda *command: worker.ask("command", *command)).run()


def _probe_of(game_id: str, site: SiteArgument) -> dict[str, Any] | None:
    """Return a game's latest probe job, if it has one."""
    return next(iter(site.jobs.find("kind = 'probe' AND subject = ?", game_id)), None)


@router.get("/api/games/{game_id:path}")
def probe_status(game_id: str, site: SiteArgument) -> Any:
    """Return whether a game's probe is still queued or running."""
    probe = _probe_of(listed(game_id).id, site)
    return {"is_waiting": probe is not None and probe["status"] in ("queued", "running")}


@router.get("/games/{game_id:path}")
def game(request: Request, game_id: str, site: SiteArgument) -> Response:
    """Show a game's page."""
    shown = listed(game_id)
    details = describe(shown.id) if shown.made_by != "broken" else {}
    is_own = (
        shown.status == "imported"
        and shown.id not in catalog.shipped_ids()
        and "retro" not in shown.labels
    )
    return page(
        request, "game", game=shown, details=details, probe=_probe_of(shown.id, site), is_own=is_own
    )
