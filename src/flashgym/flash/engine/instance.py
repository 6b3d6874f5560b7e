"""One running copy of the module: calls into it, calls out of it, and its memory.

wasmtime's `Func` converts every value in Python, which takes longer than many frames do. So calls
go through the unchecked entry points of its C interface.
"""

import ctypes
import functools
import struct
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import wasmtime
from wasmtime import _ffi

from flashgym._util.interrupts import reraising
from flashgym.errors import Error, GameCrash
from flashgym.flash.engine import watchdog
from flashgym.flash.engine.images import ImageKeeper, MemoryImage
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.memory import LinearMemory
from flashgym.flash.engine.module import Patches, address_space_limit, load_engine
from flashgym.flash.engine.relay import Relay

HostFunction = Callable[..., float | None]

_MOST_MODULES = 1 << 20  # each compiled method is one
_SPARE_MEMORY = 32 << 20  # that a restore leaves to the game, which will likely grow again
_POINTER = ctypes.c_void_p
_call_unchecked = reraising(
    ctypes.CFUNCTYPE(_POINTER, *[_POINTER] * 5)(("wasmtime_func_call_unchecked", _ffi.dll))
)
_FORMATS = {"i32": "I12x", "i64": "Q8x", "f32": "f12x", "f64": "d8x"}  # of a wasmtime_val_raw_t
_FAULTS = {
    control.FAULT_MEMORY: f"it needs more than {control.MEMORY_LIMIT >> 20} MB of memory",
    control.FAULT_ENDLESS_SCRIPT: "one of its scripts is in an endless loop",
}


class _RunningInstance(threading.local):
    instance: "Instance"


_running = _RunningInstance()


def _packer(types: list[wasmtime.ValType]) -> struct.Struct:
    return struct.Struct("<" + "".join(_FORMATS[str(each)] for each in types))


def _no_more_memory() -> str:
    if limit := address_space_limit():
        return (
            f"this process has used up its {limit / 2**30:.3g} GB of address space. Raise the limit"
            " (ulimit -v), or spread the games over more worker processes"
        )
    return "the system has no more memory for this process. Run fewer games in it"


class _Runtime:
    """The compiled module, linked to one callback that serves every import of every instance."""

    def __init__(self, patches: Patches) -> None:
        self.engine, self.module, self.key = load_engine(patches)
        self.linker = wasmtime.Linker(self.engine)
        imports = []
        for each in self.module.imports:
            signature = each.type
            assert isinstance(signature, wasmtime.FuncType)
            parameters, results = _packer(signature.params), _packer(signature.results)
            values = ctypes.c_char * max(parameters.size, results.size)
            imports.append((each.name or "", signature, values, parameters, results))

        def dispatch(index: int, address: int, succeeded: Any) -> None:
            name, _, values, parameters, results = imports[index]
            buffer = values.from_address(address)
            host_function = _running.instance.host_functions.get(name)
            if host_function is None:
                raise GameCrash(f"The game needs a browser feature that flashgym lacks: {name}.")
            result = host_function(*parameters.unpack_from(buffer))
            if results.size:
                results.pack_into(buffer, 0, result or 0)
            succeeded[0] = True

        self._relay = Relay(dispatch)
        for index, (name, signature, *_) in enumerate(imports):
            self._define(name.encode(), signature, index)

    def _define(self, name: bytes, signature: wasmtime.FuncType, index: int) -> None:
        module = b"%d" % index
        callback = ctypes.cast(self._relay.address, _ffi.wasmtime_func_unchecked_callback_t)
        no_finalizer = ctypes.cast(0, ctypes.CFUNCTYPE(None, _POINTER))
        if error := _ffi.wasmtime_linker_define_func_unchecked(
            self.linker.ptr(),
            module,
            len(module),
            name,
            len(name),
            signature.ptr(),
            callback,
            index,
            no_finalizer,
        ):
            raise wasmtime.WasmtimeError._from_ptr(error)


_runtime_lock = threading.Lock()
_make_runtime = functools.cache(_Runtime)


class _Exports(dict[str, Callable[..., int]]):
    def __init__(self, bind: Callable[[str], Callable[..., int]]) -> None:
        self._bind = bind

    def __missing__(self, name: str) -> Callable[..., int]:
        self[name] = self._bind(name)
        return self[name]


