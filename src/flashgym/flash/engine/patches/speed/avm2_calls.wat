;; Calls between Ruffle and compiled code. A compiled method takes its frame, which is a part of
;; Ruffle's stack of values that starts with its receiver and arguments; its CallRecord; and the
;; number of arguments. It has no Activation: one is made whenever Ruffle has to do something for it.

(@define (@avm2) (i32.load offset=UpdateContext.avm2 (@get CHAIN+CallChain.context)))
(@define (@method_in %record) (i32.load offset=ClassBoundMethod.method (i32.load offset=CallRecord.bound_method %record)))
(@define (@reserve %bytes) (global.set 0 (local.tee $space (i32.sub (global.get 0) (i32.const %bytes)))))
(@define (@release %bytes) (global.set 0 (i32.add (local.get $space) (i32.const %bytes))))
(@define (@at %place) (i32.add (local.get $space) (i32.const %place)))

;; Ruffle has set up a call. Run the method's compiled code, or else interpret it.
(func $run_method (param $result i32) (param $activation i32) (param $method i32) (local $space i32)
  (if (i32.eq (@slot_of (local.get $method)) (i32.const NEW_METHOD))
    (then (call $assign_slot (local.get $method)) (call $charge (local.get $method) (i32.const 0))))
  (if (@is (i32.load offset=Avm2Activation.stack_data (local.get $activation)) Avm2Value.Object)
    (then (if (i32.ne (i32.const Status.REFUSED)
        (call $run_compiled (local.get $result) (local.get $activation) (local.get $method) (@slot_of (local.get $method))))
      (then (return)))))
  ;; Compiled calls take less of Ruffle's own stack. From here on that makes no difference, so the
  ;; depth at which a game overflows it does not depend on what has been compiled.
  (local.set $space (global.get 0))
  (if (i32.and (i32.ge_u (@call_depth (@avm2_of (local.get $activation))) (i32.const MAX_DEPTH))
               (i32.gt_u (local.get $space) (i32.const Statics.STACK_TOP-MAX_DEPTH*STACK_A_CALL)))
    (then (global.set 0 (i32.const Statics.STACK_TOP-MAX_DEPTH*STACK_A_CALL))))
  (call $interpret_rest (local.get $result) (local.get $activation) (local.get $method) (i32.const 0) (i32.const InterpreterMode.CALL))
  (global.set 0 (local.get $space)))

;; Interpret a method to its end, but for long loops, which compiled code takes over in the middle.
(func $interpret_rest (param $result i32) (param $activation i32) (param $method i32) (param $index i32) (param $mode i32)
  (local $position i32) (local $status i32)
  (loop $again
    (local.set $index (call $interpret (local.get $result) (local.get $activation) (local.get $method) (local.get $index) (local.get $mode)))
    (if (i32.lt_s (local.get $index) (i32.const 0))
      (then (return_call $charge (local.get $method) (i32.xor (local.get $index) (i32.const -1)))))
    (local.set $mode (i32.const InterpreterMode.RESUME))
    (br_if $again (i32.eqz (call $link_loop (local.get $method) (i32.or (local.get $index)
      (i32.shl (i32.load offset=Avm2Activation.stack_pointer (local.get $activation)) (i32.const Position.height))))))
    (local.set $status (call $run_compiled (local.get $result) (local.get $activation) (local.get $method) (i32.const LOOP_SLOT)))
    (br_if $again (i32.eq (local.get $status) (i32.const Status.REFUSED)))
    (if (i32.eq (local.get $status) (i32.const Status.CONTINUE)) (then
      (local.set $index (@index_in (local.tee $position (@get LOOP_LEFT_AT))))
      (i32.store offset=Avm2Activation.stack_pointer (local.get $activation) (@height_in (local.get $position)))
      (br $again)))))

(@define (@avm2_of %activation) (i32.load offset=UpdateContext.avm2 (i32.load offset=Avm2Activation.context %activation)))
(@define (@call_depth %avm2) (i32.load offset=CallStack.stack+Vec.len (i32.load offset=Avm2.call_stack %avm2)))

