;; Ruffle takes as long to call a method as to run thirty instructions. So $run_simple_instructions
;; calls methods itself, on trial, and notes each store that they make. If one comes to anything
;; that is not simple, all is undone and Ruffle makes the outermost call as if nothing had happened.
;; A method that fails too often is no longer tried. A game cannot tell which way a call went.
;;
;; $call is the record of the innermost call on trial, or 0.

;; Coerce a value in place, where no script has a say and nothing is allocated.
(@define (@coerce %value %class)
  (block $coerced
    (br_if $coerced (i32.eqz (local.tee $from %class)))
    (local.set $to (i32.load8_u offset=CLASS_BUILTIN (local.get $from)))
    (if (i32.le_u (local.get $to) (i32.const BUILTIN_NUMBER)) (then
      (@need (@is_numeric %value))
      (if (i32.eq (local.get $to) (i32.const BUILTIN_NUMBER))
        (then (@put_number %value (@number %value)))
        (else (if (i32.eq (local.get $to) (i32.const BUILTIN_INT))
          (then (@put %value AVM2_INTEGER (@truncated %value)))
          (else (@need (i32.and (@is %value AVM2_INTEGER) (i32.ge_s (@integer %value) (i32.const 0))))))))
      (br $coerced)))
    (if (i32.eq (local.get $to) (i32.const BUILTIN_BOOLEAN)) (then (@need (@is %value AVM2_BOOLEAN)) (br $coerced)))
    (@need (i32.ne (local.get $to) (i32.const BUILTIN_VOID)))
    (br_if $coerced (@is %value AVM2_NULL))
    (if (i32.eq (local.get $to) (i32.const BUILTIN_STRING)) (then (@need (@is %value AVM2_STRING)) (br $coerced)))
    (if (i32.eq (local.get $to) (i32.const BUILTIN_OBJECT)) (then (@need (i32.load8_u %value)) (br $coerced)))
    (@need (@is %value AVM2_OBJECT))
    (local.set $to (i32.load offset=OBJECT_CLASS_OF (@object %value)))
    (loop $upwards
      (br_if $coerced (i32.eq (local.get $to) (local.get $from)))
      (br_if $upwards (local.tee $to (i32.load offset=CLASS_SUPER (local.get $to)))))
    (br $leave)))

;; The count lies in padding, which starts with any value: hence the mark in its upper byte.
(@define (@strikes %method)
  (select (local.tee $from (i32.xor (i32.load16_u offset=METHOD_STRIKES %method) (i32.const STRIKES_MARK)))
    (i32.const 0) (i32.lt_u (local.get $from) (i32.const 256))))
(@define (@set_strikes %method %count)
  (i32.store16 offset=METHOD_STRIKES %method (i32.or %count (i32.const STRIKES_MARK))))
(@define (@argument_count) (i32.load offset=8 (local.get $op)))
(@define (@value_stack)
  (i32.load offset=AVM2_STACK (i32.load offset=UPDATE_AVM2 (i32.load offset=FRAME_CONTEXT (local.get $frame)))))

