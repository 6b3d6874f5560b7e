;; The virtual clock. It moves only with frames, except that a script which keeps asking for the
;; time is taken to be waiting, and moves it a little with each reading.

(func $read_clock (result f64)
  (@set CLOCK_READINGS (i32.add (@get CLOCK_READINGS) (i32.const 1)))
  (if (i32.gt_u (@get CLOCK_READINGS) (i32.const FREE_CLOCK_READINGS))
    (then (call $move_clock (f64.div (f64.const 1) (f64.const READINGS_PER_MS)))))
  (f64.load (i32.const CLOCK)))

(func $move_clock (param $ms f64)
  (f64.store (i32.const CLOCK) (f64.add (f64.load (i32.const CLOCK)) (local.get $ms))))

(func $now (@replace "<web_time::time::instant::Instant>::now") (param $instant i32) (local $microseconds i64)
  (local.set $microseconds (i64.trunc_sat_f64_u (f64.nearest (f64.mul (f64.load (i32.const CLOCK)) (f64.const 1000)))))
  (i64.store offset=Duration.secs (local.get $instant) (i64.div_u (local.get $microseconds) (i64.const 1000000)))
  (i32.store offset=Duration.nanos (local.get $instant)
    (i32.mul (i32.wrap_i64 (i64.rem_u (local.get $microseconds) (i64.const 1000000))) (i32.const 1000))))

;; Only a script's readings count. Ruffle's own would make the time depend on which work is skipped.
(func $now_for_script (param $instant i32)
  (drop (call $read_clock))
  (return_call $now (local.get $instant)))

(@rewrite "<Activation>::run_actions" "call $'<web_time::time::instant::Instant>::now'" "call $now_for_script" 1)
(@rewrite "utils::get_timer" "call $'<web_time::time::instant::Instant>::now'" "call $now_for_script" 1)

(func $date_now (param i32) (result f64)
  (f64.floor (f64.add (f64.load (i32.const DATE_AT_START)) (call $read_clock))))

(@rewrite "<Utc>::now" "call $'<Date>::new_0'" "i32.const 0" 1)
(@rewrite "<Utc>::now" "call $'<js_sys::Date>::get_time'" "call $date_now" 1)

;; AVM1 has its own cure for waiting loops, which lets getTimer run backwards on the next frame.
(@rewrite "<Activation>::run_actions" "i32.const 20 i32.lt_u i32.or" "i32.const -1 i32.lt_u i32.or" 1)

;; Both VMs call this every so often to see if a script has run for too long, and AVM1 would then
;; stop in silence. We count the calls instead, and report. The same check keeps scripts from
;; running at all while a variable is read: it is made due at once, and answers "too long".
(func $elapsed (@replace "<Instant>::elapsed") (param $duration i32) (param i32)
  (@set SCRIPT_CHECKS (i32.add (@get SCRIPT_CHECKS) (i32.const 1)))
  (if (i32.gt_u (@get SCRIPT_CHECKS) (i32.const SCRIPT_CHECK_LIMIT))
    (then (call $fail (i32.const FAULT_ENDLESS_SCRIPT))))
  (i64.store offset=Duration.secs (local.get $duration) (i64.const 0))
  (i32.store offset=Duration.nanos (local.get $duration) (i32.const 0))
  (if (@get SCRIPTS_FORBIDDEN)
    (then
      (@set SCRIPT_REFUSED (i32.const 1))
      (i64.store offset=Duration.secs (local.get $duration) (i64.const 1000000))
      (call $make_script_check_due))))

(func $make_script_check_due
  (i32.store offset=Player.actions_since_timeout_check (@get PLAYER) (i32.const 1000000)))
