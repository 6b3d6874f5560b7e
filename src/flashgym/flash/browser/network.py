"""The imports that stand for the network, which a game never reaches."""

from typing import Any

from flashgym.flash.browser.binding import imports
from flashgym.flash.browser.document import inert_object, nothing
from flashgym.flash.browser.objects import JsException, JsObject, Promise
from flashgym.flash.browser.page import Page

imports("<Request>::headers", "<Blob>::new_with_buffer_source_sequence_and_options")(inert_object)
imports(
    "<BlobPropertyBag>::set_type",
    "<Headers>::set",
    "<RequestInit>::set_body",
    "<RequestInit>::set_credentials",
    "<RequestInit>::set_method",
)(nothing)


@imports("<Request>::new_with_str_and_init")
def new_request(page: Page, url: str) -> JsObject:
    return JsObject({"url": url})


@imports("<Window>::fetch_with_request")
def fetch(page: Page, _window: Any, request: JsObject) -> Promise:
    return page.world.settle(Promise(), JsException("there is no network"), rejected=True)
