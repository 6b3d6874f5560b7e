;; Each line of Ruffle's log is a call into Python, and some games cause thousands of warnings in a
;; frame. A place that has warned often has nothing new to say. Errors are always passed on.

(func $log (@replace "<Layered<WASMLayer, Registry> as Subscriber>::event" $write_log) (param $layer i32) (param $event i32)
  (local $place i32) (local $memo i32)
  (i32.store8 offset=WASMLayer.report_logs_in_timings (local.get $layer) (i32.const 0))
  (local.set $place (i32.load offset=TracingEvent.metadata (local.get $event)))
  (if (i32.ne (i32.load offset=TracingMetadata.level (local.get $place)) (i32.const TracingLevel.ERROR)) (then
    (local.set $memo (i32.add (i32.const WARNINGS) (i32.and (local.get $place) (i32.const 0x1f8))))
    (if (i32.ne (i32.load (local.get $memo)) (local.get $place))
      (then (i64.store (local.get $memo) (i64.extend_i32_u (local.get $place)))))
    (if (i32.eq (i32.load offset=WORD (local.get $memo)) (i32.const MAX_WARNINGS)) (then (return)))
    (@count_up (i32.add (local.get $memo) (i32.const WORD)))))
  (return_call $write_log (local.get $layer) (local.get $event)))
