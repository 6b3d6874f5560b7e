"""Turn typed Python functions into the module's imports, by wasm-bindgen's conventions.

A function's first parameter is the page. Its annotations say how the rest arrive and how the result
leaves: numbers as they are, `str` and `bytes` as an address and a length, and anything else as a
handle. A result of `Text` is written to an address that comes before the other arguments.
"""

import inspect
import struct
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from flashgym.flash.browser.objects import JsException
from flashgym.flash.browser.page import Page

Text: TypeAlias = str | None
Function = TypeVar("Function", bound=Callable[..., Any])

IMPORTS: dict[str, Callable[..., float | None]] = {}


def imports(*names: str) -> Callable[[Function], Function]:
    """Return a decorator that registers a function as the WebAssembly imports with these names.

    Arguments beyond the function's parameters are ignored.
    """

    def register(function: Function) -> Function:
        IMPORTS.update(dict.fromkeys(names, _marshalled(function)))
        return function

    return register


def _marshalled(function: Callable[..., Any]) -> Callable[..., float | None]:
    """Wrap a function so that it takes and returns raw WebAssembly values."""
    signature = inspect.signature(function)
    kinds = [parameter.annotation for parameter in signature.parameters.values()][1:]
    result_kind = signature.return_annotation
    returns_text = result_kind == Text
    returns_number = result_kind in (None, int, float, bool)

    def call(page: Page, *raw: int) -> float | None:
        memory, pending = page.instance.memory, iter(raw[returns_text:])
        arguments: list[Any] = []
        for kind in kinds:
            if kind is int or kind is float:
                arguments.append(next(pending))
            elif kind is str:
                arguments.append(memory.utf8(next(pending), next(pending)))
            elif kind is bytes:
                arguments.append(bytes(memory.read(next(pending), next(pending))))
            else:
                arguments.append(page.js.get(next(pending)))
        try:
            result = function(page, *arguments)
        except JsException as exception:
            page.instance.call["__wbindgen_exn_store"](page.js.add(exception))
            return 0
        if returns_text:
            address, length = (0, 0) if result is None else page.pass_string(result)
            struct.pack_into("<II", memory.bytes, raw[0], address, length)
            return None
        if returns_number:
            return result  # type: ignore[no-any-return]
        return 0 if result is None else page.js.add(result)

    return call
