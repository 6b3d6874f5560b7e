"""Answers in place of the dead servers that games wait for."""

import struct
from urllib.parse import urlsplit

from flashgym.flash.browser.page import Page

_EMPTY_VIDEO = b"FLV\x01\x01\0\0\0\x09\0\0\0\0"
_GET_VARIABLE, _GET_MEMBER, _SET_MEMBER = b"\x1c", b"\x4e", b"\x4f"  # of ActionScript 1


def _push(text: str) -> bytes:
    return struct.pack("<BHx", 0x96, len(text) + 2) + text.encode() + b"\0"


def _movie_of(script: bytes) -> bytes:
    """Return an empty movie of one frame, with a script."""
    frame = struct.pack("<HI", 12 << 6 | 63, len(script) + 1) + script + b"\0\x40\0"
    body = struct.pack("<BHH", 0, 12 << 8, 1) + frame + b"\0\0"
    return b"FWS\x06" + struct.pack("<I", 8 + len(body)) + body


# MochiAds' library shows an advert for `_parent._mochiad_wait.ad_msec`, which this makes negative.
_MOCHI_ADVERT = _movie_of(
    _push("_parent") + _GET_VARIABLE + _push("_mochiad_wait") + _GET_MEMBER
    + _push("ad_msec") + _push("-1") + _SET_MEMBER
)  # fmt: skip


def answer(page: Page, url: str) -> bytes | None:
    """Return what stands for another server's file, or None if the request is to fail."""
    parts = urlsplit(url)
    if parts.path.lower().endswith(".flv"):
        return _EMPTY_VIDEO  # Ruffle tells nobody that a stream has failed, so an advert ends
    is_advert = f".{parts.hostname}".endswith(".mochiads.com") and parts.path.startswith("/srv/")
    # The library for ActionScript 3 goes on as soon as its request fails.
    if page.settings.answer_services and is_advert and not page.package.movie.is_avm2:
        return _MOCHI_ADVERT
    return None
