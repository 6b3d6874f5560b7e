;; Any name that a clip lacks is looked for among its children, of which there may be thousands.
;; In a long list the outcome is remembered, until that list changes or any clip is renamed.

(@define (@changes_of %list) ;; lists share 64 counts
  (i32.add (i32.const LIST_CHANGES) (i32.and (i32.shr_u %list (i32.const 7)) (i32.const 252))))
(@define (@count_up %address) (i32.store %address (i32.add (i32.load %address) (i32.const 1))))

(func $change_list (@replace "<ChildContainer>::render_list_mut" $list_to_change) (param i32) (result i32)
  (@count_up (@changes_of (local.get 0)))
  (return_call $list_to_change (local.get 0)))

;; The count rises afterwards, since the new name may come from a script that looks for children.
(func $rename_1 (@replace "stage_object::set_name" $set_name_1) (param i32 i32 i32 i32 i32)
  (call $set_name_1 (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4))
  (@count_up (i32.const RENAMINGS)))

(func $rename_3 (@replace "display_object::set_name" $set_name_3) (param i32 i32 i32 i32)
  (call $set_name_3 (local.get 0) (local.get 1) (local.get 2) (local.get 3))
  (@count_up (i32.const RENAMINGS)))

(func $rename_root (@replace "<DisplayObject as TDisplayObject>::set_default_root_name" $set_root_name) (param i32 i32)
  (call $set_root_name (local.get 0) (local.get 1))
  (@count_up (i32.const RENAMINGS)))

(func $child_by_name (@replace "<DisplayObjectContainer as TDisplayObjectContainer>::child_by_name" $search_children)
  (param $result i32) (param $kind i32) (param $clip i32) (param $characters i32) (param $length i32) (param $exact i32)
  (local $list i32) (local $child i32) (local $end i32) (local $name i32)
  (local $key i64) (local $memo i32) (local $text v128)
  (local.set $list (i32.add (local.get $clip) (i32.const MovieClipData.container)))
  (block $ask_ruffle
    (br_if $ask_ruffle (i32.ne (local.get $kind) (i32.const DisplayObjectContainer.MovieClip)))
    (br_if $ask_ruffle (i32.load8_u offset=ChildContainer.has_pending_removals (local.get $list)))
    (br_if $ask_ruffle (i32.lt_s (local.get $length) (i32.const 1)))
    (local.set $end (i32.add (i32.load offset=ChildContainer.render_list (local.get $list)) (i32.const ArcInner.data)))
    (if (i32.and (i32.gt_u (i32.load offset=Vec.len (local.get $end)) (i32.const LONG_LIST))
                 (i32.le_u (local.get $length) (i32.const 16)))
      (then
        (local.set $text (@short_text (local.get $characters) (local.get $length)))
        (local.set $key (i64.extend_i32_u (i32.add (@get COLLECTIONS) (@get RENAMINGS))))
        (@mix $key (local.get $list)) (@mix $key (i32.load (@changes_of (local.get $list))))
        (@mix $key (i32.add (i32.shl (local.get $length) (i32.const 1)) (i32.and (local.get $exact) (i32.const 1))))
        (@mix $key (i32x4.extract_lane 0 (local.get $text))) (@mix $key (i32x4.extract_lane 1 (local.get $text)))
        (@mix $key (i32x4.extract_lane 2 (local.get $text))) (@mix $key (i32x4.extract_lane 3 (local.get $text)))
        (local.set $memo (@memo NAMED_CHILDREN (local.get $key)))
        (if (i64.eq (i64.load offset=Memo.key (local.get $memo)) (local.get $key))
          (then (i64.store (local.get $result) (i64.load offset=Memo.result (local.get $memo))) (return)))))
    (local.set $child (i32.sub (i32.load offset=Vec.ptr (local.get $end)) (i32.const DisplayObject.SIZE)))
    (local.set $end (i32.add (local.get $child) (i32.shl (i32.load offset=Vec.len (local.get $end)) (i32.const 3))))
    (block $known (loop $next
      (if (i32.eq (local.get $child) (local.get $end))
        (then (i64.store (local.get $result) (i64.const NONE)) (br $known)))
      (@add $child DisplayObject.SIZE)
      (if (i32.eqz (local.tee $name (i32.load offset=DisplayObjectBase.name (i32.load offset=DisplayObject.data (local.get $child)))))
        (then ;; it may be about to get its name, unless it is a shape of AVM1's
          (if (i32.or (i32.eqz (i32.load offset=MovieClipData.object1 (local.get $clip)))
                      (i32.eqz (i32.and (i32.shl (i32.const 1) (i32.load offset=DisplayObject.kind (local.get $child))) (i32.const SHAPE_KINDS))))
            (then (local.set $memo (i32.const 0))))
          (br $next)))
      (br_if $ask_ruffle (i32.lt_s (i32.load offset=AvmStringRepr.meta (local.get $name)) (i32.const 0))) ;; wide
      (br_if $next (i32.ne (i32.load offset=AvmStringRepr.meta (local.get $name)) (local.get $length)))
      ;; Numbered names differ at the end. In Latin-1, case is one bit.
      (br_if $next (i32.and (i32.const 0xdf) (i32.xor
        (i32.load8_u (i32.sub (i32.add (local.get $characters) (local.get $length)) (i32.const 1)))
        (i32.load8_u (i32.sub (i32.add (i32.load offset=AvmStringRepr.ptr (local.get $name)) (local.get $length)) (i32.const 1))))))
      (br_if $next (i32.eqz (call $names_match (local.get $name)
        (call $borrow_string (i32.const 0) (local.get $characters) (local.get $length)) (local.get $exact))))
      (i64.store (local.get $result) (i64.load (local.get $child)))))
    (if (local.get $memo) (then
      (i64.store offset=Memo.key (local.get $memo) (local.get $key))
      (i64.store offset=Memo.result (local.get $memo) (i64.load (local.get $result)))))
    (return))
  (return_call $search_children (local.get $result) (local.get $kind) (local.get $clip)
    (local.get $characters) (local.get $length) (local.get $exact)))
