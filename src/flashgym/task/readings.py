"""Read a manifest's variables from a machine, as numbers and texts."""

import contextlib
import itertools
import math
from collections.abc import Collection, Iterable

from flashgym.errors import VariableError
from flashgym.machine import ABSENT, Absent, Machine, Value
from flashgym.task import regions
from flashgym.task.expression import Expression, Scalar
from flashgym.task.manifest import Manifest, Variable
from flashgym.task.numerals import AmbiguousNumber, read_number


def _to_number(value: Value | Absent, variable: Variable) -> float | None:
    if isinstance(value, str):  # games keep many a score only as the text that they show
        return read_number(value, variable.decimal, variable.part, variable.abbreviated)
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def _convert(value: Value | Absent, variable: Variable) -> Scalar | None:
    if variable.sum_over and isinstance(value, list):
        known = [part for each in value if (part := _to_number(each, variable)) is not None]
        return sum(known) if known else None
    if variable.type == "text" and isinstance(value, Scalar):
        return str(value)
    return _to_number(value, variable)


_GUESSES = [Variable(path="", decimal=mark, abbreviated=False) for mark in (".", ",")]


def guess_number(value: Value | Absent) -> float | None:
    """Return a value's likeliest number, for variable search; or None if it has none or several."""
    for variable in _GUESSES:
        with contextlib.suppress(AmbiguousNumber):
            return _to_number(value, variable)
    return None


class Readings:
    """The current values of a manifest's variables, or of only those that `names` needs.

    `values` has what could be read at the last `update`, and the defaults of the rest.
    """

    def __init__(
        self, manifest: Manifest, machine: Machine, names: Iterable[str] | None = None
    ) -> None:

        wanted = manifest.variables if names is None else manifest.with_sources(names)
        self._count = len(wanted)
        self._formulas = {
            name: manifest.expression(each.formula) for name, each in wanted.items() if each.formula
        }
        self._variables = variables = {
            name: each for name, each in wanted.items() if not each.formula
        }
        self._bit_sets = [name for name, each in variables.items() if each.type == "bits"]
        self._machine = machine
        self.stored = {name: each.path for name, each in variables.items() if each.path is not None}
        """The paths of the variables that are read from the game's memory, by name."""
        paths = {
            name: [
                path.replace("[*]", f"[{index}]") for index in range(variables[name].sum_over or 1)
            ]
            for name, path in self.stored.items()
        }
        self._first_paths = {name: each[0] for name, each in paths.items()}
        self._read_stored = machine.watch([path for each in paths.values() for path in each])
        self._regions = [
            (each.region, each.looks_like, each.tolerance)
            for each in variables.values()
            if each.region and each.looks_like
        ]
        self._raw: tuple[list[Value | Absent], list[bool]] | None = None
        self.values: dict[str, Scalar] = {}
        self.absent: set[str] = set()
        self._ambiguities: dict[str, str] = {}

    def update(self) -> None:
        """Read the variables again. `values` stays the same object exactly if nothing changed."""
        raw = (
            self._read_stored() if self.stored else [],
            [regions.matches(self._machine, *each) for each in self._regions],
        )
        if raw == self._raw:
            return
        self._raw, self.values, self.absent, self._ambiguities = raw, {}, set(), {}
        stored, matches = iter(raw[0]), iter(raw[1])
        for name, variable in self._variables.items():
            found: Value | Absent
            if variable.sum_over:
                parts = itertools.islice(stored, variable.sum_over)
                found = [part for part in parts if part is not ABSENT]
            else:
                found = next(stored if name in self.stored else matches)
            try:
                value = (
                    found
                    if type(found) is int and variable.type != "text"
                    else _convert(found, variable)
                )
            except AmbiguousNumber as ambiguity:
                # It gets no default. That is an error only once it is needed, and not in a menu.
                self._ambiguities[name] = f"{self.stored[name]} is {found!r:.80}, {ambiguity}."
                continue
            if value is None:
                self.absent.add(name)
                value = variable.default
            if value is not None:
                self.values[name] = value
        for name, formula in self._formulas.items():
            if not self.absent.isdisjoint(formula.names):
                self.absent.add(name)
            if formula.names <= self.values.keys():
                self.values[name] = formula(self.values)

    @property
    def shown(self) -> dict[str, Scalar]:
        """The values, with a set of bits as the count of those that are set."""
        if not self._bit_sets:
            return self.values
        return self.values | {name: int(self.values[name]).bit_count() for name in self._bit_sets}

    def holds(self, condition: Expression) -> bool:
        """Return whether a condition is true. It is false if one of its variables has no value."""
        return condition.names <= self.values.keys() and bool(condition(self.values))

    def require_all(self) -> None:
        """Raise `VariableError` if any variable has neither a value nor a default."""
        if len(self.values) < self._count:
            raise VariableError(self.explain(self._variables.keys()))

    def explain(self, names: Collection[str]) -> str:
        """Say why one of these variables has no value, or else what values they have."""
        missing = set(names) - self.values.keys()
        if not missing.isdisjoint(self._formulas):
            missing = self._variables.keys() - self.values.keys()
        for name in sorted(missing):
            if name in self._ambiguities:
                return f"variables.{name}: {self._ambiguities[name]}"
            path, kind = self._first_paths[name], self._variables[name].type
            try:
                cause = f"{path} is {self._machine.read(path)!r:.80}, which is not a {kind}."
            except VariableError as error:
                cause = str(error)
            return (
                f"variables.{name}: {cause} If it exists only part of the time, give it a default."
            )
        return ", ".join(f"{name} is {self.values[name]!r}" for name in sorted(names)) + "."
