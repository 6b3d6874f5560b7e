;; AVM1 looks up everything by name, and Ruffle hashes the name afresh each time, with a call for
;; each character. Here a name is interned by its text: its NameRecord says all that is known of it.

(@define (@short_text %characters %length) ;; its first 16 bytes, with zeros after its end
  (v128.and (v128.load %characters)
    (i8x16.gt_s (i8x16.splat %length) (v128.const i8x16 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15))))

;; The record is good until the next call.
(func $intern (param $name i32) (result i32) (local $length i32) (local $text v128) (local $record i32)
  (local.set $length (i32.load offset=AvmStringRepr.meta (local.get $name)))
  (local.set $text (@short_text (i32.load offset=AvmStringRepr.ptr (local.get $name)) (local.get $length)))
  (local.set $record (i32.add (i32.const NAMES) (i32.mul (i32.const NameRecord.SIZE) (i32.wrap_i64 (i64.shr_u
    (i64.mul (i64.const 0x9e3779b97f4a7c15) (i64.add (i64x2.extract_lane 0 (local.get $text))
      (i64.rotl (i64x2.extract_lane 1 (local.get $text)) (i64.const 13))))
    (i64.const 64-NAME_BITS))))))
  (if (i32.or (v128.any_true (v128.xor (local.get $text) (v128.load offset=NameRecord.text (local.get $record))))
              (i32.ne (i32.load offset=NameRecord.length (local.get $record)) (i32.add (local.get $length) (i32.const 1))))
    (then (return_call $describe_name (local.get $name) (local.get $record) (local.get $text))))
  (local.get $record))

;; Ruffle's hash is FNV over the name's lower-case form.
(func $describe_name (param $name i32) (param $record i32) (param $text v128) (result i32)
  (local $characters i32) (local $length i32) (local $hash i32) (local $unit i32) (local $index i32) (local $flags i32)
  (local.set $characters (i32.load offset=AvmStringRepr.ptr (local.get $name)))
  (local.set $length (i32.load offset=AvmStringRepr.meta (local.get $name)))
  (local.set $hash (i32.const 0x84222325))
  (loop $next
    (if (i32.lt_u (local.get $index) (i32.and (local.get $length) (i32.const 0x7fffffff)))
      (then
        (local.set $unit (if (result i32) (i32.lt_s (local.get $length) (i32.const 0))
          (then (i32.load16_u (i32.add (local.get $characters) (i32.shl (local.get $index) (i32.const 1)))))
          (else (i32.load8_u (i32.add (local.get $characters) (local.get $index))))))
        (if (i32.and (i32.eqz (local.get $index)) (i32.eq (local.get $unit) (i32.const 95)))
          (then (local.set $flags (i32.const NameRecord.IS_MAGIC))))
        (if (i32.or (i32.eq (local.get $unit) (i32.const 58)) (i32.eq (i32.or (local.get $unit) (i32.const 1)) (i32.const 47)))
          (then (local.set $flags (i32.or (local.get $flags) (i32.const NameRecord.IS_NO_VARIABLE))))) ;; a colon, dot or slash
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
  (if (i32.or (i32.le_s (local.get $length) (i32.const 0)) (i32.and (i32.eq (local.get $length) (i32.const 4))
        (i32.eq (i32.or (i32x4.extract_lane 0 (local.get $text)) (i32.const 0x20202020)) (i32.const THIS))))
    (then (local.set $flags (i32.or (local.get $flags) (i32.const NameRecord.IS_NO_VARIABLE)))))
  (if (i32.gt_u (local.get $length) (i32.const VECTOR)) (then (local.set $record (i32.const LONG_NAME))))
  (v128.store offset=NameRecord.text (local.get $record) (local.get $text))
  (i32.store offset=NameRecord.length (local.get $record) (i32.add (local.get $length) (i32.const 1)))
  (i32.store offset=NameRecord.hash (local.get $record) (i32.mul (i32.xor (local.get $hash) (i32.const 255)) (i32.const 435)))
  (i32.store8 offset=NameRecord.flags (local.get $record) (local.get $flags))
  (i32.store offset=NameRecord.display_property (local.get $record) (i32.const NONE))
  (local.get $record))

;; The entry for a name in a property map, or 0. The map is a SwissTable of indices of entries.
;; The usual search makes no call, and so keeps all in registers; else it starts again, thoroughly.
(func $find_entry
  (@search (return_call $find_thoroughly (local.get $map) (local.get $name) (local.get $hash) (local.get $exact))))
(func $find_thoroughly
  (@search (if (call $names_match (local.get $key) (local.get $name) (local.get $exact)) (then (return (local.get $entry))))))

(@define (@search %if_spelled_otherwise)
  (param $map i32) (param $name i32) (param $hash i32) (param $exact i32) (result i32)
  (local $length i32) (local $group v128) (local $at i32) (local $stride i32) (local $matches i32) (local $entry i32) (local $key i32)
  (if (i32.eqz (i32.load offset=Vec.len (local.get $map))) (then (return (i32.const 0))))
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
              (if (i32.eq (local.get $key) (local.get $name)) (then (return (local.get $entry))))
              (local.set $length (i32.load offset=AvmStringRepr.meta (local.get $name)))
              (if (i32.and (i32.eq (i32.load offset=AvmStringRepr.meta (local.get $key)) (local.get $length))
                           (i32.le_u (local.get $length) (i32.const 16)))
                (then (if (i32.ge_u
                    (i32.ctz (i8x16.bitmask (i8x16.ne (v128.load (i32.load offset=AvmStringRepr.ptr (local.get $name)))
                                                      (v128.load (i32.load offset=AvmStringRepr.ptr (local.get $key))))))
                    (local.get $length))
                  (then (return (local.get $entry))))))
              %if_spelled_otherwise))
          (local.set $matches (i32.and (local.get $matches) (i32.sub (local.get $matches) (i32.const 1))))
          (br $next_match))))
    (@add $stride 8)
    (local.set $at (i32.add (local.get $at) (local.get $stride)))
    (br_if $next_group (i32.eqz (v128.any_true (i8x16.eq (local.get $group) (i8x16.splat (i32.const 255)))))))
  (i32.const 0))

(func $find_property (param $map i32) (param $name i32) (param $exact i32) (result i32)
  (if (i32.eqz (i32.load offset=Vec.len (local.get $map))) (then (return (i32.const 0))))
  (return_call $find_entry (local.get $map) (local.get $name) (i32.load offset=NameRecord.hash (call $intern (local.get $name))) (local.get $exact)))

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

;; A string that is only looked at, and so can live in the workspace.
(func $borrow_string (param i32) (param $characters i32) (param $length i32) (result i32)
  (i32.store offset=AvmStringRepr.ptr (i32.const BORROWED_STRING) (local.get $characters))
  (i32.store offset=AvmStringRepr.meta (i32.const BORROWED_STRING) (local.get $length))
  (i32.const BORROWED_STRING))
