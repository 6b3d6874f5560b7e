"""Build the site's FastAPI application, and serve it."""

import contextlib
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from flashgym._util.folders import home_folder, locked_folder
from flashgym._util.sockets import listen
from flashgym.errors import Error, needs_extra

with needs_extra("web", "The website"):
    import jinja2  # noqa: F401
    import uvicorn
    import websockets  # noqa: F401
    from fastapi import FastAPI, Request
    from fastapi.exceptions import RequestValidationError
    from fastapi.responses import JSONResponse, Response
    from fastapi.staticfiles import StaticFiles
    from starlette.exceptions import HTTPException

from flashgym.web.database import Database
from flashgym.web.guard import Guard
from flashgym.web.jobs import Jobs
from flashgym.web.leaderboards import Leaderboards
from flashgym.web.routes import contests, games, runs
from flashgym.web.site import STATIC, Site, page
from flashgym.web.workers import Workers

_SHORTEST_TOKEN = 12
_LARGEST_MESSAGE = 1 << 16


def _error_response(request: Request, error: Any) -> Response:
    """Turn an exception into a response: JSON for the API, and otherwise an error page."""
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{problem['loc'][-1]}: {problem['msg']}."
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return page(request, "error", status, message=message)


def make_app(folder: Path, token: str | None) -> FastAPI:
    """Build the application, which keeps its database and files in `folder`."""
    boards = Leaderboards(database := Database(folder))
    site = Site(boards, Jobs(database, boards), Workers())

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        boards.close_abandoned()
        site.jobs.start()
        yield
        site.workers.close()
        site.jobs.close()

    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.site = site
    app.add_middleware(Guard, token=token)
    for kind in (Error, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _error_response)
    for routes in (games, runs, contests):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


def serve(host: str, port: int, token: str | None) -> None:
    """Serve the site until the process is stopped."""
    if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
        raise Error(f"A token has {_SHORTEST_TOKEN} ASCII characters or more.")
    folder = home_folder().absolute() / "site"
    in_use = f"Another server is using {folder}. Stop it, or set FLASHGYM_HOME."
    with listen(host, port, token, "--token") as listener, locked_folder(folder, in_use):
        config = uvicorn.Config(
            make_app(folder, token),
            log_level="warning",  # an access log would show the token
            ws_max_size=_LARGEST_MESSAGE,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        address += "/?token=YOUR_TOKEN" if token else ""
        print(f"Serving at {address}", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])
