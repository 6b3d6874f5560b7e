;; Running one frame, and delivering one event.

(func $frame (export "frame") (local $player i32) (local $duration f64)
  (local.set $player (@get PLAYER))
  (if (i32.eqz (f64.gt (f64.load offset=PLAYER_FRAME_RATE (local.get $player)) (f64.const 0)))
    (then (f64.store offset=PLAYER_FRAME_RATE (local.get $player) (f64.const FALLBACK_FRAME_RATE))))
  (local.set $duration
    (f64.div (f64.const 1000) (f64.load offset=PLAYER_FRAME_RATE (local.get $player))))
  (call $move_clock (local.get $duration))
  (@set CLOCK_READINGS (i32.const 0))
  (@set SCRIPT_CHECKS (i32.const 0))
  (@set MOUSE_CHECKED_AT (i32.const -1))
  ;; With nothing carried over, a tick of one frame's length runs exactly one frame.
  (f64.store offset=PLAYER_FRAME_ACCUMULATOR (local.get $player) (f64.const 0))
  (call $"<Player>::tick" (local.get $player) (local.get $duration))
  (if (i32.load8_u offset=STAGE_INVALIDATED (call $stage)) (then (call $send_render_event)))
  (call $settle)
  (call $collect_if_due))

;; A tick looks for what is under the mouse twice: after the frame, and after the timers. The second
;; search can differ only if the first sent an event, or if a script or a timer has run since.
;; The tick runs the queue of actions after each timer, and once more before the second search.
(@rewrite "<Player>::tick" "call $'<Player>::update_mouse_state'" "call $update_mouse_once" 2)
(@rewrite "<Player>::tick" "call $'<Player>::run_actions'" "call $run_counted_queue" 3)

(func $run_counted_queue (param $context i32)
  (@set QUEUE_RUNS (i32.add (@get QUEUE_RUNS) (i32.const 1)))
  (call $"<Player>::run_actions" (local.get $context)))

(func $script_progress (result i32)
  (i32.add (i32.load offset=PLAYER_ACTION_COUNT (@get PLAYER)) (i32.shl (@get SCRIPT_CHECKS) (i32.const 14))))

