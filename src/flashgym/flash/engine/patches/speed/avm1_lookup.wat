;; Reading and writing AVM1's members and variables in one pass, where Ruffle takes several. Each
;; function here either does all that Ruffle would, or does nothing and says that it is UNSURE.

(@define (@is_not_super %object) (i32.load8_u offset=ObjectData.native_kind %object))
(@define (@is_case_sensitive %activation)
  (i32.gt_u (i32.load8_u offset=Avm1Activation.swf_version %activation) (i32.const 6)))
(@define (@common_string %activation %name)
  (i32.load (i32.add (i32.load offset=UpdateContext.strings (i32.load offset=Avm1Activation.context %activation)) (i32.const %name))))
(@define (@kind_of %object) (i32.load8_u offset=ObjectData.native_kind %object))
(@define (@is_display_object %object)
  (i32.le_u (i32.sub (@kind_of %object) (i32.const NativeObject.MovieClip)) (i32.const NativeObject.Video-NativeObject.MovieClip)))
(@define (@is_removed %clip) (i32.and (i32.load offset=DisplayObjectBase.flags %clip) (i32.const DisplayObjectFlags.AVM1_REMOVED)))
(@define (@properties_of %object) (i32.add %object (i32.const ObjectData.properties)))
(@define (@avm1_of %activation) (i32.load offset=UpdateContext.avm1 (i32.load offset=Avm1Activation.context %activation)))
(@define (@has_flag %flag) (i32.and (i32.load8_u offset=NameRecord.flags (local.get $record)) (i32.const NameRecord.%flag)))
(@define (@copy_value %to %from)
  (i64.store %to (i64.load %from)) (i64.store offset=AvmValue.number %to (i64.load offset=AvmValue.number %from)))

;; Objects of one class have their properties in the same places, so each of a script's names
;; remembers where it was last found. That will not do where case is ignored, as two may match.
(@define (@last_place) (i32.and (i32.shr_u (local.get $name) (i32.const 2)) (i32.const PLACES_SIZE-2)))
(@define (@if_in_last_place %action)
  (local.set $entry (i32.load16_u offset=PLACES (@last_place)))
  (if (i32.and (local.get $exact) (i32.lt_u (local.get $entry) (i32.load offset=ObjectData.properties+Vec.len (local.get $object)))) (then
    (local.set $entry (i32.add (i32.load offset=ObjectData.properties+Vec.ptr (local.get $object)) (i32.mul (local.get $entry) (i32.const Avm1Property.SIZE))))
    (if (i32.eq (i32.load offset=Avm1Property.name (local.get $entry)) (local.get $name)) (then %action)))))

;; Sets $entry to an object's own property, or 0.
(@define (@find_own)
  (block $found
    (@if_in_last_place (br $found))
    (if (local.tee $entry (@entry_in (local.get $object)))
      (then (i32.store16 offset=PLACES (@last_place) (i32.div_u
        (i32.sub (local.get $entry) (i32.load offset=ObjectData.properties+Vec.ptr (local.get $object))) (i32.const Avm1Property.SIZE)))))))
(@define (@entry_in %object)
  (call $find_entry (@properties_of %object) (local.get $name) (i32.load offset=NameRecord.hash (local.get $record)) (local.get $exact)))

;; An object's prototype, or ABSENT. __proto__ is nearly always its first property.
(@define (@prototype_of %object %context)
  (block $known (result i32)
    (drop (br_if $known (i32.const ABSENT) (i32.eqz (i32.load offset=ObjectData.properties+Vec.len %object))))
    (local.set $entry (i32.load offset=ObjectData.properties+Vec.ptr %object))
    (local.set $proto (i32.load offset=CommonStrings.proto (i32.load offset=UpdateContext.strings %context)))
    (if (i32.ne (i32.load offset=Avm1Property.name (local.get $entry)) (local.get $proto)) (then
      (local.set $entry (call $find_entry (@properties_of %object) (local.get $proto) (i32.const PROTO_HASH) (i32.const 0)))
      (drop (br_if $known (i32.const ABSENT) (i32.eqz (local.get $entry))))
      (@need (i32.eq (i32.load offset=Avm1Property.name (local.get $entry)) (local.get $proto)))))
    (select (@word (local.get $entry)) (i32.const ABSENT) (@is (local.get $entry) Avm1Value.Object))))