;; Run the code in a slot on an Activation's frame, and return its Status.
(func $run_compiled (param $result i32) (param $activation i32) (param $method i32) (param $slot i32) (result i32)
  (local $avm2 i32) (local $depth i32) (local $space i32) (local $status i32) (local $values i32) (local $used i32) (local $frame i32) (local $record i32)
  (local.set $depth (@call_depth (local.tee $avm2 (@avm2_of (local.get $activation)))))
  (local.set $values (i32.load offset=Avm2.stack (local.get $avm2)))
  (local.set $used (i32.load offset=StackData.stack_pointer (local.get $values)))
  (local.set $frame (i32.load offset=Avm2Activation.stack_data (local.get $activation)))
  (block $leave
    (@need (i32.lt_u (local.get $depth) (i32.const MAX_DEPTH)))
    (@need (i32.lt_u (i32.add (local.get $used) (i32.const MAX_DEPTH*MAX_FRAME_VALUES)) (i32.load offset=StackData.stack+Slice.len (local.get $values))))
    (br_if $leave (@get SCRIPTS_FORBIDDEN))
    (@reserve ClassBoundMethod.SIZE+VECTOR)
    (i32.store offset=ClassBoundMethod.method (local.get $space) (local.get $method))
    (i32.store offset=ClassBoundMethod.super_class_obj (local.get $space) (i32.load offset=Avm2Activation.bound_superclass_object (local.get $activation)))
    (i32.store offset=ClassBoundMethod.domain (local.get $space) (i32.load offset=Avm2Activation.outer_domain (local.get $activation)))
    (i32.store offset=ClassBoundMethod.scopes (local.get $space) (i32.load offset=Avm2Activation.outer_scopes (local.get $activation)))
    (call $copy_chain (@at ClassBoundMethod.SIZE) (i32.const CHAIN))
    (@set CHAIN+CallChain.context (i32.load offset=Avm2Activation.context (local.get $activation)))
    (@set CHAIN+CallChain.default_xml_namespace (i32.load offset=Avm2Activation.default_xml_namespace (local.get $activation)))
    (@set CHAIN+CallChain.first_record (local.tee $record (i32.add (i32.const CALL_RECORDS) (i32.mul (local.get $depth) (i32.const CallRecord.SIZE)))))
    (i32.store offset=CallRecord.bound_method (local.get $record) (local.get $space))
    (i32.store offset=CallRecord.scope_depth (local.get $record) (i32.load offset=Avm2Activation.scope_depth (local.get $activation)))
    (local.set $status (call_indirect (param i32 i32 i32) (result i32)
      (local.get $frame) (local.get $record) (i32.const PREPARED) (i32.add (@table $refuse) (local.get $slot))))
    (call $copy_chain (i32.const CHAIN) (@at ClassBoundMethod.SIZE))
    (@release ClassBoundMethod.SIZE+VECTOR)
    (br_if $leave (i32.eq (local.get $status) (i32.const Status.REFUSED)))
    (i32.store offset=StackData.stack_pointer (local.get $values) (local.get $used))
    (i32.store offset=CallStack.stack+Vec.len (i32.load offset=Avm2.call_stack (local.get $avm2)) (local.get $depth))
    (call $count_jumps (i32.const 0))
    (if (i32.eq (local.get $status) (i32.const Status.FINISHED))
      (then (@copy_value (local.get $result) (local.get $frame)))
      (else (@put (local.get $result) Avm2Value.ABSENT (local.get $status))))
    (return (local.get $status)))
  (i32.const Status.REFUSED))

(@define (@copy_word %field) (i32.store offset=%field (local.get $to) (i32.load offset=%field (local.get $from))))
(func $copy_chain (param $to i32) (param $from i32)
  (@copy_word CallChain.context) (@copy_word CallChain.default_xml_namespace) (@copy_word CallChain.first_record))

;; Count jumps and calls as Ruffle's interpreter would have, towards the limit on a frame's scripts.
(func $count_jumps (export "count_jumps") (param $jumps i32)
  (local.set $jumps (i32.add (i32.add (local.get $jumps) (@get PENDING_JUMPS)) (i32.load offset=Player.actions_since_timeout_check (@get PLAYER))))
  (@set PENDING_JUMPS (i32.const 0))
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.rem_u (local.get $jumps) (i32.const Avm2.CHECK_INTERVAL)))
  (@set SCRIPT_CHECKS (i32.add (@get SCRIPT_CHECKS) (i32.div_u (local.get $jumps) (i32.const Avm2.CHECK_INTERVAL))))
  (if (i32.gt_u (@get SCRIPT_CHECKS) (i32.const SCRIPT_CHECK_LIMIT)) (then (call $fail (i32.const FAULT_ENDLESS_SCRIPT))))
  (if (i32.atomic.load (i32.const OVERDUE)) (then unreachable)))

