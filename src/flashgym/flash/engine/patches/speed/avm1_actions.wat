;; AVM1's interpreter decodes each action into a structure before it runs it. As for AVM2, this
;; runs the common actions on the common types first, straight from the movie's bytes, and leaves
;; anything else to Ruffle.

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
(@define (@two_numbers)
  (@holds 2)
  (@need (i32.and (@is (local.get $under) Avm1Value.Number) (@is (@top) Avm1Value.Number))))
(@define (@calculate %operation)
  (@two_numbers)
  (f64.store offset=AvmValue.number (local.get $under) (%operation (@double (local.get $under)) (@double (@top))))
  (@done 1 -1))
(@define (@order %comparison)
  (@two_numbers)
  (@need (i32.and (f64.eq (@double (@top)) (@double (@top))) ;; not NaN
                  (f64.eq (@double (local.get $under)) (@double (local.get $under)))))
  (@put_boolean (local.get $under) (%comparison (@double (local.get $under)) (@double (@top))))
  (@done 1 -1))
(@define (@count %amount)
  (@holds 1) (@need (@is (@top) Avm1Value.Number))
  (f64.store offset=AvmValue.number (@top) (f64.add (@double (@top)) (f64.const %amount)))
  (@done 1 0))
(@define (@register %number)
  (@need (i32.lt_u %number (i32.load offset=Slice.len (i32.add (local.get $activation) (i32.const Avm1Activation.local_registers)))))
  (@nth (i32.load offset=Avm1Activation.local_registers (local.get $activation)) %number))
(@define (@branch)
  (@need (i32.eq (i32.load16_u offset=SwfAction.length (local.get $at)) (i32.const 2)))
  (local.set $to (i32.add (i32.add (local.get $at) (i32.const 5)) (i32.load16_s offset=SwfAction.payload (local.get $at))))
  (@need (i32.and (i32.ge_u (local.get $to) (local.get $movie)) (i32.le_u (local.get $to) (local.get $end)))))

