;; Tables that remember the results of searches, by a hash of all that a result depends on.

(@define (@memo %table %hash) ;; one of its 1,024 entries of 16 bytes
  (i32.add (i32.const %table) (i32.and (i32.wrap_i64 (i64.shr_u %hash (i64.const 40))) (i32.const 0x3ff0))))
(@define (@mix %hash %word)
  (local.set %hash (i64.mul (i64.const 0x9e3779b97f4a7c15)
    (i64.xor (i64.rotl (local.get %hash) (i64.const 32)) (i64.extend_i32_u %word)))))
