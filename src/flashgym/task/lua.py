"""The Lua scripts of Gym Retro's scenarios, each game's in a sandbox of its own."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flashgym.errors import Error, needs_extra
from flashgym.machine import Machine
from flashgym.task.expression import Scalar
from flashgym.task.manifest import RESERVED_NAMES, Manifest
from flashgym.task.readings import Readings

with needs_extra("retro", "A scenario with a Lua script"):
    from lupa import lua51

MAX_MEMORY = 32 << 20
MAX_INSTRUCTIONS = 1_000_000  # in one call


def _no_attributes(*_: object) -> None:
    raise AttributeError


class Scripts:
    def __init__(self, manifest: Manifest, machine: Machine, readings: Readings) -> None:
        assert manifest.lua
        self._lua, self._variables = manifest.lua, manifest.variables
        self._machine, self._readings = machine, readings
        terms = (each.of[0] for each in manifest.rewards.values() if each.kind == "script")
        self._reward = next(terms, None)
        self._runtime = lua51.LuaRuntime(
            register_eval=False,
            register_builtins=False,
            attribute_filter=_no_attributes,
            max_memory=MAX_MEMORY,
        )
        source = Path(__file__).with_name("sandbox.lua").read_text("utf-8")
        self._sandbox = self._runtime.execute(source, self._read, self._write, MAX_INSTRUCTIONS)

    def _read(self, name: Any) -> Any:
        if isinstance(name, int):
            return self._machine.read(f"0x{name:X}")
        value = self._readings.values.get(name)
        return int(value) if isinstance(value, bool) else value

    def _write(self, name: Any, value: Any) -> bool:
        if isinstance(name, int):
            self._machine.write(f"0x{name:X}", value)
        elif name in self._variables and (path := self._variables[name].path):
            self._machine.write(path, value)
        else:
            return False
        self._readings.update()
        return True

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (lua51.LuaError, UnicodeError) as cause:
            reason = str(cause).partition("\n")[0] or f"it needs over {MAX_MEMORY >> 20} MB"
            known = ", ".join(self._variables)
            hint = f" This game's variables are: {known}." if "nil" in reason else ""
            raise Error(f"The scenario's script fails: {reason}.{hint}") from None

    def _load(self, seed: int) -> None:
        sources = [part for pair in self._lua.sources.items() for part in pair]
        with self._reporting():
            self._sandbox.begin(self._runtime.table_from(sources), seed % (2**31 - 2) + 1)
        for name in filter(None, (self._lua.done, self._reward)):
            if not self._sandbox.has(name):
                raise Error(f"The scenario's scripts have no function {name!r}.")

    def begin(self, seed: int) -> None:
        """As in Gym Retro, the functions are called once at the start, and not heeded."""
        self._load(seed)
        self.score_frame()

    def score_frame(self) -> tuple[bool, float]:
        """Return whether the episode is over, and the reward."""
        with self._reporting():
            is_done, reward = self._sandbox.frame(self._lua.done, self._reward)
        if self._reward and not (isinstance(reward, int | float) and math.isfinite(reward)):
            raise Error(f"The scenario's function {self._reward} returns {reward}, not a number.")
        return bool(is_done), float(reward or 0)

    def variables(self) -> dict[str, Scalar]:
        """Those that the scripts have added to `data`."""
        return {
            name: value
            for name, value in sorted(self._sandbox.custom().items(), key=repr)
            if isinstance(name, str) and isinstance(value, Scalar) and name not in RESERVED_NAMES
        }

    def snapshot(self) -> list[Any]:
        with self._reporting():
            saved = self._sandbox.save()
            return [saved[index + 1] for index in range(len(saved))]

    def restore(self, saved: list[Any]) -> None:
        self._load(0)
        with self._reporting():
            self._sandbox.restore(self._runtime.table_from(saved))
