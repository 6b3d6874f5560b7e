;; Work that Ruffle does in each frame, and that is skipped where it can have no effect.

;; A tick looks for what is under the mouse twice: after the frame, and after the timers. The second
;; search can differ only if the first sent an event, or if a script or a timer has run since.
;; The tick runs the queue of actions after each timer, and once more before the second search.
(@rewrite "<Player>::tick" "call $'<Player>::update_mouse_state'" "call $update_mouse_once" 2)
(@rewrite "<Player>::tick" "call $'<Player>::run_actions'" "call $run_counted_queue" 3)

(func $tick (@replace "<Player>::tick" $run_tick) (param i32 f64)
  (@set MOUSE_CHECKED_AT (i32.const -1))
  (@set TICKS_WITH_REMOVALS (i32.shr_u (@get TICKS_WITH_REMOVALS) (i32.const 1)))
  (return_call $run_tick (local.get 0) (local.get 1)))

(func $run_counted_queue (param $context i32)
  (@set QUEUE_RUNS (i32.add (@get QUEUE_RUNS) (i32.const 1)))
  (call $"<Player>::run_actions" (local.get $context)))

(func $script_progress (result i32)
  (i32.add (i32.load offset=Player.actions_since_timeout_check (@get PLAYER)) (i32.shl (@get SCRIPT_CHECKS) (i32.const 14))))

(func $update_mouse_once (param i32 i32 i32 i32) (result i32) (local $sent_events i32)
  (if (i32.and (i32.eq (@get MOUSE_CHECKED_AT) (call $script_progress)) (i32.eq (@get QUEUE_RUNS) (i32.const 1)))
    (then (return (i32.const 0))))
  (@set MOUSE_CHECKED_AT (i32.add (call $script_progress) (i32.const 16384))) ;; the tick times the frame next
  (local.set $sent_events (call $"<Player>::update_mouse_state" (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
  (@set QUEUE_RUNS (i32.and (local.get $sent_events) (i32.const 1)))
  (local.get $sent_events))

;; After a goto, Ruffle walks the whole stage twice for ActionScript 3's sake, even if there is none.
(func $finish_goto (@replace "frame_lifecycle::run_inner_goto_frame" $run_phases_after_goto) (param i32 i32 i32 i32)
  (if (i32.and (i32.load8_u offset=SwfMovie.file_attributes (i32.load (i32.load offset=UpdateContext.root_swf (local.get 0))))
               (i32.const SwfMovie.IS_ACTION_SCRIPT_3))
    (then (call $run_phases_after_goto (local.get 0) (local.get 1) (local.get 2) (local.get 3)))))
