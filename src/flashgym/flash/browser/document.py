"""The imports that stand for the window and its document. Most have nothing to do."""

from typing import Any
from urllib.parse import urljoin

from flashgym.flash.browser.binding import Text, imports
from flashgym.flash.browser.objects import JsException, JsObject
from flashgym.flash.browser.page import Page


@imports(
    "SELF::init",
    "<Window>::document",
    "<Window>::location",
    "<Window>::navigator",
    "<Window>::local_storage",
    "<Global>::performance",
    "<Document>::create_element",
    "<Document>::create_element_ns",
    "<Node>::append_child",
    "<Node>::get_root_node",
    "<HtmlElement>::style",
    "<HtmlCanvasElement>::get_context_with_context_options",
    "<Path2d>::new",
)
def inert_object(page: Page) -> JsObject:
    return JsObject()


@imports(
    "<AddEventListenerOptions>::set_capture",
    "<AddEventListenerOptions>::set_passive",
    "<AudioContextOptions>::set_sample_rate",
    "<Date>::get_time",  # asked only to find the time zone, which is UTC
    "<Date>::get_timezone_offset",
    "<Element>::query_selector",
    "<Element>::set_attribute",
    "<Element>::set_attribute_ns",
    "<Element>::set_id",
    "<EventTarget>::add_event_listener_with_callback_and_add_event_listener_options",
    "<HtmlCanvasElement>::set_height",
    "<HtmlCanvasElement>::set_width",
    "<HtmlElement>::set_tab_index",
    "<JavascriptPlayer>::call_fs_command",
    "<JavascriptPlayer>::close_virtual_keyboard",
    "<JavascriptPlayer>::display_message",
    "<JavascriptPlayer>::display_root_movie_download_failed_message",
    "<JavascriptPlayer>::is_virtual_keyboard_focused",
    "<JavascriptPlayer>::open_virtual_keyboard",
    "<JavascriptPlayer>::set_fullscreen",
    "<Node>::parent_element",  # without one, nothing is copied to the clipboard
    "<Path2d>::close_path",
    "<Path2d>::line_to",
    "<Path2d>::move_to",
    "<Path2d>::rect",
    "<ShadowRoot as JsCast>::instanceof",
    "<Window>::cancel_animation_frame",
    "<Window>::request_animation_frame",
    "mark",
)
def nothing(page: Page) -> int:
    return 0


@imports(
    "<Window as JsCast>::instanceof",
    "<HtmlCanvasElement as JsCast>::instanceof",
    "<CanvasRenderingContext2d as JsCast>::instanceof",
    "<Window>::device_pixel_ratio",
)
def one(page: Page) -> int:
    return 1


@imports("<AudioContext>::new_with_context_options")
def no_audio(page: Page) -> None:
    raise JsException("there is no audio")


@imports("<JavascriptPlayer>::display_unsupported_video")
def no_streamed_video(page: Page) -> None:
    page.problems.add("The game needs streamed video, which flashgym lacks.", serious=True)


@imports("<JavascriptPlayer>::set_metadata")
def discard_metadata(page: Page, _player: Any, handle: int) -> None:
    page.js.take(handle)


@imports("<Element>::client_width")
def width(page: Page) -> int:
    return page.size[0]


@imports("<Element>::client_height")
def height(page: Page) -> int:
    return page.size[1]


@imports("<Navigator>::get_gamepads")
def no_gamepads(page: Page) -> list[Any]:
    return []


@imports("<Navigator>::language")
def language(page: Page) -> Text:
    return "en-US"


@imports("<Location>::href")
def url(page: Page) -> Text:
    return page.settings.url


@imports("<Node>::base_uri")
def folder_url(page: Page) -> Text:
    return urljoin(page.settings.url, ".")  # or a request for "" would get the movie itself


@imports("<Location>::protocol")
def protocol(page: Page) -> Text:
    return "http:"  # under https, Ruffle would rewrite the addresses that a game asks for


@imports("<CssStyleDeclaration>::set_property")
def set_style(page: Page, _style: Any, name: str, value: str) -> None:
    if name == "cursor":
        page.js.cursor = value
