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
(@define (@put_flag %to %flag)
  (i64.store %to (i64.extend_i32_u (i32.or (i32.shl %flag (i32.const 8)) (i32.const AVM2_BOOLEAN)))))
(@define (@free) (i32.add (local.get $under) (i32.const 32)))

(@define (@both_integers) (i32.and (@is (local.get $under) AVM2_INTEGER) (@is (@top) AVM2_INTEGER)))
(@define (@both_numeric) (i32.and (@is_numeric (local.get $under)) (@is_numeric (@top))))
(@define (@on_integers %operation)
  (@need (@both_integers))
  (@put (local.get $under) AVM2_INTEGER (%operation (@integer (local.get $under)) (@integer (@top))))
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
  (@put_flag (local.get $under) (%comparison (@number (local.get $under)) (@number (@top))))
  (@then -16))

;; The top value as a condition, into $to.
(@define (@test)
  (local.set $to (i32.load8_u offset=1 (@top)))
  (if (i32.eqz (@is (@top) AVM2_BOOLEAN)) (then
    (@need (i32.or (@is (@top) AVM2_OBJECT) (i32.le_u (i32.load8_u (@top)) (i32.const AVM2_NULL))))
    (local.set $to (@is (@top) AVM2_OBJECT)))))
(@define (@count_jump)
  (@need (i32.lt_u (local.get $jumps) (i32.const CHECK_INTERVAL)))
  (@add $jumps 1))
(@define (@jump) (local.set $op (@nth (local.get $ops) (@operand))) (br $next))
(@define (@slot %owner)
  (@nth (i32.load offset=OBJECT_SLOTS (@object %owner)) (@operand)))
(@define (@has_slot %owner)
  (@need (@is %owner AVM2_OBJECT))
  (@need (i32.lt_u (@operand) (i32.load offset=4 (@object %owner)))))
;; Such an object equals only itself.
(@define (@is_plain_object %value)
  (i32.and (@is %value AVM2_OBJECT)
    (i32.or (i32.eqz (@integer %value)) (i32.eq (@integer %value) (i32.const OBJECT_DISPLAY)))))

