"""The Lua scripts of Gym Retro's scenarios, each game's in a sandbox of its own."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from flashgym.errors import Error, VariableError, needs_extra
from flashgym.machine import Machine
from flashgym.task.expression import Scalar
from flashgym.task.manifest import RESERVED_NAMES, Manifest
from flashgym.task.readings import Readings
from flashgym.task.retro.files import variable_name

with needs_extra("retro", "A scenario with a Lua script"):
    from lupa import lua51

MAX_MEMORY = 32 << 20
MAX_INSTRUCTIONS = 1_000_000  # in one call


def _no_attributes(*_: object) -> None:
    raise AttributeError


class _Loading(NamedTuple):
    """The seed and the host's answers while the scripts loaded, for loading them alike again."""

    seed: int
    answers: list[Any]


class LuaScripts:
    """A scenario's Lua scripts, running in a sandbox with access to one machine's variables."""

    def __init__(self, manifest: Manifest, machine: Machine, readings: Readings) -> None:
        assert manifest.lua
        self._lua, self._variables = manifest.lua, manifest.variables
        self._machine, self._readings = machine, readings
        terms = (each.of[0] for each in manifest.rewards.values() if each.kind == "script")
        self._reward = next(terms, None)
        self._runtime = lua51.LuaRuntime(
            register_eval=False,
            register_builtins=False,
            unpack_returned_tuples=True,
            attribute_filter=_no_attributes,
            max_memory=MAX_MEMORY,
        )
        self._our_name = functools.lru_cache(1024)(variable_name)
        self._loading = _Loading(0, [])
        self._intercept: Callable[[Callable[[], Any]], Any] | None = None
        source = Path(__file__).with_name("sandbox.lua").read_text("utf-8")
        read, write = (functools.partial(self._ask, each) for each in (self._read, self._write))
        self._sandbox = self._runtime.execute(source, read, write, MAX_INSTRUCTIONS)

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Serve a script's read or write, through the interceptor while the scripts are loading."""
        if self._intercept:
            return self._intercept(lambda: function(*arguments))
        return function(*arguments)

    def _read(self, name: Any) -> tuple[Any, str | None]:
        """Return the value of a variable or an address, or else why there is none."""
        if isinstance(name, int | float) and 0 <= name < math.inf:
            try:
                return self._machine.read(f"0x{int(name):X}"), None
            except VariableError as cause:
                return None, str(cause).removesuffix(".")
        name = name if isinstance(name, str | int | float) else "[that key]"
        value = self._readings.values.get(self._our_name(str(name)))
        if value is None:
            known = ", ".join(self._variables)
            return None, f"data.{name} has not been set. This game's variables are: {known}"
        return int(value) if isinstance(value, bool) else value, None

    def _write(self, name: str, value: Any) -> bool:
        """Set a variable if it is one of the game's, and return whether it is."""
        variable = self._variables.get(self._our_name(name))
        if not (variable and variable.path):
            return False
        if not isinstance(value, Scalar | None):
            raise Error(f"The scenario's script sets data.{name} to a table or a function.")
        self._machine.assign(variable.path, value)
        self._readings.update()
        return True

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn a Lua error in the block into an `Error`."""
        try:
            yield
        except (lua51.LuaError, UnicodeError) as cause:
            reason = str(cause).partition("\n")[0] or f"it needs over {MAX_MEMORY >> 20} MB"
            raise Error(f"The scenario's script fails: {reason}.") from None

    def _load(self, loading: _Loading, intercept: Callable[[Callable[[], Any]], Any]) -> None:
        sources = [part for pair in self._lua.sources.items() for part in pair]
        self._loading, self._intercept = loading, intercept
        try:
            with self._reporting():
                self._sandbox.begin(self._runtime.table_from(sources), loading.seed)
        finally:
            self._intercept = None
        for name in filter(None, (self._lua.done, self._reward)):
            if not self._sandbox.has(name):
                raise Error(f"The scenario's scripts have no function {name!r}.")

    def begin(self, seed: int) -> None:
        """Load the scripts for a new episode."""
        loading = _Loading(seed % (2**31 - 2) + 1, [])

        def note(ask: Callable[[], Any]) -> Any:
            loading.answers.append(answer := ask())
            return answer

        self._load(loading, note)

    def score_frame(self) -> tuple[bool, float]:
        """Run the done and reward functions. Return whether the episode is over, and the reward."""
        with self._reporting():
            is_done, reward = self._sandbox.frame(self._lua.done, self._reward)
        if not math.isfinite(reward):
            raise Error(f"The scenario's function {self._reward} returns {reward}, not a number.")
        return is_done, float(reward)

    def variables(self) -> dict[str, Scalar]:
        """Return the variables that the scripts have added to `data`."""
        return {
            name: value
            for name, value in sorted(self._sandbox.custom().items())
            if isinstance(value, Scalar) and name not in RESERVED_NAMES
        }

    def snapshot(self) -> list[Any]:
        with self._reporting():
            saved = self._sandbox.save()
            return [self._loading, *(saved[index + 1] for index in range(len(saved)))]

    def restore(self, saved: list[Any]) -> None:
        """Restore a snapshot. The scripts reload from recorded answers, leaving the game alone."""
        loading, *objects = saved
        answers = iter(loading.answers)
        self._load(loading, lambda _: next(answers))
        with self._reporting():
            self._sandbox.restore(self._runtime.table_from(objects))
