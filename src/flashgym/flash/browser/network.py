"""The imports that stand for the network, which a game never reaches: only its own files answer."""

import posixpath
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from flashgym.flash.browser import services
from flashgym.flash.browser.binding import Text, imports
from flashgym.flash.browser.document import inert_object, nothing, one
from flashgym.flash.browser.objects import JsException, JsObject, Promise, Resolver
from flashgym.flash.browser.page import Page
from flashgym.flash.embeds import find_embed, is_page_name
from flashgym.flash.engine.layout import control
from flashgym.flash.files import is_movie_name

_SCHEMES = ("http", "https", "file")
_FOLDER_PAGE = b"<html></html>"  # what an empty address gets, as it would from a server
_MOST_SELF_LOADS, _LOOP_TIME = 4, 3000  # milliseconds

imports("<Request>::headers", "<Blob>::new_with_buffer_source_sequence_and_options")(inert_object)
imports("<Response as JsCast>::instanceof", "<ArrayBuffer as JsCast>::instanceof")(one)
imports("<Response>::ok")(one)
imports(
    "<BlobPropertyBag>::set_type",
    "<Headers>::set",
    "<RequestInit>::set_body",
    "<RequestInit>::set_credentials",
    "<RequestInit>::set_method",
    "<Response>::redirected",
    "<ReadableStreamDefaultReader>::release_lock",
)(nothing)


@imports("<Request>::new_with_str_and_init")
def new_request(page: Page, url: str) -> JsObject:
    return JsObject({"url": url})


@imports("<Window>::fetch_with_request")
def fetch(page: Page, _window: Any, request: JsObject) -> Promise:
    url = request.properties["url"]
    if (data := _answer(page, url)) is None:
        page.count_failure(url)
        return page.js.settle(Promise(), JsException("there is no such file"), rejected=True)
    return page.js.settle(Promise(), JsObject({"url": url, "data": data, "size": len(data)}))


def _name_of(page: Page, url: str) -> str | None:
    """Return the path from the movie's folder to a URL on the page's own server, or else None."""
    wanted, own = urlsplit(url), urlsplit(page.settings.url)
    if (wanted.hostname, wanted.scheme in _SCHEMES) != (own.hostname, True):
        return None
    return posixpath.relpath(_path_of(url), posixpath.dirname(_path_of(page.settings.url)))


def _path_of(url: str) -> str:
    return "/" + unquote(urlsplit(url).path).replace("\\", "/").lstrip("/")


def _read(page: Page, url: str) -> bytes | None:
    """Return the game's file that a URL stands for, or None.

    The page's own server is the game's folder. Any other is a folder named after its host, which
    lies beside the own server's, as in Flashpoint, or else at the top.
    """
    package, wanted = page.package, urlsplit(url)
    if name := _name_of(page, url):
        return package.side_files.read(package.movie_folder, name, wanted.query)
    own = f"/{urlsplit(page.settings.url).hostname}/"
    servers = f"/{package.movie_folder}"[1 : f"/{package.movie_folder}".lower().find(own) + 1]
    for folder in dict.fromkeys([servers, ""]):
        data = package.side_files.read(folder, f"{wanted.hostname}{_path_of(url)}", wanted.query)
        if data is not None:
            return data
    return None


def _answer(page: Page, url: str) -> bytes | None:
    """Return the answer to a request. If there is none, log a problem."""
    data, name, host = _read(page, url), _name_of(page, url), urlsplit(url).hostname
    if name and name == _name_of(page, page.settings.url):
        data = _own_movie(page, name, data)
    if data is not None:
        return data
    if not name:
        page.problems.add_server(host)
        return services.answer(page, url)
    if name == ".":
        return None if urlsplit(url).query else _FOLDER_PAGE
    page.problems.add_missing_file(name)
    return None


def _own_movie(page: Page, name: str, neighbour: bytes | None) -> bytes | None:
    """Answer a request for the movie's own address, which need not have its file's name."""
    movie, js = page.package.movie, page.js
    if neighbour and neighbour != page.package.movie_file:
        return neighbour
    # A loader that wants a missing neighbour of this name would load itself without end.
    js.self_loads = (*js.self_loads[-_MOST_SELF_LOADS:], page.time)
    is_loop = len(js.self_loads) > _MOST_SELF_LOADS and page.time - js.self_loads[0] < _LOOP_TIME
    return None if is_loop and name.lower().encode() in movie.data.lower() else movie.data


@imports("open_link")
def open_link(page: Page, link: str) -> None:
    """Follow a link to one of the game's own movies, or to a page that shows one."""
    try:
        url = urljoin(page.settings.url, link)
        if is_page_name(urlsplit(url).path) and (embed := find_embed(_read(page, url) or b"")):
            url = urljoin(url, embed.address)
        is_movie = is_movie_name(urlsplit(url).path)
    except ValueError:  # Ruffle reports it
        return
    if is_movie and _answer(page, url):
        page.js.link = url
    elif link and not is_movie:
        page.problems.add(f"The game opens the page {link}, which is not shown.")


def follow_link(page: Page) -> None:
    """Load the movie that a link leads to, in place of the present one."""
    url, page.js.link = page.js.link or "", None
    handle, flashvars = page.instance.memory.word(control.WEB_HANDLE), page.js.add(JsObject())
    call = page.instance.call["rufflehandle_stream_from"]
    call(control.REPLY, handle, *page.pass_string(url), flashvars)


@imports("<Response>::url")
def response_url(page: Page, response: JsObject) -> Text:
    return str(response.properties["url"])


@imports("<Response>::status")
def status(page: Page) -> int:
    return 200


@imports("<Response>::headers", "<Response>::body", "<ReadableStreamExt>::try_get_reader")
def same_response(page: Page, response: JsObject) -> JsObject:
    return response


@imports("<Headers>::get")
def header(page: Page, response: JsObject, name: str) -> Text:
    return str(response.properties["size"]) if name == "Content-Length" else None


@imports("<Response>::array_buffer", "<ReadableStreamDefaultReader>::read")
def read_body(page: Page, response: JsObject) -> Promise:
    """Return a promise of the whole body at first, and then of the empty chunk that ends it."""
    return page.js.settle(Promise(), response.properties.pop("data", b""))


@imports("<ReadableStreamReadResult>::get_done")
def is_last_chunk(page: Page, chunk: Any) -> bool:
    return not chunk


@imports("<ReadableStreamReadResult>::get_value")
def chunk_value(page: Page, chunk: Any) -> Any:
    return chunk


@imports("<Window>::set_timeout_with_callback")
def wait_for_player(page: Page, _window: Any, resolver: Resolver) -> int:
    """Resolve a timeout's promise at once."""
    page.js.settle(resolver.promise, None)
    return 0
