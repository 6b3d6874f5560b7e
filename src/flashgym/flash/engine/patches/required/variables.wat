;; Reading and writing variables through the VMs' own property lookup. Python puts a request at
;; REQUEST, calls one of the exports, and finds the answer at REPLY.

;; Only a call from the page into the movie builds the update context that a VM needs. So we make
;; one, have it find a callback whatever its name, and run the query in that callback's place.
(func $with_context (param $query i32)
  (@set QUERY (local.get $query))
  (drop (call $"rufflehandle_call_exposed_callback"
    (@get WEB_HANDLE) (i32.const 1) (i32.const 0) (i32.const 4) (i32.const 0))))

(func $find_any_callback (@replace "<ExternalInterface>::get_callback") (param $callback i32) (param i32 i32 i32)
  (i64.store (local.get $callback) (i64.const 1)))

(func $run_query
  (@replace "<Callback>::call::<Map<Iter<JsValue>, external_interface::js_to_external_value>>")
  (param $result i32) (param i32) (param $context i32) (param i32 i32 i32 i32)
  (call_indirect (param i32) (local.get $context) (@get QUERY))
  (i32.store (local.get $result) (i32.const ExternalValue.Null)))

;; Returns true if the answer is void because a getter is a script, and scripts were forbidden.
(func $observe (param $query i32) (param $forbid_scripts i32) (result i32)
  (call $begin_observing)
  (@set SCRIPTS_FORBIDDEN (local.get $forbid_scripts))
  (@set SCRIPT_REFUSED (i32.const 0))
  (if (local.get $forbid_scripts) (then (call $make_script_check_due)))
  (call $with_context (local.get $query))
  (@set SCRIPTS_FORBIDDEN (i32.const 0))
  (call $end_observing)
  (@get SCRIPT_REFUSED))

(func $new_string (export "new_string") (param $utf8 i32) (param $length i32) (result i32)
  (call $"<AvmString>::new_utf8::<&str>" (call $gc_context) (local.get $utf8) (local.get $length)))

;; AVM1. Every request starts with the root clip, and the SWF version to act as.

;; The first AVM1 clip at or below a display object, or 0. It may lie in an ActionScript 3 wrapper.
(func $avm1_root (export "avm1_root") (param $kind i32) (param $object i32) (result i32)
  (local $list i32) (local $index i32) (local $child i32)
  (if (i32.eq (local.get $kind) (i32.const DisplayObject.MovieClip))
    (then
      (if (i32.load offset=MovieClipData.object1 (local.get $object)) (then (return (local.get $object))))
      (@add $object MovieClipData.container))
    (else
      (if (i32.and (i32.ne (local.get $kind) (i32.const DisplayObject.Stage)) (i32.ne (local.get $kind) (i32.const DisplayObject.LoaderDisplay)))
        (then (return (i32.const 0))))
      (@add $object StageData.child)))
  (local.set $list (i32.add (i32.load offset=ChildContainer.render_list (local.get $object)) (i32.const ArcInner.data)))
  (loop $next
    (if (i32.lt_u (local.get $index) (i32.shl (i32.load offset=Vec.len (local.get $list)) (i32.const 1)))
      (then
        (local.set $child (call $item (local.get $list) (local.get $index)))
        (if (local.tee $child (call $avm1_root (i32.load offset=DisplayObject.kind (local.get $child)) (i32.load offset=DisplayObject.data (local.get $child))))
          (then (return (local.get $child))))
        (@add $index 2)
        (br $next))))
  (i32.const 0))

