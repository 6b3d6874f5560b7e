;; AVM2's interpreter is one function too large to keep anything in registers. Before each of its
;; instructions, this small one runs as many as it can of those that cannot fail: the common ones,
;; on the common types. Whatever else turns up is left, untouched, to Ruffle.
;;
;; It trusts the verifier on the stack's height. Values are written a whole half at a time, since
;; a processor stalls on reading back eight bytes that were stored in pieces.

(@rewrite "function::exec"
  "local.get 6 i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=20"
  "local.get 11 local.get 21 local.get 6 call $run_simple_instructions local.tee 6
   i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=20" 1)

;; $under is the second value from the top, so the top is at 16 and the next free place at 32.
(@define (@top) (i32.add (local.get $under) (i32.const 16)))
(@define (@operand) (i32.load offset=4 (local.get $op)))
(@define (@nth %values %index) (i32.add %values (i32.shl %index (i32.const 4))))
(@define (@local) (@nth (local.get $locals) (@operand)))
(@define (@is %value %type) (i32.eq (i32.load8_u %value) (i32.const %type)))
(@define (@is_numeric %value) (i32.lt_u (i32.sub (i32.load8_u %value) (i32.const AVM2_NUMBER)) (i32.const 2)))
(@define (@integer %value) (i32.load offset=4 %value))
(@define (@object %value) (i32.load offset=8 %value))
(@define (@number %value)
  (if (result f64) (@is %value AVM2_INTEGER)
    (then (f64.convert_i32_s (@integer %value))) (else (f64.load offset=8 %value))))
(@define (@truncated %value) ;; a numeric one
  (if (result i32) (@is %value AVM2_INTEGER)
    (then (@integer %value))
    (else
      (@need (f64.lt (f64.abs (f64.load offset=8 %value)) (f64.const 1e18)))
      (i32.wrap_i64 (i64.trunc_sat_f64_s (f64.load offset=8 %value))))))
(@define (@need %condition) (br_if $leave (i32.eqz %condition)))
(@define (@then %height) (@add $under %height) (@add $op 16) (br $next))

(@define (@move %to %from)
  (local.set $from %from) (local.set $to %to)
  (i64.store (local.get $to) (i64.load (local.get $from)))
  (i64.store offset=8 (local.get $to) (i64.load offset=8 (local.get $from))))
(@define (@put %to %type %word)
  (i64.store %to (i64.or (i64.shl (i64.extend_i32_u %word) (i64.const 32)) (i64.const %type))))
(@define (@put_number %to %number)
  (f64.store offset=8 %to %number) (i64.store %to (i64.const AVM2_NUMBER)))
(@define (@put_integer_if_whole %to %number)
  (local.set $real %number)
  (local.set $to (i32.trunc_sat_f64_s (local.get $real)))
  (if (i64.eq (i64.reinterpret_f64 (local.get $real)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $to))))
    (then (@put %to AVM2_INTEGER (local.get $to)))
    (else (@put_number %to (local.get $real)))))
(@define (@put_flag %to %flag)
  (i64.store %to (i64.extend_i32_u (i32.or (i32.shl %flag (i32.const 8)) (i32.const AVM2_BOOLEAN)))))
(@define (@free) (i32.add (local.get $under) (i32.const 32)))

(@define (@both_integers) (i32.and (@is (local.get $under) AVM2_INTEGER) (@is (@top) AVM2_INTEGER)))
(@define (@both_numeric) (i32.and (@is_numeric (local.get $under)) (@is_numeric (@top))))
(@define (@on_integers %operation)
  (@need (@both_numeric))
  (@put (local.get $under) AVM2_INTEGER (%operation (@truncated (local.get $under)) (@truncated (@top))))
  (@then -16))
(@define (@arithmetic %on_integers %on_numbers)
  (if (@both_integers) (then
    (local.set $wide (%on_integers (i64.load32_s offset=4 (local.get $under)) (i64.load32_s offset=4 (@top))))
    (@need (i64.eq (local.get $wide) (i64.extend32_s (local.get $wide))))
    (@put (local.get $under) AVM2_INTEGER (i32.wrap_i64 (local.get $wide)))
    (@then -16)))
  (@need (@both_numeric))
  (@put_number (local.get $under) (%on_numbers (@number (local.get $under)) (@number (@top))))
  (@then -16))
