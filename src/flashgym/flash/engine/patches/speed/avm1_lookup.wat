;; AVM1 looks up every variable by name, several times over, hashing the name afresh each time with
;; a call per character. These find the same entries with less work.

(@define (@short_text %characters %length) ;; its first 16 bytes, with zeros after its end
  (v128.and (v128.load %characters)
    (i8x16.gt_s (i8x16.splat %length) (v128.const i8x16 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15))))

;; Ruffle's hash of a name: FNV over its lower-case form. It is remembered for short names, by content.
(@define (@hash_of %characters %length %if_unknown)
  (local.set $text (@short_text %characters %length))
  (local.set $memo (i32.and (i32.shl %characters (i32.const 2)) (i32.const 0x3fe0)))
  (local.set $hash (i32.load offset=NAME_HASHES (i32.add (local.get $memo) (i32.const NameMemo.hash))))
  (if (i32.or
        (v128.any_true (v128.xor (local.get $text) (v128.load offset=NAME_HASHES (local.get $memo))))
        (i32.ne (i32.load offset=NAME_HASHES (i32.add (local.get $memo) (i32.const NameMemo.length))) (i32.add %length (i32.const 1))))
    (then %if_unknown)))

(func $hash_name (param $characters i32) (param $length i32) (param $memo i32) (param $text v128) (result i32)
  (local $hash i32) (local $unit i32) (local $index i32)
  (local.set $hash (i32.const 0x84222325))
  (loop $next
    (if (i32.lt_u (local.get $index) (i32.and (local.get $length) (i32.const 0x7fffffff)))
      (then
        (local.set $unit (if (result i32) (i32.lt_s (local.get $length) (i32.const 0))
          (then (i32.load16_u (i32.add (local.get $characters) (i32.shl (local.get $index) (i32.const 1)))))
          (else (i32.load8_u (i32.add (local.get $characters) (local.get $index))))))
        (if (i32.lt_u (local.get $unit) (i32.const 128))
          (then (local.set $hash (i32.mul (i32.const 189225) (i32.xor (local.get $hash)
            (i32.or (local.get $unit) (i32.shl
              (i32.lt_u (i32.sub (local.get $unit) (i32.const 65)) (i32.const 26)) (i32.const 5)))))))
          (else
            (local.set $unit (i32.and (call $"utils::swf_to_lowercase" (local.get $unit)) (i32.const 0xffff)))
            (local.set $hash (i32.mul (i32.const 435) (i32.xor (i32.shr_u (local.get $unit) (i32.const 8))
              (i32.mul (i32.const 435) (i32.xor (local.get $hash) (i32.and (local.get $unit) (i32.const 255)))))))))
        (@add $index 1)
        (br $next))))
  (local.set $hash (i32.mul (i32.xor (local.get $hash) (i32.const 255)) (i32.const 435)))
  (if (i32.le_u (local.get $length) (i32.const 16))
    (then
      (@add $memo NAME_HASHES)
      (v128.store (local.get $memo) (local.get $text))
      (i32.store offset=NameMemo.length (local.get $memo) (i32.add (local.get $length) (i32.const 1)))
      (i32.store offset=NameMemo.hash (local.get $memo) (local.get $hash))))
  (local.get $hash))

;; The entry for a name in a property map, or 0. The map is a SwissTable of indices of entries.
;; The usual search makes no call, and so keeps all in registers; else it starts again, thoroughly.
(func $find_property
  (@search (@thoroughly) (@thoroughly)))
(func $find_thoroughly
  (@search
    (local.set $hash (call $hash_name (local.get $characters) (local.get $length) (local.get $memo) (local.get $text)))
    (if (call $names_match (local.get $key) (local.get $name) (local.get $exact)) (then (return (local.get $entry))))))
(@define (@thoroughly) (return_call $find_thoroughly (local.get $map) (local.get $name) (local.get $exact)))

