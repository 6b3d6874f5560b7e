;; Ruffle takes as long to call a method as to run thirty instructions. So $run_simple_instructions
;; calls methods itself, speculatively, and notes each store that they make. If one comes to anything
;; that is not simple, all is undone and Ruffle makes the outermost call as if nothing had happened.
;; A method that fails too often is no longer tried. A game cannot tell which way a call went.
;;
;; $call is the record of the innermost speculative call, or 0.

;; Coerce a value in place, where no script has a say and nothing is allocated.
(@define (@coerce %value %class)
  (block $coerced
    (br_if $coerced (i32.eqz (local.tee $from %class)))
    (local.set $to (i32.load8_u offset=ClassData.builtin_type (local.get $from)))
    (if (i32.le_u (local.get $to) (i32.const BuiltinType.Number)) (then
      (@need (@is_numeric %value))
      (if (i32.eq (local.get $to) (i32.const BuiltinType.Number))
        (then (@put_number %value (@number %value)))
        (else (if (i32.eq (local.get $to) (i32.const BuiltinType.Int))
          (then (@put %value Avm2Value.Integer (@truncated %value)))
          (else (@need (i32.and (@is %value Avm2Value.Integer) (i32.ge_s (@word %value) (i32.const 0))))))))
      (br $coerced)))
    (if (i32.eq (local.get $to) (i32.const BuiltinType.Boolean)) (then (@need (@is %value Avm2Value.Bool)) (br $coerced)))
    (@need (i32.ne (local.get $to) (i32.const BuiltinType.Void)))
    (br_if $coerced (@is %value Avm2Value.Null))
    (if (i32.eq (local.get $to) (i32.const BuiltinType.String)) (then (@need (@is %value Avm2Value.String)) (br $coerced)))
    (if (i32.eq (local.get $to) (i32.const BuiltinType.Object)) (then (@need (i32.load8_u %value)) (br $coerced)))
    (@need (@is %value Avm2Value.Object))
    (local.set $to (i32.load offset=ScriptObjectData.instance_class (@object %value)))
    (loop $upwards
      (br_if $coerced (i32.eq (local.get $to) (local.get $from)))
      (br_if $upwards (local.tee $to (i32.load offset=ClassData.super_class (local.get $to)))))
    (br $leave)))

;; The count lies in padding, which starts with any value: hence the mark in its upper byte.
(@define (@strikes %method)
  (select (local.tee $from (i32.xor (i32.load16_u offset=MethodData.padding %method) (i32.const STRIKES_MARK)))
    (i32.const 0) (i32.lt_u (local.get $from) (i32.const 256))))
(@define (@set_strikes %method %count)
  (i32.store16 offset=MethodData.padding %method (i32.or %count (i32.const STRIKES_MARK))))
(@define (@argument_count) (i32.load offset=Op.second_operand (local.get $op)))
(@define (@value_stack)
  (i32.load offset=Avm2.stack (i32.load offset=UpdateContext.avm2 (i32.load offset=Avm2Activation.context (local.get $frame)))))