(@define (@call_method)
  (local.set $place (i32.sub (@top) (i32.shl (@argument_count) (i32.const 4)))) ;; of the receiver
  (@need (@is (local.get $place) AVM2_OBJECT))
  (local.set $entry (i32.load offset=OBJECT_VTABLE (@object (local.get $place))))
  (@need (i32.lt_u (@operand) (i32.load offset=VTABLE_METHOD_COUNT (local.get $entry))))
  (local.set $entry (@nth (i32.load offset=VTABLE_METHODS (local.get $entry)) (@operand)))
  (local.set $method (i32.load (local.get $entry)))
  (br_if $leave (i32.load8_u offset=METHOD_IS_NATIVE (local.get $method)))
  (@need (i32.lt_u (@strikes (local.get $method)) (i32.const MOST_STRIKES)))
  (@need (i32.ne (i32.load offset=METHOD_OPS (local.get $method)) (i32.const NONE))) ;; verified
  (@need (i32.le_u (@argument_count) (i32.load offset=METHOD_PARAMETER_COUNT (local.get $method))))
  (@need (i32.lt_u (local.get $jumps) (i32.const CHECK_INTERVAL)))
  (local.set $from (i32.load offset=METHOD_FILE (local.get $method)))
  (br_if $leave (i32.and (i32.const METHOD_IS_VARIADIC) (i32.load8_u offset=INFO_FLAGS
    (i32.add (i32.load offset=FILE_INFOS (local.get $from)) (i32.mul (i32.load offset=METHOD_INFO (local.get $method)) (i32.const INFO_SIZE))))))
  (local.set $from (i32.add (i32.load offset=FILE_BODIES (local.get $from))
    (i32.mul (i32.load offset=METHOD_BODY (local.get $method)) (i32.const BODY_SIZE))))
  (@need (i32.lt_u (i32.or (i32.load offset=BODY_LOCALS (local.get $from)) (i32.load offset=BODY_STACK (local.get $from)))
    (i32.const MOST_TRIAL_VALUES)))
  (local.set $end (@nth (@free) (i32.load offset=BODY_LOCALS (local.get $from))))
  (if (local.get $call)
    (then (@need (i32.lt_u (local.get $call) (i32.const LAST_TRIAL))))
    (else ;; far from the end of the stack, where Ruffle's own calls would overflow it
      (local.set $from (@value_stack))
      (@need (i32.gt_u (i32.sub (i32.load offset=STACK_CAPACITY (local.get $from)) (i32.load offset=STACK_HEIGHT (local.get $from)))
        (i32.const TRIAL_ROOM)))))

  ;; The new locals lie above the caller's values, which stay as they are.
  (@move (@free) (local.get $place))
  (local.set $local (@free))
  (local.set $given (local.get $place))
  (local.set $parameter (i32.load offset=METHOD_PARAMETERS (local.get $method)))
  (local.set $left (i32.load offset=METHOD_PARAMETER_COUNT (local.get $method)))
  (loop $parameters
    (@add $local 16)
    (if (local.get $left) (then
      (@add $given 16)
      (@move (local.get $local) (select (local.get $given) (local.get $parameter) (i32.le_u (local.get $given) (@top))))
      (br_if $leave (@is (local.get $local) AVM2_HOLE)) ;; it has no default
      (@coerce (local.get $local) (i32.load offset=PARAMETER_CLASS (local.get $parameter)))
      (@add $parameter PARAMETER_SIZE) (@add $left -1)
      (br $parameters))))
  (loop $others
    (if (i32.lt_u (local.get $local) (local.get $end))
      (then (i64.store (local.get $local) (i64.const 0)) (@add $local 16) (br $others))))

  (if (local.get $call)
    (then (@add $call TRIAL_SIZE))
    (else
      (local.set $call (i32.const TRIALS))
      (@set UNDO_END (i32.const UNDO))
      (i32.store offset=TRIAL_JUMPS (local.get $call) (local.get $jumps))
      (i32.store offset=TRIAL_METHOD (local.get $call) (local.get $method))))
  (i32.store offset=TRIAL_OP (local.get $call) (local.get $op))
  (i32.store offset=TRIAL_OPS (local.get $call) (local.get $ops))
  (i32.store offset=TRIAL_LOCALS (local.get $call) (local.get $locals))
  (i32.store offset=TRIAL_UNDER (local.get $call) (local.get $under))
  (i32.store offset=TRIAL_SCOPES (local.get $call) (i32.load offset=ENTRY_SCOPES (local.get $entry)))
  (@add $jumps 1) ;; Ruffle counts a call as one
  (local.set $locals (@free))
  (local.set $under (i32.sub (local.get $end) (i32.const 32)))
  (local.set $op (local.tee $ops (i32.load offset=VEC_POINTER (i32.add (local.get $method) (i32.const METHOD_OPS)))))
  (br $next))

(@define (@go_back)
  (local.set $op (i32.load offset=TRIAL_OP (local.get $call)))
  (local.set $ops (i32.load offset=TRIAL_OPS (local.get $call)))
  (local.set $locals (i32.load offset=TRIAL_LOCALS (local.get $call)))
  (local.set $under (i32.load offset=TRIAL_UNDER (local.get $call))))

