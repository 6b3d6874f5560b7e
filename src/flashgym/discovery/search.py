"""Narrow a game's variables down by how they behave."""

import math
from collections.abc import Callable
from typing import Self

from flashgym.machine import Machine, Value, check_number
from flashgym.task import regions
from flashgym.task.readings import guess_number

_FEW = 300  # up to this many, reading by path is quicker than listing every variable


class Search:
    """Find a variable, such as the score, by how it behaves.

    The search starts with every variable. Play on, and apply a test: it keeps the variables that
    pass, and remembers their values for the next test. Each test returns the search, so tests can
    be chained. A text with one number in it, such as "Score: 20", counts as that number.

    Args:
        machine: The game, which you play between the tests.
        under: A path. If it is given, only the variables below it are searched.
    """

    def __init__(self, machine: Machine, under: str | None = None) -> None:
        self._machine, self._under = machine, under
        self.candidates: dict[str, Value] = machine.variables(under)
        """The variables that are left, with their values at the last test."""
        self._is_first_test = True

    def keep(self, test: Callable[[Value, Value], bool]) -> Self:
        """Keep the variables that pass a test of your own.

        Args:
            test: A function of a variable's value at the last test, and its value now.
        """
        before = self.candidates
        self.candidates = {
            path: value for path, value in self._read().items() if test(before[path], value)
        }
        self._is_first_test = False
        return self

    def _read(self) -> dict[str, Value]:
        """Return the current values of the candidates that still exist."""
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
        """Keep the variables that have this value now.

        As the first test, this also looks at variables that have appeared since the search began.

        Args:
            value: A number, a text or a flag.
        """
        if self._is_first_test:
            self.candidates = self._machine.variables(self._under)
        if isinstance(value, bool | str):
            return self.keep(lambda _, now: type(now) is type(value) and now == value)
        number = check_number("value", value)
        return self.keep(
            lambda _, now: not isinstance(now, bool) and _is_near(_number(now), number)
        )

    def changed(self) -> Self:
        """Keep the variables that have changed since the last test."""
        return self.keep(lambda before, now: repr(before) != repr(now))

    def unchanged(self) -> Self:
        """Keep the variables that have not changed since the last test."""
        return self.keep(lambda before, now: repr(before) == repr(now))

    def rose(self, by: float | None = None) -> Self:
        """Keep the variables that have risen since the last test.

        Args:
            by: The exact amount. By default, any amount counts.
        """
        return self._moved(1, by)

    def fell(self, by: float | None = None) -> Self:
        """Keep the variables that have fallen since the last test.

        Args:
            by: The exact amount. By default, any amount counts.
        """
        return self._moved(-1, by)

    def _moved(self, sign: int, by: float | None) -> Self:
        if by is not None:
            check_number("by", by, minimum=0)

        def test(before: Value, now: Value) -> bool:
            change = sign * (_number(now) - _number(before))
            return change > 0 if by is None else _is_near(change, by)

        return self.keep(test)

    def region(self, x: int, y: int, width: int, height: int) -> str:
        """Describe a part of the screen, for a game that has no variable for what it shows.

        Args:
            x: The left edge, in pixels of the native screen.
            y: The top edge.
            width: The region's width.
            height: The region's height.

        Returns:
            The TOML of a variable that is true while the region looks as it does now.
        """
        looks = regions.sample(self._machine, (x, y, width, height)).hex()
        return f'{{ region = [{x}, {y}, {width}, {height}], looks_like = "{looks}" }}'


def _number(value: Value) -> float:
    number = guess_number(value)
    return math.nan if number is None else number


def _is_near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-9)
