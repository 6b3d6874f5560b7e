"""Reading, writing and listing variables, in whichever virtual machine a path belongs to."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

import numpy as np

from flashgym.errors import Error, VariableError
from flashgym.flash.engine.instance import Instance
from flashgym.flash.movie import Movie
from flashgym.flash.variables.avm1 import Avm1Heap
from flashgym.flash.variables.avm2 import Avm2Heap
from flashgym.flash.variables.heap import Found, Heap, Missing, Names, Reference, ScriptNeeded
from flashgym.flash.variables.paths import format_path, parse_path
from flashgym.machine import ABSENT, Absent, Value

T = TypeVar("T")
_AVM1_ROOT = re.compile(r"_root|_global|_level\d+")


class VariableAccess:
    """Access by path to the variables of one movie, in either virtual machine."""

    def __init__(
        self,
        instance: Instance,
        movie: Movie,
        rolled_back: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """Take `rolled_back`, a context manager that undoes what the game does in its block."""
        self._instance = instance
        self._rolled_back = rolled_back
        self._avm1 = Avm1Heap(instance)
        # An ActionScript 3 movie may be only a wrapper around an older one.
        self._heaps: list[Heap] = [Avm2Heap(instance)] if movie.is_avm2 else []
        self._heaps.append(self._avm1)

    def _heap_of(self, names: Names) -> Heap:
        return self._avm1 if _AVM1_ROOT.fullmatch(names[0]) else self._heaps[0]

    @contextlib.contextmanager
    def _scripts_allowed(self) -> Iterator[None]:
        try:
            for heap in self._heaps:
                heap.scripts_allowed = True
            yield
        finally:
            for heap in self._heaps:
                heap.scripts_allowed = False

    def _without_side_effects(self, look: Callable[[], T]) -> Callable[[], T]:
        """Wrap the reader `look` so that it cannot change the game.

        A getter that is the game's own script could change anything. So once one turns up, each
        read is rolled back afterwards.
        """
        needs_scripts = False

        def observe() -> T:
            nonlocal needs_scripts
            self._instance.check_usable()
            if not needs_scripts:
                try:
                    return look()
                except ScriptNeeded:
                    needs_scripts = True
            with self._rolled_back(), self._scripts_allowed():
                return look()

        return observe

    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        """Return a function that reads these paths, giving `ABSENT` for any that is missing."""
        parsed = [parse_path(path) for path in paths]
        heaps = {self._heap_of(names) for names in parsed}
        if len(heaps) > 1:
            watchers = [self.watch([path]) for path in paths]
            return lambda: [watcher()[0] for watcher in watchers]
        heap = heaps.pop() if heaps else self._heaps[0]
        find, export = heap.finder(parsed), heap.export

        plain: tuple[list[Found | Missing] | None, list[Value | Absent]] = None, []

        def look() -> list[Value | Absent]:
            nonlocal plain  # the latest values that came from no object's members
            if (found := find()) is plain[0]:
                return plain[1].copy()
            values = [
                each
                if not isinstance(each, tuple)
                else ABSENT
                if isinstance(each, Missing)
                else export(each)
                for each in found
            ]
            if Reference not in map(type, found):
                plain = found, values.copy()
            return values

        return self._without_side_effects(look)

    def _explain(self, names: Names) -> str | None:
        """Return why a path does not exist, or None if it does."""
        heap = self._heap_of(names)
        if heap is not self._heaps[0] and not heap.roots():
            hint = "in ActionScript 3 the main timeline is called root."
            return f"There is no variable {format_path(names)}: {hint}"
        found = heap.find(names)
        return heap.explain(names, found) if isinstance(found, Missing) else None

    def explain_absence(self, path: str) -> str:
        return (
            self._without_side_effects(lambda: self._explain(parse_path(path)))()
            or f"{path} exists now."
        )

    def write(self, path: str, value: Value) -> None:
        names = parse_path(path)
        plain = value.item() if isinstance(value, np.generic) else value
        if not (plain is None or isinstance(plain, bool | int | float | str)):
            raise Error(
                f"Only a number, a text, a flag or None can be written to {path}, not {value!r}."
            )
        if isinstance(plain, int) and abs(plain) > 2**53:
            raise Error(
                f"ActionScript cannot hold {plain} exactly. Write it as a float if that will do."
            )
        if absence := self._without_side_effects(lambda: self._explain(names))():
            raise VariableError(absence)
        with self._scripts_allowed():
            if not self._heap_of(names).assign(names, plain):
                raise VariableError(
                    f"{path} cannot be set to {plain!r}: it is read-only, or of another type."
                )

    def listing(self, under: str | None) -> dict[str, Value]:
        """Return the variables at or below the path `under`, or all of them, by path."""
        return self._without_side_effects(
            lambda: self._list(None if under is None else parse_path(under))
        )()

    def _list(self, names: Names | None) -> dict[str, Value]:
        if names is None:
            listings = [heap.list_below(heap.roots()) for heap in self._heaps]
            return {path: value for listing in listings for path, value in listing.items()}
        heap = self._heap_of(names)
        found = heap.find(names)
        if isinstance(found, Missing):
            raise VariableError(heap.explain(names, found))
        if isinstance(found, Reference):
            return heap.list_below({format_path(names): found})
        return {format_path(names): found}
