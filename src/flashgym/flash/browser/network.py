"""The imports that stand for the network, which a game never reaches: only its own files answer."""

import posixpath
from typing import Any
from urllib.parse import unquote, urlsplit

from flashgym.flash.browser.binding import Text, imports
from flashgym.flash.browser.document import inert_object, nothing, one
from flashgym.flash.browser.objects import JsException, JsObject, Promise, Resolver
from flashgym.flash.browser.page import Page

_EMPTY_VIDEO = b"FLV\x01\x01\0\0\0\x09\0\0\0\0"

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
    if (data := _side_file(page, url)) is None:
        page.count_failure(url)
        return page.js.settle(Promise(), JsException("there is no such file"), rejected=True)
    return page.js.settle(Promise(), JsObject({"url": url, "data": data, "size": len(data)}))


def _side_file(page: Page, url: str) -> bytes | None:
    """Return the game's file that a URL stands for. If there is none, log a problem.

    The page's own server is the game's folder. Any other is a folder in it, named after the host.
    """
    wanted, own, package = urlsplit(url), urlsplit(page.settings.url), page.package
    path = "/" + unquote(wanted.path).replace("\\", "/").lstrip("/")
    if (wanted.hostname, wanted.path) == (own.hostname, own.path):
        return package.movie.data  # whatever its file is called
    if wanted.hostname == own.hostname:
        name = posixpath.relpath(path, posixpath.dirname(unquote(own.path)) or "/")
        data = package.side_files.read(posixpath.normpath(package.movie_folder + name))
        if data is None:
            remedy = "Put it into the game's folder, and import that whole folder."
            page.problems.add(
                f"The game asks for {name}, which is not with it. {remedy}", serious=True
            )
    elif (data := package.side_files.read(f"{wanted.hostname}{path}")) is None:
        page.problems.add_server(wanted.hostname)
        if path.lower().endswith(".flv"):
            return _EMPTY_VIDEO  # Ruffle tells nobody that a stream has failed, so an advert ends
    return data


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