;; The address of a member's value, or ABSENT. FOUND_DEPTH tells how many prototypes up it is.
(func $look_up (param $activation i32) (param $object i32) (param $name i32) (param $record i32) (result i32)
  (local $entry i32) (local $exact i32) (local $depth i32) (local $proto i32) (local $version i32)
  (local.set $exact (@is_case_sensitive (local.get $activation)))
  (block $leave (loop $up
    (@need (@is_not_super (local.get $object)))
    (@set FOUND_DEPTH (local.get $depth))
    (if (@is_display_object (local.get $object))
      (then (br_if $leave (@is_removed (i32.load offset=ObjectData.native (local.get $object))))))
    (@find_own)
    (if (local.get $entry) (then
      (br_if $leave (i32.load offset=Avm1Property.getter (local.get $entry)))
      (if (i32.and (i32.load16_u offset=Avm1Property.attributes (local.get $entry)) (i32.const Attribute.VERSION_MASK)) (then
        (if (i32.lt_u (local.tee $version (i32.load8_u offset=Avm1Activation.swf_version (local.get $activation))) (i32.const Attribute.MASKED_VERSIONS))
          (then (br_if $leave (i32.and (i32.load16_u offset=Avm1Property.attributes (local.get $entry))
            (i32.load16_u offset=Statics.VERSION_MASKS (i32.shl (local.get $version) (i32.const 1)))))))))
      (return (local.get $entry))))
    (if (@is_display_object (local.get $object)) (then
      (@need (i32.eq (@kind_of (local.get $object)) (i32.const NativeObject.MovieClip)))
      (if (local.tee $entry (call $find_in_clip (local.get $activation) (i32.load offset=ObjectData.native (local.get $object)) (local.get $name) (local.get $record)))
        (then (return (local.get $entry))))))
    (if (i32.eqz (local.tee $object (@prototype_of (local.get $object) (i32.load offset=Avm1Activation.context (local.get $activation)))))
      (then (return (i32.const ABSENT))))
    (br_if $up (i32.lt_u (local.tee $depth (i32.add (local.get $depth) (i32.const 1))) (i32.const MAX_PROTOTYPES)))))
  (i32.const UNSURE))

;; Likewise for what a clip has beside its properties: _root and its kin, its children, _x and its kin.
(func $find_in_clip (param $activation i32) (param $clip i32) (param $name i32) (param $record i32) (result i32) (local $property i32) (local $child i32)
  (if (@has_flag IS_MAGIC) (then
    (if (i32.eqz (local.tee $property (call $display_property (local.get $activation) (local.get $name) (local.get $record)))) (then
      (call $"stage_object::resolve_path_property" (i32.const FOUND) (i32.const DisplayObject.MovieClip) (local.get $clip) (local.get $name) (local.get $activation))
      (if (i32.eqz (@is (i32.const FOUND) Avm1Value.ABSENT)) (then (return (i32.const FOUND))))))))
  (call $child_by_name (i32.const FOUND) (i32.const DisplayObjectContainer.MovieClip) (local.get $clip)
    (i32.load offset=AvmStringRepr.ptr (local.get $name)) (i32.load offset=AvmStringRepr.meta (local.get $name)) (@is_case_sensitive (local.get $activation)))
  (block $leave
    (if (i32.ne (@get FOUND+DisplayObject.kind) (i32.const NONE)) (then
      (@need (i32.eq (@get FOUND+DisplayObject.kind) (i32.const DisplayObject.MovieClip)))
      (@need (local.tee $child (i32.load offset=MovieClipData.object1 (@get FOUND+DisplayObject.data))))
      (@put (i32.const FOUND) Avm1Value.Object (local.get $child))
      (return (i32.const FOUND))))
    (if (i32.eqz (local.get $property)) (then (return (i32.const ABSENT))))
    (return_call $get_display_property (local.get $activation) (local.get $clip) (local.get $property)))
  (i32.const UNSURE))

