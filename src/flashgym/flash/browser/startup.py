"""Start Ruffle's player on a page, as its JavaScript loader would, and load the movie."""

import functools
from urllib.parse import unquote, urlsplit

from flashgym.errors import Error, GameCrash

# Importing the first five registers their functions in IMPORTS.
from flashgym.flash.browser import document, javascript, network, storage, text  # noqa: F401
from flashgym.flash.browser.binding import IMPORTS
from flashgym.flash.browser.objects import JsObject
from flashgym.flash.browser.page import Page
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.player import SwfMovie

_OPTIONS = {"PreferredRenderer": "canvas", "LogLevel": "warn", "OpenUrlMode": "deny"}


def start_player(page: Page) -> None:
    """Create the page's player and load the movie, without running a frame."""
    instance, memory = page.instance, page.instance.memory
    instance.provide({name: functools.partial(each, page) for name, each in IMPORTS.items()})
    handle = _build_player(page)
    page.problems.seen.clear()  # of start-up, such as the lack of audio
    memory.set_word(control.WEB_HANDLE, handle)
    instance.call["rufflehandle_enable_background_tick_mode"](handle)
    instance.call["rufflehandle_play"](handle)
    _load_movie(page, handle)
    instance.call["note_constant_blocks"]()
    # Games show their own size, and some check it.
    size_field = memory.word(control.MOVIE) + SwfMovie.compressed_len
    memory.set_word(size_field, page.package.movie.packed_size)


def _build_player(page: Page) -> int:
    call, js = page.instance.call, page.js
    call["__wbindgen_start"]()
    builder = call["ruffleinstancebuilder_new"]()
    for option, value in _OPTIONS.items():
        call[f"ruffleinstancebuilder_set{option}"](builder, *page.pass_string(value))
    if page.settings.frame_rate:
        call["ruffleinstancebuilder_setFrameRate"](builder, 1, page.settings.frame_rate)
    if page.settings.player_version:
        call["ruffleinstancebuilder_setPlayerVersion"](builder, page.settings.player_version)
    if page.settings.answer_services:  # Ruffle's rules would block one of them
        call["ruffleinstancebuilder_setCompatibilityRules"](builder, False)
    elements = js.add(JsObject()), js.add(JsObject())
    built = js.take(call["ruffleinstancebuilder_build"](builder, *elements))
    page.run_tasks()
    if not built.settled or built.rejected:
        raise GameCrash(f"The Flash player did not start: {built.value}")
    handle: int = built.value
    return handle


def _load_movie(page: Page, handle: int) -> None:
    memory, js = page.instance.memory, page.js
    page.instance.call["rufflehandle_load_data"](
        control.REPLY,
        handle,
        js.add(page.package.movie.data),
        js.add(JsObject(dict(page.settings.flashvars))),
        *page.pass_string(unquote(urlsplit(page.settings.url).path.rpartition("/")[2])),
    )
    error, has_failed = memory.read(control.REPLY, 8).cast("I")
    if has_failed:
        cause = js.take(error)
        raise Error(f"The Flash player cannot read the movie ({cause}). Download it again.")