;; Put the value at $place where the call had its receiver and arguments.
(@define (@give_result)
  (local.set $under (i32.sub (local.get $under) (i32.shl (@argument_count) (i32.const 4))))
  (@move (@top) (local.get $place))
  (if (i32.and (i32.load8_u offset=1 (local.get $op)) (i32.const 1)) (then (@then 0)))
  (@then -16))

(@define (@return)
  (local.set $place (@top))
  (@go_back)
  (if (i32.eq (local.get $call) (i32.const TRIALS))
    (then
      (local.set $method (i32.load offset=TRIAL_METHOD (local.get $call)))
      (if (@strikes (local.get $method)) (then (@set_strikes (local.get $method) (i32.sub (local.get $from) (i32.const 1)))))
      (local.set $call (i32.const 0)))
    (else (local.set $call (i32.sub (local.get $call) (i32.const TRIAL_SIZE)))))
  (@give_result))

;; Store the top value into an object, and pop so many bytes.
(@define (@store %address %height)
  (local.set $place %address)
  (if (local.get $call) (then
    (@need (i32.lt_u (local.tee $entry (@get UNDO_END)) (i32.const LAST_UNDO)))
    (@set UNDO_END (i32.add (local.get $entry) (i32.const UNDO_SIZE)))
    (i32.store offset=16 (local.get $entry) (local.get $place))
    (@move (local.get $entry) (local.get $place))))
  (@move (local.get $place) (@top))
  (@then %height))

(@define (@undo_the_trial)
  (local.set $entry (@get UNDO_END))
  (loop $stores
    (if (i32.gt_u (local.get $entry) (i32.const UNDO)) (then
      (local.set $entry (i32.sub (local.get $entry) (i32.const UNDO_SIZE)))
      (@move (i32.load offset=16 (local.get $entry)) (local.get $entry))
      (br $stores))))
  (local.set $call (i32.const TRIALS))
  (@go_back)
  (local.set $method (i32.load offset=TRIAL_METHOD (local.get $call)))
  ;; The more work is lost, the more it counts.
  (local.set $left (i32.add (i32.add (@strikes (local.get $method)) (i32.const STRIKES_A_FAILURE))
    (i32.sub (local.get $jumps) (i32.load offset=TRIAL_JUMPS (local.get $call)))))
  (@set_strikes (local.get $method) (select (local.get $left) (i32.const 255) (i32.lt_u (local.get $left) (i32.const 255))))
  (local.set $jumps (i32.load offset=TRIAL_JUMPS (local.get $call))))

;; Math's functions but random, which have no effects on numbers.
(@define (@call_math)
  (@need (i32.le_u (i32.sub (i32.load offset=8 (local.get $op)) (i32.const FIRST_MATH_FUNCTION)) (i32.const OTHER_MATH_FUNCTIONS)))
  (@need (i32.lt_u (i32.sub (@operand) (i32.const 1)) (i32.const 2))) ;; one argument, or two
  (local.set $place (i32.sub (@top) (i32.shl (@operand) (i32.const 4))))
  (local.set $given (i32.add (local.get $place) (i32.const 16)))
  (@need (i32.and (@is (local.get $place) AVM2_OBJECT) (i32.and (@is_numeric (local.get $given)) (@is_numeric (@top)))))
  (i32.store (i32.const MATH_ARGUMENTS) (i32.const 1))
  (i32.store offset=4 (i32.const MATH_ARGUMENTS) (local.get $given))
  (i32.store offset=8 (i32.const MATH_ARGUMENTS) (@operand))
  (call_indirect (param i32 i32 i32 i32) (i32.const WORKSPACE) (local.get $frame) (local.get $place)
    (i32.const MATH_ARGUMENTS) (i32.load offset=8 (local.get $op)))
  (local.set $under (i32.sub (local.get $place) (i32.const 16)))
  (@put_number (@top) (f64.load offset=8 (i32.const WORKSPACE)))
  (if (i32.and (i32.load8_u offset=1 (local.get $op)) (i32.const 1)) (then (@then 0)))
  (@then -16))
