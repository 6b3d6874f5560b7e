;; This build of Ruffle copies and fills memory a word at a time. These use bulk memory and SIMD.
;; A bulk instruction is a call out of compiled code, so short runs are done in place.

(func $copy_disjoint (@replace "mem::memcpy") (param i32 i32 i32) (result i32)
  (return_call $copy (local.get 0) (local.get 1) (local.get 2)))

(func $copy (@replace "mem::memmove") (param $to i32) (param $from i32) (param $size i32) (result i32)
  (local $to_end i32) (local $from_end i32)
  (local.set $to_end (i32.add (local.get $to) (local.get $size)))
  (local.set $from_end (i32.add (local.get $from) (local.get $size)))
  ;; Each case loads its first and last bytes, which may overlap, before it stores any.
  (block $done
    (if (i32.gt_u (local.get $size) (i32.const VECTOR)) (then
      (if (i32.gt_u (local.get $size) (i32.const 4*VECTOR)) (then
        (memory.copy (local.get $to) (local.get $from) (local.get $size))
        (br $done)))
      (local.get $to) (v128.load (local.get $from))
      (i32.sub (local.get $to_end) (i32.const VECTOR)) (v128.load (i32.sub (local.get $from_end) (i32.const VECTOR)))
      (if (i32.gt_u (local.get $size) (i32.const 2*VECTOR)) (then
        (local.get $to) (v128.load offset=VECTOR (local.get $from))
        (i32.sub (local.get $to_end) (i32.const 2*VECTOR)) (v128.load (i32.sub (local.get $from_end) (i32.const 2*VECTOR)))
        v128.store
        v128.store offset=VECTOR))
      v128.store
      v128.store
      (br $done)))
    (if (i32.ge_u (local.get $size) (i32.const 8)) (then
      (local.get $to) (i64.load (local.get $from))
      (i64.store (i32.sub (local.get $to_end) (i32.const 8)) (i64.load (i32.sub (local.get $from_end) (i32.const 8))))
      i64.store
      (br $done)))
    (if (i32.ge_u (local.get $size) (i32.const 4)) (then
      (local.get $to) (i32.load (local.get $from))
      (i32.store (i32.sub (local.get $to_end) (i32.const 4)) (i32.load (i32.sub (local.get $from_end) (i32.const 4))))
      i32.store
      (br $done)))
    (if (i32.ge_u (local.get $size) (i32.const 2)) (then
      (local.get $to) (i32.load8_u (local.get $from))
      (i32.store16 (i32.sub (local.get $to_end) (i32.const 2)) (i32.load16_u (i32.sub (local.get $from_end) (i32.const 2))))
      i32.store8
      (br $done)))
    (if (local.get $size) (then (i32.store8 (local.get $to) (i32.load8_u (local.get $from))))))
  (local.get $to))

(func $fill (@replace "memset" $fill_by_words) (param $to i32) (param $byte i32) (param $size i32) (result i32)
  (if (i32.le_u (local.get $size) (i32.const 64))
    (then (return_call $fill_by_words (local.get $to) (local.get $byte) (local.get $size))))
  (memory.fill (local.get $to) (local.get $byte) (local.get $size))
  (local.get $to))
