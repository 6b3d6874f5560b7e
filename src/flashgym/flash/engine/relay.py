"""The native function through which wasmtime calls Python.

wasmtime takes a callback's result for a pointer to a trap. When a ctypes callback raises, its
result is undefined, and no `try` can prevent that: Ctrl-C is raised as the function is entered.
So the callback reports success through a flag, and this relay traps unless the flag is set.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
from llvmlite import ir
from wasmtime import _ffi

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_size_t, ctypes.POINTER(ctypes.c_bool))
_WORD, _FLAG = ir.IntType(64), ir.IntType(8)


class Relay:
    """`address` is a wasmtime callback, valid while this object lives. It runs
    `callback(environment, address_of_values, succeeded)`, which ends with `succeeded[0] = True`."""

    def __init__(self, callback: Callable[[int, int, Any], None]) -> None:
        self._callback = _Callback(callback)
        module = ir.Module()
        relay = ir.Function(module, ir.FunctionType(_WORD, [_WORD] * 4), "relay")
        environment, _caller, values, _count = relay.args
        code = ir.IRBuilder(relay.append_basic_block())

        def call(function: Any, result: ir.Type, *arguments: ir.Value) -> ir.Value:
            signature = ir.FunctionType(result, [each.type for each in arguments])
            address = _WORD(ctypes.cast(function, ctypes.c_void_p).value)
            return code.call(code.inttoptr(address, signature.as_pointer()), arguments)

        succeeded = code.alloca(_FLAG)
        code.store(_FLAG(0), succeeded)
        call(self._callback, ir.VoidType(), environment, values, succeeded)
        with code.if_then(code.icmp_unsigned("!=", code.load(succeeded), _FLAG(0))):
            code.ret(_WORD(0))
        empty_message = succeeded, _WORD(0)
        code.ret(call(_ffi.dll.wasmtime_trap_new, _WORD, *empty_message))

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        self._compiler = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), target)
        self._compiler.finalize_object()
        self.address: int = self._compiler.get_function_address("relay")