(@define (@search %if_unknown %if_spelled_otherwise)
  (param $map i32) (param $name i32) (param $exact i32) (result i32)
  (local $characters i32) (local $length i32) (local $hash i32) (local $memo i32) (local $text v128)
  (local $group v128) (local $at i32) (local $stride i32) (local $matches i32) (local $entry i32) (local $key i32)
  (if (i32.eqz (i32.load offset=Vec.len (local.get $map))) (then (return (i32.const 0))))
  (local.set $characters (i32.load offset=AvmStringRepr.ptr (local.get $name)))
  (local.set $length (i32.load offset=AvmStringRepr.meta (local.get $name)))
  (@hash_of (local.get $characters) (local.get $length) %if_unknown)
  (local.set $at (local.get $hash))
  (loop $next_group
    (local.set $at (i32.and (local.get $at) (i32.load offset=IndexMap.indices+RawTable.bucket_mask (local.get $map))))
    (local.set $group (v128.load64_zero (i32.add (i32.load offset=IndexMap.indices+RawTable.ctrl (local.get $map)) (local.get $at))))
    (local.set $matches (i32.and (i32.const 255)
      (i8x16.bitmask (i8x16.eq (local.get $group) (i8x16.splat (i32.shr_u (local.get $hash) (i32.const 25)))))))
    (loop $next_match
      (if (local.get $matches)
        (then
          (local.set $entry (i32.and (i32.add (local.get $at) (i32.ctz (local.get $matches)))
            (i32.load offset=IndexMap.indices+RawTable.bucket_mask (local.get $map))))
          (local.set $entry (i32.add (i32.load offset=Vec.ptr (local.get $map))
            (i32.mul (i32.const Avm1Property.SIZE) (i32.load (i32.add (i32.load offset=IndexMap.indices+RawTable.ctrl (local.get $map))
              (i32.shl (i32.xor (local.get $entry) (i32.const -1)) (i32.const 2)))))))
          (if (i32.eq (i32.load offset=Avm1Property.hash (local.get $entry)) (local.get $hash))
            (then
              (local.set $key (i32.load offset=Avm1Property.name (local.get $entry)))
              (if (i32.and (i32.eq (i32.load offset=AvmStringRepr.meta (local.get $key)) (local.get $length))
                           (i32.le_u (local.get $length) (i32.const 16)))
                (then (if (i32.ge_u
                    (i32.ctz (i8x16.bitmask (i8x16.ne (local.get $text) (v128.load (i32.load offset=AvmStringRepr.ptr (local.get $key))))))
                    (local.get $length))
                  (then (return (local.get $entry))))))
              %if_spelled_otherwise))
          (local.set $matches (i32.and (local.get $matches) (i32.sub (local.get $matches) (i32.const 1))))
          (br $next_match))))
    (@add $stride 8)
    (local.set $at (i32.add (local.get $at) (local.get $stride)))
    (br_if $next_group (i32.eqz (v128.any_true (i8x16.eq (local.get $group) (i8x16.splat (i32.const 255)))))))
  (i32.const 0))

(func $names_match (param $a i32) (param $b i32) (param $exact i32) (result i32)
  (i32.load offset=AvmStringRepr.ptr (local.get $a)) (i32.load offset=AvmStringRepr.meta (local.get $a))
  (i32.load offset=AvmStringRepr.ptr (local.get $b)) (i32.load offset=AvmStringRepr.meta (local.get $b))
  (if (param i32 i32 i32 i32) (result i32) (local.get $exact)
    (then (call $"ops::str_eq")) (else (call $"ops::str_eq_ignore_case"))))

(func $get_exactly
  (@replace "<IndexMap<PropertyName, Property, BuildHasherDefault<FnvHasher>>>::get::<CaseSensitive<&WStr>>")
  (param i32 i32) (result i32)
  (return_call $find_property (local.get 0) (local.get 1) (i32.const 1)))

(func $get_in_any_case
  (@replace "<IndexMap<PropertyName, Property, BuildHasherDefault<FnvHasher>>>::get::<CaseInsensitive<&WStr>>")
  (param i32 i32) (result i32)
  (return_call $find_property (local.get 0) (local.get 1) (i32.const 0)))

(@define (@index_of %exact)
  (local.set 2 (call $find_property (local.get 1) (local.get 2) (i32.const %exact)))
  (i32.store offset=OptionU32.is_some (local.get 0) (i32.ne (local.get 2) (i32.const 0)))
  (i32.store offset=OptionU32.value (local.get 0) (i32.div_u
    (i32.sub (local.get 2) (i32.load offset=Vec.ptr (local.get 1))) (i32.const Avm1Property.SIZE))))

(func $index_exactly
  (@replace "<IndexMap<PropertyName, Property, BuildHasherDefault<FnvHasher>>>::get_index_of::<CaseSensitive<&WStr>>")
  (param i32 i32 i32) (@index_of 1))

(func $index_in_any_case
  (@replace "<IndexMap<PropertyName, Property, BuildHasherDefault<FnvHasher>>>::get_index_of::<CaseInsensitive<&WStr>>")
  (param i32 i32 i32) (@index_of 0))

(func $contains_property (@replace "<PropertyMap<Property>>::contains_key::<AvmString>") (param i32 i32 i32) (result i32)
  (i32.ne (call $find_property (local.get 0) (local.get 1) (local.get 2)) (i32.const 0)))