(func $display_property (param $activation i32) (param $name i32) (param $record i32) (result i32)
  (if (i32.eq (i32.load offset=NameRecord.display_property (local.get $record)) (i32.const NONE))
    (then (i32.store offset=NameRecord.display_property (local.get $record)
      (call $"<IndexMap<PropertyName, DisplayProperty, BuildHasherDefault<FnvHasher>>>::get::<CaseInsensitive<&WStr>>"
        (i32.add (@avm1_of (local.get $activation)) (i32.const Avm1.display_properties)) (local.get $name)))))
  (i32.load offset=NameRecord.display_property (local.get $record)))

(func $get_display_property (param $activation i32) (param $clip i32) (param $property i32) (result i32)
  (call_indirect (param i32 i32 i32 i32) (i32.const FOUND) (local.get $activation) (i32.const DisplayObject.MovieClip) (local.get $clip)
    (i32.load offset=DisplayProperty.get (local.get $property)))
  (i32.const FOUND))

;; False if it is not done. No script must run: one could convert a value, or hear that focus is lost.
(func $set_display_property (param $activation i32) (param $clip i32) (param $property i32) (param $value i32) (result i32)
  (block $leave
    (@need (i32.load offset=DisplayProperty.set (local.get $property)))
    (@need (i32.le_u (i32.load8_u (local.get $value)) (i32.const Avm1Value.Number)))
    (br_if $leave (i32.eq (local.get $clip) (i32.load offset=FocusTrackerData.focus+DisplayObject.data (i32.load offset=StageData.focus_tracker (call $stage)))))
    (call_indirect (param i32 i32 i32 i32 i32) (i32.const FOUND) (local.get $activation) (i32.const DisplayObject.MovieClip) (local.get $clip) (local.get $value)
      (i32.load offset=DisplayProperty.set (local.get $property)))
    (return (i32.const 1)))
  (i32.const 0))

;; A member's value as a script gets it: undefined if it is absent, and no __resolve could supply it.
(func $get_member (param $activation i32) (param $object i32) (param $name i32) (result i32) (local $value i32) (local $entry i32) (local $exact i32)
  (local.set $exact (i32.and (@is_case_sensitive (local.get $activation)) (i32.eq (@kind_of (local.get $object)) (i32.const NativeObject.NONE))))
  (@set FOUND_DEPTH (i32.const 0))
  (@if_in_last_place (if (i32.eqz (i32.or (i32.load offset=Avm1Property.getter (local.get $entry))
      (i32.and (i32.load16_u offset=Avm1Property.attributes (local.get $entry)) (i32.const Attribute.VERSION_MASK))))
    (then (return (local.get $entry)))))
  (if (local.tee $value (call $look_up (local.get $activation) (local.get $object) (local.get $name) (call $intern (local.get $name))))
    (then (return (local.get $value))))
  (local.set $name (@common_string (local.get $activation) CommonStrings.resolve))
  (select (i32.const UNSURE) (i32.const UNDEFINED)
    (call $look_up (local.get $activation) (local.get $object) (local.get $name) (call $intern (local.get $name)))))

