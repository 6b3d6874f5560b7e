"""Translate a method into a WebAssembly module with one function.

The code guesses that each instruction meets the types that the interpreter has seen there, and
leaves the method to the interpreter when it does not. Blocks are compiled again until the types
that reach them are settled.
"""

import heapq
from dataclasses import dataclass

from flashgym.flash.compiler import conversions, effects, flow
from flashgym.flash.compiler.frame import FRAME, RECORD, CallFrame, State, Unusual
from flashgym.flash.compiler.method import JUMPS, Instruction, Method, Uncompilable
from flashgym.flash.compiler.operations import BOUND_METHOD, Operations
from flashgym.flash.compiler.values import (
    ANY,
    INT,
    OBJECT,
    UNDEFINED,
    UNDEFINED_VALUE,
    i32,
    load,
    rarely,
)
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.avm2 import (
    Avm2,
    ClassBoundMethod,
    MethodData,
    ResolvedParamConfig,
)
from flashgym.flash.engine.layout.compiled import (
    MAX_DEPTH,
    PREPARED,
    CallChain,
    CallRecord,
    Status,
)
from flashgym.flash.engine.layout.player import UpdateContext
from flashgym.flash.engine.layout.rust import AvmValue, Vec

HELPERS = {
    "step": "(param i32 i32 i32) (result i32)",
    "resume": "(param i32 i32 i32) (result i32)",
    "leave_loop": "(param i32 i32 i32) (result i32)",
    "finish_call": "(param i32 i32 i32 i32 i32) (result i32)",
    "count_jumps": "(param i32)",
    "add_defaults": "(param i32 i32 i32) (result i32)",
    "is_instance": "(param i32 i32) (result i32)",
    "coerce": "(param i32 i32) (result i32)",
    "coerce_for_slot": "(param i32 i32 i32) (result i32)",
    "member_index": "(param i32 i32 i32 i32) (result i32)",
    "same_text": "(param i32 i32) (result i32)",
    "call_math": "(param f64 f64 i32 i32) (result f64)",
    "remainder": "(param f64 f64) (result f64)",
}
"""The functions of the patches that compiled code imports, with their types."""

_ENDS = {"ReturnValue", "ReturnVoid", "Throw"}
_MOST_PASSES = 12  # over a method's code, on average, before its types are settled
_METHOD = load(ClassBoundMethod.method, BOUND_METHOD)
_AVM2 = load(UpdateContext.avm2, load(control.CHAIN + CallChain.context, i32(0)))
_JUMPS, _PENDING = "(local.get $jumps)", i32(control.PENDING_JUMPS)
_IS_CHECK_DUE = f"(i32.ge_u {_JUMPS} {i32(Avm2.CHECK_INTERVAL)})"


@dataclass
class _Block:
    code: str
    successors: list[int]
    state: State  # at its end


def _let_ruffle_run(frame: CallFrame, instruction: Instruction) -> None:
    pops, result = effects.stack_effect(instruction)
    frame.flush()
    step = f"(call $step {FRAME} {RECORD} {i32(frame.position())})"
    frame.emit(f"(br_if $leave (local.tee $status {step}))")
    for _ in range(pops):
        frame.pop()
    if result:
        frame.push(frame.home(frame.height, result))
    for place, types in effects.changed_locals(instruction).items():
        frame.locals[place] = types


def _compile_instruction(frame: CallFrame, instruction: Instruction) -> None:
    """Use the first way that works: guessing, checking and falling back on Ruffle, or Ruffle."""
    if operation := getattr(Operations, instruction.name, None):
        has_guessed_right = instruction.top_types and not instruction.has_failed
        if has_guessed_right or not effects.can_fall_back(instruction):
            with frame.attempt():
                operation(Operations(frame))
                return
        frame.checkpoint()
        before = list(frame.locals), list(frame.stack)
        with frame.attempt():
            frame.emit("block $done block $slow")
            with frame.falling_back_to("$slow"):
                operation(Operations(frame))
            frame.flush()
            frame.emit("(br $done) end")
            frame.locals, frame.stack = before
            _let_ruffle_run(frame, instruction)
            frame.emit("end")
            return
    _let_ruffle_run(frame, instruction)


