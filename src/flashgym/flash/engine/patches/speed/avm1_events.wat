;; In every frame Ruffle asks each clip for handlers, and most clips have none.

(func $run_handler (@replace "<Avm1>::run_stack_frame_for_method" $call_handler)
  (param i32 i32) (param $object i32) (param $name i32) (param i32 i32) (param $context i32)
  ;; A name that is absent where case is ignored is absent in any version. It is never magic.
  (i32.store offset=Avm1Activation.context (i32.const BLANK_ACTIVATION) (local.get $context))
  (if (call $look_up (i32.const BLANK_ACTIVATION) (local.get $object) (local.get $name) (call $intern (local.get $name)))
    (then (return_call $call_handler (local.get 0) (local.get 1) (local.get $object) (local.get $name) (local.get 4) (local.get 5) (local.get $context)))))

;; To learn if a clip is a button, Ruffle makes seven new strings, and looks each up.
(@rewrite "<MovieClip>::is_button_mode" "call $'<AvmString>::new_utf8::<&str>'" "call $borrow_string" 7)
(@rewrite "<MovieClip as TInteractiveObject>::mouse_pick_avm1" "call $'<MovieClip>::is_button_mode'" "call $is_button" 1)

;; All seven start with onD, onP or onR.
(@define (@leave_if_handler %name)
  (br_if $leave (i32.lt_s (i32.load offset=AvmStringRepr.meta %name) (i32.const 0)))
  (if (i32.gt_u (i32.load offset=AvmStringRepr.meta %name) (i32.const 6)) (then
    (br_if $leave (v128.any_true (i32x4.eq (v128.const i32x4 0x646e6f 0x706e6f 0x726e6f 0x726e6f)
      (i32x4.splat (i32.or (i32.and (i32.load (i32.load offset=AvmStringRepr.ptr %name)) (i32.const 0xffffff)) (i32.const 0x202020)))))))))

(func $pick (@replace "player::run_mouse_pick" $run_mouse_pick) (param i32 i32 i32)
  (@set PLAIN_PROTOTYPE (i32.const 0))
  (return_call $run_mouse_pick (local.get 0) (local.get 1) (local.get 2)))

;; PLAIN_PROTOTYPE is known to have no such names, until a script may run: that takes a button.
(func $is_button (param $clip i32) (param $context i32) (result i32)
  (local $object i32) (local $at i32) (local $end i32) (local $name i32) (local $entry i32) (local $proto i32) (local $first i32) (local $depth i32)
  (block $leave
    (br_if $leave (i32.load8_u offset=MovieClipData.button_mode (local.get $clip)))
    (br_if $leave (i32.and (i32.load16_u offset=MovieClipData.clip_event_flags (local.get $clip)) (i32.const ClipEventFlag.BUTTON_EVENTS)))
    (if (i32.eq (i32.load offset=DisplayObjectBase.parent (local.get $clip)) (i32.const DisplayObject.Stage)) (then (return (i32.const 0))))
    (@need (local.tee $object (i32.load offset=MovieClipData.object1 (local.get $clip))))
    (br_if $leave (i32.load8_u offset=MovieClipData.container+ChildContainer.has_pending_removals (local.get $clip)))
    (local.set $end (i32.add (i32.load offset=MovieClipData.container+ChildContainer.render_list (local.get $clip)) (i32.const ArcInner.data)))
    (local.set $at (i32.load offset=Vec.ptr (local.get $end)))
    (local.set $end (i32.add (local.get $at) (i32.mul (i32.load offset=Vec.len (local.get $end)) (i32.const DisplayObject.SIZE))))
    (loop $children (if (i32.lt_u (local.get $at) (local.get $end)) (then
      (if (local.tee $name (i32.load offset=DisplayObjectBase.name (i32.load offset=DisplayObject.data (local.get $at))))
        (then (@leave_if_handler (local.get $name))))
      (@add $at DisplayObject.SIZE) (br $children))))
    (loop $up
      (local.set $at (i32.load offset=ObjectData.properties+Vec.ptr (local.get $object)))
      (local.set $end (i32.add (local.get $at) (i32.mul (i32.load offset=ObjectData.properties+Vec.len (local.get $object)) (i32.const Avm1Property.SIZE))))
      (@need (i32.lt_u (i32.sub (local.get $end) (local.get $at)) (i32.const MAX_SCANNED*Avm1Property.SIZE)))
      (loop $properties (if (i32.lt_u (local.get $at) (local.get $end)) (then
        (local.set $name (i32.load offset=Avm1Property.name (local.get $at)))
        (@leave_if_handler (local.get $name))
        (@add $at Avm1Property.SIZE) (br $properties))))
      (local.set $object (@prototype_of (local.get $object) (local.get $context)))
      (if (i32.eqz (local.get $depth)) (then (local.set $first (local.get $object))))
      (if (i32.or (i32.eqz (local.get $object)) (i32.eq (local.get $object) (@get PLAIN_PROTOTYPE)))
        (then (@set PLAIN_PROTOTYPE (local.get $first)) (return (i32.const 0))))
      (@need (i32.eq (@kind_of (local.get $object)) (i32.const NativeObject.NONE)))
      (br_if $up (i32.lt_u (local.tee $depth (i32.add (local.get $depth) (i32.const 1))) (i32.const MAX_PROTOTYPES)))))
  (if (local.tee $at (call $"<MovieClip>::is_button_mode" (local.get $clip) (local.get $context)))
    (then (@set PLAIN_PROTOTYPE (i32.const 0))))
  (local.get $at))

;; Each frame starts with a search of the stage for clips that have waited for their onUnload.
;; ActionScript 3 can take such a clip off the stage, and put it back at any time.
(func $note_removal (@replace "<ChildContainer>::queue_removal" $queue_removal) (param i32 i32 i32)
  (@set TICKS_WITH_REMOVALS (i32.const 2))
  (return_call $queue_removal (local.get 0) (local.get 1) (local.get 2)))

(@rewrite "<Player>::tick" "call $'<Avm1>::find_display_objects_pending_removal'" "call $find_removals" 1)
(func $find_removals (param i32 i32 i32)
  (if (i32.or (@get TICKS_WITH_REMOVALS) (i32.and (i32.load8_u offset=SwfMovie.file_attributes (@get MOVIE)) (i32.const SwfMovie.IS_ACTION_SCRIPT_3)))
    (then (return_call $"<Avm1>::find_display_objects_pending_removal" (local.get 0) (local.get 1) (local.get 2)))))
