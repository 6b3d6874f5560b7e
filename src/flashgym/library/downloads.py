"""Fetch files from addresses that the user gives."""

import http.client
import urllib.error
import urllib.request
from urllib.parse import quote

from flashgym.errors import Error

_TIMEOUT = 30  # seconds of silence


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def download(url: str, limit: int) -> bytes:
    if not is_url(url):
        raise Error(f"{url} is not an address that starts with http:// or https://.")
    try:
        with urllib.request.urlopen(quote(url, safe="%/:?&=#+@[],;~"), timeout=_TIMEOUT) as answer:
            data: bytes = b"" if (answer.length or 0) > limit else answer.read(limit + 1)
            left = answer.length or 0
    except urllib.error.HTTPError as refusal:
        with refusal:
            raise Error(f"{url} cannot be downloaded: {refusal.reason}.") from None
    except (OSError, ValueError, http.client.HTTPException) as cause:
        raise Error(f"{url} cannot be downloaded: {getattr(cause, 'reason', cause)}.") from None
    if len(data) + left > limit:
        raise Error(f"{url} is larger than the limit of {limit >> 20} MB.")
    if left:
        raise Error(f"The download of {url} was cut off. Try again.")
    return data
