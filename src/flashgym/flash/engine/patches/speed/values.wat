;; Macros for the values and the stacks of both virtual machines. They use these names of the
;; function around them: $under, the address of the second value from the top; the locals $from and
;; $to; and the label $leave, which hands the work back to Ruffle.

(@define (@need %condition) (br_if $leave (i32.eqz %condition)))
(@define (@top) (i32.add (local.get $under) (i32.const AvmValue.SIZE)))
(@define (@free) (i32.add (local.get $under) (i32.const 2*AvmValue.SIZE)))
(@define (@grow %values) (@add $under %values*AvmValue.SIZE))
(@define (@nth %values %index) (i32.add %values (i32.shl %index (i32.const VALUE_SHIFT))))
(@define (@is %value %type) (i32.eq (i32.load8_u %value) (i32.const %type)))
(@define (@word %value) (i32.load offset=AvmValue.word %value))
(@define (@move %to %from)
  (local.set $from %from) (local.set $to %to)
  (i64.store (local.get $to) (i64.load (local.get $from)))
  (i64.store offset=AvmValue.number (local.get $to) (i64.load offset=AvmValue.number (local.get $from))))
(@define (@put %to %type %word)
  (i64.store %to (i64.or (i64.shl (i64.extend_i32_u %word) (i64.const 32)) (i64.const %type))))
