;; AVM2's interpreter is one function too large to keep anything in registers. Before each of its
;; instructions, this small one runs as many as it can of those that cannot fail: the common ones,
;; on the common types. Whatever else turns up is left, untouched, to Ruffle.
;;
;; It trusts the verifier on the stack's height. Values are written a whole half at a time, since
;; a processor stalls on reading back eight bytes that were stored in pieces.

(@rewrite "function::exec"
  "local.get 6 i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=Avm2Activation.context"
  "local.get 11 local.get 21 local.get 6 call $run_simple_instructions local.tee 6
   i32.const 1 i32.add local.set 18 local.get 11 i32.load offset=Avm2Activation.context" 1)

(@define (@operand) (i32.load offset=Op.operand (local.get $op)))
(@define (@local) (@nth (local.get $locals) (@operand)))
(@define (@is_numeric %value) (i32.lt_u (i32.sub (i32.load8_u %value) (i32.const Avm2Value.Number)) (i32.const 2)))
(@define (@object %value) (i32.load offset=AvmValue.object %value))
(@define (@number %value)
  (if (result f64) (@is %value Avm2Value.Integer)
    (then (f64.convert_i32_s (@word %value))) (else (f64.load offset=AvmValue.number %value))))
(@define (@truncated %value) ;; a numeric one
  (if (result i32) (@is %value Avm2Value.Integer)
    (then (@word %value))
    (else
      (@need (f64.lt (f64.abs (f64.load offset=AvmValue.number %value)) (f64.const 1e18)))
      (i32.wrap_i64 (i64.trunc_sat_f64_s (f64.load offset=AvmValue.number %value))))))
(@define (@then %height) (@grow %height) (@add $op Op.SIZE) (br $next))

(@define (@put_number %to %number)
  (f64.store offset=AvmValue.number %to %number) (i64.store %to (i64.const Avm2Value.Number)))
(@define (@put_integer_if_whole %to %number)
  (local.set $real %number)
  (local.set $to (i32.trunc_sat_f64_s (local.get $real)))
  (if (i64.eq (i64.reinterpret_f64 (local.get $real)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $to))))
    (then (@put %to Avm2Value.Integer (local.get $to)))
    (else (@put_number %to (local.get $real)))))
(@define (@put_flag %to %flag)
  (i64.store %to (i64.extend_i32_u (i32.or (i32.shl %flag (i32.const 8)) (i32.const Avm2Value.Bool)))))

(@define (@both_integers) (i32.and (@is (local.get $under) Avm2Value.Integer) (@is (@top) Avm2Value.Integer)))
(@define (@both_numeric) (i32.and (@is_numeric (local.get $under)) (@is_numeric (@top))))
(@define (@on_integers %operation)
  (@need (@both_numeric))
  (@put (local.get $under) Avm2Value.Integer (%operation (@truncated (local.get $under)) (@truncated (@top))))
  (@then -1))
(@define (@arithmetic %on_integers %on_numbers)
  (if (@both_integers) (then
    (local.set $wide (%on_integers (i64.load32_s offset=AvmValue.word (local.get $under)) (i64.load32_s offset=AvmValue.word (@top))))
    (@need (i64.eq (local.get $wide) (i64.extend32_s (local.get $wide))))
    (@put (local.get $under) Avm2Value.Integer (i32.wrap_i64 (local.get $wide)))
    (@then -1)))
  (@need (@both_numeric))
  (@put_number (local.get $under) (%on_numbers (@number (local.get $under)) (@number (@top))))
  (@then -1))
(@define (@compare %comparison)
  (@need (@both_numeric))
  (local.set $to (%comparison (@number (local.get $under)) (@number (@top))))
  (@decide))

