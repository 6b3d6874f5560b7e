"""A method's locals and stack while a block of it is compiled, and the ways out of compiled code.

Locals always lie in Ruffle's frame. Values on the stack are written there only at a *checkpoint*,
where the interpreter could take over. Between checkpoints the code has no effects, so a *guard*
that fails just goes back to the last one.
"""

import collections
import contextlib
import dataclasses
from collections.abc import Iterator
from typing import TypeAlias

from flashgym.flash.compiler.method import Instruction, Method, Uncompilable
from flashgym.flash.compiler.values import InMemory, Value, i32, in_memory, rarely
from flashgym.flash.engine.layout.compiled import Position
from flashgym.flash.engine.layout.rust import AvmValue

State: TypeAlias = tuple[int, ...]
"""The types of the locals, and then of the values on the stack."""

FRAME, RECORD = "(local.get $frame)", "(local.get $record)"
_LONGEST_RUN = 200  # instructions between checkpoints, which a Position can tell apart


class Unusual(Exception):
    """An instruction has met values that its fast code does not handle."""


class CallFrame:
    """Collects the code of one block, and tracks where each value is meanwhile."""

    def __init__(self, method: Method, has_scopes: bool, state: State, index: int) -> None:
        self.method, self._has_scopes = method, has_scopes
        self.code: list[str] = []
        self.temporaries: set[tuple[str, str]] = set()  # each name, with its type
        self._used = collections.Counter[str]()
        self.locals = list(state[: method.num_locals])
        self.stack: list[Value] = [
            self.home(place, state[place]) for place in range(method.num_locals, len(state))
        ]
        self.index = index
        self._hints: list[int] = []
        self._fallback: str | None = None
        self._checkpoint: tuple[int, int] | None = index, self.position()

    @property
    def state(self) -> State:
        return (*self.locals, *(value.types for value in self.stack))

    @property
    def height(self) -> int:
        return len(self.locals) + len(self.stack)

    def position(self) -> int:
        scopes = self._has_scopes << Position.has_scopes
        return self.index | self.height << Position.height | scopes

    def emit(self, code: str) -> None:
        self.code.append(code)

    def temporary(self, kind: str, code: str) -> str:
        """Compute a number once, and return code that gets it until the next checkpoint."""
        self._used[kind] += 1
        name = f"${kind}_{self._used[kind]}"
        self.temporaries.add((name, kind))
        self.emit(f"(local.set {name} {code})")
        return f"(local.get {name})"

    # The stack and the locals.

    def home(self, place: int, types: int) -> InMemory:
        return in_memory(types, FRAME, place * AvmValue.SIZE)

    def local(self, place: int) -> InMemory:
        return self.home(place, self.locals[place])

    def push(self, value: Value) -> None:
        if len(self.stack) == self.method.max_stack:
            raise Uncompilable("its stack overflows")
        self.stack.append(value)

    def peek(self, depth: int) -> Value:
        if depth >= len(self.stack):
            raise Uncompilable("its stack underflows")
        return self.stack[-1 - depth]

    def pop(self) -> Value:
        self.peek(0)
        self._hints = self._hints[1:]
        return self.stack.pop()

    def pop_as(self, allowed: int, exactly: bool = True) -> Value:
        """Pop a value, with a guard that it has one of the allowed types.

        With `exactly`, the guard lets through only those types that the interpreter has seen.
        """
        seen = self._hints[0] & self.peek(0).types if self._hints else 0
        value = self.pop()
        if seen & ~allowed:
            raise Unusual
        return self.restrict(value, seen if seen and exactly else allowed, is_hinted=bool(seen))

    def restrict(self, value: Value, allowed: int, is_hinted: bool = False) -> Value:
        """Return a value as it is after a guard that it has one of the allowed types."""
        if not (types := value.types & allowed):
            raise Unusual
        if types == value.types:
            return value
        self.guard(value.has_type(types), is_hinted)
        if isinstance(value, InMemory) and value.address == FRAME:
            place = value.offset // AvmValue.SIZE
            if place < len(self.locals):
                self.locals[place] &= types
        return dataclasses.replace(value, types=types)

    def set_local(self, place: int, value: Value) -> None:
        self.flush()
        self.emit(value.store(FRAME, place * AvmValue.SIZE, self.locals[place]))
        self.locals[place] = value.types

    # Checkpoints and guards.

    def flush(self) -> None:
        """Write the stack to the frame. Effects may follow, but no guard."""
        for depth, value in enumerate(self.stack):
            home = self.home(len(self.locals) + depth, value.types)
            if value.low != home.low or value.high != home.high:
                self.emit(value.store(FRAME, home.offset))
                self.stack[depth] = home
        self._checkpoint = None

    def checkpoint(self) -> None:
        """Make the start of the present instruction the place that guards go back to."""
        self.flush()
        self._checkpoint = self.index, self.position()
        self._used.clear()

    def begin(self, index: int, instruction: Instruction) -> None:
        """Go on to an instruction."""
        self.index, self._hints = index, [instruction.top_types, instruction.under_types]
        if not self._checkpoint or index - self._checkpoint[0] >= _LONGEST_RUN:
            self.checkpoint()

    @property
    def is_guessing(self) -> bool:
        """Whether the code may rely on the types that the interpreter has seen."""
        return self._fallback is None

    def guard(self, condition: str, is_hinted: bool = False) -> None:
        """Go on only if the condition holds.

        If a hinted guard fails, the interpreter sees a new type. Any other has to be told of it.
        """
        if condition == i32(1):
            return
        assert self._checkpoint, "a guard after an effect"
        start, position = self._checkpoint
        position |= (0 if is_hinted else self.index - start + 1) << Position.failed_guard
        way_out = f"(br {self._fallback})" if self._fallback else f"(br $resume {i32(position)})"
        self.emit(rarely(f"(i32.eqz {condition})", way_out))

    def leave_to_interpreter(self) -> None:
        assert self._checkpoint
        self.emit(f"(br $resume {i32(self._checkpoint[1])})")

    @contextlib.contextmanager
    def falling_back_to(self, label: str) -> Iterator[None]:
        """Inside this, the code makes no guesses, and its guards branch to a label."""
        self._fallback, self._hints = label, []
        try:
            yield
        finally:
            self._fallback = None

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """If `Unusual` is raised inside this, swallow it and undo all that was done."""
        saved = len(self.code), list(self.locals), list(self.stack), self._checkpoint, self._hints
        used = self._used.copy()
        try:
            yield
        except Unusual:
            length, self.locals, self.stack, self._checkpoint, self._hints = saved
            self._used = used
            del self.code[length:]