(@define (@compare %comparison)
  (@need (@both_numeric))
  (local.set $to (%comparison (@number (local.get $under)) (@number (@top))))
  (@decide))

;; The top value as a condition, into $to.
(@define (@test)
  (local.set $to (i32.load8_u offset=1 (@top)))
  (if (i32.eqz (@is (@top) AVM2_BOOLEAN)) (then
    (if (@is (@top) AVM2_INTEGER)
      (then (local.set $to (i32.ne (@integer (@top)) (i32.const 0))))
      (else
        (@need (i32.or (@is (@top) AVM2_OBJECT) (i32.le_u (i32.load8_u (@top)) (i32.const AVM2_NULL))))
        (local.set $to (@is (@top) AVM2_OBJECT)))))))
(@define (@count_jump)
  (@need (i32.lt_u (local.get $jumps) (i32.const CHECK_INTERVAL)))
  (@add $jumps 1))
(@define (@jump) (local.set $op (@nth (local.get $ops) (@operand))) (br $next))
(@define (@slot %owner)
  (@nth (i32.load offset=OBJECT_SLOTS (@object %owner)) (@operand)))
(@define (@has_slot %owner)
  (@need (@is %owner AVM2_OBJECT))
  (@need (i32.lt_u (@operand) (i32.load offset=4 (@object %owner)))))
(@define (@is_next %kind) (i32.eq (i32.load8_u offset=16 (local.get $op)) (i32.const %kind)))
;; Push the value at $from. A third of all instructions are such a value and its slots, which need
;; not pass over the stack.
(@define (@push_or_follow)
  (block $pushed (loop $slots
    (br_if $pushed (i32.eqz (@is_next OP_GET_SLOT)))
    (br_if $pushed (i32.eqz (@is (local.get $from) AVM2_OBJECT)))
    (br_if $pushed (i32.ge_u (i32.load offset=20 (local.get $op)) (i32.load offset=4 (@object (local.get $from)))))
    (@add $op 16)
    (local.set $from (@slot (local.get $from)))
    (br $slots)))
  (@move (@free) (local.get $from)) (@then 16))
;; The outcome of a comparison, in $to, goes straight to a branch that follows.
(@define (@decide)
  (if (i32.and (i32.eq (i32.or (i32.load8_u offset=16 (local.get $op)) (i32.const 1)) (i32.const OP_IF_TRUE))
               (i32.lt_u (local.get $jumps) (i32.const CHECK_INTERVAL)))
    (then
      (@add $jumps 1) (@add $under -32) (@add $op 16)
      (if (i32.eq (local.get $to) (i32.and (i32.load8_u (local.get $op)) (i32.const 1))) (then (@jump)))
      (@then 0)))
  (@put_flag (local.get $under) (local.get $to)) (@then -16))
;; The element that a dense array or a vector has at an index, into $from.
(@define (@find_element %owner %index)
  (@need (i32.and (@is %owner AVM2_OBJECT) (@is %index AVM2_INTEGER)))
  (local.set $from (@object %owner))
  (if (i32.eq (@integer %owner) (i32.const OBJECT_VECTOR))
    (then (@add $from VECTOR_ELEMENTS))
    (else
      (@need (i32.eq (@integer %owner) (i32.const OBJECT_ARRAY)))
      (br_if $leave (i32.load offset=ARRAY_IS_SPARSE (local.get $from)))
      (@add $from ARRAY_ELEMENTS)))
  (@need (i32.lt_u (@integer %index) (i32.load offset=VEC_LENGTH (local.get $from))))
  (local.set $from (@nth (i32.load offset=VEC_POINTER (local.get $from)) (@integer %index)))
  (br_if $leave (@is (local.get $from) AVM2_HOLE)))