(func $run_simple_instructions (param $frame i32) (param $ops i32) (param $index i32) (result i32)
  (local $op i32) (local $locals i32) (local $under i32) (local $jumps i32)
  (local $from i32) (local $to i32) (local $wide i64) (local $real f64)
  (local.set $op (@nth (local.get $ops) (local.get $index)))
  (local.set $locals (i32.load offset=FRAME_VALUES (local.get $frame)))
  (local.set $under (@nth (local.get $locals) (i32.sub (i32.load offset=FRAME_HEIGHT (local.get $frame)) (i32.const 2))))
  (local.set $jumps (i32.add (i32.load offset=PLAYER_ACTION_COUNT (@get PLAYER)) (i32.const 1)))
  (block $leave (loop $next (@switch (i32.load8_u (local.get $op))
    (@case OP_GET_LOCAL (@move (@free) (@local)) (@then 16))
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
    (@case OP_PUSH_NULL (i64.store (@free) (i64.const AVM2_NULL)) (@then 16))
    (@case OP_PUSH_TRUE (@put_flag (@free) (i32.const 1)) (@then 16))
    (@case OP_PUSH_FALSE (@put_flag (@free) (i32.const 0)) (@then 16))
    (@case OP_GET_SCRIPT_GLOBALS
      (@need (i32.load8_u offset=SCRIPT_INITIALISED (@operand)))
      (@put (@free) AVM2_OBJECT (i32.load (@operand)))
      (i64.store offset=8 (@free) (i64.load32_u offset=4 (@operand)))
      (@then 16))

    ;; Stores need no barrier, since no collection is ever half done.
    (@case OP_GET_SLOT (@has_slot (@top)) (@move (@top) (@slot (@top))) (@then 0))
    (@case OP_SET_SLOT (@has_slot (local.get $under)) (@move (@slot (local.get $under)) (@top)) (@then -32))
    (@case OP_SET_SLOT_I
      (@need (@is (@top) AVM2_INTEGER))
      (@has_slot (local.get $under)) (@move (@slot (local.get $under)) (@top)) (@then -32))
    (@case OP_GET_INDEX
      (@need (i32.and (@is (local.get $under) AVM2_OBJECT) (@is (@top) AVM2_INTEGER)))
      (local.set $from (@object (local.get $under)))
      (if (i32.eq (@integer (local.get $under)) (i32.const OBJECT_VECTOR))
        (then (@add $from VECTOR_ELEMENTS))
        (else
          (@need (i32.eq (@integer (local.get $under)) (i32.const OBJECT_ARRAY)))
          (br_if $leave (i32.load offset=ARRAY_IS_SPARSE (local.get $from)))
          (@add $from ARRAY_ELEMENTS)))
      (@need (i32.lt_u (@integer (@top)) (i32.load offset=VEC_LENGTH (local.get $from))))
      (local.set $from (@nth (i32.load offset=VEC_POINTER (local.get $from)) (@integer (@top))))
      (br_if $leave (@is (local.get $from) AVM2_HOLE))
      (@move (local.get $under) (local.get $from)) (@then -16))

    (@case OP_JUMP (@count_jump) (@jump))
    (@case OP_POP_JUMP (@count_jump) (@add $under -16) (@jump))
    (@case OP_IF_TRUE (@test) (@count_jump) (@add $under -16) (if (local.get $to) (then (@jump))) (@then 0))
    (@case OP_IF_FALSE (@test) (@count_jump) (@add $under -16) (if (local.get $to) (then (@then 0))) (@jump))
    (@case OP_NOT (@test) (@put_flag (@top) (i32.eqz (local.get $to))) (@then 0))
    (@case OP_COERCE_B (@test) (@put_flag (@top) (local.get $to)) (@then 0))

    (@case OP_ADD (@arithmetic i64.add f64.add))
    (@case OP_SUBTRACT (@arithmetic i64.sub f64.sub))
    (@case OP_MULTIPLY (@arithmetic i64.mul f64.mul))
    (@case OP_DIVIDE
      (@need (@both_numeric))
      (local.set $real (f64.div (@number (local.get $under)) (@number (@top))))
      (local.set $to (i32.trunc_sat_f64_s (local.get $real)))
      (if (i64.eq (i64.reinterpret_f64 (local.get $real)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $to))))
        (then (@put (local.get $under) AVM2_INTEGER (local.get $to)))
        (else (@put_number (local.get $under) (local.get $real))))
      (@then -16))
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
          (@put_flag (local.get $under) (i32.eq
            (select (@object (@top)) (i32.const 0) (@is (@top) AVM2_OBJECT))
            (select (@object (local.get $under)) (i32.const 0) (@is (local.get $under) AVM2_OBJECT))))
          (@then -16)))
      (@compare f64.eq))

    (@case OP_COERCE_I (@need (@is (@top) AVM2_INTEGER)) (@then 0))
    (@case OP_COERCE_U (@need (i32.and (@is (@top) AVM2_INTEGER) (i32.ge_s (@integer (@top)) (i32.const 0)))) (@then 0))
    (@case OP_COERCE_D (@need (@is_numeric (@top))) (@put_number (@top) (@number (@top))) (@then 0))
    (@case OP_COERCE
      (@need (@is (@top) AVM2_OBJECT))
      (@need (i32.eq (i32.load offset=OBJECT_CLASS_OF (@object (@top))) (@operand)))
      (@then 0)))))
  (i32.store offset=PLAYER_ACTION_COUNT (@get PLAYER) (i32.sub (local.get $jumps) (i32.const 1)))
  (i32.store offset=FRAME_HEIGHT (local.get $frame)
    (i32.shr_u (i32.sub (@free) (local.get $locals)) (i32.const 4)))
  (i32.shr_u (i32.sub (local.get $op) (local.get $ops)) (i32.const 4)))
