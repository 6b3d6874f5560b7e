"""The state and utilities that the site's routes share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse
from fastapi.templating import Jinja2Templates
from starlette.requests import HTTPConnection

from flashgym.web.jobs import Jobs
from flashgym.web.leaderboards import Leaderboards
from flashgym.web.workers import Workers

T = TypeVar("T")
MAX_UPLOAD = 64 << 20
PAGE = 60
STATIC = Path(__file__).with_name("static")
_templates = Jinja2Templates(Path(__file__).with_name("templates"))
_templates.env.filters["points"] = "{:,.1f}".format
_templates.env.filters["segment"] = lambda text: quote(text, safe="")


@dataclass(frozen=True)
class Site:
    """The server's shared state: its leaderboards, job queues and worker processes."""

    boards: Leaderboards
    jobs: Jobs
    workers: Workers


def _site(connection: HTTPConnection) -> Any:
    return connection.app.state.site


SiteArgument = Annotated[Site, Depends(_site)]


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Render an HTML template with `values`."""
    return _templates.TemplateResponse(request, f"{template}.html", values, status)


def found(value: T | None, what: str) -> T:
    """Return `value`, or raise a 404 error that names `what` if it is None."""
    if value is None:
        raise HTTPException(404, f"There is no such {what}.")
    return value


async def read_upload(request: Request) -> bytes:
    """Return a request's body. Raise a 413 error if it exceeds `MAX_UPLOAD`."""
    too_large = HTTPException(413, f"The limit for an upload is {MAX_UPLOAD >> 20} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD:
        raise too_large
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_UPLOAD:
            raise too_large
    return bytes(data)