(@define (@call_method)
  (local.set $place (i32.sub (@top) (i32.shl (@argument_count) (i32.const VALUE_SHIFT)))) ;; of the receiver
  (@need (@is (local.get $place) Avm2Value.Object))
  (local.set $entry (i32.load offset=ScriptObjectData.vtable (@object (local.get $place))))
  (@need (i32.lt_u (@operand) (i32.load offset=VTableData.method_table+Slice.len (local.get $entry))))
  (local.set $entry (@nth (i32.load offset=VTableData.method_table (local.get $entry)) (@operand)))
  (local.set $method (i32.load offset=ClassBoundMethod.method (local.get $entry)))
  (br_if $leave (i32.load8_u offset=MethodData.is_native (local.get $method)))
  (@need (i32.lt_u (@strikes (local.get $method)) (i32.const MAX_STRIKES)))
  (@need (i32.ne (i32.load offset=MethodData.parsed_code (local.get $method)) (i32.const NONE))) ;; verified
  (@need (i32.le_u (@argument_count) (i32.load offset=MethodData.param_config+Slice.len (local.get $method))))
  (@need (i32.lt_u (local.get $jumps) (i32.const Avm2.CHECK_INTERVAL)))
  (local.set $from (i32.load offset=MethodData.abc (local.get $method)))
  (br_if $leave (i32.and (i32.const AbcMethod.VARIADIC) (i32.load8_u offset=AbcMethod.flags
    (i32.add (i32.load offset=AbcFile.methods (local.get $from)) (i32.mul (i32.load offset=MethodData.abc_method (local.get $method)) (i32.const AbcMethod.SIZE))))))
  (local.set $from (i32.add (i32.load offset=AbcFile.method_bodies (local.get $from))
    (i32.mul (i32.load offset=MethodData.abc_method_body (local.get $method)) (i32.const MethodBody.SIZE))))
  (@need (i32.lt_u (i32.or (i32.load offset=MethodBody.num_locals (local.get $from)) (i32.load offset=MethodBody.max_stack (local.get $from)))
    (i32.const MAX_CALL_VALUES)))
  (local.set $end (@nth (@free) (i32.load offset=MethodBody.num_locals (local.get $from))))
  (if (local.get $call)
    (then (@need (i32.lt_u (local.get $call) (i32.const LAST_CALL))))
    (else ;; far from the end of the stack, where Ruffle's own calls would overflow it
      (local.set $from (@value_stack))
      (@need (i32.gt_u (i32.sub (i32.load offset=StackData.stack+Slice.len (local.get $from)) (i32.load offset=StackData.stack_pointer (local.get $from)))
        (i32.const CALL_ROOM)))))

  ;; The new locals lie above the caller's values, which stay as they are.
  (@move (@free) (local.get $place))
  (local.set $local (@free))
  (local.set $given (local.get $place))
  (local.set $parameter (i32.load offset=MethodData.param_config (local.get $method)))
  (local.set $left (i32.load offset=MethodData.param_config+Slice.len (local.get $method)))
  (loop $parameters
    (@add $local AvmValue.SIZE)
    (if (local.get $left) (then
      (@add $given AvmValue.SIZE)
      (@move (local.get $local) (select (local.get $given) (local.get $parameter) (i32.le_u (local.get $given) (@top))))
      (br_if $leave (@is (local.get $local) Avm2Value.ABSENT)) ;; it has no default
      (@coerce (local.get $local) (i32.load offset=ResolvedParamConfig.param_type (local.get $parameter)))
      (@add $parameter ResolvedParamConfig.SIZE) (@add $left -1)
      (br $parameters))))
  (loop $others
    (if (i32.lt_u (local.get $local) (local.get $end))
      (then (i64.store (local.get $local) (i64.const 0)) (@add $local AvmValue.SIZE) (br $others))))

  (if (local.get $call)
    (then (@add $call SpeculativeCall.SIZE))
    (else
      (local.set $call (i32.const CALLS))
      (@set UNDO_END (i32.const UNDO))
      (i32.store offset=SpeculativeCall.jumps (local.get $call) (local.get $jumps))
      (i32.store offset=SpeculativeCall.method (local.get $call) (local.get $method))))
  (i32.store offset=SpeculativeCall.op (local.get $call) (local.get $op))
  (i32.store offset=SpeculativeCall.ops (local.get $call) (local.get $ops))
  (i32.store offset=SpeculativeCall.locals (local.get $call) (local.get $locals))
  (i32.store offset=SpeculativeCall.under (local.get $call) (local.get $under))
  (i32.store offset=SpeculativeCall.scopes (local.get $call) (i32.load offset=ClassBoundMethod.scopes (local.get $entry)))
  (@add $jumps 1) ;; Ruffle counts a call as one
  (local.set $locals (@free))
  (local.set $under (i32.sub (local.get $end) (i32.const 2*AvmValue.SIZE)))
  (local.set $op (local.tee $ops (i32.load offset=Vec.ptr (i32.add (local.get $method) (i32.const MethodData.parsed_code)))))
  (br $next))

(@define (@go_back)
  (local.set $op (i32.load offset=SpeculativeCall.op (local.get $call)))
  (local.set $ops (i32.load offset=SpeculativeCall.ops (local.get $call)))
  (local.set $locals (i32.load offset=SpeculativeCall.locals (local.get $call)))
  (local.set $under (i32.load offset=SpeculativeCall.under (local.get $call))))