;; Null and such objects equal only themselves.
(@define (@is_plain_object %value)
  (i32.and (@is %value AVM2_OBJECT) (i32.wrap_i64 (i64.shr_u (i64.const PLAIN_KINDS) (i64.load32_u offset=4 %value)))))

(func $run_simple_instructions (param $frame i32) (param $ops i32) (param $index i32) (result i32)
  (local $op i32) (local $locals i32) (local $under i32) (local $jumps i32)
  (local $from i32) (local $to i32) (local $wide i64) (local $real f64)
  (local $call i32) (local $place i32) (local $entry i32) (local $method i32) (local $end i32)
  (local $local i32) (local $given i32) (local $parameter i32) (local $left i32)
  (local.set $op (@nth (local.get $ops) (local.get $index)))
  (local.set $locals (i32.load offset=FRAME_VALUES (local.get $frame)))
  (local.set $under (@nth (local.get $locals) (i32.sub (i32.load offset=FRAME_HEIGHT (local.get $frame)) (i32.const 2))))
  (local.set $jumps (i32.add (i32.load offset=PLAYER_ACTION_COUNT (@get PLAYER)) (i32.const 1)))
  (block $leave (loop $next (@switch (i32.load8_u (local.get $op))
    (@case OP_GET_LOCAL (local.set $from (@local)) (@push_or_follow))
    (@case OP_SET_LOCAL (@move (@local) (@top)) (@then -16))
    (@case OP_STORE_LOCAL (@move (@local) (@top)) (@then 0))
    (@case OP_KILL (i64.store (@local) (i64.const 0)) (@then 0))
    (@case OP_DUP (@move (@free) (@top)) (@then 16))
    (@case OP_POP (@then -16))
    (@case OP_NOP (@then 0))
    (@case OP_SWAP
      (@move (i32.const WORKSPACE) (@top)) (@move (@top) (local.get $under))
      (@move (local.get $under) (i32.const WORKSPACE)) (@then 0))

    (@case OP_PUSH_INT (@put (@free) AVM2_INTEGER (@operand)) (@then 16))
    (@case OP_PUSH_STRING (@put (@free) AVM2_STRING (@operand)) (@then 16))
    (@case OP_PUSH_DOUBLE (@put_number (@free) (f64.load offset=8 (local.get $op))) (@then 16))
    (@case OP_PUSH_UNDEFINED (i64.store (@free) (i64.const 0)) (@then 16))
    (@case OP_PUSH_NULL (i64.store (@free) (i64.const AVM2_NULL)) (@then 16))
    (@case OP_PUSH_TRUE (@put_flag (@free) (i32.const 1)) (@then 16))
    (@case OP_PUSH_FALSE (@put_flag (@free) (i32.const 0)) (@then 16))
    (@case OP_GET_SCRIPT_GLOBALS
      (@need (i32.load8_u offset=SCRIPT_INITIALISED (@operand)))
      (@put (@free) AVM2_OBJECT (i32.load (@operand)))
      (i64.store offset=8 (@free) (i64.load32_u offset=4 (@operand)))
      (local.set $from (@free)) (@push_or_follow))

    (@case OP_GET_OUTER_SCOPE
      (@need (local.tee $from (if (result i32) (local.get $call)
        (then (i32.load offset=TRIAL_SCOPES (local.get $call))) (else (i32.load offset=FRAME_SCOPES (local.get $frame))))))
      (@need (i32.lt_u (@operand) (i32.load offset=VEC_LENGTH (local.get $from))))
      (local.set $from (i32.add (i32.load offset=VEC_POINTER (local.get $from)) (i32.mul (@operand) (i32.const SCOPE_SIZE))))
      (@push_or_follow))

    ;; Stores need no barrier, since no collection is ever half done.
    (@case OP_GET_SLOT (@has_slot (@top)) (@move (@top) (@slot (@top))) (@then 0))
    (@case OP_SET_SLOT (@has_slot (local.get $under)) (@store (@slot (local.get $under)) -32))
    (@case OP_SET_SLOT_COERCED
      (@has_slot (local.get $under))
      (local.set $entry (i32.add (i32.mul (@operand) (i32.const SLOT_SIZE))
        (i32.load offset=VTABLE_SLOTS (i32.load offset=OBJECT_VTABLE (@object (local.get $under))))))
      (@need (i32.le_u (i32.load offset=SLOT_TYPE (local.get $entry)) (i32.const TYPE_IS_CLASS)))
      (@coerce (@top) (select (i32.load offset=SLOT_CLASS (local.get $entry)) (i32.const 0) (i32.load offset=SLOT_TYPE (local.get $entry))))
      (@store (@slot (local.get $under)) -32))
    (@case OP_SET_SLOT_I
      (@need (@is (@top) AVM2_INTEGER))
      (@has_slot (local.get $under)) (@store (@slot (local.get $under)) -32))
    (@case OP_GET_INDEX
      (@find_element (local.get $under) (@top)) (@move (local.get $under) (local.get $from)) (@then -16))
    (@case OP_SET_INDEX
      (local.set $given (i32.sub (local.get $under) (i32.const 16)))
      (@find_element (local.get $given) (local.get $under))
      (local.set $local (local.get $from))
      (if (i32.eq (@integer (local.get $given)) (i32.const OBJECT_VECTOR)) (then
        (@need (local.tee $left (i32.load offset=VECTOR_CLASS (@object (local.get $given)))))
        (@coerce (@top) (local.get $left))))
      (@store (local.get $local) -48))

    (@case OP_CALL_METHOD (@call_method))
    (@case OP_CALL_NATIVE (@call_math))
    (@case OP_RETURN_VALUE (@need (local.get $call)) (@coerce (@top) (@operand)) (@return))
    (@case OP_RETURN_VOID
      (@need (local.get $call))
      (if (@operand) (then (@need (i32.eq (i32.load8_u offset=CLASS_BUILTIN (@operand)) (i32.const BUILTIN_VOID)))))
      (i64.store (@free) (i64.const 0)) (@add $under 16) (@return))

    (@case OP_JUMP (@count_jump) (@jump))
    (@case OP_POP_JUMP (@count_jump) (@add $under -16) (@jump))
    (@case OP_IF_TRUE (@test) (@count_jump) (@add $under -16) (if (local.get $to) (then (@jump))) (@then 0))
    (@case OP_IF_FALSE (@test) (@count_jump) (@add $under -16) (if (local.get $to) (then (@then 0))) (@jump))
    (@case OP_SWITCH
      (@need (@is (@top) AVM2_INTEGER)) (@count_jump)
      (local.set $op (@nth (local.get $ops)
        (if (result i32) (i32.lt_u (@integer (@top)) (i32.load offset=SWITCH_COUNT (@operand)))
          (then (i32.load (i32.add (i32.load (@operand)) (i32.shl (@integer (@top)) (i32.const 2)))))
          (else (i32.load offset=SWITCH_DEFAULT (@operand))))))
      (@add $under -16) (br $next))
    (@case OP_NOT (@test) (@put_flag (@top) (i32.eqz (local.get $to))) (@then 0))
    (@case OP_COERCE_B (@test) (@put_flag (@top) (local.get $to)) (@then 0))

    (@case OP_ADD (@arithmetic i64.add f64.add))
    (@case OP_SUBTRACT (@arithmetic i64.sub f64.sub))
    (@case OP_MULTIPLY (@arithmetic i64.mul f64.mul))
    (@case OP_DIVIDE
      (@need (@both_numeric))
      (@put_integer_if_whole (local.get $under) (f64.div (@number (local.get $under)) (@number (@top))))
      (@then -16))
    (@case OP_INCREMENT
      (@need (@is_numeric (@top))) (@put_integer_if_whole (@top) (f64.add (@number (@top)) (f64.const 1))) (@then 0))
    (@case OP_DECREMENT
      (@need (@is_numeric (@top))) (@put_integer_if_whole (@top) (f64.sub (@number (@top)) (f64.const 1))) (@then 0))
    (@case OP_BIT_NOT
      (@need (@is_numeric (@top))) (@put (@top) AVM2_INTEGER (i32.xor (@truncated (@top)) (i32.const -1))) (@then 0))
    (@case OP_NEGATE (@need (@is_numeric (@top))) (@put_number (@top) (f64.neg (@number (@top)))) (@then 0))
    (@case OP_ADD_I (@on_integers i32.add))
    (@case OP_SUBTRACT_I (@on_integers i32.sub))
    (@case OP_BIT_AND (@on_integers i32.and))
    (@case OP_BIT_OR (@on_integers i32.or))
    (@case OP_BIT_XOR (@on_integers i32.xor))
    (@case OP_LEFT_SHIFT (@on_integers i32.shl))
    (@case OP_RIGHT_SHIFT (@on_integers i32.shr_s))
    (@case OP_INCREMENT_I
      (@need (@is (@top) AVM2_INTEGER))
      (@put (@top) AVM2_INTEGER (i32.add (@integer (@top)) (i32.const 1))) (@then 0))
    (@case OP_DECREMENT_I
      (@need (@is (@top) AVM2_INTEGER))
      (@put (@top) AVM2_INTEGER (i32.sub (@integer (@top)) (i32.const 1))) (@then 0))
    (@case OP_INC_LOCAL_I
      (@need (@is (@local) AVM2_INTEGER))
      (@put (@local) AVM2_INTEGER (i32.add (@integer (@local)) (i32.const 1))) (@then 0))

    (@case OP_LESS_THAN (@compare f64.lt))
    (@case OP_LESS_EQUALS (@compare f64.le))
    (@case OP_GREATER_THAN (@compare f64.gt))
    (@case OP_GREATER_EQUALS (@compare f64.ge))
    (@case OP_EQUALS OP_STRICT_EQUALS
      (if (i32.and
            (i32.or (@is (@top) AVM2_NULL) (@is_plain_object (@top)))
            (i32.or (@is (local.get $under) AVM2_NULL) (@is_plain_object (local.get $under))))
        (then
          (local.set $to (i32.eq
            (select (@object (@top)) (i32.const 0) (@is (@top) AVM2_OBJECT))
            (select (@object (local.get $under)) (i32.const 0) (@is (local.get $under) AVM2_OBJECT))))
          (@decide)))
      (if (i32.and (@is (@top) AVM2_BOOLEAN) (@is (local.get $under) AVM2_BOOLEAN)) (then
        (@put_flag (local.get $under) (i32.eq (i32.load8_u offset=1 (@top)) (i32.load8_u offset=1 (local.get $under))))
        (@then -16)))
      (@compare f64.eq))

    (@case OP_COERCE_I (@need (@is_numeric (@top))) (@put (@top) AVM2_INTEGER (@truncated (@top))) (@then 0))
    (@case OP_COERCE_I_SWAP_POP
      (@need (@is_numeric (@top))) (@put (local.get $under) AVM2_INTEGER (@truncated (@top))) (@then -16))
    (@case OP_COERCE_D_SWAP_POP (@need (@is_numeric (@top))) (@put_number (local.get $under) (@number (@top))) (@then -16))
    (@case OP_COERCE_U_SWAP_POP
      (@need (i32.and (@is (@top) AVM2_INTEGER) (i32.ge_s (@integer (@top)) (i32.const 0))))
      (@move (local.get $under) (@top)) (@then -16))
    (@case OP_COERCE_U (@need (i32.and (@is (@top) AVM2_INTEGER) (i32.ge_s (@integer (@top)) (i32.const 0)))) (@then 0))
    (@case OP_COERCE_D (@need (@is_numeric (@top))) (@put_number (@top) (@number (@top))) (@then 0))
    (@case OP_COERCE (@coerce (@top) (@operand)) (@then 0)))))
  (if (local.get $call) (then (@undo_the_trial)))
  (i32.store offset=PLAYER_ACTION_COUNT (@get PLAYER) (i32.sub (local.get $jumps) (i32.const 1)))
  (i32.store offset=FRAME_HEIGHT (local.get $frame)
    (i32.shr_u (i32.sub (@free) (local.get $locals)) (i32.const 4)))
  (i32.shr_u (i32.sub (local.get $op) (local.get $ops)) (i32.const 4)))
