"""Find the movie that a web page shows."""

import re
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qsl

_IN_A_SCRIPT = re.compile(r"""["']([^"'<>]+\.swf(?:\?[^"']*)?)["']""", re.IGNORECASE)


class Embed(NamedTuple):
    """The address of a movie, relative to its page, and the flashvars that the page gives it."""

    address: str
    flashvars: dict[str, str]


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.values: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "param":
            given = {given.get("name", "").lower(): given.get("value", "")}
        if tag in ("param", "embed", "object"):
            self.values = given | self.values


def is_page_name(name: str) -> bool:
    return name.lower().endswith((".html", ".htm"))


def find_embed(page: bytes) -> Embed | None:
    """Return the first movie in a page's tags, or else the first that its scripts name."""
    text, reader = page.decode(errors="replace"), _Reader()
    reader.feed(text)
    addresses = [*map(reader.values.get, ("movie", "src", "data")), *_IN_A_SCRIPT.findall(text)]
    flashvars = dict(parse_qsl(reader.values.get("flashvars", ""), keep_blank_values=True))
    return next((Embed(each.strip(), flashvars) for each in addresses if each), None)
