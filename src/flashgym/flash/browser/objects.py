"""The JavaScript values that Ruffle holds handles to. All of it is plain data, for snapshots."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

UNDEFINED_HANDLE = 1024
_FIRST_FREE_HANDLE = 1028  # after undefined, null, true and false


class JsException(Exception):
    """A JavaScript exception thrown at Ruffle, which must be ready to catch it."""


@dataclass(eq=False)
class JsObject:
    """An element, a request, a set of options: anything that only needs properties."""

    properties: dict[Any, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Closure:
    """A Rust closure. JavaScript counts its references to it."""

    data: int
    vtable: int
    references: int = 1


@dataclass(eq=False)
class Promise:
    """A JavaScript promise. `waiting` has the pairs of callbacks for its result and rejection."""

    settled: bool = False
    rejected: bool = False
    value: Any = None
    waiting: list[tuple[Closure, Closure]] = field(default_factory=list)


@dataclass(eq=False)
class Resolver:
    """A promise's resolve or reject function."""

    promise: Promise
    rejects: bool


@dataclass(frozen=True)
class ContextMenu:
    """An open context menu. Its items are the game's captions, each with whether it is enabled."""

    opened_at: tuple[float, float]
    items: tuple[tuple[str, bool], ...]


@dataclass
class JsState:
    """The page's mutable state: the table of handles, the task queue, storage and the cursor."""

    objects: list[Any] = field(default_factory=lambda: [None, None, True, False])
    free_handles: list[int] = field(default_factory=list)
    tasks: deque[tuple[Closure, Any]] = field(default_factory=deque)
    storage: dict[str, str] = field(default_factory=dict)
    saves: dict[str, str] = field(default_factory=dict)  # by name, until the game opens them
    cursor: str = "auto"
    menu: ContextMenu | None = None
    has_made_menu: bool = False
    is_menu_click: bool = False  # the left button went down while a menu was open
    repeating: tuple[str, float] | None = None  # the last key pressed, and when it next repeats
    link: str | None = None  # to a movie, which takes this one's place after the frame
    self_loads: tuple[float, ...] = ()  # when the movie last asked for its own address
    fonts: dict[int, int] = field(default_factory=dict)  # by letter, where the engine has one

    def add(self, value: Any) -> int:
        """Store a value, and return its new handle."""
        if self.free_handles:
            handle = self.free_handles.pop()
            self.objects[handle - UNDEFINED_HANDLE] = value
            return handle
        self.objects.append(value)
        return len(self.objects) - 1 + UNDEFINED_HANDLE

    def get(self, handle: int) -> Any:
        return self.objects[handle - UNDEFINED_HANDLE]

    def take(self, handle: int) -> Any:
        """Return a handle's value, and free the handle."""
        value = self.get(handle)
        if handle >= _FIRST_FREE_HANDLE:
            self.objects[handle - UNDEFINED_HANDLE] = None
            self.free_handles.append(handle)
        return value

    def settle(self, promise: Promise, value: Any, *, rejected: bool = False) -> Promise:
        """Resolve or reject a promise, queue its callbacks, and return it."""
        promise.settled, promise.rejected, promise.value = True, rejected, value
        self._wake(promise)
        return promise

    def then(self, promise: Promise, resolved: Closure, rejected: Closure) -> None:
        """Add callbacks to a promise, and queue one at once if it is settled."""
        promise.waiting.append((resolved, rejected))
        if promise.settled:
            self._wake(promise)

    def _wake(self, promise: Promise) -> None:
        self.tasks.extend((pair[promise.rejected], promise.value) for pair in promise.waiting)
        promise.waiting.clear()