def _compile_jump(frame: CallFrame, instruction: Instruction) -> list[int]:
    """End a block with a jump, and return where it may go."""
    name, targets = instruction.name, [*instruction.targets]
    value = ""
    if name == "PopJump":
        frame.pop()
    elif name == "LookupSwitch":
        try:
            value = frame.temporary("i32", frame.restrict(frame.pop(), INT).word())
        except Unusual:
            raise Uncompilable("it switches on what is not an int") from None
    elif name != "Jump":
        value = conversions.to_boolean(frame, frame.pop_as(ANY))
        targets.insert(name == "IfTrue", frame.index + 1)  # the first is for true
        if frame.index + 1 == len(frame.method.code):
            raise Uncompilable("its code runs off the end")
    frame.flush()
    frame.emit(f"(local.set $jumps (i32.add {_JUMPS} (i32.const 1)))")
    labels = [f"$block_{target}" for target in targets]
    if name == "LookupSwitch":
        frame.emit(f"(br_table {' '.join(labels)} {value})")
    else:
        frame.emit(f"(br_if {labels[0]} {value})" * bool(value) + f"(br {labels[-1]})")
    return targets


class _Translation:
    def __init__(self, method: Method) -> None:
        self._method, self._has_scopes = method, method.has_scopes
        self._first = method.entry[0] if method.entry else 0
        self._starts = {self._first, *(target for each in method.code for target in each.targets)}
        # A method that has never run is compiled whole. Of any other, only what has run is.
        self._is_whole = not any(each.top_types for each in method.code)
        self._temporaries: set[tuple[str, str]] = set()
        self._work = 0

    def _prologue(self) -> CallFrame:
        """Check and coerce the arguments. If that would need Ruffle, refuse the call."""
        method, count = self._method, len(self._method.parameters)
        if method.entry:
            return CallFrame(method, self._has_scopes, (ANY,) * method.entry[1], self._first)
        given = 1 + count + method.is_variadic
        state = (OBJECT, *[ANY] * (given - 1), *[UNDEFINED] * (method.num_locals - given))
        frame = CallFrame(method, self._has_scopes, state, 0)
        with frame.falling_back_to("$refuse"):
            last_record = control.CALL_RECORDS + MAX_DEPTH * CallRecord.SIZE
            frame.guard(f"(i32.lt_u {RECORD} {i32(last_record)})")
            is_prepared = f"(i32.eq (local.get $count) {i32(PREPARED)})"
            if method.is_variadic:
                frame.guard(is_prepared)
            else:
                defaults = f"(call $add_defaults {FRAME} {RECORD} (local.get $count))"
                refuse = f"(br_if $refuse (i32.eqz {defaults}))"
                is_odd = f"(i32.ne (local.get $count) {i32(count)})"
                frame.emit(rarely(is_odd, f"(if (i32.eqz {is_prepared}) (then {refuse}))"))
            for place, builtin in enumerate(method.parameters, 1):
                field = (place - 1) * ResolvedParamConfig.SIZE + ResolvedParamConfig.param_type
                class_address = load(field, load(MethodData.param_config, _METHOD))
                value = frame.restrict(frame.local(place), conversions.accepted_types(builtin))
                if (coerced := conversions.coerce(frame, value, builtin, class_address)) != value:
                    frame.set_local(place, coerced)
                    frame.checkpoint()
        for place in range(given, method.num_locals):
            frame.emit(UNDEFINED_VALUE.store(FRAME, place * AvmValue.SIZE))
        self._temporaries |= frame.temporaries
        return frame

    def _compile_block(self, start: int, state: State) -> _Block:
        code = self._method.code
        frame, successors = CallFrame(self._method, self._has_scopes, state, start), list[int]()
        for index in range(start, len(code)):
            instruction = code[index]
            if index > start and index in self._starts:
                frame.flush()
                frame.emit(f"(br $block_{index})")
                successors = [index]
                break
            frame.begin(index, instruction)
            if not (instruction.top_types or self._is_whole):
                frame.leave_to_interpreter()
                break
            if instruction.name in JUMPS:
                successors = _compile_jump(frame, instruction)
                break
            _compile_instruction(frame, instruction)
            if instruction.name in _ENDS:
                frame.emit("(unreachable)")
                break
        else:
            raise Uncompilable("its code runs off the end")
        self._work += index - start + 1
        if self._work > _MOST_PASSES * len(code):
            raise Uncompilable("its types take too long to settle")
        self._temporaries |= frame.temporaries
        return _Block("\n".join(frame.code), successors, frame.state)

    def _compile_blocks(self, state: State) -> dict[int, _Block]:
        states, blocks, pending = {self._first: state}, {}, [self._first]
        while pending:
            start = heapq.heappop(pending)
            block = blocks[start] = self._compile_block(start, states[start])
            for successor in block.successors:
                known = states.get(successor, block.state)
                if len(known) != len(block.state):
                    raise Uncompilable("its stack has two heights at one place")
                merged = tuple(map(int.__or__, known, block.state))
                if merged != states.get(successor):
                    states[successor] = merged
                    if successor not in pending:
                        heapq.heappush(pending, successor)
        return blocks

    def _body(self, state: State) -> str:
        blocks = {start: each.code for start, each in self._compile_blocks(state).items()}
        check = rarely(_IS_CHECK_DUE, f"(call $count_jumps {_JUMPS}) (local.set $jumps {i32(0)})")
        return flow.structure(blocks, self._first, check)

    def module(self, name: str) -> str:
        prologue = self._prologue()
        body = self._body(prologue.state)
        # Code that takes over in a loop goes back to the interpreter, which sees to the scopes.
        way_out = "$leave_loop" if self._method.entry else "$resume"
        owns_scopes = self._has_scopes and not self._method.entry
        scopes = Avm2.scope_stack + Vec.len
        keep_scopes = f"(i32.store offset={CallRecord.scope_depth} {RECORD} {load(scopes, _AVM2)})"
        drop_scopes = f"(i32.store offset={scopes} {_AVM2} {load(CallRecord.scope_depth, RECORD)})"
        find_code = f"(local.set $code {load(MethodData.parsed_code + Vec.ptr, _METHOD)})"
        imports = (f'(import "" "" (func ${each} {kind}))' for each, kind in HELPERS.items())
        return f"""(module
            (type $method (func (param i32 i32 i32) (result i32)))
            (import "" "" (memory 0)) (import "" "" (table 0 funcref))
            (import "" "" (global $first_slot i32))
            {" ".join(imports)}
            (func ${name} (export "method") (type $method)
                (param $frame i32) (param $record i32) (param $count i32) (result i32)
                (local $code i32) (local $status i32) (local $jumps i32) (local $next i32)
                {" ".join(f"(local {each} {kind})" for each, kind in sorted(self._temporaries))}
                block $refuse
                    {" ".join(prologue.code)}
                    {find_code * ("$code" in body)} {keep_scopes * owns_scopes}
                    (local.set $jumps {i32(not self._method.entry)})
                    block $leave
                        {FRAME} {RECORD}
                        block $resume (result i32) {body} unreachable end
                        (local.set $status (call {way_out}))
                    end
                    {drop_scopes * owns_scopes}
                    (local.set $jumps (i32.add (i32.load {_PENDING}) {_JUMPS}))
                    (i32.store {_PENDING} {_JUMPS})
                    {rarely(_IS_CHECK_DUE, "(call $count_jumps (i32.const 0))")}
                    (return (local.get $status))
                end
                {i32(Status.REFUSED)}))"""


def translate(method: Method, name: str = "method") -> str:
    """Return the text of a method's module. Raise `Uncompilable` if it cannot have one."""
    return _Translation(method).module(name)