;; Clips go on the stack as references.
(@define (@stack %place %value)
  (@move %place %value)
  (if (@is (local.get $to) Avm1Value.Object) (then
    (if (i32.le_u (i32.sub (i32.load8_u offset=ObjectData.native_kind (@word (local.get $to))) (i32.const NativeObject.MovieClip)) (i32.const NativeObject.Video-NativeObject.MovieClip))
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
  (local.set $movie (i32.load offset=Vec.ptr (i32.add (i32.load offset=SwfSlice.movie (local.get $code)) (i32.const SwfMovie.data))))
  (local.set $end (i32.add (local.get $movie) (i32.load offset=SwfSlice.end (local.get $code))))
  (local.set $stack (i32.add (i32.const Avm1.stack)
    (i32.load offset=UpdateContext.avm1 (i32.load offset=Avm1Activation.context (local.get $activation)))))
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
              (@stack (local.get $place) (block (result i32) (@register (i32.load8_u offset=PushItem.value (local.get $item)))))
              (@pushed 2))
            (@case PushItem.Int (@put_double (local.get $place) (f64.convert_i32_s (i32.load offset=PushItem.value (local.get $item)))) (@pushed 5))
            (@case PushItem.Double ;; its halves are swapped
              (@put_double (local.get $place) (f64.reinterpret_i64 (i64.rotl (i64.load offset=PushItem.value (local.get $item)) (i64.const 32))))
              (@pushed 9))
            (@case PushItem.Bool (@put_boolean (local.get $place) (i32.ne (i32.load8_u offset=PushItem.value (local.get $item)) (i32.const 0))) (@pushed 2))
            (@case PushItem.Null (i64.store (local.get $place) (i64.const Avm1Value.Null)) (@pushed 1))
            (@case PushItem.Undefined (i64.store (local.get $place) (i64.const Avm1Value.Undefined)) (@pushed 1))))
        (br $leave))
      (@case SwfAction.Pop (@holds 1) (@done 1 -1))
      (@case SwfAction.PushDuplicate
        (@holds 1) (@need (i32.lt_u (@free) (local.get $full))) (@move (@free) (@top)) (@done 1 1))
      (@case SwfAction.StoreRegister
        (@holds 1) (@need (i32.eq (i32.load16_u offset=SwfAction.length (local.get $at)) (i32.const 1)))
        (@move (block (result i32) (@register (i32.load8_u offset=SwfAction.payload (local.get $at)))) (@top)) (@done 4 0))

      (@case SwfAction.Add2 (@calculate f64.add))
      (@case SwfAction.Subtract (@calculate f64.sub))
      (@case SwfAction.Multiply (@calculate f64.mul))
      (@case SwfAction.Divide (@calculate f64.div))
      (@case SwfAction.Increment (@count 1))
      (@case SwfAction.Decrement (@count -1))
      (@case SwfAction.Less2 (@order f64.lt))
      (@case SwfAction.Greater (@order f64.gt))
      (@case SwfAction.Equals2 (@order f64.eq))
      (@case SwfAction.Not
        (@holds 1) (@need (@is (@top) Avm1Value.Bool))
        (@put_boolean (@top) (i32.eqz (i32.load8_u offset=AvmValue.bool (@top)))) (@done 1 0))
      (@case SwfAction.Jump (@branch) (local.set $at (local.get $to)) (@done 0 0))
      (@case SwfAction.If
        (@holds 1) (@need (@is (@top) Avm1Value.Bool)) (@branch)
        (if (i32.load8_u offset=AvmValue.bool (@top)) (then (local.set $at (local.get $to)) (@done 0 -1)))
        (@done 5 -1))

      (@case SwfAction.GetVariable
        (@holds 1) (@need (@is (@top) Avm1Value.String))
        (@need (local.tee $item (call $plain_variable (local.get $activation) (@word (@top)))))
        (@stack (@top) (local.get $item)) (@done 1 0))
      (@case SwfAction.GetMember
        (@holds 2)
        (@need (local.tee $item (call $plain_member (local.get $activation) (local.get $under) (@top))))
        (@stack (local.get $under) (local.get $item)) (@done 1 -1))
      (@case SwfAction.SetMember
        (@holds 3)
        (local.set $place (i32.sub (local.get $under) (i32.const AvmValue.SIZE)))
        (@need (@is (local.get $place) Avm1Value.Object))
        ;; Clips pass values on to text fields, arrays grow, and the empty name takes no value.
        (local.set $last (i32.load8_u offset=ObjectData.native_kind (@word (local.get $place))))
        (if (i32.eq (local.get $last) (i32.const NativeObject.Array))
          (then
            (@need (@is (local.get $under) Avm1Value.Number))
            (@need (call $is_below_length (local.get $activation) (@word (local.get $place)) (@double (local.get $under)))))
          (else (@need (i32.eq (local.get $last) (i32.const NativeObject.NONE)))))
        (br_if $leave (i32.load offset=Vec.len (i32.add (@word (local.get $place)) (i32.const ObjectData.watchers))))
        (@need (local.tee $item (call $plain_member (local.get $activation) (local.get $place) (local.get $under))))
        (br_if $leave (i32.or (i32.load offset=Avm1Property.setter (local.get $item))
          (i32.load16_u offset=Avm1Property.attributes (local.get $item))))
        (@need (i32.shl (i32.load offset=AvmStringRepr.meta (i32.load offset=Avm1Property.name (local.get $item))) (i32.const 1)))
        (@move (local.get $item) (@top)) (@done 1 -3)))))
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.sub (local.get $actions) (i32.const 1)))
  (i32.store offset=Vec.len (local.get $stack) (i32.shr_u (i32.sub (@free) (local.get $bottom)) (i32.const VALUE_SHIFT)))
  (i32.store offset=Slice.len (local.get $reader) (i32.sub (i32.add (i32.load offset=Slice.ptr (local.get $reader)) (i32.load offset=Slice.len (local.get $reader))) (local.get $at)))
  (i32.store offset=Slice.ptr (local.get $reader) (local.get $at)))

;; An array can have elements beyond its length, which is a property like any other.
(func $is_below_length (param $activation i32) (param $array i32) (param $index f64) (result i32) (local $entry i32)
  (block $leave
    (@need (local.tee $entry (@own_property (local.get $array) (@common_string (local.get $activation) CommonStrings.length) (local.get $activation))))
    (@need (@is (local.get $entry) Avm1Value.Number))
    (@need (f64.lt (@double (local.get $entry)) (f64.const 0x1p31))) ;; or it wraps around
    (return (f64.le (f64.add (local.get $index) (f64.const 1)) (@double (local.get $entry)))))
  (i32.const 0))

