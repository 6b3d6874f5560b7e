;; ActionScript 3 walks the whole display list three times in a frame, and twice more after each
;; goto. Most clips then have nothing to do. Finding that out takes a fraction of Ruffle's time.

(func $enter_clip (@replace "<MovieClip as TDisplayObject>::enter_frame" $enter_frame) (param i32 i32)
  (if (call $has_frame_to_enter (local.get 0) (i32.const MAX_IDLE_DEPTH))
    (then (return_call $enter_frame (local.get 0) (local.get 1)))))

(func $construct_clip (@replace "<MovieClip as TDisplayObject>::construct_frame" $construct_frame) (param i32 i32)
  (if (call $has_frame_to_construct (local.get 0) (i32.const MAX_IDLE_DEPTH))
    (then (return_call $construct_frame (local.get 0) (local.get 1)))))

(func $run_scripts_of (@replace "<DisplayObject as TDisplayObject>::run_frame_scripts" $run_frame_scripts) (param i32 i32 i32)
  (if (i32.eq (local.get 0) (i32.const DisplayObject.MovieClip))
    (then (br_if 1 (i32.eqz (call $has_script_to_run (local.get 1) (i32.const MAX_IDLE_DEPTH))))))
  (return_call $run_frame_scripts (local.get 0) (local.get 1) (local.get 2)))

;; Whether $clip or anything in it may have work: a clip if %own holds, and a leaf if %leaf does.
(@define (@has_work %self %own %leaf)
  (block $leave
    (br_if $leave (i32.or (i32.eqz (local.get $levels)) %own))
    (local.set $end (i32.add (i32.load offset=MovieClipData.container+ChildContainer.render_list (local.get $clip)) (i32.const ArcInner.data)))
    (local.set $child (i32.load offset=Vec.ptr (local.get $end)))
    (local.set $end (i32.add (local.get $child) (i32.mul (i32.load offset=Vec.len (local.get $end)) (i32.const DisplayObject.SIZE))))
    (loop $next
      (if (i32.eq (local.get $child) (local.get $end)) (then (return (i32.const 0))))
      (local.set $kind (i32.load offset=DisplayObject.kind (local.get $child)))
      (local.set $clip (i32.load offset=DisplayObject.data (local.get $child)))
      (@add $child DisplayObject.SIZE)
      (if (i32.eq (local.get $kind) (i32.const DisplayObject.MovieClip))
        (then (br_if $next (i32.eqz (call %self (local.get $clip) (i32.sub (local.get $levels) (i32.const 1))))))
        (else (@need (i32.and (i32.shr_u (i32.const LEAF_KINDS) (local.get $kind)) (i32.const 1)))
          (br_if $next (i32.eqz %leaf))))))
  (i32.const 1))
(@define (@flag %name) (i32.and (i32.load8_u offset=MovieClipData.flags (local.get $clip)) (i32.const MovieClipFlags.%name)))
(@define (@frame %field) (i32.load16_u offset=MovieClipData.%field (local.get $clip)))
(@define (@is_script_pending) (i32.load8_u offset=MovieClipData.has_pending_script (local.get $clip)))

(func $has_frame_to_enter (param $clip i32) (param $levels i32) (result i32) (local $child i32) (local $end i32) (local $kind i32)
  (@has_work $has_frame_to_enter
    (i32.or (i32.or (@flag PLAYING) (i32.load offset=MovieClipData.queued_tags_len (local.get $clip)))
      (i32.and (i32.load offset=DisplayObjectBase.flags (local.get $clip)) (i32.const DisplayObjectFlags.SKIP_NEXT_ENTER_FRAME)))
    (i32.const 0)))

(func $has_frame_to_construct (param $clip i32) (param $levels i32) (result i32) (local $child i32) (local $end i32) (local $kind i32)
  (@has_work $has_frame_to_construct
    (i32.or (i32.or (@flag LOOP_QUEUED) (i32.eqz (i32.load offset=MovieClipData.object2 (local.get $clip))))
      (i32.ne (@is_script_pending)
        (if (result i32) (i32.lt_u (@frame current_frame) (i32.load offset=MovieClipData.frame_scripts+Vec.len (local.get $clip)))
          (then (i32.ne (i32.const NONE) (i32.load (i32.add (i32.load offset=MovieClipData.frame_scripts+Vec.ptr (local.get $clip))
            (i32.mul (@frame current_frame) (i32.const FrameScript.SIZE))))))
          (else (i32.const 0)))))
    (block $object (result i32)
      (@switch (local.get $kind)
        (@case DisplayObject.Graphic (br $object (i32.eqz (i32.load offset=GraphicData.avm2_object (local.get $clip)))))
        (@case DisplayObject.MorphShape (br $object (i32.eqz (i32.load offset=MorphShapeData.object (local.get $clip)))))
        (@case DisplayObject.Text (br $object (i32.eqz (i32.load offset=TextData.avm2_object (local.get $clip)))))
        (@case DisplayObject.EditText (br $object (i32.ne (i32.load offset=EditTextData.object_kind (local.get $clip)) (i32.const 1)))))
      (i32.const 0))))

(func $has_script_to_run (param $clip i32) (param $levels i32) (result i32) (local $child i32) (local $end i32) (local $kind i32)
  (@has_work $has_script_to_run
    (i32.or (@frame queued_goto_frame+OptionFrame.is_some)
      (i32.and (@is_script_pending) (i32.or (i32.eqz (@frame last_queued_script_frame+OptionFrame.is_some))
        (i32.ne (@frame last_queued_script_frame+OptionFrame.value) (@frame queued_script_frame)))))
    (i32.const 0)))
