;; Conversions and comparisons of AVM1's plain values, and the constants of its code.

;; Turn undefined, null or a boolean into a number, in its place.
(func $make_number (param $activation i32) (param $value i32)
  (if (@is (local.get $value) Avm1Value.Number) (then (return)))
  (@put_double (local.get $value) (select
    (f64.convert_i32_u (i32.load8_u offset=AvmValue.bool (local.get $value)))
    (select (f64.const nan) (f64.const 0) (@is_case_sensitive (local.get $activation))) ;; both came with version 7
    (@is (local.get $value) Avm1Value.Bool))))

(func $text_of (param $activation i32) (param $value i32) (result i32)
  (if (@is (local.get $value) Avm1Value.String) (then (return (@word (local.get $value)))))
  (call $"<ruffle_core::avm1::value::Value>::coerce_to_string" (i32.const FOUND) (local.get $value) (local.get $activation))
  (@word (i32.const FOUND)))

;; 1 or 0, or else -1 if Ruffle has to convert something.
(func $are_equal (param $activation i32) (param $a i32) (param $b i32) (param $is_strict i32) (result i32) (local $types i32)
  (local.set $types (i32.or (i32.shl (i32.const 1) (i32.load8_u (local.get $a))) (i32.shl (i32.const 1) (i32.load8_u (local.get $b)))))
  (if (i32.eq (local.get $types) (@bit Number))
    (then (return (i32.or (f64.eq (@double (local.get $a)) (@double (local.get $b)))
      (i32.and (f64.ne (@double (local.get $a)) (@double (local.get $a))) (f64.ne (@double (local.get $b)) (@double (local.get $b))))))))
  (if (i32.eq (local.get $types) (@bit Bool))
    (then (return (i32.eq (i32.load8_u offset=AvmValue.bool (local.get $a)) (i32.load8_u offset=AvmValue.bool (local.get $b))))))
  (if (i32.eq (local.get $types) (@bit String)) (then (return_call $same_text (@word (local.get $a)) (@word (local.get $b)))))
  (if (i32.or (local.get $is_strict) (i32.ge_u (local.get $types) (@bit Object))) (then (return (i32.const -1))))
  (if (i32.and (local.get $types) (i32.or (@bit Undefined) (@bit Null)))
    (then (return (i32.lt_u (local.get $types) (@bit Bool)))))
  (if (i32.and (local.get $types) (@bit String)) (then (return (i32.const -1))))
  (call $make_number (local.get $activation) (local.get $a)) (call $make_number (local.get $activation) (local.get $b))
  (f64.eq (@double (local.get $a)) (@double (local.get $b))))
(@define (@bit %type) (i32.shl (i32.const 1) (i32.const Avm1Value.%type)))

;; Ruffle decodes the strings in a script each time that it runs. Here they are remembered by their
;; place in the movie, until the next collection, which is the soonest that either can be freed.
(@define (@site_memo %site)
  (local.set $key (i64.extend_i32_u (@get COLLECTIONS))) (@mix $key %site)
  (local.set $memo (@memo CONSTANTS (local.get $key)))
  (i64.eq (i64.load offset=Memo.key (local.get $memo)) (local.get $key)))

;; The string that starts at an address and ends before $end; or 0 unless it is ASCII.
(func $literal (param $start i32) (param $end i32) (result i32) (local $key i64) (local $memo i32) (local $at i32)
  (block $leave
    (if (i32.eqz (block (result i32) (@site_memo (local.get $start)))) (then
      (local.set $at (local.get $start))
      (loop $next
        (@need (i32.lt_u (local.get $at) (local.get $end)))
        (if (i32.gt_s (i32.load8_s (local.get $at)) (i32.const 0)) (then (@add $at 1) (br $next))))
      (br_if $leave (i32.load8_u (local.get $at)))
      (i64.store offset=Memo.key (local.get $memo) (local.get $key))
      (i32.store offset=Memo.result (local.get $memo)
        (call $"<AvmString>::new_utf8::<&str>" (call $gc_context) (local.get $start) (i32.sub (local.get $at) (local.get $start))))))
    (return (i32.load offset=Memo.result (local.get $memo))))
  (i32.const 0))

;; False if the pool is not known. Ruffle then decodes it, and the action after it finds it.
;; Its key is the complement of its place, which tells it from a string's.
(func $set_constant_pool (param $activation i32) (param $action i32) (param $next i32) (result i32) (local $key i64) (local $memo i32)
  (if (block (result i32) (@site_memo (i32.xor (local.get $action) (i32.const -1))))
    (then (if (i32.eq (i32.load8_u offset=Memo.result+WORD (local.get $memo)) (i32.load8_u offset=Avm1Activation.swf_version (local.get $activation))) (then
      (i32.store offset=Avm1Activation.constant_pool (local.get $activation) (i32.load offset=Memo.result (local.get $memo)))
      (i32.store offset=Avm1.constant_pool (@avm1_of (local.get $activation)) (i32.load offset=Memo.result (local.get $memo)))
      (return (i32.const 1))))))
  (i64.store offset=Memo.key (local.get $memo) (local.get $key))
  (i64.store offset=Memo.result (local.get $memo) (i64.const 0))
  (@set POOL_MEMO (local.get $memo))
  (@set AFTER_POOL (local.get $next))
  (i32.const 0))

;; The version decides how its strings were decoded.
(func $keep_constant_pool (param $activation i32) (param $at i32)
  (if (i32.eq (local.get $at) (@get AFTER_POOL)) (then
    (i32.store offset=Memo.result (@get POOL_MEMO) (i32.load offset=Avm1Activation.constant_pool (local.get $activation)))
    (i32.store offset=Memo.result+WORD (@get POOL_MEMO) (i32.load8_u offset=Avm1Activation.swf_version (local.get $activation)))))
  (@set POOL_MEMO (i32.const 0)))
