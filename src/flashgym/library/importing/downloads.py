"""Fetch files from addresses that the user gives."""

import http
from typing import TYPE_CHECKING

from flashgym.errors import Error

if TYPE_CHECKING:
    import httpx2

_TIMEOUT = 30  # seconds of silence


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def describe_status(answer: "httpx2.Response") -> str:
    """Return a status as in `404, not found`. Many servers send the number alone."""
    known = {each.value: f", {each.phrase.lower()}" for each in http.HTTPStatus}
    return f"{answer.status_code}{known.get(answer.status_code, '')}"


def download(url: str, limit: int) -> bytes:
    """Return the whole file at `url`, or raise `Error` if it has more than `limit` bytes."""
    import httpx2  # which would slow every command that downloads nothing

    if not is_url(url):
        raise Error(f"{url} is not an address that starts with http:// or https://.")
    too_large, data = Error(f"{url} is larger than the limit of {limit >> 20} MB."), bytearray()
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT) as answer:
            if answer.status_code != http.HTTPStatus.OK:  # 206 is only a part of the file
                raise Error(
                    f"{url} cannot be downloaded: the server answers {describe_status(answer)}."
                )
            if int(answer.headers.get("Content-Length", 0)) > limit:
                raise too_large
            try:
                for chunk in answer.iter_bytes():
                    data += chunk
                    if len(data) > limit:
                        raise too_large
            except httpx2.TransportError:
                raise Error(f"The download of {url} was cut off. Try again.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as cause:
        raise Error(f"{url} cannot be downloaded: {str(cause).rstrip('.')}.") from None
    return bytes(data)
