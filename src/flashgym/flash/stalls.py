"""Why a game may be stalled: what it has asked about its surroundings, and what it might accept."""

import collections
import functools
import re
from typing import Any

from flashgym.flash.browser.page import Page
from flashgym.flash.engine.layout import control
from flashgym.flash.movie import all_script_text

LAST_ONE_DIGIT_VERSION = 9
_MOST_SITES = 8
_SITE = re.compile(rb"[a-z0-9][a-z0-9-]{1,40}\.(?:com|net|org|co\.uk|de|fr|nl|pl|ru)(?![a-z])")
_NOT_PORTALS = re.compile(
    r"(adobe|macromedia|w3|mochi.*|cpmstar|google.*|facebook|twitter|flash)\."
)
_OWN_HOST = re.compile(r"https?://localhost/")


class StallCauses:
    """The answers of one page that its game may be stalled on."""

    def __init__(self, page: Page) -> None:
        self._page, self._questions = page, 0
        page.instance.provide({"asked": self._note})

    def _note(self, question: int, _: int) -> None:
        self._questions |= question

    @functools.cached_property
    def _text(self) -> bytes:
        """The scripts of the movie, and of any that it wraps."""
        return all_script_text(self._page.package.movie).lower()

    def _has_asked(self, question: int) -> bool:
        return bool(self._questions & question)

    def _sites(self) -> list[str] | None:
        """Return the sites that a game names, if it has asked for its own and been told of none."""
        if not (self._has_asked(control.ASKED_SITE) and _OWN_HOST.match(self._page.settings.url)):
            return None
        counts = collections.Counter(each.decode() for each in _SITE.findall(self._text))
        return [each for each, _ in counts.most_common() if not _NOT_PORTALS.match(each)][
            :_MOST_SITES
        ]

    def _may_misread_version(self) -> bool:
        page = self._page
        if page.settings.player_version or page.package.movie.version > LAST_ONE_DIGIT_VERSION:
            return False
        return self._has_asked(control.ASKED_VERSION) or b"$version" in self._text

    def describe(self) -> list[str]:
        """Return a sentence for each, with its remedy."""
        causes = []
        if (sites := self._sites()) is not None:
            named = f" It names {', '.join(sites)}." if sites else ""
            causes.append(
                f"The game checks which site it is on. If it stalls, set flash.url.{named}"
            )
        if self._may_misread_version():
            causes.append(
                "The game checks the player's version. If it asks for a newer Flash, set"
                f" flash.player_version = {LAST_ONE_DIGIT_VERSION}."
            )
        if self._has_asked(control.ASKED_PARENT):
            causes.append(
                "The game looks for a parent movie, and has none. If it stalls, it is a part of a"
                " game: play the movie that loads it."
            )
        return causes

    def remedies(self) -> list[dict[str, Any]]:
        """Return the changes to the manifest's `[flash]` that are worth trying."""
        versions = [{"player_version": LAST_ONE_DIGIT_VERSION}] * self._may_misread_version()
        return [
            *versions,
            *({"url": f"http://www.{each}/game.swf"} for each in self._sites() or []),
        ]