;; Put the value at $place where the call had its receiver and arguments.
(@define (@give_result)
  (local.set $under (i32.sub (local.get $under) (i32.shl (@argument_count) (i32.const VALUE_SHIFT))))
  (@move (@top) (local.get $place))
  (if (i32.and (i32.load8_u offset=Op.push_return_value (local.get $op)) (i32.const 1)) (then (@then 0)))
  (@then -1))

(@define (@return)
  (local.set $place (@top))
  (@go_back)
  (if (i32.eq (local.get $call) (i32.const CALLS))
    (then
      (local.set $method (i32.load offset=SpeculativeCall.method (local.get $call)))
      (if (@strikes (local.get $method)) (then (@set_strikes (local.get $method) (i32.sub (local.get $from) (i32.const 1)))))
      (local.set $call (i32.const 0)))
    (else (local.set $call (i32.sub (local.get $call) (i32.const SpeculativeCall.SIZE)))))
  (@give_result))

;; Store the top value into an object, and change the height of the stack.
(@define (@store %address %height)
  (local.set $place %address)
  (if (local.get $call) (then
    (@need (i32.lt_u (local.tee $entry (@get UNDO_END)) (i32.const LAST_UNDO)))
    (@set UNDO_END (i32.add (local.get $entry) (i32.const UndoEntry.SIZE)))
    (i32.store offset=UndoEntry.address (local.get $entry) (local.get $place))
    (@move (local.get $entry) (local.get $place))))
  (@move (local.get $place) (@top))
  (@then %height))

(@define (@roll_back)
  (local.set $entry (@get UNDO_END))
  (loop $stores
    (if (i32.gt_u (local.get $entry) (i32.const UNDO)) (then
      (local.set $entry (i32.sub (local.get $entry) (i32.const UndoEntry.SIZE)))
      (@move (i32.load offset=UndoEntry.address (local.get $entry)) (local.get $entry))
      (br $stores))))
  (local.set $call (i32.const CALLS))
  (@go_back)
  (local.set $method (i32.load offset=SpeculativeCall.method (local.get $call)))
  ;; The more work is lost, the more it counts.
  (local.set $left (i32.add (i32.add (@strikes (local.get $method)) (i32.const STRIKES_A_FAILURE))
    (i32.sub (local.get $jumps) (i32.load offset=SpeculativeCall.jumps (local.get $call)))))
  (@set_strikes (local.get $method) (select (local.get $left) (i32.const 255) (i32.lt_u (local.get $left) (i32.const 255))))
  (local.set $jumps (i32.load offset=SpeculativeCall.jumps (local.get $call))))

;; Math's functions but random, which have no effects on numbers.
(@define (@call_math)
  (@need (i32.le_u (i32.sub (i32.load offset=Op.second_operand (local.get $op)) (i32.const MathFunctions.FIRST)) (i32.const MathFunctions.LAST-MathFunctions.FIRST)))
  (@need (i32.lt_u (i32.sub (@operand) (i32.const 1)) (i32.const 2))) ;; one argument, or two
  (local.set $place (i32.sub (@top) (i32.shl (@operand) (i32.const VALUE_SHIFT))))
  (local.set $given (i32.add (local.get $place) (i32.const AvmValue.SIZE)))
  (@need (i32.and (@is (local.get $place) Avm2Value.Object) (i32.and (@is_numeric (local.get $given)) (@is_numeric (@top)))))
  (i32.store offset=FunctionArgs.tag (i32.const MATH_ARGUMENTS) (i32.const FunctionArgs.AsArgs))
  (i32.store offset=FunctionArgs.slice+Slice.ptr (i32.const MATH_ARGUMENTS) (local.get $given))
  (i32.store offset=FunctionArgs.slice+Slice.len (i32.const MATH_ARGUMENTS) (@operand))
  (call_indirect (param i32 i32 i32 i32) (i32.const WORKSPACE) (local.get $frame) (local.get $place)
    (i32.const MATH_ARGUMENTS) (i32.load offset=Op.second_operand (local.get $op)))
  (local.set $under (i32.sub (local.get $place) (i32.const AvmValue.SIZE)))
  (@put_number (@top) (f64.load offset=AvmValue.number (i32.const WORKSPACE)))
  (if (i32.and (i32.load8_u offset=Op.push_return_value (local.get $op)) (i32.const 1)) (then (@then 0)))
  (@then -1))
