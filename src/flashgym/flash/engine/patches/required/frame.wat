;; Running one frame, and delivering one event.

(func $frame (export "frame") (local $player i32) (local $duration f64)
  (local.set $player (@get PLAYER))
  (if (i32.eqz (f64.gt (f64.load offset=Player.frame_rate (local.get $player)) (f64.const 0)))
    (then (f64.store offset=Player.frame_rate (local.get $player) (f64.const FALLBACK_FRAME_RATE))))
  (local.set $duration
    (f64.div (f64.const 1000) (f64.load offset=Player.frame_rate (local.get $player))))
  (call $move_clock (local.get $duration))
  (@set CLOCK_READINGS (i32.const 0))
  (@set SCRIPT_CHECKS (i32.const 0))
  ;; With nothing carried over, a tick of one frame's length runs exactly one frame.
  (f64.store offset=Player.frame_accumulator (local.get $player) (f64.const 0))
  (call $"<Player>::tick" (local.get $player) (local.get $duration))
  (if (i32.load8_u offset=StageData.invalidated (call $stage)) (then (call $send_render_event)))
  (call $apply_pending_layout)
  (call $collect_if_due))

;; The event is a PlayerEvent at REQUEST. Returns whether the game has handled it.
(func $event (export "event") (result i32)
  (call $"<Player>::handle_event" (@get PLAYER) (i32.const REQUEST))
  (call $apply_pending_layout))

;; Drawing a frame changes the game in three ways: it sends Event.RENDER, applies scroll
;; rectangles and resizes text fields. All three are done here after every frame, drawn or not,
;; so that drawing has nothing left to change.

;; Only the web layer's tick can send the event. It runs no frame while the player is suspended.
(func $send_render_event (local $state i32)
  (local.set $state (i32.load8_u offset=Player.run_state (@get PLAYER)))
  (i32.store8 offset=Player.run_state (@get PLAYER) (i32.const RunState.Suspended))
  (i32.store8 offset=Player.needs_render (@get PLAYER) (i32.const 1))
  (call $begin_uncounted)
  (call $"rufflehandle_tick_for_background" (@get WEB_HANDLE) (f64.const 0))
  (call $end_uncounted)
  (i32.store8 offset=Player.run_state (@get PLAYER) (local.get $state)))

(func $apply_pending_layout (export "apply_pending_layout")
  (call $retain (i32.const PENDING_SCROLLS) (@table $apply_scroll_rect))
  (call $retain (i32.const PENDING_TEXTS) (@table $resize_text_if_on_stage)))

(func $apply_scroll_rect (param $object i32) (result i32)
  (i32.store offset=DisplayObjectBase.scroll_rect (local.get $object)
    (i32.ne (i32.const 0)
      (i32.and (i32.load offset=DisplayObjectBase.flags (local.get $object)) (i32.const DisplayObjectFlags.HAS_SCROLL_RECT))))
  (v128.store offset=DisplayObjectBase.scroll_rect (i32.add (local.get $object) (i32.const OptionRectangle.value))
    (v128.load offset=DisplayObjectBase.next_scroll_rect (local.get $object)))
  (i32.const 0))

(func $note_scroll_rect_3 (@replace "display_object::set_scroll_rect" $set_scroll_rect_3)
  (param i32 i32) (param $this i32) (param i32)
  (call $set_scroll_rect_3 (local.get 0) (local.get 1) (local.get $this) (local.get 3))
  (call $remember (i32.const PENDING_SCROLLS)
    (i32.load offset=DisplayObject.data (i32.add (i32.load offset=AvmValue.object (local.get $this)) (i32.const StageObjectData.display_object)))))

(func $note_scroll_rect_1
  (@replace "<ruffle_core::avm1::globals::movie_clip::PROTO_DECLS::{closure#0}::{K#0}::{closure#9} as*" $set_scroll_rect_1)
  (param i32 i32) (param $this i32) (param i32 i32)
  (call $set_scroll_rect_1 (local.get 0) (local.get 1) (local.get $this) (local.get 3) (local.get 4))
  (if (i32.eq (i32.load8_u offset=ObjectData.native_kind (local.get $this)) (i32.const NativeObject.MovieClip))
    (then (call $remember (i32.const PENDING_SCROLLS) (i32.load offset=ObjectData.native (local.get $this))))))

(func $is_resizing (param $text i32) (result i32)
  (i32.and (i32.load offset=EditTextData.autosize_lazy_bounds (local.get $text))
    (v128.any_true (v128.xor
      (v128.load offset=EditTextData.bounds (local.get $text))
      (v128.load offset=EditTextData.autosize_lazy_bounds (i32.add (local.get $text) (i32.const OptionRectangle.value)))))))

(func $note_text_layout (@replace "<EditText>::relayout" $lay_out_text)
  (param $text i32) (param $context i32) (local $is_listed i32)
  (local.set $is_listed (call $is_resizing (local.get $text)))
  (local.get $text) (call $show_as_seen (local.get $text))
  (call $lay_out_text (local.get $text) (local.get $context))
  (call $put_text_back)
  (if (i32.gt_u (call $is_resizing (local.get $text)) (local.get $is_listed))
    (then (call $remember (i32.const PENDING_TEXTS) (local.get $text)))))

;; True if the field has to wait, as it would for Flash to draw it.
(func $resize_text_if_on_stage (param $text i32) (result i32) (local $ancestor i32)
  (if (i32.eqz (call $is_resizing (local.get $text))) (then (return (i32.const 0))))
  (local.set $ancestor (local.get $text))
  (loop $up
    (if (i32.ne (i32.load offset=DisplayObjectBase.parent (local.get $ancestor)) (i32.const NONE))
      (then
        (local.set $ancestor (i32.load offset=DisplayObjectBase.parent (i32.add (local.get $ancestor) (i32.const DisplayObject.data))))
        (br $up))))
  (if (i32.ne (local.get $ancestor) (call $stage)) (then (return (i32.const 1))))
  (v128.store offset=EditTextData.bounds (local.get $text)
    (v128.load offset=EditTextData.autosize_lazy_bounds (i32.add (local.get $text) (i32.const OptionRectangle.value))))
  (i32.store offset=EditTextData.autosize_lazy_bounds (local.get $text) (i32.const 0))
  (i32.const 0))