;; Children are found by comparing names one by one, and most differ in length.
(func $equal_in_any_case (@replace "ops::str_eq_ignore_case" $compare_in_any_case) (param i32 i32 i32 i32) (result i32)
  (if (i32.shl (i32.xor (local.get 1) (local.get 3)) (i32.const 1)) (then (return (i32.const 0))))
  (return_call $compare_in_any_case (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

(@define (@is_not_super %object) (i32.load8_u offset=ObjectData.native_kind %object))
(@define (@is_case_sensitive %activation)
  (i32.gt_u (i32.load8_u offset=Avm1Activation.swf_version %activation) (i32.const 6)))
(@define (@common_string %activation %name)
  (i32.load (i32.add (i32.load offset=UpdateContext.strings (i32.load offset=Avm1Activation.context %activation)) (i32.const %name))))
(@define (@own_property %object %name %activation)
  (if (result i32) (@is_not_super %object)
    (then (call $find_property (i32.add %object (i32.const ObjectData.properties)) %name (@is_case_sensitive %activation)))
    (else (i32.const 0))))
(@define (@is_plain %entry)
  (i32.eqz (i32.or (i32.load offset=Avm1Property.getter %entry)
    (i32.and (i32.load16_u offset=Avm1Property.attributes %entry) (i32.const Attribute.VERSION_MASK)))))
(@define (@copy_value %to %from)
  (i64.store %to (i64.load %from)) (i64.store offset=AvmValue.number %to (i64.load offset=AvmValue.number %from)))

;; __proto__ is nearly always an object's first property.
(func $prototype (@replace "<Object>::proto" $look_up_prototype)
  (param $result i32) (param $object i32) (param $activation i32) (local $map i32) (local $entry i32)
  (local.set $map (i32.add (local.get $object) (i32.const ObjectData.properties)))
  (local.set $entry (i32.load offset=Vec.ptr (local.get $map)))
  (if (select (i32.load offset=Vec.len (local.get $map)) (i32.const 0) (@is_not_super (local.get $object)))
    (then (if (i32.eq (i32.load offset=Avm1Property.name (local.get $entry))
        (@common_string (local.get $activation) CommonStrings.proto))
      (then (@copy_value (local.get $result) (local.get $entry)) (return)))))
  (return_call $look_up_prototype (local.get $result) (local.get $object) (local.get $activation)))

;; An object's own plain property needs one search, and not one for a getter and one for a value.
(func $get_property (@replace "<Object>::get::<AvmString>" $search_for_property)
  (param $result i32) (param $object i32) (param $name i32) (param $activation i32) (local $entry i32)
  (if (local.tee $entry (@own_property (local.get $object) (local.get $name) (local.get $activation)))
    (then (if (@is_plain (local.get $entry))
      (then
        (i64.store offset=Avm1Result.is_error (local.get $result) (i64.const 0))
        (@copy_value (i32.add (local.get $result) (i32.const Avm1Result.value)) (local.get $entry))
        (return)))))
  (return_call $search_for_property (local.get $result) (local.get $object) (local.get $name) (local.get $activation)))

;; To learn if a clip is a button, Ruffle makes seven new strings for it, every frame. They are
;; only looked at, so one that lives in the workspace does.
(func $borrow_string (param i32) (param $characters i32) (param $length i32) (result i32)
  (i32.store offset=AvmStringRepr.ptr (i32.const BORROWED_STRING) (local.get $characters))
  (i32.store offset=AvmStringRepr.meta (i32.const BORROWED_STRING) (local.get $length))
  (i32.const BORROWED_STRING))

(@rewrite "<MovieClip>::is_button_mode" "call $'<AvmString>::new_utf8::<&str>'" "call $borrow_string" 7)

;; Each time a clip is pushed on the stack, Ruffle prints its path and parses it into a new
;; reference. The last one serves while the path is the same, which a hash of the clip's line of
;; names shows: until the next collection, an address stands for one object.
(func $reference_to (@replace "<MovieClipReference>::try_from_stage_object" $new_reference)
  (param $activation i32) (param $object i32) (result i32)
  (local $clip i32) (local $line i64) (local $memo i32) (local $reference i32)
  (if (i32.ne (i32.load8_u offset=ObjectData.native_kind (local.get $object)) (i32.const NativeObject.MovieClip))
    (then (return_call $new_reference (local.get $activation) (local.get $object))))
  (local.set $clip (i32.load offset=ObjectData.native (local.get $object)))
  (local.set $line (i64.extend_i32_u (@get COLLECTIONS)))
  (@mix $line (i32.load offset=MovieClipData.object1 (local.get $clip)))
  (loop $up
    (@mix $line (i32.load offset=DisplayObjectBase.name (local.get $clip)))
    (@mix $line (i32.load offset=DisplayObjectBase.parent (local.get $clip)))
    (if (i32.ne (i32.load offset=DisplayObjectBase.parent (local.get $clip)) (i32.const DisplayObject.MovieClip))
      (then (@mix $line (i32.load offset=DisplayObjectBase.depth (local.get $clip))))) ;; it may be a level
    (if (i32.ne (i32.load offset=DisplayObjectBase.parent (local.get $clip)) (i32.const NONE))
      (then
        (local.set $clip (i32.load offset=DisplayObjectBase.parent (i32.add (local.get $clip) (i32.const DisplayObject.data))))
        (br $up))))
  (local.set $memo (@memo CLIP_REFERENCES (local.get $line)))
  (local.set $reference (i32.load offset=Memo.result (local.get $memo)))
  (if (i64.eq (i64.load offset=Memo.key (local.get $memo)) (local.get $line))
    (then (if (i32.load offset=MovieClipReferenceData.cached_object (local.get $reference)) (then (return (local.get $reference))))))
  (if (local.tee $reference (call $new_reference (local.get $activation) (local.get $object)))
    (then
      (i64.store offset=Memo.key (local.get $memo) (local.get $line))
      (i32.store offset=Memo.result (local.get $memo) (local.get $reference))))
  (local.get $reference))