;; False if it is not done. Of an array, only an element below its length may be set.
(func $set_member (param $activation i32) (param $object i32) (param $name i32) (param $record i32) (param $value i32) (result i32)
  (local $entry i32) (local $exact i32) (local $clip i32) (local $proto i32) (local $above i32) (local $depth i32)
  (local.set $exact (@is_case_sensitive (local.get $activation)))
  (block $leave
    (@need (@is_not_super (local.get $object)))
    (@need (i32.shl (i32.load offset=AvmStringRepr.meta (local.get $name)) (i32.const 1))) ;; the empty name takes no value
    (br_if $leave (i32.load offset=ObjectData.watchers+Vec.len (local.get $object)))
    (if (@is_display_object (local.get $object)) (then
      (@need (i32.eq (@kind_of (local.get $object)) (i32.const NativeObject.MovieClip)))
      (br_if $leave (@is_removed (local.tee $clip (i32.load offset=ObjectData.native (local.get $object)))))
      (if (i32.load offset=MovieClipData.text_field_bindings+Vec.len (local.get $clip))
        (then (br_if $leave (call $is_shown_in_field (local.get $clip) (local.get $name)))))))
    (@find_own)
    (if (local.get $entry) (then
      (br_if $leave (i32.or (i32.or (i32.load offset=Avm1Property.getter (local.get $entry)) (i32.load offset=Avm1Property.setter (local.get $entry)))
        (i32.and (i32.load16_u offset=Avm1Property.attributes (local.get $entry)) (i32.const Attribute.READ_ONLY+Attribute.VERSION_MASK))))
      (@copy_value (local.get $entry) (local.get $value))
      (return (i32.const 1))))
    (local.set $above (local.get $object))
    (loop $up ;; a prototype may have a setter
      (if (local.tee $above (@prototype_of (local.get $above) (i32.load offset=Avm1Activation.context (local.get $activation)))) (then
        (@need (@is_not_super (local.get $above)))
        (if (local.tee $entry (@entry_in (local.get $above))) (then (br_if $leave (i32.load offset=Avm1Property.getter (local.get $entry)))))
        (br_if $up (i32.lt_u (local.tee $depth (i32.add (local.get $depth) (i32.const 1))) (i32.const MAX_PROTOTYPES)))
        (br $leave))))
    (if (select (@has_flag IS_MAGIC) (i32.const 0) (local.get $clip))
      (then (if (local.tee $entry (call $display_property (local.get $activation) (local.get $name) (local.get $record)))
        (then (return_call $set_display_property (local.get $activation) (local.get $clip) (local.get $entry) (local.get $value))))))
    (br_if $leave (i32.eq (local.get $name) (i32.const BORROWED_STRING)))
    (call $"<Object>::define_value::<AvmString>" (local.get $object) (call $gc_context) (local.get $name) (local.get $value) (i32.const 0))
    (return (i32.const 1)))
  (i32.const 0))

