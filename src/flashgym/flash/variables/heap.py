"""What the two virtual machines' variables have in common: objects, members and values."""

import collections
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from flashgym.errors import suggest
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout.display import (
    CHILDREN,
    ChildContainer,
    DisplayObject,
    DisplayObjectBase,
)
from flashgym.flash.engine.layout.rust import ArcInner
from flashgym.flash.engine.memory import LinearMemory
from flashgym.flash.variables.paths import MAX_PATH_LENGTH, extend_path, format_path
from flashgym.machine import Value

MAX_LISTED = 200_000
_MAX_NESTING = 4  # of arrays read as lists


class Reference(NamedTuple):
    """An object. It is valid only until the game next runs."""

    kind: int
    address: int


class Missing(NamedTuple):
    """A path of which only this many leading names exist."""

    found: int


Plain: TypeAlias = bool | int | float | str | None
Found: TypeAlias = Plain | Reference
Names: TypeAlias = tuple[str, ...]


def as_number(number: float) -> int | float:
    """Return a whole number as an int: ActionScript makes no difference between 3 and 3.0."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def display_children(memory: LinearMemory, kind: int, address: int) -> list[Reference]:
    if kind not in CHILDREN:
        return []
    render_list = memory.word(address + CHILDREN[kind] + ChildContainer.render_list)
    return [
        Reference(memory.word(item), memory.word(item + DisplayObject.data))
        for item in memory.items(render_list + ArcInner.data, DisplayObject.SIZE)
    ]


def display_name(memory: LinearMemory, address: int) -> str:
    name = memory.word(address + DisplayObjectBase.name)
    return memory.avm_string(name) if name else ""


class Heap(ABC):
    """One virtual machine's objects."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.memory = instance.memory
        self.stage = instance.call["stage"]()
        self.scripts_allowed = False

    @abstractmethod
    def finder(self, paths: list[Names]) -> Callable[[], list[Found | Missing]]:
        """Return a function that looks up these paths.

        While none of them changes, it may return the same list again.

        Unless `scripts_allowed` is set, it raises `ScriptNeeded` rather than run a script.
        """

    @abstractmethod
    def roots(self) -> dict[str, Reference]:
        """Return the objects that paths start from, by name."""

    @abstractmethod
    def members(self, owner: Reference) -> Iterator[tuple[str, Found]]:
        """Yield the names and values worth listing of an object, without running any script."""

    @abstractmethod
    def names(self, owner: Reference) -> list[str]:
        """Return an object's member names, as suggestions for a mistyped one."""

    @abstractmethod
    def is_array(self, owner: Reference) -> bool: ...

    @abstractmethod
    def assign(self, names: Names, value: Plain) -> bool:
        """Set a variable that exists. Return false if the game refuses."""

    def find(self, names: Names) -> Found | Missing:
        return self.finder([names])()[0]

    def export(self, found: Found, nesting: int = 0) -> Value:
        """Convert a value for users: an array to a list, an object to a dict of plain members."""
        if not isinstance(found, Reference):
            return found
        members = self.members(found)
        if self.is_array(found):
            elements = {
                int(name): each for name, each in members if name.isascii() and name.isdigit()
            }
            length = min(max(elements, default=-1) + 1, MAX_LISTED)
            if nesting == _MAX_NESTING:
                return []
            return [self.export(elements.get(index), nesting + 1) for index in range(length)]
        return {name: each for name, each in members if not isinstance(each, Reference | None)}

    def list_below(self, starts: dict[str, Reference]) -> dict[str, Value]:
        """Return the plain variables that can be reached from these objects, by path.

        The search is breadth first, so each variable is listed once, under one of its shortest
        paths.
        """
        listed: dict[str, Value] = {}
        queue, seen = collections.deque(starts.items()), set(starts.values())
        while queue and len(listed) < MAX_LISTED:
            path, owner = queue.popleft()
            for name, found in self.members(owner):
                if len(member := extend_path(path, name)) > MAX_PATH_LENGTH:
                    continue
                if not isinstance(found, Reference | None):
                    listed[member] = found
                elif found and found not in seen:
                    seen.add(found)
                    queue.append((member, found))
        return listed

    def explain(self, names: Names, missing: Missing) -> str:
        """Return a message that says why a path does not exist."""
        start = f"There is no variable {format_path(names)}"
        if not self.roots():
            return f"{start}: the movie has not made its main timeline."
        if not missing.found:
            return f"{start}. {suggest(names[0], self.first_names())}"
        known, name = format_path(names[: missing.found]), names[missing.found]
        owner = self.find(names[: missing.found])
        if isinstance(owner, Reference):
            return f"{start}: {known} has no {name!r}. {suggest(name, self.names(owner))}"
        return f"{start}: {known} is {owner!r} at the moment, which has no members."

    @abstractmethod
    def first_names(self) -> list[str]:
        """Return the names that a path may start with."""

    def new_string(self, text: str) -> int:
        """Create a string in the engine, and return its address."""
        data = text.encode("utf-8", "replace")
        address = self.instance.allocate(data)
        string = self.instance.call["new_string"](address, len(data))
        self.instance.call["__wbindgen_free"](address, len(data), 1)
        return string

    def ask(self, export: str) -> None:
        """Call one of the engine's readers. Raise `ScriptNeeded` if it needs a forbidden script."""
        if self.instance.call[export](not self.scripts_allowed):
            raise ScriptNeeded


class ScriptNeeded(Exception):
    """The signal that a variable's getter is one of the game's own scripts."""
