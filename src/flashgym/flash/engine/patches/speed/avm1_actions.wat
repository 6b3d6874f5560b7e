;; AVM1's interpreter decodes each action into a structure before it runs it. This runs the
;; common actions on the common types first, straight from the movie's bytes, and leaves anything
;; else to Ruffle: above all, whatever could run a script.

(@rewrite "<Activation>::run_actions"
  "local.get 0 block (result i64) loop"
  "local.get 0 block (result i64) loop
   local.get 1 local.get 2 local.get 3 i32.const RunActions.reader i32.add call $run_simple_actions" 1)

(@define (@double %value) (f64.load offset=AvmValue.number %value))
(@define (@put_double %to %number) (f64.store offset=AvmValue.number %to %number) (i64.store %to (i64.const Avm1Value.Number)))
(@define (@put_boolean %to %flag)
  (i64.store %to (i64.extend_i32_u (i32.or (i32.shl %flag (i32.const 8)) (i32.const Avm1Value.Bool)))))
(@define (@done %length %height) (@grow %height) (@add $at %length) (@add $actions 1) (br $next))
(@define (@holds %count) (@need (i32.ge_s (i32.sub (@free) (local.get $bottom)) (i32.const %count*AvmValue.SIZE))))
(@define (@is_at_most %value %type) (i32.le_u (i32.load8_u %value) (i32.const Avm1Value.%type)))
(@define (@two_numbers)
  (@holds 2)
  (if (i32.eqz (i32.and (@is (local.get $under) Avm1Value.Number) (@is (@top) Avm1Value.Number))) (then
    (@need (i32.and (@is_at_most (local.get $under) Number) (@is_at_most (@top) Number)))
    (call $make_number (local.get $activation) (local.get $under)) (call $make_number (local.get $activation) (@top)))))
(@define (@one_number)
  (@holds 1)
  (if (i32.eqz (@is (@top) Avm1Value.Number))
    (then (@need (@is_at_most (@top) Number)) (call $make_number (local.get $activation) (@top)))))
(@define (@result %number) (f64.store offset=AvmValue.number (local.get $under) %number) (@done 1 -1))
(@define (@calculate %operation) (@two_numbers) (@result (%operation (@double (local.get $under)) (@double (@top)))))
(@define (@integer %value) (i32.wrap_i64 (i64.trunc_sat_f64_s (@double %value))))
(@define (@is_small %value) (f64.lt (f64.abs (@double %value)) (f64.const 0x1p63)))
(@define (@combine_bits %operation)
  (@two_numbers) (@need (i32.and (@is_small (local.get $under)) (@is_small (@top))))
  (@result (f64.convert_i32_s (%operation (@integer (local.get $under)) (@integer (@top))))))
(@define (@order %comparison)
  (@two_numbers)
  (if (i32.and (f64.eq (@double (@top)) (@double (@top))) (f64.eq (@double (local.get $under)) (@double (local.get $under))))
    (then (@put_boolean (local.get $under) (%comparison (@double (local.get $under)) (@double (@top)))))
    (else (i64.store (local.get $under) (i64.const Avm1Value.Undefined))))
  (@done 1 -1))
(@define (@count %amount)
  (@one_number) (f64.store offset=AvmValue.number (@top) (f64.add (@double (@top)) (f64.const %amount))) (@done 1 0))
(@define (@truth) ;; of the top value
  (@holds 1)
  (if (result i32) (@is (@top) Avm1Value.Bool)
    (then (i32.load8_u offset=AvmValue.bool (@top)))
    (else
      (br_if $leave (@is (@top) Avm1Value.String))
      (select (f64.gt (f64.abs (@double (@top))) (f64.const 0)) (i32.eqz (@is_at_most (@top) Null)) (@is (@top) Avm1Value.Number)))))
;; A function without registers of its own uses the four that all share.
(@define (@register %number)
  (if (result i32) (i32.lt_u %number (i32.load offset=Avm1Activation.local_registers+Slice.len (local.get $activation)))
    (then (@nth (i32.load offset=Avm1Activation.local_registers (local.get $activation)) %number))
    (else
      (br_if $leave (i32.or (i32.load offset=Avm1Activation.local_registers+Slice.len (local.get $activation)) (i32.ge_u %number (i32.const Avm1.REGISTERS))))
      (@nth (i32.add (@avm1_of (local.get $activation)) (i32.const Avm1.registers)) %number))))
(@define (@found %search) (br_if $leave (i32.eq (local.tee $item %search) (i32.const UNSURE))))
(@define (@third) (i32.sub (local.get $under) (i32.const AvmValue.SIZE)))
(@define (@assign %is_local)
  (@holds 2) (@need (@is (local.get $under) Avm1Value.String))
  (@need (call $set_variable (local.get $activation) (@word (local.get $under)) (@top) (i32.const %is_local))) (@done 1 -2))
(@define (@branch)
  (@need (i32.eq (i32.load16_u offset=SwfAction.length (local.get $at)) (i32.const 2)))
  (local.set $to (i32.add (i32.add (local.get $at) (i32.const 5)) (i32.load16_s offset=SwfAction.payload (local.get $at))))
  (@need (i32.and (i32.ge_u (local.get $to) (local.get $movie)) (i32.le_u (local.get $to) (local.get $end)))))

;; Clips go on the stack as references.
(@define (@stack %place %value)
  (@move %place %value)
  (if (@is (local.get $to) Avm1Value.Object) (then
    (if (@is_display_object (@word (local.get $to)))
      (then (if (local.tee $from (call $reference_to (local.get $activation) (@word (local.get $to))))
        (then (@put (local.get $to) Avm1Value.MovieClip (local.get $from)))))))))
(@define (@pushed %length) (@add $place AvmValue.SIZE) (@add $item %length) (br $next_item))
(@define (@push_constant %index %length)
  (local.set $from (i32.load offset=Avm1Activation.constant_pool (local.get $activation)))
  (@need (i32.lt_u %index (i32.load offset=Vec.len (local.get $from))))
  (@put (local.get $place) Avm1Value.String (@word (@nth (i32.load offset=Vec.ptr (local.get $from)) %index)))
  (@pushed %length))

(func $run_simple_actions (param $activation i32) (param $code i32) (param $reader i32)
  (local $at i32) (local $end i32) (local $movie i32) (local $stack i32) (local $bottom i32) (local $full i32)
  (local $under i32) (local $actions i32) (local $from i32) (local $to i32)
  (local $item i32) (local $place i32) (local $last i32)
  (if (i32.lt_u (i32.load8_u offset=Avm1Activation.swf_version (local.get $activation)) (i32.const 5)) (then (return)))
  (local.set $at (i32.load offset=Slice.ptr (local.get $reader)))
  (if (@get POOL_MEMO) (then (call $keep_constant_pool (local.get $activation) (local.get $at))))
  (local.set $movie (i32.load offset=Vec.ptr (i32.add (i32.load offset=SwfSlice.movie (local.get $code)) (i32.const SwfMovie.data))))
  (local.set $end (i32.add (local.get $movie) (i32.load offset=SwfSlice.end (local.get $code))))
  (local.set $stack (i32.add (@avm1_of (local.get $activation)) (i32.const Avm1.stack)))
  (local.set $bottom (i32.load offset=Vec.ptr (local.get $stack)))
  (local.set $full (@nth (local.get $bottom) (i32.load offset=Vec.capacity (local.get $stack))))
  (local.set $under (@nth (local.get $bottom) (i32.sub (i32.load offset=Vec.len (local.get $stack)) (i32.const 2))))
  (local.set $actions (i32.add (i32.load offset=Player.actions_since_timeout_check (@get PLAYER)) (i32.const 1)))
  (block $leave (loop $next
    ;; The longest action here but a push takes five bytes.
    (@need (i32.le_u (i32.add (local.get $at) (i32.const 5)) (local.get $end)))
    (@need (i32.lt_u (local.get $actions) (i32.const Avm1.CHECK_INTERVAL)))
    (@switch (i32.load8_u (local.get $at))
      (@case SwfAction.Push
        (local.set $item (i32.add (local.get $at) (i32.const SwfAction.payload)))
        (local.set $last (i32.add (local.get $item) (i32.load16_u offset=SwfAction.length (local.get $at))))
        (@need (i32.le_u (local.get $last) (local.get $end)))
        (local.set $place (@free))
        (loop $next_item
          (if (i32.eq (local.get $item) (local.get $last)) (then
            (local.set $under (local.get $place)) (local.set $at (local.get $last)) (@done 0 -2)))
          (@need (i32.and (i32.lt_u (local.get $item) (local.get $last)) (i32.lt_u (local.get $place) (local.get $full))))
          (@switch (i32.load8_u (local.get $item))
            (@case PushItem.Constant8 (@push_constant (i32.load8_u offset=PushItem.value (local.get $item)) 2))
            (@case PushItem.Constant16 (@push_constant (i32.load16_u offset=PushItem.value (local.get $item)) 3))
            (@case PushItem.Register
              (@stack (local.get $place) (@register (i32.load8_u offset=PushItem.value (local.get $item))))
              (@pushed 2))
            (@case PushItem.String
              (@need (local.tee $from (call $literal (i32.add (local.get $item) (i32.const PushItem.value)) (local.get $last))))
              (@put (local.get $place) Avm1Value.String (local.get $from))
              (local.set $item (i32.add (local.get $item) (i32.load offset=AvmStringRepr.meta (local.get $from)))) (@pushed 2))
            (@case PushItem.Float (@put_double (local.get $place) (f64.promote_f32 (f32.load offset=PushItem.value (local.get $item)))) (@pushed 5))
            (@case PushItem.Int (@put_double (local.get $place) (f64.convert_i32_s (i32.load offset=PushItem.value (local.get $item)))) (@pushed 5))
            (@case PushItem.Double ;; its halves are swapped
              (@put_double (local.get $place) (f64.reinterpret_i64 (i64.rotl (i64.load offset=PushItem.value (local.get $item)) (i64.const 32))))
              (@pushed 9))
            (@case PushItem.Bool (@put_boolean (local.get $place) (i32.ne (i32.load8_u offset=PushItem.value (local.get $item)) (i32.const 0))) (@pushed 2))
            (@case PushItem.Null (i64.store (local.get $place) (i64.const Avm1Value.Null)) (@pushed 1))
            (@case PushItem.Undefined (i64.store (local.get $place) (i64.const Avm1Value.Undefined)) (@pushed 1))))
        (br $leave))
      (@case SwfAction.ConstantPool
        (local.set $last (i32.add (i32.add (local.get $at) (i32.const SwfAction.payload)) (i32.load16_u offset=SwfAction.length (local.get $at))))
        (@need (call $set_constant_pool (local.get $activation) (local.get $at) (local.get $last)))
        (local.set $at (local.get $last)) (@done 0 0))
      (@case SwfAction.Pop (@holds 1) (@done 1 -1))
      (@case SwfAction.PushDuplicate
        (@holds 1) (@need (i32.lt_u (@free) (local.get $full))) (@move (@free) (@top)) (@done 1 1))
      (@case SwfAction.StoreRegister
        (@holds 1) (@need (i32.eq (i32.load16_u offset=SwfAction.length (local.get $at)) (i32.const 1)))
        (@move (@register (i32.load8_u offset=SwfAction.payload (local.get $at))) (@top)) (@done 4 0))

      (@case SwfAction.Add2
        (@holds 2)
        (if (i32.or (@is (local.get $under) Avm1Value.String) (@is (@top) Avm1Value.String)) (then
          (@need (i32.and (@is_at_most (local.get $under) String) (@is_at_most (@top) String)))
          (@put (local.get $under) Avm1Value.String (call $"<AvmString>::concat" (call $gc_context)
            (call $text_of (local.get $activation) (local.get $under)) (call $text_of (local.get $activation) (@top))))
          (@done 1 -1)))
        (@calculate f64.add))
      (@case SwfAction.Subtract (@calculate f64.sub))
      (@case SwfAction.Multiply (@calculate f64.mul))
      (@case SwfAction.Divide (@calculate f64.div))
      (@case SwfAction.Modulo (@two_numbers) (@result (call $remainder (@double (local.get $under)) (@double (@top)))))
      (@case SwfAction.BitAnd (@combine_bits i32.and))
      (@case SwfAction.BitOr (@combine_bits i32.or))
      (@case SwfAction.BitLShift (@combine_bits i32.shl))
      (@case SwfAction.BitRShift (@combine_bits i32.shr_s))
      (@case SwfAction.Increment (@count 1))
      (@case SwfAction.Decrement (@count -1))
      (@case SwfAction.ToNumber (@one_number) (@done 1 0))
      (@case SwfAction.ToInteger
        (@one_number) (@need (@is_small (@top))) (@put_double (@top) (f64.convert_i32_s (@integer (@top)))) (@done 1 0))
      (@case SwfAction.Less2 (@order f64.lt))
      (@case SwfAction.Greater (@order f64.gt))
      (@case SwfAction.Equals2 SwfAction.StrictEquals
        (@holds 2)
        (local.set $item (call $are_equal (local.get $activation) (local.get $under) (@top) (@is (local.get $at) SwfAction.StrictEquals)))
        (@need (i32.ge_s (local.get $item) (i32.const 0)))
        (@put_boolean (local.get $under) (local.get $item)) (@done 1 -1))
      (@case SwfAction.Not (local.set $item (@truth)) (@put_boolean (@top) (i32.eqz (local.get $item))) (@done 1 0))
      (@case SwfAction.Jump (@branch) (local.set $at (local.get $to)) (@done 0 0))
      (@case SwfAction.If
        (@branch)
        (if (@truth) (then (local.set $at (local.get $to)) (@done 0 -1)))
        (@done 5 -1))

      (@case SwfAction.GetVariable
        (@holds 1) (@need (@is (@top) Avm1Value.String))
        (@found (call $get_variable (local.get $activation) (@word (@top))))
        (@stack (@top) (local.get $item)) (@done 1 0))
      (@case SwfAction.SetVariable (@assign 0))
      (@case SwfAction.DefineLocal (@assign 1))
      (@case SwfAction.GetMember
        (@holds 2) (@key (@top))
        (if (@is_at_most (local.get $under) Null) (then (i64.store (local.get $under) (i64.const Avm1Value.Undefined)) (@done 1 -1)))
        (@owner (local.get $under))
        (@found (call $get_member (local.get $activation) (local.get $place) (local.get $last)))
        (@stack (local.get $under) (local.get $item)) (@done 1 -1))
      (@case SwfAction.SetMember
        (@holds 3) (@owner (@third))
        (if (i32.eq (@kind_of (local.get $place)) (i32.const NativeObject.Array)) (then
          (@need (@is (local.get $under) Avm1Value.Number))
          (@need (call $is_below_length (local.get $activation) (local.get $place) (@double (local.get $under))))))
        (@key (local.get $under))
        (@need (call $set_member (local.get $activation) (local.get $place) (local.get $last) (call $intern (local.get $last)) (@top)))
        (@done 1 -3))
      (@case SwfAction.GetProperty
        (@holds 2) (@own_display_property (local.get $under))
        (@stack (local.get $under) (call $get_display_property (local.get $activation) (local.get $place) (local.get $item))) (@done 1 -1))
      (@case SwfAction.SetProperty
        (@holds 3) (@own_display_property (@third))
        (@need (call $set_display_property (local.get $activation) (local.get $place) (local.get $item) (@top))) (@done 1 -3)))))
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.sub (local.get $actions) (i32.const 1)))
  (i32.store offset=Vec.len (local.get $stack) (i32.shr_u (i32.sub (@free) (local.get $bottom)) (i32.const VALUE_SHIFT)))
  (i32.store offset=Slice.len (local.get $reader) (i32.sub (i32.add (i32.load offset=Slice.ptr (local.get $reader)) (i32.load offset=Slice.len (local.get $reader))) (local.get $at)))
  (i32.store offset=Slice.ptr (local.get $reader) (local.get $at)))

