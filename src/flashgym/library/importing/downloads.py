"""Fetch files from addresses that the user gives."""

import email.utils
import http
import io
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

from flashgym.errors import Error

if TYPE_CHECKING:
    import httpx2

_TIMEOUT = 30  # seconds of silence
_LIMIT_WAIT = 60  # seconds, as GitHub asks of a client that it has limited without saying how long


class TemporaryError(Error):
    """The error for a download that may work later.

    `wait` is the seconds that the server asks for. With `is_about_host`, other files fail too.
    """

    def __init__(self, message: str, wait: float = 0, is_about_host: bool = False) -> None:
        super().__init__(message)
        self.wait, self.is_about_host = wait, is_about_host or wait > 0


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def describe_status(answer: "httpx2.Response") -> str:
    """Return a status as in `404, not found`. Many servers send the number alone."""
    known = {each.value: f", {each.phrase.lower()}" for each in http.HTTPStatus}
    return f"{answer.status_code}{known.get(answer.status_code, '')}"


def _asked_wait(answer: "httpx2.Response") -> float | None:
    """Return the seconds to wait after a refusal, or None if waiting would not help."""
    headers, after = answer.headers, answer.headers.get("Retry-After", "").strip()
    reset = headers.get("X-RateLimit-Reset", "") * (headers.get("X-RateLimit-Remaining") == "0")
    if after.isdecimal():
        return float(after)
    if date := email.utils.parsedate_tz(after):
        return max(email.utils.mktime_tz(date) - time.time(), 0)
    if reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    if answer.status_code == http.HTTPStatus.TOO_MANY_REQUESTS:
        return _LIMIT_WAIT
    return 0 if answer.is_server_error else None


def download_into(
    file: BinaryIO, url: str, limit: int, on_progress: Callable[[float], object] = bool
) -> None:
    """Write the file at `url` into `file`, going on after what that holds if the server can.

    Raise `Error` if it has more than `limit` bytes. `on_progress` gets the share that is there.
    """
    import httpx2  # which would slow every command that downloads nothing

    if not is_url(url):
        raise Error(f"{url} is not an address that starts with http:// or https://.")
    too_large = Error(f"{url} is larger than the limit of {limit >> 20} MB.")
    start, failure = file.seek(0, io.SEEK_END), f"{url} cannot be downloaded:"
    # A range counts the bytes as they are sent, so they must not be packed for the way.
    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    try:
        with httpx2.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT
        ) as answer:
            sent = answer.headers.get("Content-Range", "")
            if answer.status_code == http.HTTPStatus.OK:
                start = file.truncate(file.seek(0))
            elif start and answer.status_code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # there is no more
            elif not (start and sent.startswith(f"bytes {start}-")):
                message, wait = (
                    f"{failure} the server answers {describe_status(answer)}.",
                    _asked_wait(answer),
                )
                raise Error(message) if wait is None else TemporaryError(message, wait)
            if (size := start + int(answer.headers.get("Content-Length", 0))) > limit:
                raise too_large
            try:
                for chunk in answer.iter_bytes():
                    file.write(chunk)
                    if file.tell() > limit:
                        raise too_large
                    on_progress(file.tell() / max(size, file.tell(), 1))
            except httpx2.TransportError:
                raise TemporaryError(f"The download of {url} was cut off. Try again.") from None
    except (httpx2.NetworkError, httpx2.TimeoutException, httpx2.RemoteProtocolError) as cause:
        raise TemporaryError(f"{failure} {str(cause).rstrip('.')}.", is_about_host=True) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as cause:
        raise Error(f"{failure} {str(cause).rstrip('.')}.") from None


def download(url: str, limit: int) -> bytes:
    """Return the whole file at `url`, or raise `Error` if it has more than `limit` bytes."""
    download_into(file := io.BytesIO(), url, limit)
    return file.getvalue()