(func $update_mouse_once (param i32 i32 i32 i32) (result i32) (local $sent_events i32)
  (if (i32.and (i32.eq (@get MOUSE_CHECKED_AT) (call $script_progress)) (i32.eq (@get QUEUE_RUNS) (i32.const 1)))
    (then (return (i32.const 0))))
  (@set MOUSE_CHECKED_AT (i32.add (call $script_progress) (i32.const 16384))) ;; the tick times the frame next
  (local.set $sent_events (call $"<Player>::update_mouse_state" (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
  (@set QUEUE_RUNS (i32.and (local.get $sent_events) (i32.const 1)))
  (local.get $sent_events))

;; After a goto, Ruffle walks the whole stage twice for ActionScript 3's sake, even if there is none.
(func $finish_goto (@replace "frame_lifecycle::run_inner_goto_frame" $run_phases_after_goto) (param i32 i32 i32 i32)
  (if (i32.and (i32.load8_u offset=MOVIE_ATTRIBUTES (i32.load (i32.load offset=UPDATE_MOVIE (local.get 0))))
               (i32.const USES_AVM2))
    (then (call $run_phases_after_goto (local.get 0) (local.get 1) (local.get 2) (local.get 3)))))

;; The event is a PlayerEvent at REQUEST.
(func $event (export "event")
  (drop (call $"<Player>::handle_event" (@get PLAYER) (i32.const REQUEST)))
  (call $settle))

;; Drawing a frame changes the game in three ways: it sends Event.RENDER, applies scroll
;; rectangles and resizes text fields. All three are done here after every frame, drawn or not,
;; so that drawing has nothing left to change.

;; Only the web layer's tick can send the event. It runs no frame while the player is suspended.
(func $send_render_event (local $state i32)
  (local.set $state (i32.load8_u offset=PLAYER_RUN_STATE (@get PLAYER)))
  (i32.store8 offset=PLAYER_RUN_STATE (@get PLAYER) (i32.const RUN_STATE_SUSPENDED))
  (i32.store8 offset=PLAYER_NEEDS_RENDER (@get PLAYER) (i32.const 1))
  (call $begin_uncounted)
  (call $"rufflehandle_tick_for_background" (@get WEB_HANDLE) (f64.const 0))
  (call $end_uncounted)
  (i32.store8 offset=PLAYER_RUN_STATE (@get PLAYER) (local.get $state)))

(func $settle (export "settle")
  (call $retain (i32.const UNSETTLED_SCROLLS) (@table $apply_scroll_rect))
  (call $retain (i32.const UNSETTLED_TEXTS) (@table $resize_text_if_on_stage)))

(func $apply_scroll_rect (param $object i32) (result i32)
  (i32.store offset=DISPLAY_SCROLL_RECT (local.get $object)
    (i32.ne (i32.const 0)
      (i32.and (i32.load offset=DISPLAY_FLAGS (local.get $object)) (i32.const HAS_SCROLL_RECT))))
  (v128.store offset=DISPLAY_SCROLL_RECT (i32.add (local.get $object) (i32.const 4))
    (v128.load offset=DISPLAY_NEXT_SCROLL_RECT (local.get $object)))
  (i32.const 0))

(func $note_scroll_rect_3 (@replace "display_object::set_scroll_rect" $set_scroll_rect_3)
  (param i32 i32) (param $this i32) (param i32)
  (call $set_scroll_rect_3 (local.get 0) (local.get 1) (local.get $this) (local.get 3))
  (call $remember (i32.const UNSETTLED_SCROLLS)
    (i32.load offset=4 (i32.add (i32.load offset=8 (local.get $this)) (i32.const DISPLAY_OF_OBJECT)))))

(func $note_scroll_rect_1
  (@replace "<ruffle_core::avm1::globals::movie_clip::PROTO_DECLS::{closure#0}::{K#0}::{closure#9} as*" $set_scroll_rect_1)
  (param i32 i32) (param $this i32) (param i32 i32)
  (call $set_scroll_rect_1 (local.get 0) (local.get 1) (local.get $this) (local.get 3) (local.get 4))
  (if (i32.eq (i32.load8_u offset=AVM1_NATIVE_KIND (local.get $this)) (i32.const NATIVE_CLIP))
    (then (call $remember (i32.const UNSETTLED_SCROLLS) (i32.load offset=AVM1_NATIVE (local.get $this))))))

(func $is_resizing (param $text i32) (result i32)
  (i32.and (i32.load offset=TEXT_NEXT_BOUNDS (local.get $text))
    (v128.any_true (v128.xor
      (v128.load offset=TEXT_BOUNDS (local.get $text))
      (v128.load offset=TEXT_NEXT_BOUNDS (i32.add (local.get $text) (i32.const 4)))))))

(func $note_text_layout (@replace "<EditText>::relayout" $lay_out_text)
  (param $text i32) (param $context i32) (local $is_listed i32)
  (local.set $is_listed (call $is_resizing (local.get $text)))
  (call $lay_out_text (local.get $text) (local.get $context))
  (if (i32.gt_u (call $is_resizing (local.get $text)) (local.get $is_listed))
    (then (call $remember (i32.const UNSETTLED_TEXTS) (local.get $text)))))

;; True if the field has to wait, as it would for Flash to draw it.
(func $resize_text_if_on_stage (param $text i32) (result i32) (local $ancestor i32)
  (if (i32.eqz (call $is_resizing (local.get $text))) (then (return (i32.const 0))))
  (local.set $ancestor (local.get $text))
  (loop $up
    (if (i32.ne (i32.load offset=DISPLAY_PARENT (local.get $ancestor)) (i32.const -1))
      (then
        (local.set $ancestor (i32.load offset=DISPLAY_PARENT (i32.add (local.get $ancestor) (i32.const 4))))
        (br $up))))
  (if (i32.ne (local.get $ancestor) (call $stage)) (then (return (i32.const 1))))
  (v128.store offset=TEXT_BOUNDS (local.get $text)
    (v128.load offset=TEXT_NEXT_BOUNDS (i32.add (local.get $text) (i32.const 4))))
  (i32.store offset=TEXT_NEXT_BOUNDS (local.get $text) (i32.const 0))
  (i32.const 0))