;; Bring Ruffle's stacks up to date: its calls up to a record, and its values up to an address.
;; Then fill in an Activation for that record, with no values, on behalf of the method in $caller.
(func $activate (param $activation i32) (param $record i32) (param $caller i32) (param $end i32)
  (local $avm2 i32) (local $calls i32) (local $depth i32) (local $from i32) (local $to i32)
  (local.set $calls (i32.add (i32.load offset=Avm2.call_stack (local.tee $avm2 (@avm2))) (i32.const CallStack.stack)))
  (local.set $depth (i32.div_u (i32.sub (local.get $record) (i32.const CALL_RECORDS)) (i32.const CallRecord.SIZE)))
  (loop $grow (if (i32.gt_u (local.get $depth) (i32.load offset=Vec.capacity (local.get $calls)))
    (then (call $"<RawVec<Rc<RefCell<Buffer>>>>::grow_one" (local.get $calls)) (br $grow))))
  (i32.store offset=Vec.len (local.get $calls) (local.get $depth))
  (local.set $to (i32.add (i32.load offset=Vec.ptr (local.get $calls)) (i32.shl (local.get $depth) (i32.const 2))))
  (local.set $from (local.get $record))
  (loop $calls (if (i32.gt_u (local.get $from) (@get CHAIN+CallChain.first_record)) (then
    (i32.store (local.tee $to (i32.sub (local.get $to) (i32.const WORD))) (@method_in (local.get $from)))
    (@add $from -CallRecord.SIZE) (br $calls))))
  (local.set $to (i32.load offset=Avm2.stack (local.get $avm2)))
  (i32.store offset=StackData.stack_pointer (local.get $to)
    (i32.shr_u (i32.sub (local.get $end) (i32.load offset=StackData.stack+Slice.ptr (local.get $to))) (i32.const VALUE_SHIFT)))

  (local.set $from (i32.load offset=CallRecord.bound_method (local.get $record)))
  (local.set $to (local.get $activation))
  (i32.store offset=Avm2Activation.outer_domain (local.get $to) (i32.load offset=ClassBoundMethod.domain (local.get $from)))
  (i32.store offset=Avm2Activation.outer_scopes (local.get $to) (i32.load offset=ClassBoundMethod.scopes (local.get $from)))
  (i32.store offset=Avm2Activation.bound_superclass_object (local.get $to) (i32.load offset=ClassBoundMethod.super_class_obj (local.get $from)))
  (i32.store offset=Avm2Activation.stack_data (local.get $to) (local.get $end))
  (i32.store offset=Avm2Activation.stack_len (local.get $to) (i32.const 0))
  (i32.store offset=Avm2Activation.stack_pointer (local.get $to) (i32.const 0))
  (i32.store offset=Avm2Activation.num_locals (local.get $to) (i32.const 0))
  (i32.store offset=Avm2Activation.context (local.get $to) (@get CHAIN+CallChain.context))
  (i32.store offset=Avm2Activation.caller_domain (local.get $to)
    (i32.load offset=ClassBoundMethod.domain (i32.load offset=CallRecord.bound_method (local.get $caller))))
  (i32.store offset=Avm2Activation.caller_movie (local.get $to)
    (i32.load offset=TranslationUnitData.movie (i32.load offset=MethodData.txunit (@method_in (local.get $caller)))))
  (i32.store offset=Avm2Activation.scope_depth (local.get $to) (i32.load offset=Avm2.scope_stack+Vec.len (local.get $avm2)))
  (i32.store offset=Avm2Activation.default_xml_namespace (local.get $to) (@get CHAIN+CallChain.default_xml_namespace))
  (i32.store8 offset=Avm2Activation.is_interpreter (local.get $to) (i32.const 0)))

;; The result is at the start of $space. Put it at the start of $frame, and return the Status.
(@define (@finish %frame %bytes)
  (@release %bytes)
  (if (@is (local.get $space) Avm2Value.ABSENT) (then (return (i32.load offset=Avm2Result.error (local.get $space)))))
  (@copy_value %frame (local.get $space))
  (i32.const Status.FINISHED))

(@define (@index_in %position) (i32.and %position (i32.const Position.INDEX_MASK)))
(@define (@height_in %position) (i32.and (i32.shr_u %position (i32.const Position.height)) (i32.const Position.HEIGHT_MASK)))
(func $step (export "step") (param i32 i32 i32) (result i32)
  (return_call $hand_to_ruffle (local.get 0) (local.get 1) (local.get 2) (i32.const InterpreterMode.STEP)))