;; The top value as a condition, into $to.
(@define (@test)
  (local.set $to (i32.load8_u offset=AvmValue.bool (@top)))
  (if (i32.eqz (@is (@top) Avm2Value.Bool)) (then
    (if (@is (@top) Avm2Value.Integer)
      (then (local.set $to (i32.ne (@word (@top)) (i32.const 0))))
      (else
        (@need (i32.or (@is (@top) Avm2Value.Object) (i32.le_u (i32.load8_u (@top)) (i32.const Avm2Value.Null))))
        (local.set $to (@is (@top) Avm2Value.Object)))))))
(@define (@count_jump)
  (@need (i32.lt_u (local.get $jumps) (i32.const Avm2.CHECK_INTERVAL)))
  (@add $jumps 1))
(@define (@jump) (local.set $op (@nth (local.get $ops) (@operand))) (br $next))
(@define (@slot %owner)
  (@nth (i32.load offset=ScriptObjectData.slots (@object %owner)) (@operand)))
(@define (@has_slot %owner)
  (@need (@is %owner Avm2Value.Object))
  (@need (i32.lt_u (@operand) (i32.load offset=ScriptObjectData.slots+Slice.len (@object %owner)))))
(@define (@is_next %kind) (i32.eq (i32.load8_u offset=Op.SIZE+Op.tag (local.get $op)) (i32.const %kind)))
;; Push the value at $from. A third of all instructions are such a value and its slots, which need
;; not pass over the stack.
(@define (@push_or_follow)
  (block $pushed (loop $slots
    (br_if $pushed (i32.eqz (@is_next Op.GetSlot)))
    (br_if $pushed (i32.eqz (@is (local.get $from) Avm2Value.Object)))
    (br_if $pushed (i32.ge_u (i32.load offset=Op.SIZE+Op.operand (local.get $op)) (i32.load offset=ScriptObjectData.slots+Slice.len (@object (local.get $from)))))
    (@add $op Op.SIZE)
    (local.set $from (@slot (local.get $from)))
    (br $slots)))
  (@move (@free) (local.get $from)) (@then 1))
;; The outcome of a comparison, in $to, goes straight to a branch that follows.
(@define (@decide)
  (if (i32.and (i32.eq (i32.or (i32.load8_u offset=Op.SIZE+Op.tag (local.get $op)) (i32.const 1)) (i32.const Op.IfTrue))
               (i32.lt_u (local.get $jumps) (i32.const Avm2.CHECK_INTERVAL)))
    (then
      (@add $jumps 1) (@grow -2) (@add $op Op.SIZE)
      (if (i32.eq (local.get $to) (i32.and (i32.load8_u (local.get $op)) (i32.const 1))) (then (@jump)))
      (@then 0)))
  (@put_flag (local.get $under) (local.get $to)) (@then -1))
;; The element that a dense array or a vector has at an index, into $from.
(@define (@find_element %owner %index)
  (@need (i32.and (@is %owner Avm2Value.Object) (@is %index Avm2Value.Integer)))
  (local.set $from (@object %owner))
  (if (i32.eq (@word %owner) (i32.const Avm2Object.VectorObject))
    (then (@add $from VectorObjectData.storage))
    (else
      (@need (i32.eq (@word %owner) (i32.const Avm2Object.ArrayObject)))
      (br_if $leave (i32.load offset=ArrayObjectData.is_sparse (local.get $from)))
      (@add $from ArrayObjectData.storage)))
  (@need (i32.lt_u (@word %index) (i32.load offset=Vec.len (local.get $from))))
  (local.set $from (@nth (i32.load offset=Vec.ptr (local.get $from)) (@word %index)))
  (br_if $leave (@is (local.get $from) Avm2Value.ABSENT)))
;; Null and such objects equal only themselves.
(@define (@is_plain_object %value)
  (i32.and (@is %value Avm2Value.Object) (i32.wrap_i64 (i64.shr_u (i64.const IDENTITY_KINDS) (i64.load32_u offset=AvmValue.word %value)))))