(func $activate_avm1 (param $context i32) (local $avm i32) (local $scope i32) (local $version i32)
  (local.set $avm (i32.load offset=UpdateContext.avm1 (local.get $context)))
  (local.set $version (i32.and (i32.const 255)
    (call $"<DisplayObject as TDisplayObject>::swf_version" (i32.const DisplayObject.MovieClip) (@get REQUEST+Avm1Request.root))))
  ;; Older versions are as blind to letter case, but lack _global and text fields' properties.
  (if (i32.lt_u (local.get $version) (i32.const 6)) (then (local.set $version (i32.const 6))))
  (local.set $scope (select
    (i32.load offset=Avm1.case_sensitive_scope (local.get $avm)) (i32.load offset=Avm1.case_insensitive_scope (local.get $avm))
    (i32.gt_u (local.get $version) (i32.const 6))))
  (memory.fill (i32.const ACTIVATION) (i32.const 0) (i32.const Avm1Activation.SIZE))
  (i32.store8 offset=Avm1Activation.this+AvmValue.tag (i32.const ACTIVATION) (i32.const Avm1Value.Object))
  (i32.store offset=Avm1Activation.this+AvmValue.word (i32.const ACTIVATION) (i32.load offset=Avm1Scope.values (local.get $scope)))
  (i32.store offset=Avm1Activation.local_registers+Slice.ptr (i32.const ACTIVATION) (i32.const 8)) ;; no registers
  (i32.store offset=Avm1Activation.base_clip (i32.const ACTIVATION) (i32.const DisplayObject.MovieClip))
  (i32.store offset=Avm1Activation.base_clip+DisplayObject.data (i32.const ACTIVATION) (@get REQUEST+Avm1Request.root))
  (i64.store offset=Avm1Activation.target_clip (i32.const ACTIVATION) (i64.load offset=Avm1Activation.base_clip (i32.const ACTIVATION)))
  (i32.store offset=Avm1Activation.scope (i32.const ACTIVATION) (local.get $scope))
  (i32.store offset=Avm1Activation.constant_pool (i32.const ACTIVATION) (i32.load offset=Avm1.constant_pool (local.get $avm)))
  (i32.store offset=Avm1Activation.context (i32.const ACTIVATION) (local.get $context))
  (i32.store offset=Avm1Activation.id+ActivationIdentifier.reason (i32.const ACTIVATION) (i32.const ActivationIdentifier.SPECIAL))
  (i32.store offset=Avm1Activation.id+ActivationIdentifier.name (i32.const ACTIVATION) (i32.const 1)) ;; empty
  (i32.store8 offset=Avm1Activation.swf_version (i32.const ACTIVATION) (local.get $version)))

;; A reading finds the root by itself. Then come the number of paths,
;; and for each the object to start at (0 for the root), the number of
;; names, and those as strings. Each path gets an answer: its value, and how many names exist.
(func $read_avm1 (export "read_avm1") (param $forbid_scripts i32) (result i32)
  (@set REQUEST+Avm1Request.root (call $avm1_root (i32.const DisplayObject.Stage) (call $stage)))
  (if (i32.eqz (@get REQUEST+Avm1Request.root)) (then (return (i32.const 0))))
  (call $observe (@table $follow_paths) (local.get $forbid_scripts)))

(func $follow_paths (param $context i32) (local $left i32) (local $path i32) (local $answer i32)
  (call $activate_avm1 (local.get $context))
  (local.set $left (i32.load offset=Avm1Request.path_count (i32.const REQUEST)))
  (local.set $path (i32.add (i32.const REQUEST) (i32.const Avm1Request.paths)))
  (local.set $answer (i32.const REPLY))
  (loop $next
    (if (local.get $left)
      (then
        (i32.store offset=Avm1Answer.names_found (local.get $answer) (call $follow_path (local.get $path) (local.get $answer)))
        (local.set $path (i32.add (i32.add (local.get $path) (i32.const Avm1Path.names))
          (i32.mul (i32.load offset=Avm1Path.name_count (local.get $path)) (i32.const AvmStringRepr.SIZE))))
        (local.set $answer (i32.add (local.get $answer) (i32.const Avm1Answer.SIZE)))
        (local.set $left (i32.sub (local.get $left) (i32.const 1)))
        (br $next)))))

(func $follow_path (param $path i32) (param $value i32) (result i32)
  (local $found i32) (local $object i32) (local $name i32)
  (i32.store8 (local.get $value) (i32.const Avm1Value.Object))
  (i32.store offset=AvmValue.word (local.get $value) (select (i32.load offset=Avm1Path.start (local.get $path))
    (i32.load offset=MovieClipData.object1 (@get REQUEST+Avm1Request.root)) (i32.load offset=Avm1Path.start (local.get $path))))
  (local.set $name (i32.add (local.get $path) (i32.const Avm1Path.names)))
  (block $stop (loop $next
    (br_if $stop (i32.eq (local.get $found) (i32.load offset=Avm1Path.name_count (local.get $path))))
    (br_if $stop (i32.ne (i32.load8_u (local.get $value)) (i32.const Avm1Value.Object)))
    (local.set $object (i32.load offset=AvmValue.word (local.get $value)))
    (call $"<Object>::get::<AvmString>" (i32.const WORKSPACE) (local.get $object) (local.get $name) (i32.const ACTIVATION))
    (br_if $stop (i32.load offset=Avm1Result.is_error (i32.const WORKSPACE)))
    (if (i32.eq (i32.load8_u offset=Avm1Result.value (i32.const WORKSPACE)) (i32.const Avm1Value.Undefined))
      (then (br_if $stop (i32.eqz
        (call $"<Object>::has_property" (local.get $object) (i32.const ACTIVATION) (local.get $name))))))
    (v128.store (local.get $value) (v128.load offset=Avm1Result.value (i32.const WORKSPACE)))
    (if (i32.eq (i32.load8_u (local.get $value)) (i32.const Avm1Value.MovieClip))
      (then
        (call $"<Value>::coerce_to_object" (i32.const WORKSPACE) (local.get $value) (i32.const ACTIVATION))
        (local.set $object (i32.load offset=AvmValue.word (i32.const WORKSPACE)))
        (i32.store8 (local.get $value) (select (i32.const Avm1Value.Object) (i32.const Avm1Value.Undefined) (local.get $object)))
        (i32.store offset=AvmValue.word (local.get $value) (local.get $object))))
    (local.set $found (i32.add (local.get $found) (i32.const 1)))
    (local.set $name (i32.add (local.get $name) (i32.const AvmStringRepr.SIZE)))
    (br $next)))
  (local.get $found))