;; Sets $place to the object that a value stands for.
(@define (@owner %value)
  (local.set $place (@word %value))
  (if (@is %value Avm1Value.MovieClip)
    (then
      (@need (local.tee $place (i32.load offset=MovieClipReferenceData.cached_object (local.get $place))))
      (@need (@is_live (local.get $place))))
    (else (@need (@is %value Avm1Value.Object)))))

;; Sets $last to the name that a value stands for.
(@define (@key %value)
  (local.set $last (@word %value))
  (if (i32.eqz (@is %value Avm1Value.String)) (then (@need (local.tee $last (call $index_name %value))))))

;; The digits are stored at once, since reading bytes that were stored one by one stalls the processor.
(func $index_name (param $key i32) (result i32) (local $index i32) (local $digits i64) (local $count i32)
  (block $leave
    (@need (@is (local.get $key) Avm1Value.Number))
    (local.set $index (i32.trunc_sat_f64_s (@double (local.get $key))))
    (@need (i64.eq (i64.load offset=AvmValue.number (local.get $key)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $index)))))
    (@need (i32.lt_u (local.get $index) (i32.const 100000000)))
    (loop $digit
      (@add $count 1)
      (local.set $digits (i64.or (i64.shl (local.get $digits) (i64.const 8))
        (i64.extend_i32_u (i32.add (i32.const 48) (i32.rem_u (local.get $index) (i32.const 10))))))
      (br_if $digit (local.tee $index (i32.div_u (local.get $index) (i32.const 10)))))
    (v128.store (i32.const DIGITS) (i64x2.splat (local.get $digits)))
    (return_call $borrow_string (i32.const 0) (i32.const DIGITS) (local.get $count)))
  (i32.const 0))