class Instance:
    """Use `instance.call[name](*arguments)`. Once a call has failed, only `restore` helps."""

    def __init__(self, patches: Patches) -> None:
        with _runtime_lock:
            self.runtime = runtime = _make_runtime(patches)
        self.store = wasmtime.Store(runtime.engine)
        self.store.set_limits(instances=_MOST_MODULES)
        try:
            instance = runtime.linker.instantiate(self.store, runtime.module)
        except wasmtime.WasmtimeError as cause:
            raise Error(f"Another Flash game cannot start: {_no_more_memory()}.") from cause
        self.exports = instance.exports(self.store)
        self.memory = LinearMemory()
        self._map_memory()
        self.call = _Exports(self._bind)
        self.host_functions: dict[str, HostFunction] = {
            "fault": self._fault,
            "memory_grew": lambda *_: self._map_memory(),
        }
        self.images = ImageKeeper()
        self.restores = 0
        self.after_restore: list[Callable[[], object]] = []
        self._refusal: Error | None = None

    def _map_memory(self) -> None:
        memory = self.exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        address = ctypes.addressof(memory.data_ptr(self.store).contents)
        self.memory.map(address, memory.data_len(self.store))

    def provide(self, host_functions: Mapping[str, HostFunction]) -> None:
        self.host_functions.update(host_functions)

    def check_usable(self) -> None:
        if self._refusal:
            raise type(self._refusal)(*self._refusal.args)

    def _bind(self, name: str) -> Callable[..., int]:
        self.check_usable()
        function = self.exports[name]
        assert isinstance(function, wasmtime.Func)
        signature = function.type(self.store)
        pack = _packer(signature.params).pack_into
        count = max(len(signature.params), len(signature.results))
        values = (ctypes.c_uint32 * (4 * max(count, 1)))()
        trap = _POINTER()
        arguments = (
            ctypes.cast(self.store._context(), _POINTER),
            ctypes.cast(ctypes.pointer(function._func), _POINTER),
            ctypes.cast(values, _POINTER),
            _POINTER(count),
            _POINTER(ctypes.addressof(trap)),
        )

        def call(*parameters: float) -> int:
            if self._refusal:
                self.check_usable()
            pack(values, 0, *parameters)
            _running.instance = self
            try:
                if (error := _call_unchecked(*arguments)) or trap.value:
                    raise self._crash(error, trap)
            except BaseException as failure:
                self._refuse_after(failure)
                _take_trap(trap)
                raise
            result: int = values[0]
            return result

        watchdog.guard(call.__code__)
        return call

    def _fault(self, fault: int, _: int) -> None:
        cause = _no_more_memory() if fault == control.FAULT_SYSTEM_MEMORY else _FAULTS[fault]
        raise GameCrash(f"The game was stopped: {cause}.")

    def _crash(self, error_address: int | None, trap_slot: ctypes.c_void_p) -> GameCrash:
        if trap := _take_trap(trap_slot):
            cause = _describe(trap)
        else:
            pointer = ctypes.cast(error_address or 0, ctypes.POINTER(_ffi.wasmtime_error_t))
            cause = str(wasmtime.WasmtimeError._from_ptr(pointer))
        if self.memory.word(control.OVERDUE):
            cause = f"one frame has taken more than {watchdog.TIME_LIMIT} seconds"
        return GameCrash(f"The game was stopped: {cause}.")

    def _refuse_after(self, failure: BaseException) -> None:
        is_crash = isinstance(failure, GameCrash)
        reason = str(failure) if is_crash else "The game was interrupted in mid-frame."
        self._refusal = GameCrash(f"{reason} Reset it, or restore a snapshot, to go on.")
        self._map_memory()  # it may have grown without our hearing of it

    def allocate(self, data: bytes) -> int:
        """Copy bytes into a new block, for the engine to take over."""
        address = self.call["__wbindgen_malloc"](len(data), 1)
        self.memory.write(address, data)
        return address

    def snapshot(self) -> MemoryImage:
        end = self.call["list_live_memory"]()
        ranges = np.frombuffer(self.memory.bytes[control.REPLY : end], np.uint32).reshape(-1, 2)
        return self.images.make(self.memory.bytes, ranges.copy())

    def restore(self, image: MemoryImage) -> None:
        """The image must come from an instance that has loaded the same movie in the same way."""
        if isinstance(self._refusal, GameCrash):
            self._refusal = None
        self.check_usable()
        self.restores += 1
        try:
            self.call["reset_stack"]()
            parts, old_end = self.images.unpack(image), self.memory.word(control.HEAP_END)
            end = parts[-1][0] + len(parts[-1][1])
            self.call["reserve_pages"](end // control.PAGE)
            for start, data in parts:
                self.memory.write(start, data)
            if old_end - end > _SPARE_MEMORY:
                self.memory.release(end + _SPARE_MEMORY, old_end)
            for callback in self.after_restore:
                callback()
        except BaseException as failure:
            self._refuse_after(failure)
            raise

    def close(self) -> None:
        self._refusal = Error("This game has been closed. Load it again to go on.")
        self.memory.map(0, 0)
        self.call.clear()
        self.host_functions.clear()
        self.after_restore.clear()
        self.images = ImageKeeper()
        self.store.close()


def _take_trap(slot: ctypes.c_void_p) -> wasmtime.Trap | None:
    """Empty the place where wasmtime puts a call's trap, and take over what was there."""
    address, slot.value = slot.value, None
    if not address:
        return None
    return wasmtime.Trap._from_ptr(ctypes.cast(address, ctypes.POINTER(_ffi.wasm_trap_t)))


def _describe(trap: wasmtime.Trap) -> str:
    frames = trap.frames
    # Ruffle's own stack lies at the bottom of memory, so it overflows into an address out of
    # bounds.
    overflowed = trap.trap_code == wasmtime.TrapCode.MEMORY_OUT_OF_BOUNDS and len(frames) >= 20
    if overflowed or trap.trap_code == wasmtime.TrapCode.STACK_OVERFLOW:
        return "it recurses without end, or too deeply"
    where = frames[0].func_name if frames else "an unknown place"
    return f"the engine failed in {where} ({trap.message.strip().splitlines()[-1].strip()})"
