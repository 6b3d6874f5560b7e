"""Decide when a method is compiled, and put its code into a running instance."""

import math
import os
from typing import Any

import wasmtime

from flashgym._util.folders import cache_folder
from flashgym.errors import Error
from flashgym.flash.compiler import cache
from flashgym.flash.compiler.cache import CompiledMethod, method_cache
from flashgym.flash.compiler.method import merge_feedback
from flashgym.flash.compiler.translation import HELPERS
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.compiled import LOOP_SLOT, DescriptionHeader, Link
from flashgym.flash.engine.layout.ops import Op

USUAL_RUNS = 200
MAX_COMPILED = 500_000  # instructions, for one instance
_FIRST_BUDGET = 500  # instructions, after which a method is looked for in the cache
_LONG_RUN = 60_000  # instructions in one call, after which its loop is compiled
_OVERHEAD = 30  # what a call or a module costs, in instructions
_NEVER = 2**31 - 1
_LOOKS = 8  # for each budget, at whether the compiler has finished
_NEW, _COUNTING, _COMPILING, _LINKED = range(4)


def runs_before_compiling() -> float:
    """Return how often a method's length must be interpreted before it is compiled."""
    given = os.environ.get("FLASHGYM_COMPILE_AFTER") or str(USUAL_RUNS)
    if given != "never" and not given.isdecimal():
        raise Error(f"FLASHGYM_COMPILE_AFTER is {given!r}. Set it to a whole number, or to never.")
    return math.inf if given == "never" else int(given)


def _length(description: bytes) -> int:
    return len(description) // Op.SIZE + _OVERHEAD


class MethodLinker:
    """Answers an instance whenever a method has used up its budget of interpreted instructions."""

    def __init__(self, instance: Instance, game: str) -> None:
        self._instance, self._runs = instance, runs_before_compiling()
        runtime = instance.runtime
        self._cache = method_cache(runtime.engine, runtime.key, game, cache_folder())
        self._first_slot = instance.call["first_slot"]()
        self._imports: list[Any] = []
        self._functions: dict[wasmtime.Module, wasmtime.Func] = {}
        self.compiled = 0
        """The instructions that this instance has compiled."""
        instance.provide({"method_is_hot": self._on_hot_method, "loop_is_hot": self._on_hot_loop})
        instance.memory.set_word(control.FIRST_BUDGET, int(min(_FIRST_BUDGET, self._runs * 3)))
        instance.memory.set_word(control.LONG_RUN, int(min(_LONG_RUN, self._runs * 300 + 30)))
        # The restored game may have other methods in its slots, and their code must go.
        instance.after_restore.append(instance.call["relink"])
        instance.call["relink"]()

    def _look_up(self, slot: int, end: int) -> tuple[int, bytes, CompiledMethod | None]:
        """Return the key and description of what is to be compiled, and any code there is."""
        memory = self._instance.memory
        key = int.from_bytes(memory.read(control.LINKS + slot * Link.SIZE + Link.key, 8), "little")
        key ^= memory.word(control.DESCRIPTION + DescriptionHeader.entry) << 1
        description = bytes(memory.bytes[control.DESCRIPTION : end])
        known = self._cache.get(key) if self._runs < math.inf else None
        if known and len(known.description) == len(description):
            description = merge_feedback(description, known.description)
        return key, description, known

    @property
    def _may_compile(self) -> bool:
        return self._runs < math.inf and self.compiled < MAX_COMPILED

    def _compile(self, key: int, description: bytes) -> None:
        self.compiled += _length(description)
        self._cache.compile(key, description)

    def _compile_now(self, key: int, description: bytes) -> CompiledMethod | None:
        self._compile(key, description)
        cache.wait()
        return self._cache.get(key)

    def _on_hot_loop(self, slot: int, end: int) -> bool:
        key, description, known = self._look_up(slot, end)
        if self._may_compile and (not known or (known.module and known.description != description)):
            known = self._compile_now(key, description)
        if not known or not known.module:
            return False
        self._link(LOOP_SLOT, known)
        return True

    def _on_hot_method(self, slot: int, end: int) -> None:
        memory, link = self._instance.memory, control.LINKS + slot * Link.SIZE
        is_busy = cache.is_busy()
        key, description, known = self._look_up(slot, end)
        length, stage = _length(description), memory.word(link + Link.stage)
        budget = self._runs * length
        if stage == _COMPILING and is_busy:
            budget /= _LOOKS
        elif known and stage != _LINKED:
            stage = self._link(slot, known)
        elif stage == _NEW and budget:
            stage = _COUNTING
        elif known and (known.description == description or not known.module):
            budget = budget * 10 + length  # compiling again would change nothing
        elif self._may_compile and self._runs < USUAL_RUNS:  # whoever wants code sooner will wait
            stage = self._link(slot, self._compile_now(key, description))
        elif self._may_compile:
            budget /= _LOOKS
            if not is_busy:
                self._compile(key, description)
                stage = _COMPILING
        memory.set_word(link + Link.budget, int(min(budget, _NEVER)))
        memory.set_word(link + Link.stage, stage)

    def _link(self, slot: int, method: CompiledMethod | None) -> int:
        if method and (module := method.module):
            store, exports = self._instance.store, self._instance.exports
            if not self._imports:
                kind = wasmtime.GlobalType(wasmtime.ValType.i32(), False)
                first_slot = wasmtime.Global(store, kind, self._first_slot)
                helpers = [exports[name] for name in HELPERS]
                self._imports = [exports["memory"], exports["table"], first_slot, *helpers]
            if module not in self._functions:
                function = wasmtime.Instance(store, module, self._imports).exports(store)["method"]
                assert isinstance(function, wasmtime.Func)
                self._functions[module] = function
            table = exports["table"]
            assert isinstance(table, wasmtime.Table)
            table.set(store, self._first_slot + slot, self._functions[module])
        return _LINKED