;; A guess of the compiler's was wrong. Ruffle runs the rest of the method, and so notes why.
(func $resume (export "resume") (param $frame i32) (param $record i32) (param $position i32) (result i32)
  (drop (call $leave_loop (local.get $frame) (local.get $record) (local.get $position)))
  (return_call $hand_to_ruffle (local.get $frame) (local.get $record) (local.get $position) (i32.const InterpreterMode.RESUME)))

;; Likewise where the interpreter is the caller, and only has to be told where to go on.
(func $leave_loop (export "leave_loop") (param $frame i32) (param $record i32) (param $position i32) (result i32) (local $op i32)
  (if (local.tee $op (i32.shr_u (local.get $position) (i32.const Position.failed_guard))) (then
    (local.set $op (@nth (@code_of (@method_in (local.get $record))) (i32.add (@index_in (local.get $position)) (i32.sub (local.get $op) (i32.const 1)))))
    (i32.store8 offset=Feedback.top (local.get $op) (i32.or (i32.load8_u offset=Feedback.top (local.get $op)) (i32.const Feedback.GUARD_FAILED)))))
  (@set LOOP_LEFT_AT (local.get $position))
  (i32.const Status.CONTINUE))

(func $hand_to_ruffle (param $frame i32) (param $record i32) (param $position i32) (param $mode i32) (result i32)
  (local $space i32) (local $method i32) (local $body i32) (local $size i32) (local $next i32)
  (@reserve AvmValue.SIZE+4*VECTOR)
  (local.set $body (@body_of (local.tee $method (@method_in (local.get $record)))))
  (local.set $size (i32.add (i32.load offset=MethodBody.num_locals (local.get $body)) (i32.load offset=MethodBody.max_stack (local.get $body))))
  (call $activate (@at AvmValue.SIZE) (local.get $record) (local.get $record) (@nth (local.get $frame) (local.get $size)))
  (i32.store offset=AvmValue.SIZE+Avm2Activation.stack_data (local.get $space) (local.get $frame))
  (i32.store offset=AvmValue.SIZE+Avm2Activation.stack_len (local.get $space) (local.get $size))
  (i32.store offset=AvmValue.SIZE+Avm2Activation.stack_pointer (local.get $space) (@height_in (local.get $position)))
  (i32.store offset=AvmValue.SIZE+Avm2Activation.num_locals (local.get $space) (i32.load offset=MethodBody.num_locals (local.get $body)))
  (if (i32.and (i32.shr_u (local.get $position) (i32.const Position.has_scopes)) (i32.const 1))
    (then (i32.store offset=AvmValue.SIZE+Avm2Activation.scope_depth (local.get $space) (i32.load offset=CallRecord.scope_depth (local.get $record)))))
  (local.set $next (@index_in (local.get $position)))
  (if (i32.eq (local.get $mode) (i32.const InterpreterMode.STEP)) (then
    (local.set $next (call $interpret (local.get $space) (@at AvmValue.SIZE) (local.get $method) (local.get $next) (local.get $mode)))
    (if (i32.eq (local.get $next) (i32.add (@index_in (local.get $position)) (i32.const 1)))
      (then (if (i32.eqz (call $is_handler (local.get $method) (local.get $next)))
        (then (@release AvmValue.SIZE+4*VECTOR) (return (i32.const Status.CONTINUE))))))))
  (if (i32.ge_s (local.get $next) (i32.const 0)) ;; after a step, this means that an exception has been caught
    (then (call $interpret_rest (local.get $space) (@at AvmValue.SIZE) (local.get $method) (local.get $next) (i32.const InterpreterMode.RESUME))))
  (@finish (local.get $frame) AvmValue.SIZE+4*VECTOR))

(func $is_handler (param $method i32) (param $index i32) (result i32) (local $left i32)
  (local.set $left (i32.load offset=MethodData.exceptions+Vec.len (local.get $method)))
  (loop $next (if (local.get $left) (then
    (@add $left -1)
    (br_if $next (i32.ne (local.get $index) (i32.load offset=Avm2Exception.target_offset
      (i32.add (i32.load offset=MethodData.exceptions+Vec.ptr (local.get $method)) (i32.mul (local.get $left) (i32.const Avm2Exception.SIZE))))))
    (return (i32.const 1)))))
  (i32.const 0))

;; A call from compiled code has not ended with a result. The callee's record follows the caller's.
(func $finish_call (export "finish_call")
  (param $frame i32) (param $record i32) (param $position i32) (param $count i32) (param $status i32) (result i32)
  (if (i32.eq (local.get $status) (i32.const Status.REFUSED)) (then
    (local.set $status (call $call_native
      (@nth (local.get $frame) (i32.sub (@height_in (local.get $position)) (i32.add (local.get $count) (i32.const 1))))
      (i32.add (local.get $record) (i32.const CallRecord.SIZE)) (local.get $count)))))
  (if (i32.eq (local.get $status) (i32.const Status.REFUSED))
    (then (return_call $step (local.get $frame) (local.get $record) (local.get $position))))
  (select (i32.const Status.CONTINUE) (local.get $status) (i32.eq (local.get $status) (i32.const Status.FINISHED))))

