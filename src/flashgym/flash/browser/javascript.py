"""The imports that stand for the JavaScript language: values, arrays, objects and promises."""

import re
import struct
from typing import Any

from flashgym.errors import GameCrash
from flashgym.flash.browser.binding import Text, imports
from flashgym.flash.browser.objects import (
    UNDEFINED_HANDLE,
    Closure,
    JsException,
    JsObject,
    Promise,
    Resolver,
)
from flashgym.flash.browser.page import Page

NOT_A_BOOLEAN = 0xFFFFFF
_UNCAUGHT_ERROR = re.compile(r"\s*ERROR\s+core/src/avm2\.rs:\d+\s+[^:]*: (.*)", re.DOTALL)


@imports("__wbindgen_object_drop_ref")
def drop(page: Page, handle: int) -> None:
    page.js.take(handle)


@imports("__wbindgen_object_clone_ref")
def clone(page: Page, value: Any) -> int:
    return page.js.add(value)


@imports("__wbindgen_is_undefined", "__wbindgen_is_null")
def is_nothing(page: Page, value: Any) -> bool:
    return value is None


@imports("__wbindgen_is_string")
def is_string(page: Page, value: Any) -> bool:
    return isinstance(value, str)


@imports("__wbindgen_is_function")
def is_function(page: Page, value: Any) -> bool:
    return isinstance(value, Closure | Resolver)


@imports("__wbindgen_boolean_get")
def as_boolean(page: Page, value: Any) -> int:
    return value if isinstance(value, bool) else NOT_A_BOOLEAN


@imports("__wbindgen_number_get")
def as_number(page: Page, address: int, value: Any) -> None:
    is_number = type(value) in (int, float)
    struct.pack_into(
        "<I4xd", page.instance.memory.bytes, address, is_number, value if is_number else 0
    )


@imports("__wbindgen_string_get")
def as_string(page: Page, value: Any) -> Text:
    return value if isinstance(value, str) else None


@imports("__wbindgen_debug_string")
def describe(page: Page, value: Any) -> Text:
    return str(value)


@imports("Ref(String) -> Externref")
def new_string(page: Page, text: str) -> Any:
    return text


@imports("F64 -> Externref", "<JsValue as From<RuffleHandle>>::from")
def new_number(page: Page, number: float) -> Any:
    return number


@imports("__wbindgen_error_new", "<Error>::new")
def new_error(page: Page) -> JsException:
    return JsException()


@imports("<Error>::stack")
def no_stack(page: Page) -> Text:
    return ""


@imports("__wbindgen_throw", "error")
def panic(page: Page, message: str) -> None:
    cause = " ".join(message.partition("\n\nStack:")[0].split())
    raise GameCrash(f"The game was stopped: the engine {cause}.")


@imports("log1", "log4")
def log(page: Page, address: int, length: int) -> None:
    line = page.instance.memory.utf8(address, min(length, 4000)).replace("%c", "")
    if uncaught := _UNCAUGHT_ERROR.match(line):
        page.trace(uncaught[1])  # as Flash's debug player does
    page.problems.add_log_line(line)
    page.instance.call["__wbindgen_free"](address, length, 1)


@imports("measure")
def discard_timing(page: Page, name: int, name_length: int, mark: int, mark_length: int) -> None:
    page.instance.call["__wbindgen_free"](name, name_length, 1)
    page.instance.call["__wbindgen_free"](mark, mark_length, 1)


@imports("get_random_values")
def fixed_entropy(page: Page, address: int, length: int) -> None:
    """Fill a buffer with fixed bytes in place of random ones.

    They seed only the engine's own tables: a game's randomness comes from the machine's seed.
    """
    page.instance.memory.write(address, bytes(index % 251 + 1 for index in range(length)))


@imports("<Object>::new", "<Object<_>>::new_typed", "<Date>::new", "<Date>::new_0")
def new_object(page: Page) -> JsObject:
    return JsObject()


@imports("Reflect::get")
def get_property(page: Page, target: JsObject, key: Any) -> int:
    return page.js.add(target.properties.get(key))


@imports("Reflect::set")
def set_property(page: Page, target: JsObject, key: Any, value: Any) -> bool:
    target.properties[key] = value
    return True


@imports("<ObjectExt>::set")
def move_into_property(page: Page, target: JsObject, key: int, value: int) -> None:
    target.properties[page.js.take(key)] = page.js.take(value)


@imports("Reflect::own_keys")
def own_keys(page: Page, target: JsObject) -> list[Any]:
    return list(target.properties)


@imports("<Array>::new")
def new_array(page: Page) -> list[Any]:
    return []


@imports("<Array<_>>::push")
def push(page: Page, array: list[Any], value: Any) -> int:
    array.append(value)
    return len(array)


@imports("<Array<_>>::set")
def move_into_array(page: Page, array: list[Any], index: int, value: int) -> None:
    array[index : index + 1] = [page.js.take(value)]


@imports("<Array<_>>::length", "<Uint8Array>::length")
def length(page: Page, sequence: Any) -> int:
    return len(sequence)


@imports("<Array<_>>::values")
def iterate(page: Page, array: list[Any]) -> list[Any]:
    """Return an array's iterator, which is a list of the remaining items in reverse."""
    return array[::-1]


@imports("<Iterator<_>>::next")
def next_item(page: Page, remaining: list[Any]) -> list[Any]:
    """Return an iterator's next result: a list of one item, or an empty list at the end."""
    return [remaining.pop()] if remaining else []


@imports("<IteratorNext<_>>::done")
def is_done(page: Page, item: list[Any]) -> bool:
    return not item


@imports("<IteratorNext<_>>::value")
def item_value(page: Page, item: list[Any]) -> Any:
    return item[0]


@imports("<Uint8Array>::new_from_slice")
def new_bytes(page: Page, data: bytes) -> Any:
    return data


@imports("<Uint8Array>::new", "<Uint8Array>::buffer")
def same_bytes(page: Page, data: Any) -> Any:
    return data


@imports("<Uint8Array>::copy_to_slice")
def copy_bytes(page: Page, address: int, _length: int, data: Any) -> None:
    page.instance.memory.write(address, data)


@imports("Closure")
def new_closure(page: Page, data: int, vtable: int) -> Closure:
    return Closure(data, vtable)


@imports("<JsClosure>::_wbg_cb_unref")
def release_closure(page: Page, closure: Closure) -> None:
    page.release(closure)


@imports("<Promise>::new_typed", "<Promise>::new")
def new_promise(page: Page, data: int, vtable: int) -> Promise:
    promise = Promise()
    resolvers = (page.js.add(Resolver(promise, rejects)) for rejects in (False, True))
    page.instance.call["run_executor"](data, vtable, *resolvers)
    return promise


@imports("<Function<_>>::call1")
def call_resolver(page: Page, resolver: Resolver, _this: Any, value: Any) -> int:
    page.js.settle(resolver.promise, value, rejected=resolver.rejects)
    return UNDEFINED_HANDLE


@imports("<Promise>::resolve")
def resolved_promise(page: Page, value: Any) -> Promise:
    return page.js.settle(Promise(), value)


@imports("<Promise<_>>::then_with_reject")
def then(page: Page, promise: Promise, resolved: Closure, rejected: Closure) -> Promise:
    page.js.then(promise, resolved, rejected)
    return Promise()


@imports("<Global>::hasQueueMicrotask")
def any_function(page: Page) -> Closure:
    return Closure(0, 0)


@imports("queue::queueMicrotask")
def queue_task(page: Page, closure: Closure) -> None:
    page.js.tasks.append((closure, None))