;; Then: the object, the name, and the value.
(func $write_avm1 (export "write_avm1")
  (call $with_context (@table $set_avm1))
  (call $apply_pending_layout))

(func $set_avm1 (param $context i32)
  (call $activate_avm1 (local.get $context))
  (call $"<Object>::set_internal" (i32.const REPLY) (i32.load offset=Avm1Request.object (i32.const REQUEST))
    (i32.load offset=Avm1Request.name (i32.const REQUEST)) (i32.add (i32.const REQUEST) (i32.const Avm1Request.value)) (i32.const ACTIVATION)))

;; AVM2. Python finds slots by itself, and comes here for getters and to write. A request is
;; an Avm2Request: the object as a value, the property as a Multiname, and any value to write.

(func $note_class (@replace "<ClassObject>::from_class_minimal" $new_class) (param i32 i32 i32) (result i32)
  (local $class i32)
  (local.set $class (call $new_class (local.get 0) (local.get 1) (local.get 2)))
  (call $remember (i32.const CLASSES) (local.get $class))
  (local.get $class))

(func $activate_avm2 (param $context i32) (local $avm i32) (local $movie i32)
  (local.set $avm (i32.load offset=UpdateContext.avm2 (local.get $context)))
  (local.set $movie (i32.load (i32.load offset=UpdateContext.root_swf (local.get $context))))
  (i32.store offset=ArcInner.strong (local.get $movie) (i32.add (i32.load offset=ArcInner.strong (local.get $movie)) (i32.const 1))) ;; a clone of the Arc
  (memory.fill (i32.const ACTIVATION) (i32.const 0) (i32.const Avm2Activation.SIZE))
  (i32.store offset=Avm2Activation.outer_domain (i32.const ACTIVATION) (i32.load offset=Avm2.stage_domain (local.get $avm)))
  (i32.store offset=Avm2Activation.stack_data (i32.const ACTIVATION) (i32.const 8)) ;; an empty stack frame
  (i32.store offset=Avm2Activation.context (i32.const ACTIVATION) (local.get $context))
  (i32.store offset=Avm2Activation.caller_domain (i32.const ACTIVATION) (i32.load offset=MovieLibrary.avm2_domain
    (call $"<Library>::library_for_movie" (i32.load offset=UpdateContext.library (local.get $context)) (local.get $movie))))
  (i32.store offset=Avm2Activation.scope_depth (i32.const ACTIVATION) (i32.load offset=Avm2.scope_stack+Vec.len (local.get $avm))))

(func $read_avm2 (export "read_avm2") (param $forbid_scripts i32) (result i32)
  (call $observe (@table $get_avm2) (local.get $forbid_scripts)))

(func $get_avm2 (param $context i32)
  (call $activate_avm2 (local.get $context))
  (call $"<Value>::get_property" (i32.const REPLY) (i32.const REQUEST)
    (i32.add (i32.const REQUEST) (i32.const Avm2Request.multiname)) (i32.const ACTIVATION)))

;; Returns true if the write threw.
(func $write_avm2 (export "write_avm2") (result i32)
  (call $with_context (@table $set_avm2))
  (call $apply_pending_layout)
  (@get REPLY))

(func $set_avm2 (param $context i32)
  (call $activate_avm2 (local.get $context))
  (@set REPLY (call $"<Value>::set_property" (i32.const REQUEST) (i32.add (i32.const REQUEST) (i32.const Avm2Request.multiname))
    (i32.add (i32.const REQUEST) (i32.const Avm2Request.value)) (i32.const ACTIVATION))))
