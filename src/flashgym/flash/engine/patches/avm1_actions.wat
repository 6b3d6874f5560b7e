;; AVM1's interpreter decodes each action into a structure before it runs it. As for AVM2, this
;; runs the common actions on the common types first, straight from the movie's bytes, and leaves
;; anything else to Ruffle. It shares its macros for the stack with avm2_actions.wat.

(@rewrite "<Activation>::run_actions"
  "local.get 0 block (result i64) loop"
  "local.get 0 block (result i64) loop
   local.get 1 local.get 2 local.get 3 i32.const 708 i32.add call $run_simple_actions" 1)

(@define (@double %value) (f64.load offset=8 %value))
(@define (@put_double %to %number) (f64.store offset=8 %to %number) (i64.store %to (i64.const AVM1_NUMBER)))
(@define (@put_boolean %to %flag)
  (i64.store %to (i64.extend_i32_u (i32.or (i32.shl %flag (i32.const 8)) (i32.const AVM1_BOOLEAN)))))
(@define (@done %length %height) (@add $under %height) (@add $at %length) (@add $actions 1) (br $next))
(@define (@holds %count) (@need (i32.ge_s (i32.sub (@free) (local.get $bottom)) (i32.const %count))))
(@define (@two_numbers)
  (@holds 32)
  (@need (i32.and (@is (local.get $under) AVM1_NUMBER) (@is (@top) AVM1_NUMBER))))
(@define (@calculate %operation)
  (@two_numbers)
  (f64.store offset=8 (local.get $under) (%operation (@double (local.get $under)) (@double (@top))))
  (@done 1 -16))
(@define (@order %comparison)
  (@two_numbers)
  (@need (i32.and (f64.eq (@double (@top)) (@double (@top))) ;; not NaN
                  (f64.eq (@double (local.get $under)) (@double (local.get $under)))))
  (@put_boolean (local.get $under) (%comparison (@double (local.get $under)) (@double (@top))))
  (@done 1 -16))
(@define (@count %amount)
  (@holds 16) (@need (@is (@top) AVM1_NUMBER))
  (f64.store offset=8 (@top) (f64.add (@double (@top)) (f64.const %amount)))
  (@done 1 0))
(@define (@register %number)
  (@need (i32.lt_u %number (i32.load offset=4 (i32.add (local.get $activation) (i32.const ACTIVATION_REGISTERS)))))
  (@nth (i32.load offset=ACTIVATION_REGISTERS (local.get $activation)) %number))
(@define (@branch)
  (@need (i32.eq (i32.load16_u offset=1 (local.get $at)) (i32.const 2)))
  (local.set $to (i32.add (i32.add (local.get $at) (i32.const 5)) (i32.load16_s offset=3 (local.get $at))))
  (@need (i32.and (i32.ge_u (local.get $to) (local.get $movie)) (i32.le_u (local.get $to) (local.get $end)))))

;; Clips go on the stack as references.
(@define (@stack %place %value)
  (@move %place %value)
  (if (@is (local.get $to) AVM1_OBJECT) (then
    (if (i32.le_u (i32.sub (i32.load8_u offset=AVM1_NATIVE_KIND (@integer (local.get $to))) (i32.const NATIVE_CLIP)) (i32.const 3))
      (then (if (local.tee $from (call $reference_to (local.get $activation) (@integer (local.get $to))))
        (then (@put (local.get $to) AVM1_CLIP (local.get $from)))))))))
(@define (@pushed %length) (@add $place 16) (@add $item %length) (br $next_item))
(@define (@push_constant %index %length)
  (local.set $from (i32.load offset=ACTIVATION_CONSTANTS (local.get $activation)))
  (@need (i32.lt_u %index (i32.load offset=VEC_LENGTH (local.get $from))))
  (@put (local.get $place) AVM1_STRING (@integer (@nth (i32.load offset=VEC_POINTER (local.get $from)) %index)))
  (@pushed %length))

(func $run_simple_actions (param $activation i32) (param $code i32) (param $reader i32)
  (local $at i32) (local $end i32) (local $movie i32) (local $stack i32) (local $bottom i32) (local $full i32)
  (local $under i32) (local $actions i32) (local $from i32) (local $to i32)
  (local $item i32) (local $place i32) (local $last i32)
  (if (i32.lt_u (i32.load8_u offset=ACTIVATION_VERSION (local.get $activation)) (i32.const 5)) (then (return)))
  (local.set $at (i32.load (local.get $reader)))
  (local.set $movie (i32.load offset=VEC_POINTER (i32.add (i32.load (local.get $code)) (i32.const MOVIE_DATA))))
  (local.set $end (i32.add (local.get $movie) (i32.load offset=8 (local.get $code))))
  (local.set $stack (i32.add (i32.const AVM1_STACK)
    (i32.load offset=UPDATE_AVM1 (i32.load offset=ACTIVATION_CONTEXT (local.get $activation)))))
  (local.set $bottom (i32.load offset=VEC_POINTER (local.get $stack)))
  (local.set $full (@nth (local.get $bottom) (i32.load offset=VEC_CAPACITY (local.get $stack))))
  (local.set $under (@nth (local.get $bottom) (i32.sub (i32.load offset=VEC_LENGTH (local.get $stack)) (i32.const 2))))
  (local.set $actions (i32.add (i32.load offset=PLAYER_ACTION_COUNT (@get PLAYER)) (i32.const 1)))
  (block $leave (loop $next
    ;; The longest action here but a push takes five bytes.
    (@need (i32.le_u (i32.add (local.get $at) (i32.const 5)) (local.get $end)))
    (@need (i32.lt_u (local.get $actions) (i32.const AVM1_CHECK_INTERVAL)))
    (@switch (i32.load8_u (local.get $at))
      (@case ACTION_PUSH
        (local.set $item (i32.add (local.get $at) (i32.const 3)))
        (local.set $last (i32.add (local.get $item) (i32.load16_u offset=1 (local.get $at))))
        (@need (i32.le_u (local.get $last) (local.get $end)))
        (local.set $place (@free))
        (loop $next_item
          (if (i32.eq (local.get $item) (local.get $last)) (then
            (local.set $under (local.get $place)) (local.set $at (local.get $last)) (@done 0 -32)))
          (@need (i32.and (i32.lt_u (local.get $item) (local.get $last)) (i32.lt_u (local.get $place) (local.get $full))))
          (@switch (i32.load8_u (local.get $item))
            (@case PUSH_CONSTANT (@push_constant (i32.load8_u offset=1 (local.get $item)) 2))
            (@case PUSH_FAR_CONSTANT (@push_constant (i32.load16_u offset=1 (local.get $item)) 3))
            (@case PUSH_REGISTER
              (@stack (local.get $place) (block (result i32) (@register (i32.load8_u offset=1 (local.get $item)))))
              (@pushed 2))
            (@case PUSH_INTEGER (@put_double (local.get $place) (f64.convert_i32_s (i32.load offset=1 (local.get $item)))) (@pushed 5))
            (@case PUSH_DOUBLE ;; its halves are swapped
              (@put_double (local.get $place) (f64.reinterpret_i64 (i64.rotl (i64.load offset=1 (local.get $item)) (i64.const 32))))
              (@pushed 9))
            (@case PUSH_FLAG (@put_boolean (local.get $place) (i32.ne (i32.load8_u offset=1 (local.get $item)) (i32.const 0))) (@pushed 2))
            (@case PUSH_NULL (i64.store (local.get $place) (i64.const AVM1_NULL)) (@pushed 1))
            (@case PUSH_UNDEFINED (i64.store (local.get $place) (i64.const AVM1_UNDEFINED)) (@pushed 1))))
        (br $leave))
      (@case ACTION_POP (@holds 16) (@done 1 -16))
      (@case ACTION_DUPLICATE
        (@holds 16) (@need (i32.lt_u (@free) (local.get $full))) (@move (@free) (@top)) (@done 1 16))
      (@case ACTION_STORE_REGISTER
        (@holds 16) (@need (i32.eq (i32.load16_u offset=1 (local.get $at)) (i32.const 1)))
        (@move (block (result i32) (@register (i32.load8_u offset=3 (local.get $at)))) (@top)) (@done 4 0))

      (@case ACTION_ADD (@calculate f64.add))
      (@case ACTION_SUBTRACT (@calculate f64.sub))
      (@case ACTION_MULTIPLY (@calculate f64.mul))
      (@case ACTION_DIVIDE (@calculate f64.div))
      (@case ACTION_INCREMENT (@count 1))
      (@case ACTION_DECREMENT (@count -1))
      (@case ACTION_LESS (@order f64.lt))
      (@case ACTION_GREATER (@order f64.gt))
      (@case ACTION_EQUALS (@order f64.eq))
      (@case ACTION_NOT
        (@holds 16) (@need (@is (@top) AVM1_BOOLEAN))
        (@put_boolean (@top) (i32.eqz (i32.load8_u offset=1 (@top)))) (@done 1 0))
      (@case ACTION_JUMP (@branch) (local.set $at (local.get $to)) (@done 0 0))
      (@case ACTION_IF
        (@holds 16) (@need (@is (@top) AVM1_BOOLEAN)) (@branch)
        (if (i32.load8_u offset=1 (@top)) (then (local.set $at (local.get $to)) (@done 0 -16)))
        (@done 5 -16))

      (@case ACTION_GET_VARIABLE
        (@holds 16) (@need (@is (@top) AVM1_STRING))
        (@need (local.tee $item (call $plain_variable (local.get $activation) (@integer (@top)))))
        (@stack (@top) (local.get $item)) (@done 1 0))
      (@case ACTION_GET_MEMBER
        (@holds 32)
        (@need (local.tee $item (call $plain_member (local.get $activation) (local.get $under) (@top))))
        (@stack (local.get $under) (local.get $item)) (@done 1 -16))
      (@case ACTION_SET_MEMBER
        (@holds 48)
        (local.set $place (i32.sub (local.get $under) (i32.const 16)))
        (@need (@is (local.get $place) AVM1_OBJECT))
        ;; Clips pass values on to text fields, arrays grow, and the empty name takes no value.
        (local.set $last (i32.load8_u offset=AVM1_NATIVE_KIND (@integer (local.get $place))))
        (if (i32.eq (local.get $last) (i32.const NATIVE_ARRAY))
          (then
            (@need (@is (local.get $under) AVM1_NUMBER))
            (@need (call $is_below_length (local.get $activation) (@integer (local.get $place)) (@double (local.get $under)))))
          (else (@need (i32.eq (local.get $last) (i32.const NATIVE_NONE)))))
        (br_if $leave (i32.load offset=VEC_LENGTH (i32.add (@integer (local.get $place)) (i32.const AVM1_WATCHERS))))
        (@need (local.tee $item (call $plain_member (local.get $activation) (local.get $place) (local.get $under))))
        (br_if $leave (i32.or (i32.load offset=PROPERTY_SETTER (local.get $item))
          (i32.load16_u offset=PROPERTY_ATTRIBUTES (local.get $item))))
        (@need (i32.shl (i32.load offset=4 (i32.load offset=PROPERTY_NAME (local.get $item))) (i32.const 1)))
        (@move (local.get $item) (@top)) (@done 1 -48)))))
  (i32.store offset=PLAYER_ACTION_COUNT (@get PLAYER) (i32.sub (local.get $actions) (i32.const 1)))
  (i32.store offset=VEC_LENGTH (local.get $stack) (i32.shr_u (i32.sub (@free) (local.get $bottom)) (i32.const 4)))
  (i32.store offset=4 (local.get $reader) (i32.sub (i32.add (i32.load (local.get $reader)) (i32.load offset=4 (local.get $reader))) (local.get $at)))
  (i32.store (local.get $reader) (local.get $at)))

;; An array can have elements beyond its length, which is a property like any other.
(func $is_below_length (param $activation i32) (param $array i32) (param $index f64) (result i32) (local $entry i32)
  (block $leave
    (@need (local.tee $entry (@own_property (local.get $array) (@common_string (local.get $activation) LENGTH_STRING) (local.get $activation))))
    (@need (@is (local.get $entry) AVM1_NUMBER))
    (@need (f64.lt (@double (local.get $entry)) (f64.const 0x1p31))) ;; or it wraps around
    (return (f64.le (f64.add (local.get $index) (f64.const 1)) (@double (local.get $entry)))))
  (i32.const 0))

(@define (@is_removed %object)
  (i32.and (i32.load offset=DISPLAY_FLAGS (i32.load offset=AVM1_NATIVE %object)) (i32.const REMOVED)))

;; The value of an object's own property, where no script or rule has a say in it; or 0.
(func $plain_member (param $activation i32) (param $owner i32) (param $key i32) (result i32)
  (local $object i32) (local $name i32) (local $index i32) (local $digits i32) (local $entry i32)
  (block $leave
    (local.set $object (@integer (local.get $owner)))
    (if (@is (local.get $owner) AVM1_CLIP)
      (then
        (@need (local.tee $object (i32.load offset=REFERENCE_OBJECT (local.get $object))))
        (@need (i32.and (i32.load (i32.sub (local.get $object) (i32.const 4))) (i32.const GC_ALIVE)))
        (@need (i32.eq (i32.load8_u offset=AVM1_NATIVE_KIND (local.get $object)) (i32.const NATIVE_CLIP)))
        (br_if $leave (@is_removed (local.get $object))))
      (else (@need (@is (local.get $owner) AVM1_OBJECT))))
    (local.set $name (@integer (local.get $key)))
    (if (i32.eqz (@is (local.get $key) AVM1_STRING)) (then
      (@need (@is (local.get $key) AVM1_NUMBER))
      (local.set $index (i32.trunc_sat_f64_u (@double (local.get $key))))
      (@need (i64.eq (i64.load offset=8 (local.get $key)) (i64.reinterpret_f64 (f64.convert_i32_s (local.get $index)))))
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
    (local.set $length (i32.load offset=4 (local.get $name)))
    (@need (i32.le_u (local.get $length) (i32.const 16)))
    (local.set $text (v128.load (i32.load (local.get $name))))
    (@need (i32.ge_u
      (i32.ctz (i8x16.bitmask (v128.or (i8x16.eq (local.get $text) (i8x16.splat (i32.const 58))) ;; colon
        (i8x16.eq (v128.or (local.get $text) (i8x16.splat (i32.const 1))) (i8x16.splat (i32.const 47)))))) ;; dot, slash
      (local.get $length)))
    (@need (i32.ne (i32.or (i32x4.extract_lane 0 (local.get $text)) (i32.const 0x20202020)) (i32.const 0x73696874))) ;; this
    (local.set $scope (i32.load offset=ACTIVATION_SCOPE (local.get $activation)))
    (loop $outwards
      (local.set $object (i32.load offset=SCOPE_OBJECT (local.get $scope)))
      (local.set $entry (@own_property (local.get $object) (local.get $name) (local.get $activation)))
      (if (i32.eq (i32.load8_u offset=AVM1_NATIVE_KIND (local.get $object)) (i32.const NATIVE_CLIP))
        (then (@need (local.get $entry)) (br_if $leave (@is_removed (local.get $object))))
        (else (@need (i32.eq (i32.load8_u offset=AVM1_NATIVE_KIND (local.get $object)) (i32.const NATIVE_NONE)))))
      (if (local.get $entry) (then (@need (@is_plain (local.get $entry))) (return (local.get $entry))))
      (br_if $leave (@own_property (local.get $object) (@common_string (local.get $activation) PROTO_STRING) (local.get $activation)))
      (br_if $outwards (local.tee $scope (i32.load offset=SCOPE_PARENT (local.get $scope))))))
  (i32.const 0))