(func $is_shown_in_field (param $clip i32) (param $name i32) (result i32) (local $binding i32) (local $left i32)
  (local.set $binding (i32.load offset=MovieClipData.text_field_bindings+Vec.ptr (local.get $clip)))
  (local.set $left (i32.load offset=MovieClipData.text_field_bindings+Vec.len (local.get $clip)))
  (loop $next
    (if (call $names_match (i32.load offset=Avm1TextFieldBinding.variable_name (local.get $binding)) (local.get $name) (i32.const 0))
      (then (return (i32.const 1))))
    (@add $binding Avm1TextFieldBinding.SIZE)
    (br_if $next (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
  (i32.const 0))

;; Like $look_up, through the scopes. FOUND_IN is the object that has the variable.
(func $find_variable (param $activation i32) (param $scope i32) (param $name i32) (param $record i32) (result i32) (local $value i32)
  (loop $outwards
    (@set FOUND_IN (i32.load offset=Avm1Scope.values (local.get $scope)))
    (if (local.tee $value (call $look_up (local.get $activation) (@get FOUND_IN) (local.get $name) (local.get $record)))
      (then (return (local.get $value))))
    (br_if $outwards (local.tee $scope (i32.load offset=Avm1Scope.parent (local.get $scope)))))
  (i32.const ABSENT))

(func $get_variable (param $activation i32) (param $name i32) (result i32) (local $record i32) (local $value i32)
  (local.set $record (call $intern (local.get $name)))
  (if (@has_flag IS_NO_VARIABLE)
    (then (return (select (i32.add (local.get $activation) (i32.const Avm1Activation.this)) (i32.const UNSURE)
      (i32.and (i32.eq (i32.load offset=NameRecord.text (local.get $record)) (i32.const THIS))
               (i32.eq (i32.load offset=AvmStringRepr.meta (local.get $name)) (i32.const 4)))))))
  (local.set $value (call $find_variable (local.get $activation) (i32.load offset=Avm1Activation.scope (local.get $activation)) (local.get $name) (local.get $record)))
  (select (local.get $value) (i32.const UNDEFINED) (local.get $value)))

;; False if it is not done. A variable goes to the first scope that has it, or else to the timeline.
(func $set_variable (param $activation i32) (param $name i32) (param $value i32) (param $is_local i32) (result i32)
  (local $record i32) (local $scope i32) (local $object i32) (local $found i32)
  (local.set $record (call $intern (local.get $name)))
  (local.set $scope (i32.load offset=Avm1Activation.scope (local.get $activation)))
  (block $leave
    (br_if $leave (@has_flag IS_NO_VARIABLE))
    (block $chosen (loop $outwards
      (local.set $object (i32.load offset=Avm1Scope.values (local.get $scope)))
      (br_if $chosen (i32.eq (i32.load8_u offset=Avm1Scope.scope_class (local.get $scope)) (i32.const ScopeClass.Target)))
      (if (local.get $is_local) (then
        (br_if $chosen (i32.eq (i32.load8_u offset=Avm1Scope.scope_class (local.get $scope)) (i32.const ScopeClass.Local))) (br $leave)))
      (br_if $leave (i32.eq (local.tee $found (call $look_up (local.get $activation) (local.get $object) (local.get $name) (local.get $record))) (i32.const UNSURE)))
      (br_if $chosen (local.get $found))
      (br_if $outwards (local.tee $scope (i32.load offset=Avm1Scope.parent (local.get $scope))))
      (br $leave)))
    (br_if $leave (i32.eq (@kind_of (local.get $object)) (i32.const NativeObject.Array)))
    (return_call $set_member (local.get $activation) (local.get $object) (local.get $name) (local.get $record) (local.get $value)))
  (i32.const 0))

;; Ruffle's own searches, which calls and native code use.
(func $search_prototypes (@replace "object::search_prototype" $search_slowly)
  (param $result i32) (param $start i32) (param $name i32) (param $activation i32) (param $this i32) (param $may_resolve i32) (local $value i32)
  (block $leave
    (@need (@is (local.get $start) Avm1Value.Object))
    (local.set $value (if (result i32) (local.get $may_resolve)
      (then (call $get_member (local.get $activation) (@word (local.get $start)) (local.get $name)))
      (else (call $look_up (local.get $activation) (@word (local.get $start)) (local.get $name) (call $intern (local.get $name))))))
    (br_if $leave (i32.eq (local.get $value) (i32.const UNSURE)))
    (if (i32.or (i32.eqz (local.get $value)) (i32.eq (local.get $value) (i32.const UNDEFINED)))
      (then (i32.store8 (local.get $result) (i32.const Avm1Value.ABSENT)) (return)))
    (@copy_value (local.get $result) (local.get $value))
    (i32.store8 offset=AvmValue.SIZE (local.get $result) (@get FOUND_DEPTH))
    (return))
  (return_call $search_slowly (local.get $result) (local.get $start) (local.get $name) (local.get $activation) (local.get $this) (local.get $may_resolve)))

(func $resolve (@replace "<Scope>::resolve" $resolve_slowly) (param $result i32) (param $scope i32) (param $name i32) (param $activation i32) (local $value i32)
  (local.set $value (call $find_variable (local.get $activation) (local.get $scope) (local.get $name) (call $intern (local.get $name))))
  (if (i32.le_u (local.get $value) (i32.const UNSURE))
    (then (return_call $resolve_slowly (local.get $result) (local.get $scope) (local.get $name) (local.get $activation))))
  (i32.store (local.get $result) (i32.const CallableValue.Callable))
  (i32.store offset=CallableValue.this (local.get $result) (@get FOUND_IN))
  (@copy_value (i32.add (local.get $result) (i32.const CallableValue.value)) (local.get $value)))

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