(@define (@is_removed %object)
  (i32.and (i32.load offset=DisplayObjectBase.flags (i32.load offset=ObjectData.native %object)) (i32.const DisplayObjectFlags.AVM1_REMOVED)))

;; The value of an object's own property, where no script or rule has a say in it; or 0.
(func $plain_member (param $activation i32) (param $owner i32) (param $key i32) (result i32)
  (local $object i32) (local $name i32) (local $index i32) (local $digits i32) (local $entry i32)
  (block $leave
    (local.set $object (@word (local.get $owner)))
    (if (@is (local.get $owner) Avm1Value.MovieClip)
      (then
        (@need (local.tee $object (i32.load offset=MovieClipReferenceData.cached_object (local.get $object))))
        (@need (@is_live (local.get $object)))
        (@need (i32.eq (i32.load8_u offset=ObjectData.native_kind (local.get $object)) (i32.const NativeObject.MovieClip)))
        (br_if $leave (@is_removed (local.get $object))))
      (else (@need (@is (local.get $owner) Avm1Value.Object))))
    (local.set $name (@word (local.get $key)))
    (if (i32.eqz (@is (local.get $key) Avm1Value.String)) (then
      (@need (@is (local.get $key) Avm1Value.Number))
      (local.set $index (i32.trunc_sat_f64_u (@double (local.get $key))))
      (@need (i64.eq (i64.load offset=AvmValue.number (local.get $key)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $index)))))
      (local.set $digits (i32.add (i32.const DIGITS) (i32.const 10)))
      (loop $digit
        (@add $digits -1)
        (i32.store8 (local.get $digits) (i32.add (i32.const 48) (i32.rem_u (local.get $index) (i32.const 10))))
        (br_if $digit (local.tee $index (i32.div_u (local.get $index) (i32.const 10)))))
      (local.set $name (call $borrow_string (i32.const 0) (local.get $digits)
        (i32.sub (i32.add (i32.const DIGITS) (i32.const 10)) (local.get $digits))))))
    (@need (local.tee $entry (@own_property (local.get $object) (local.get $name) (local.get $activation))))
    (@need (@is_plain (local.get $entry)))
    (return (local.get $entry)))
  (i32.const 0))

;; Likewise for a variable, if the scopes before its own are bare and its name is no path.
(func $plain_variable (param $activation i32) (param $name i32) (result i32)
  (local $scope i32) (local $object i32) (local $entry i32) (local $text v128) (local $length i32)
  (block $leave
    (local.set $length (i32.load offset=AvmStringRepr.meta (local.get $name)))
    (@need (i32.le_u (local.get $length) (i32.const 16)))
    (local.set $text (v128.load (i32.load offset=AvmStringRepr.ptr (local.get $name))))
    (@need (i32.ge_u
      (i32.ctz (i8x16.bitmask (v128.or (i8x16.eq (local.get $text) (i8x16.splat (i32.const 58))) ;; colon
        (i8x16.eq (v128.or (local.get $text) (i8x16.splat (i32.const 1))) (i8x16.splat (i32.const 47)))))) ;; dot, slash
      (local.get $length)))
    (@need (i32.ne (i32.or (i32x4.extract_lane 0 (local.get $text)) (i32.const 0x20202020)) (i32.const 0x73696874))) ;; this
    (local.set $scope (i32.load offset=Avm1Activation.scope (local.get $activation)))
    (loop $outwards
      (local.set $object (i32.load offset=Avm1Scope.values (local.get $scope)))
      (local.set $entry (@own_property (local.get $object) (local.get $name) (local.get $activation)))
      (if (i32.eq (i32.load8_u offset=ObjectData.native_kind (local.get $object)) (i32.const NativeObject.MovieClip))
        (then (@need (local.get $entry)) (br_if $leave (@is_removed (local.get $object))))
        (else (@need (i32.eq (i32.load8_u offset=ObjectData.native_kind (local.get $object)) (i32.const NativeObject.NONE)))))
      (if (local.get $entry) (then (@need (@is_plain (local.get $entry))) (return (local.get $entry))))
      (br_if $leave (@own_property (local.get $object) (@common_string (local.get $activation) CommonStrings.proto) (local.get $activation)))
      (br_if $outwards (local.tee $scope (i32.load offset=Avm1Scope.parent (local.get $scope))))))
  (i32.const 0))
