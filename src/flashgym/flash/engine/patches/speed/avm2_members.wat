;; What compiled code asks about classes that it cannot know beforehand. None of it runs a script.

(func $is_instance (export "is_instance") (param $object i32) (param $class i32) (result i32) (local $own i32) (local $space i32)
  (local.set $own (i32.load offset=ScriptObjectData.instance_class (local.get $object)))
  (loop $upwards
    (if (i32.eq (local.get $own) (local.get $class)) (then (return (i32.const 1))))
    (br_if $upwards (local.tee $own (i32.load offset=ClassData.super_class (local.get $own)))))
  (i32.store8 (i32.const WORKSPACE) (i32.const Avm2Value.Object)) ;; the class may be an interface
  (i32.store offset=AvmValue.object (i32.const WORKSPACE) (local.get $object))
  (return_call $"<Value>::is_of_type" (i32.const WORKSPACE) (local.get $class)))

;; Coerce a value in place. False if that could fail, allocate or run a script.
(func $coerce (export "coerce") (param $value i32) (param $class i32) (result i32) (local $type i32) (local $tag i32)
  (if (i32.eqz (local.get $class)) (then (return (i32.const 1))))
  (local.set $type (i32.load8_u offset=ClassData.builtin_type (local.get $class)))
  (local.set $tag (i32.load8_u (local.get $value)))
  (block $leave
    (if (i32.eq (local.get $tag) (i32.const Avm2Value.Object))
      (then (if (i32.gt_u (local.get $type) (i32.const BuiltinType.Boolean))
        (then (return_call $is_instance (i32.load offset=AvmValue.object (local.get $value)) (local.get $class))))))
    (if (i32.gt_u (local.get $type) (i32.const BuiltinType.Boolean))
      (then (if (i32.gt_u (local.get $tag) (i32.const Avm2Value.Null))
        (then (return_call $"<Value>::is_of_type" (local.get $value) (local.get $class)))))
      (else
        (@need (i32.le_u (local.get $tag) (i32.const Avm2Value.Integer)))
        (if (i32.or (@converts Number Number) (i32.or (@converts Integer Int) (@converts Bool Boolean))) (then (return (i32.const 1))))
        (if (@converts Integer Number) (then
          (f64.store offset=AvmValue.number (local.get $value) (f64.convert_i32_s (@word (local.get $value))))
          (i64.store (local.get $value) (i64.const Avm2Value.Number))
          (return (i32.const 1))))))
    (call $"<Value>::coerce_to_type" (i32.const WORKSPACE) (local.get $value) (i32.const 0) (local.get $class))
    (@copy_value (local.get $value) (i32.const WORKSPACE))
    (return (i32.const 1)))
  (i32.const 0))
(@define (@converts %tag %type)
  (i32.and (i32.eq (local.get $tag) (i32.const Avm2Value.%tag)) (i32.eq (local.get $type) (i32.const BuiltinType.%type))))

(func $coerce_for_slot (export "coerce_for_slot") (param $value i32) (param $object i32) (param $index i32) (result i32) (local $info i32)
  (block $leave
    (@need (i32.lt_u (local.get $index) (i32.load offset=ScriptObjectData.slots+Slice.len (local.get $object))))
    (local.set $info (i32.add (i32.mul (local.get $index) (i32.const SlotInfo.SIZE))
      (i32.load offset=VTableData.slot_table (i32.load offset=ScriptObjectData.vtable (local.get $object)))))
    (@need (i32.le_u (i32.load offset=SlotInfo.class_kind (local.get $info)) (i32.const SlotInfo.RESOLVED)))
    (return_call $coerce (local.get $value)
      (select (i32.load offset=SlotInfo.property_class (local.get $info)) (i32.const 0) (i32.load offset=SlotInfo.class_kind (local.get $info)))))
  (i32.const 0))

;; The index of a class's slot or method with this name, if its kind is from $first to $last; or -1.
(func $member_index (export "member_index") (param $vtable i32) (param $name i32) (param $first i32) (param $last i32) (result i32) (local $member i32)
  (block $leave
    (br_if $leave (i32.and (i32.load8_u offset=Multiname.flags (local.get $name)) (i32.const Multiname.ATTRIBUTE)))
    (@need (local.tee $member (call $find_member (i32.add (local.get $vtable) (i32.const VTableData.resolved_traits)) (local.get $name))))
    (@need (i32.le_u (i32.sub (i32.load (local.get $member)) (local.get $first)) (i32.sub (local.get $last) (local.get $first))))
    (return (i32.load offset=Avm2Property.id (local.get $member))))
  (i32.const -1))

;; One of Math's functions that take one or two numbers and have no effects.
(func $call_math (export "call_math") (param $first f64) (param $second f64) (param $count i32) (param $function i32) (result f64)
  (@put_double (i32.const WORKSPACE+32) (local.get $first))
  (@put_double (i32.const WORKSPACE+48) (local.get $second))
  (@set WORKSPACE+16+FunctionArgs.tag (i32.const FunctionArgs.AsArgs))
  (@set WORKSPACE+16+FunctionArgs.slice+Slice.ptr (i32.const WORKSPACE+32))
  (@set WORKSPACE+16+FunctionArgs.slice+Slice.len (local.get $count))
  (call_indirect (param i32 i32 i32 i32) (i32.const WORKSPACE) (i32.const 0) (i32.const WORKSPACE+32) (i32.const WORKSPACE+16) (local.get $function))
  (f64.load offset=AvmValue.number (i32.const WORKSPACE)))

(func $remainder (export "remainder") (param f64 f64) (result f64)
  (return_call $"fmod::fmod" (local.get 0) (local.get 1)))

(func $same_text (export "same_text") (param i32 i32) (result i32)
  (if (i32.eq (local.get 0) (local.get 1)) (then (return (i32.const 1))))
  (return_call $names_match (local.get 0) (local.get 1) (i32.const 1)))
