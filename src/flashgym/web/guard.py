"""Access control: refuse clients without the token, and requests from other websites."""

import hashlib
import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "flashgym"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none';"
    " base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Guard:
    """ASGI middleware that checks each request's host, origin and token.

    It also adds security headers to each response.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._digest = app, _digest(token) if token else None

    def _matches(self, digest: str) -> bool:
        return hmac.compare_digest(digest.encode(errors="replace"), (self._digest or "").encode())

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """Return a refusal or the login redirect, or None to let the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A site can point its own name at this machine, but that gets it no cookie and no token.
        if not (self._digest or _is_loopback(host)):
            return JSONResponse(
                {"error": "Without a token, this server answers only as localhost."}, 403
            )
        is_embedded = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
        if is_embedded or (origin is not None and origin.partition("://")[2] != host):
            return JSONResponse({"error": "Other sites cannot use this server."}, 403)
        if not self._digest:
            return None
        if request.scope.get("method") == "GET" and self._matches(
            _digest(request.query_params.get("token", ""))
        ):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(COOKIE, self._digest, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._matches(request.cookies.get(COOKIE, "")) or self._matches(_digest(bearer)):
            return None
        return JSONResponse(
            {"error": "This server needs its token: open /?token=..., or give --token."}, 401
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._intercept(HTTPConnection(scope)) if scope["type"] != "lifespan" else None
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (refusal or self._app)(scope, receive, send_with_headers)