;; For the empty path and a property's number: sets $place to the clip, and $item to the property.
(@define (@own_display_property %path)
  (@need (i32.and (@is %path Avm1Value.String) (@is (i32.add %path (i32.const AvmValue.SIZE)) Avm1Value.Number)))
  (br_if $leave (i32.load offset=AvmStringRepr.meta (@word %path)))
  (@need (i32.eq (i32.load offset=Avm1Activation.target_clip+DisplayObject.kind (local.get $activation)) (i32.const DisplayObject.MovieClip)))
  (local.set $place (i32.load offset=Avm1Activation.target_clip+DisplayObject.data (local.get $activation)))
  (@need (i32.load offset=MovieClipData.object1 (local.get $place)))
  (@need (f64.ge (f64.load offset=AvmValue.SIZE+AvmValue.number %path) (f64.const 0)))
  (local.set $item (i32.trunc_sat_f64_u (f64.load offset=AvmValue.SIZE+AvmValue.number %path)))
  (local.set $from (@avm1_of (local.get $activation)))
  (@need (i32.lt_u (local.get $item) (i32.load offset=Avm1.display_properties+Vec.len (local.get $from))))
  (local.set $item (i32.add (i32.load offset=Avm1.display_properties+Vec.ptr (local.get $from))
    (i32.add (i32.mul (local.get $item) (i32.const DisplayPropertyEntry.SIZE)) (i32.const DisplayPropertyEntry.value)))))

;; An array can have elements beyond its length, which is a property like any other.
(func $is_below_length (param $activation i32) (param $array i32) (param $index f64) (result i32) (local $entry i32)
  (block $leave
    (@need (local.tee $entry (call $find_property (@properties_of (local.get $array))
      (@common_string (local.get $activation) CommonStrings.length) (@is_case_sensitive (local.get $activation)))))
    (@need (@is (local.get $entry) Avm1Value.Number))
    (@need (f64.lt (@double (local.get $entry)) (f64.const 0x1p31))) ;; or it wraps around
    (return (f64.le (f64.add (local.get $index) (f64.const 1)) (@double (local.get $entry)))))
  (i32.const 0))
