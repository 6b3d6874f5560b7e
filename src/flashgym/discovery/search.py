"""Narrow a game's variables down by how they behave."""

import math
from collections.abc import Callable
from typing import Self

from flashgym.machine import Machine, Value, check_number
from flashgym.task import regions
from flashgym.task.readings import guess_number

_FEW = 300  # so many are quicker to read by their paths than to list


class Search:
    """Starts with every variable. Each test keeps those that pass it, and remembers their values.

    Play on between the tests. A text with one number in it, such as "Score: 20", counts as that
    number.
    """

    def __init__(self, machine: Machine, under: str | None = None) -> None:
        self._machine, self._under = machine, under
        self.candidates: dict[str, Value] = machine.variables(under)
        """What is left, with the values at the last test."""
        self._is_first_test = True

    def keep(self, test: Callable[[Value, Value], bool]) -> Self:
        """Keep the variables for which `test(before, now)` holds."""
        before = self.candidates
        self.candidates = {
            path: value for path, value in self._read().items() if test(before[path], value)
        }
        self._is_first_test = False
        return self

    def _read(self) -> dict[str, Value]:
        # An object is listed under one of its shortest paths, which can change as the game goes.
        listed = self._machine.variables(self._under) if len(self.candidates) > _FEW else {}
        now = {path: listed[path] for path in self.candidates if path in listed}
        rest = [path for path in self.candidates if path not in listed]
        for first in range(0, len(rest), _FEW):
            paths = rest[first : first + _FEW]
            found = zip(paths, self._machine.watch(paths)(), strict=True)
            now |= {
                path: each for path, each in found if isinstance(each, bool | int | float | str)
            }
        return now

    def equal(self, value: bool | float | str) -> Self:
        """As the first test, this also looks at variables that have appeared since the start."""
        if self._is_first_test:
            self.candidates = self._machine.variables(self._under)
        if isinstance(value, bool | str):
            return self.keep(lambda _, now: type(now) is type(value) and now == value)
        number = check_number("value", value)
        return self.keep(
            lambda _, now: not isinstance(now, bool) and _is_near(_number(now), number)
        )

    def changed(self) -> Self:
        return self.keep(lambda before, now: repr(before) != repr(now))

    def unchanged(self) -> Self:
        return self.keep(lambda before, now: repr(before) == repr(now))

    def rose(self, by: float | None = None) -> Self:
        return self._moved(1, by)

    def fell(self, by: float | None = None) -> Self:
        return self._moved(-1, by)

    def _moved(self, sign: int, by: float | None) -> Self:
        if by is not None:
            check_number("by", by, minimum=0)

        def test(before: Value, now: Value) -> bool:
            change = sign * (_number(now) - _number(before))
            return change > 0 if by is None else _is_near(change, by)

        return self.keep(test)

    def region(self, x: int, y: int, width: int, height: int) -> str:
        """A variable for a manifest, which is true while this region looks as it does now."""
        looks = regions.sample(self._machine, (x, y, width, height)).hex()
        return f'{{ region = [{x}, {y}, {width}, {height}], looks_like = "{looks}" }}'


def _number(value: Value) -> float:
    number = guess_number(value)
    return math.nan if number is None else number


def _is_near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)