(func $run_simple_instructions (param $frame i32) (param $ops i32) (param $index i32) (result i32)
  (local $op i32) (local $locals i32) (local $under i32) (local $jumps i32)
  (local $from i32) (local $to i32) (local $wide i64) (local $real f64)
  (local $call i32) (local $place i32) (local $entry i32) (local $method i32) (local $end i32)
  (local $local i32) (local $given i32) (local $parameter i32) (local $left i32)
  (local.set $op (@nth (local.get $ops) (local.get $index)))
  (local.set $locals (i32.load offset=Avm2Activation.stack_data (local.get $frame)))
  (local.set $under (@nth (local.get $locals) (i32.sub (i32.load offset=Avm2Activation.stack_pointer (local.get $frame)) (i32.const 2))))
  (local.set $jumps (i32.add (i32.load offset=Player.actions_since_timeout_check (@get PLAYER)) (i32.const 1)))
  (block $leave (loop $next (@switch (i32.load8_u (local.get $op))
    (@case Op.GetLocal (local.set $from (@local)) (@push_or_follow))
    (@case Op.SetLocal (@move (@local) (@top)) (@then -1))
    (@case Op.StoreLocal (@move (@local) (@top)) (@then 0))
    (@case Op.Kill (i64.store (@local) (i64.const 0)) (@then 0))
    (@case Op.Dup (@move (@free) (@top)) (@then 1))
    (@case Op.Pop (@then -1))
    (@case Op.Nop (@then 0))
    (@case Op.Swap
      (@move (i32.const WORKSPACE) (@top)) (@move (@top) (local.get $under))
      (@move (local.get $under) (i32.const WORKSPACE)) (@then 0))

    (@case Op.PushInt (@put (@free) Avm2Value.Integer (@operand)) (@then 1))
    (@case Op.PushString (@put (@free) Avm2Value.String (@operand)) (@then 1))
    (@case Op.PushDouble (@put_number (@free) (f64.load offset=Op.second_operand (local.get $op))) (@then 1))
    (@case Op.PushUndefined (i64.store (@free) (i64.const 0)) (@then 1))
    (@case Op.PushNull (i64.store (@free) (i64.const Avm2Value.Null)) (@then 1))
    (@case Op.PushTrue (@put_flag (@free) (i32.const 1)) (@then 1))
    (@case Op.PushFalse (@put_flag (@free) (i32.const 0)) (@then 1))
    (@case Op.GetScriptGlobals
      (@need (i32.load8_u offset=ScriptData.initialized (@operand)))
      (@put (@free) Avm2Value.Object (i32.load offset=ScriptData.globals (@operand)))
      (i64.store offset=AvmValue.object (@free) (i64.load32_u offset=ScriptData.globals+WORD (@operand)))
      (local.set $from (@free)) (@push_or_follow))

    (@case Op.GetOuterScope
      (@need (local.tee $from (if (result i32) (local.get $call)
        (then (i32.load offset=SpeculativeCall.scopes (local.get $call))) (else (i32.load offset=Avm2Activation.outer_scopes (local.get $frame))))))
      (@need (i32.lt_u (@operand) (i32.load offset=Vec.len (local.get $from))))
      (local.set $from (i32.add (i32.load offset=Vec.ptr (local.get $from)) (i32.mul (@operand) (i32.const Avm2Scope.SIZE))))
      (@push_or_follow))

    ;; Stores need no barrier, since no collection is ever half done.
    (@case Op.GetSlot (@has_slot (@top)) (@move (@top) (@slot (@top))) (@then 0))
    (@case Op.SetSlotNoCoerce (@has_slot (local.get $under)) (@store (@slot (local.get $under)) -2))
    (@case Op.SetSlot
      (@has_slot (local.get $under))
      (local.set $entry (i32.add (i32.mul (@operand) (i32.const SlotInfo.SIZE))
        (i32.load offset=VTableData.slot_table (i32.load offset=ScriptObjectData.vtable (@object (local.get $under))))))
      (@need (i32.le_u (i32.load offset=SlotInfo.class_kind (local.get $entry)) (i32.const SlotInfo.RESOLVED)))
      (@coerce (@top) (select (i32.load offset=SlotInfo.property_class (local.get $entry)) (i32.const 0) (i32.load offset=SlotInfo.class_kind (local.get $entry))))
      (@store (@slot (local.get $under)) -2))
    (@case Op.SetSlotCoerceI
      (@need (@is (@top) Avm2Value.Integer))
      (@has_slot (local.get $under)) (@store (@slot (local.get $under)) -2))
    (@case Op.GetPropertyFast
      (@find_element (local.get $under) (@top)) (@move (local.get $under) (local.get $from)) (@then -1))
    (@case Op.SetPropertyFast
      (local.set $given (i32.sub (local.get $under) (i32.const AvmValue.SIZE)))
      (@find_element (local.get $given) (local.get $under))
      (local.set $local (local.get $from))
      (if (i32.eq (@word (local.get $given)) (i32.const Avm2Object.VectorObject)) (then
        (@need (local.tee $left (i32.load offset=VectorObjectData.value_type (@object (local.get $given)))))
        (@coerce (@top) (local.get $left))))
      (@store (local.get $local) -3))

    (@case Op.CallMethod (@call_method))
    (@case Op.CallNative (@call_math))
    (@case Op.ReturnValue (@need (local.get $call)) (@coerce (@top) (@operand)) (@return))
    (@case Op.ReturnVoid
      (@need (local.get $call))
      (if (@operand) (then (@need (i32.eq (i32.load8_u offset=ClassData.builtin_type (@operand)) (i32.const BuiltinType.Void)))))
      (i64.store (@free) (i64.const 0)) (@grow 1) (@return))

    (@case Op.Jump (@count_jump) (@jump))
    (@case Op.PopJump (@count_jump) (@grow -1) (@jump))
    (@case Op.IfTrue (@test) (@count_jump) (@grow -1) (if (local.get $to) (then (@jump))) (@then 0))
    (@case Op.IfFalse (@test) (@count_jump) (@grow -1) (if (local.get $to) (then (@then 0))) (@jump))
    (@case Op.LookupSwitch
      (@need (@is (@top) Avm2Value.Integer)) (@count_jump)
      (local.set $op (@nth (local.get $ops)
        (if (result i32) (i32.lt_u (@word (@top)) (i32.load offset=LookupSwitch.case_offsets+Slice.len (@operand)))
          (then (i32.load (i32.add (i32.load offset=LookupSwitch.case_offsets+Slice.ptr (@operand)) (i32.shl (@word (@top)) (i32.const 2)))))
          (else (i32.load offset=LookupSwitch.default_offset (@operand))))))
      (@grow -1) (br $next))
    (@case Op.Not (@test) (@put_flag (@top) (i32.eqz (local.get $to))) (@then 0))
    (@case Op.CoerceB (@test) (@put_flag (@top) (local.get $to)) (@then 0))

    (@case Op.Add (@arithmetic i64.add f64.add))
    (@case Op.Subtract (@arithmetic i64.sub f64.sub))
    (@case Op.Multiply (@arithmetic i64.mul f64.mul))
    (@case Op.Divide
      (@need (@both_numeric))
      (@put_integer_if_whole (local.get $under) (f64.div (@number (local.get $under)) (@number (@top))))
      (@then -1))
    (@case Op.Increment
      (@need (@is_numeric (@top))) (@put_integer_if_whole (@top) (f64.add (@number (@top)) (f64.const 1))) (@then 0))
    (@case Op.Decrement
      (@need (@is_numeric (@top))) (@put_integer_if_whole (@top) (f64.sub (@number (@top)) (f64.const 1))) (@then 0))
    (@case Op.BitNot
      (@need (@is_numeric (@top))) (@put (@top) Avm2Value.Integer (i32.xor (@truncated (@top)) (i32.const -1))) (@then 0))
    (@case Op.Negate (@need (@is_numeric (@top))) (@put_number (@top) (f64.neg (@number (@top)))) (@then 0))
    (@case Op.AddI (@on_integers i32.add))
    (@case Op.SubtractI (@on_integers i32.sub))
    (@case Op.BitAnd (@on_integers i32.and))
    (@case Op.BitOr (@on_integers i32.or))
    (@case Op.BitXor (@on_integers i32.xor))
    (@case Op.LShift (@on_integers i32.shl))
    (@case Op.RShift (@on_integers i32.shr_s))
    (@case Op.IncrementI
      (@need (@is (@top) Avm2Value.Integer))
      (@put (@top) Avm2Value.Integer (i32.add (@word (@top)) (i32.const 1))) (@then 0))
    (@case Op.DecrementI
      (@need (@is (@top) Avm2Value.Integer))
      (@put (@top) Avm2Value.Integer (i32.sub (@word (@top)) (i32.const 1))) (@then 0))
    (@case Op.IncLocalI
      (@need (@is (@local) Avm2Value.Integer))
      (@put (@local) Avm2Value.Integer (i32.add (@word (@local)) (i32.const 1))) (@then 0))

    (@case Op.LessThan (@compare f64.lt))
    (@case Op.LessEquals (@compare f64.le))
    (@case Op.GreaterThan (@compare f64.gt))
    (@case Op.GreaterEquals (@compare f64.ge))
    (@case Op.Equals Op.StrictEquals
      (if (i32.and
            (i32.or (@is (@top) Avm2Value.Null) (@is_plain_object (@top)))
            (i32.or (@is (local.get $under) Avm2Value.Null) (@is_plain_object (local.get $under))))
        (then
          (local.set $to (i32.eq
            (select (@object (@top)) (i32.const 0) (@is (@top) Avm2Value.Object))
            (select (@object (local.get $under)) (i32.const 0) (@is (local.get $under) Avm2Value.Object))))
          (@decide)))
      (if (i32.and (@is (@top) Avm2Value.Bool) (@is (local.get $under) Avm2Value.Bool)) (then
        (@put_flag (local.get $under) (i32.eq (i32.load8_u offset=AvmValue.bool (@top)) (i32.load8_u offset=AvmValue.bool (local.get $under))))
        (@then -1)))
      (@compare f64.eq))

    (@case Op.CoerceI (@need (@is_numeric (@top))) (@put (@top) Avm2Value.Integer (@truncated (@top))) (@then 0))
    (@case Op.CoerceISwapPop
      (@need (@is_numeric (@top))) (@put (local.get $under) Avm2Value.Integer (@truncated (@top))) (@then -1))
    (@case Op.CoerceDSwapPop (@need (@is_numeric (@top))) (@put_number (local.get $under) (@number (@top))) (@then -1))
    (@case Op.CoerceUSwapPop
      (@need (i32.and (@is (@top) Avm2Value.Integer) (i32.ge_s (@word (@top)) (i32.const 0))))
      (@move (local.get $under) (@top)) (@then -1))
    (@case Op.CoerceU (@need (i32.and (@is (@top) Avm2Value.Integer) (i32.ge_s (@word (@top)) (i32.const 0)))) (@then 0))
    (@case Op.CoerceD (@need (@is_numeric (@top))) (@put_number (@top) (@number (@top))) (@then 0))
    (@case Op.Coerce (@coerce (@top) (@operand)) (@then 0)))))
  (if (local.get $call) (then (@roll_back)))
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.sub (local.get $jumps) (i32.const 1)))
  (i32.store offset=Avm2Activation.stack_pointer (local.get $frame)
    (i32.shr_u (i32.sub (@free) (local.get $locals)) (i32.const VALUE_SHIFT)))
  (i32.shr_u (i32.sub (local.get $op) (local.get $ops)) (i32.const VALUE_SHIFT)))