;; Ruffle copies a native method's arguments to the heap. Here they stay where they are.
(func $call_native (param $frame i32) (param $record i32) (param $count i32) (result i32)
  (local $method i32) (local $parameters i32) (local $index i32) (local $space i32)
  (local.set $method (@method_in (local.get $record)))
  (block $leave
    (@need (i32.load8_u offset=MethodData.is_native (local.get $method)))
    (if (i32.and (i32.eq (i32.load offset=MethodData.native_method (local.get $method)) (i32.const NativeMethod.array_length))
                 (i32.and (i32.eq (@word (local.get $frame)) (i32.const Avm2Object.ArrayObject)) (i32.eqz (local.get $count))))
      (then ;; the commonest by far
        (@need (i32.ge_s (local.tee $index (i32.load offset=ArrayObjectData.length (i32.load offset=AvmValue.object (local.get $frame)))) (i32.const 0)))
        (@put (local.get $frame) Avm2Value.Integer (local.get $index))
        (return (i32.const Status.FINISHED))))
    (@need (i32.ne (i32.load offset=MethodData.resolved_info (local.get $method)) (i32.const NONE)))
    (local.set $parameters (i32.load offset=MethodData.param_config+Slice.len (local.get $method)))
    (if (i32.gt_u (local.get $count) (local.get $parameters))
      (then (@need (i32.and (@flags_of (local.get $method)) (i32.const AbcMethod.VARIADIC))))
      (else (@need (call $add_defaults (local.get $frame) (local.get $record) (local.get $count))) (local.set $count (local.get $parameters))))
    (loop $next (if (i32.lt_u (local.get $index) (local.get $parameters)) (then
      (@need (call $coerce (@nth (local.get $frame) (i32.add (local.get $index) (i32.const 1)))
        (i32.load offset=ResolvedParamConfig.param_type (@parameter (local.get $method) (local.get $index)))))
      (@add $index 1) (br $next))))
    (@reserve AvmValue.SIZE+5*VECTOR)
    (call $activate (@at AvmValue.SIZE+VECTOR) (local.get $record) (i32.sub (local.get $record) (i32.const CallRecord.SIZE))
      (@nth (local.get $frame) (i32.add (local.get $count) (i32.const 1))))
    (i32.store offset=AvmValue.SIZE+FunctionArgs.tag (local.get $space) (i32.const FunctionArgs.AsArgs))
    (i32.store offset=AvmValue.SIZE+FunctionArgs.slice+Slice.ptr (local.get $space) (i32.add (local.get $frame) (i32.const AvmValue.SIZE)))
    (i32.store offset=AvmValue.SIZE+FunctionArgs.slice+Slice.len (local.get $space) (local.get $count))
    (call_indirect (param i32 i32 i32 i32) (local.get $space) (@at AvmValue.SIZE+VECTOR) (local.get $frame) (@at AvmValue.SIZE)
      (i32.load offset=MethodData.native_method (local.get $method)))
    (return (@finish (local.get $frame) AvmValue.SIZE+5*VECTOR)))
  (i32.const Status.REFUSED))

(@define (@parameter %method %index)
  (i32.add (i32.load offset=MethodData.param_config %method) (i32.mul %index (i32.const ResolvedParamConfig.SIZE))))

;; Put the default values of the missing arguments into a frame. False if that is not enough.
(func $add_defaults (export "add_defaults") (param $frame i32) (param $record i32) (param $count i32) (result i32)
  (local $method i32) (local $from i32) (local $to i32)
  (local.set $method (@method_in (local.get $record)))
  (block $leave (loop $next
    (@need (i32.lt_u (local.get $count) (i32.load offset=MethodData.param_config+Slice.len (local.get $method))))
    (br_if $leave (@is (@parameter (local.get $method) (local.get $count)) Avm2Value.ABSENT))
    (@move (@nth (local.get $frame) (i32.add (local.get $count) (i32.const 1))) (@parameter (local.get $method) (local.get $count)))
    (@add $count 1) (br $next)))
  (i32.eq (local.get $count) (i32.load offset=MethodData.param_config+Slice.len (local.get $method))))
