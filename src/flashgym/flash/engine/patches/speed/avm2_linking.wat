;; Which methods have compiled code. On its first run a method gets a slot, by the hash of its
;; description. The slots and their keys are part of a game's state. The code in each slot is not:
;; it is this instance's own, and is dropped when a restore puts another key there.

(@table_slots $refuse METHOD_SLOTS)
(func $refuse (param i32 i32 i32) (result i32) (i32.const Status.REFUSED))
(func $first_slot (export "first_slot") (result i32) (@table $refuse))
(func $host_method_is_hot (@import "method_is_hot") (param i32 i32))
(func $host_loop_is_hot (@import "loop_is_hot") (param i32 i32) (result i32))

(@define (@slot_of %method) (i32.load16_u offset=MethodData.padding %method))
(@define (@link_of %slot) (i32.add (i32.const LINKS) (i32.mul %slot (i32.const Link.SIZE))))
(@define (@key_in %slot) (i64.load offset=METHOD_KEYS (i32.shl %slot (i32.const 3))))
(@define (@code_of %method) (i32.load offset=MethodData.parsed_code+Vec.ptr %method))
(@define (@length_of %method) (i32.load offset=MethodData.parsed_code+Vec.len %method))
(@define (@flags_of %method)
  (i32.load8_u offset=AbcMethod.flags (i32.add (i32.load offset=AbcFile.methods (i32.load offset=MethodData.abc %method))
    (i32.mul (i32.load offset=MethodData.abc_method %method) (i32.const AbcMethod.SIZE)))))
(@define (@body_of %method)
  (i32.add (i32.load offset=AbcFile.method_bodies (i32.load offset=MethodData.abc %method))
    (i32.mul (i32.load offset=MethodData.abc_method_body %method) (i32.const MethodBody.SIZE))))

(@rewrite "<TranslationUnit>::load_method"
  "i32.store8 offset=GcHeader.SIZE+MethodData.is_unchecked"
  "i32.store8 offset=GcHeader.SIZE+MethodData.is_unchecked
   (i32.store16 offset=GcHeader.SIZE+MethodData.padding (local.get 4) (i32.const NEW_METHOD))" 1)

(func $assign_slot (param $method i32) (local $op i32) (local $end i32) (local $at i32) (local $key i64) (local $slot i32) (local $probes i32)
  (local.set $end (@nth (local.tee $op (@code_of (local.get $method))) (@length_of (local.get $method))))
  (loop $clear (if (i32.lt_u (local.get $op) (local.get $end))
    (then (i32.store16 offset=Feedback.top (local.get $op) (i32.const 0)) (@add $op Op.SIZE) (br $clear))))
  (i32.store16 offset=MethodData.padding (local.get $method) (i32.const UNCOMPILABLE))
  (if (i32.eqz (local.tee $end (call $describe (local.get $method)))) (then (return)))
  (local.set $at (i32.const DESCRIPTION))
  (loop $hash
    (@mix $key (i32.add (i32.load (local.get $at)) (i32.const 1)))
    (br_if $hash (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const WORD))) (local.get $end))))
  (local.set $key (i64.or (local.get $key) (i64.const 1)))
  (local.set $slot (i32.wrap_i64 (i64.shr_u (local.get $key) (i64.const 40))))
  (loop $probe
    (local.set $slot (i32.rem_u (i32.add (local.get $slot) (i32.const 1)) (i32.const METHOD_SLOTS)))
    (if (i32.and (i32.gt_u (local.get $slot) (i32.const LOOP_SLOT))
          (i32.or (i64.eqz (@key_in (local.get $slot))) (i64.eq (@key_in (local.get $slot)) (local.get $key))))
      (then
        (i64.store offset=METHOD_KEYS (i32.shl (local.get $slot) (i32.const 3)) (local.get $key))
        (i32.store16 offset=MethodData.padding (local.get $method) (local.get $slot))
        (if (i64.ne (local.get $key) (i64.load offset=Link.key (@link_of (local.get $slot))))
          (then (call $unlink (local.get $slot))))
        (return)))
    (@add $probes 1)
    (br_if $probe (i32.lt_u (local.get $probes) (i32.const MAX_PROBES)))))

(func $unlink (param $slot i32)
  (i64.store offset=Link.key (@link_of (local.get $slot)) (@key_in (local.get $slot)))
  (i64.store offset=Link.budget (@link_of (local.get $slot)) (i64.load32_u (i32.const FIRST_BUDGET)))
  (table.copy (i32.add (@table $refuse) (local.get $slot)) (@table $refuse) (i32.const 1)))

(func $relink (export "relink") (local $slot i32)
  (table.copy (i32.add (@table $refuse) (i32.const UNCOMPILABLE)) (@table $refuse) (i32.const 1))
  (loop $next
    (if (i32.and (i64.ne (@key_in (local.get $slot)) (i64.const 0))
                 (i64.ne (@key_in (local.get $slot)) (i64.load offset=Link.key (@link_of (local.get $slot)))))
      (then (call $unlink (local.get $slot))))
    (@add $slot 1)
    (br_if $next (i32.lt_u (local.get $slot) (i32.const METHOD_SLOTS)))))

;; Count instructions that were interpreted, and let Python decide once the budget is spent.
(func $charge (param $method i32) (param $instructions i32) (local $link i32)
  (local.set $link (@link_of (@slot_of (local.get $method))))
  (i32.store offset=Link.budget (local.get $link) (i32.sub (i32.load offset=Link.budget (local.get $link)) (local.get $instructions)))
  (if (i32.and (i32.le_s (i32.load offset=Link.budget (local.get $link)) (i32.const 0))
               (i32.gt_u (@slot_of (local.get $method)) (i32.const UNCOMPILABLE)))
    (then (call $host_method_is_hot (@slot_of (local.get $method)) (call $describe (local.get $method))))))

;; Have Python put code into LOOP_SLOT that enters a method at a position. False if it does not.
(func $link_loop (param $method i32) (param $position i32) (result i32) (local $end i32)
  (block $leave
    (@need (i32.gt_u (@slot_of (local.get $method)) (i32.const UNCOMPILABLE)))
    ;; Each exception that it caught would nest the interpreter once more.
    (br_if $leave (i32.load offset=MethodData.exceptions+Vec.len (local.get $method)))
    (call $charge (local.get $method) (@get LONG_RUN))
    (local.set $end (call $describe (local.get $method)))
    (@set DESCRIPTION+DescriptionHeader.entry (local.get $position))
    (return (call $host_loop_is_hot (@slot_of (local.get $method)) (local.get $end))))
  (i32.const 0))

(func $type_of_class (param $class i32) (result i32)
  (if (result i32) (local.get $class)
    (then (i32.load8_u offset=ClassData.builtin_type (local.get $class))) (else (i32.const ANY_TYPE))))

(@define (@operand) (i32.load offset=Op.operand (local.get $op)))
(@define (@described %first %second)
  (i32.store offset=Op.operand (local.get $to) %first) (i32.store offset=Op.second_operand (local.get $to) %second) (br $described))
(@define (@lazy_parts %name) (i32.and (i32.load8_u offset=Multiname.flags %name) (i32.const Multiname.HAS_LAZY_PARTS)))

;; Write all that the compiler may know of a method to DESCRIPTION. It holds no address, so that
;; its code is good in any process. Returns where it ends, or 0 if the method is not to be compiled.
(func $describe (param $method i32) (result i32)
  (local $to i32) (local $op i32) (local $end i32) (local $count i32) (local $body i32) (local $cases i32)
  (local.set $body (@body_of (local.get $method)))
  (local.set $count (i32.load offset=MethodData.param_config+Slice.len (local.get $method)))
  (block $leave
    (br_if $leave (i32.load8_u offset=MethodData.is_interpreted (local.get $method))) ;; it runs once
    (br_if $leave (i32.and (@flags_of (local.get $method)) (i32.const AbcMethod.SET_DXNS)))
    (@need (i32.le_u (@length_of (local.get $method)) (i32.const MAX_INSTRUCTIONS)))
    (@need (i64.le_u (i64.add (i64.load32_u offset=MethodBody.num_locals (local.get $body)) (i64.load32_u offset=MethodBody.max_stack (local.get $body)))
      (i64.const MAX_FRAME_VALUES)))
    (@set DESCRIPTION+DescriptionHeader.abc_method (i32.load offset=MethodData.abc_method (local.get $method)))
    (@set DESCRIPTION+DescriptionHeader.num_locals (i32.load offset=MethodBody.num_locals (local.get $body)))
    (@set DESCRIPTION+DescriptionHeader.max_stack (i32.load offset=MethodBody.max_stack (local.get $body)))
    (@set DESCRIPTION+DescriptionHeader.parameters (local.get $count))
    (@set DESCRIPTION+DescriptionHeader.is_variadic (i32.and (@flags_of (local.get $method)) (i32.const AbcMethod.VARIADIC)))
    (@set DESCRIPTION+DescriptionHeader.has_handlers (i32.load offset=MethodData.exceptions+Vec.len (local.get $method)))
    (@set DESCRIPTION+DescriptionHeader.entry (i32.const 0))
    (local.set $to (i32.const DESCRIPTION+DescriptionHeader.SIZE))
    (local.set $op (i32.load offset=MethodData.param_config (local.get $method)))
    (loop $parameters (if (local.get $count) (then
      (i32.store (local.get $to) (call $type_of_class (i32.load offset=ResolvedParamConfig.param_type (local.get $op))))
      (@add $to WORD) (@add $op ResolvedParamConfig.SIZE) (@add $count -1) (br $parameters))))

    (local.set $end (@nth (local.tee $op (@code_of (local.get $method))) (@length_of (local.get $method))))
    (loop $instructions
      (if (i32.eq (local.get $op) (local.get $end)) (then (return (local.get $to))))
      (@need (i32.lt_u (local.get $to) (i32.const HEAP_START-Op.SIZE)))
      (v128.store (local.get $to) (v128.and (v128.load (local.get $op)) (v128.const i32x4 0xffff00ff 0 0 0)))
      (block $described (@switch (i32.load8_u (local.get $op))
        (@case Op.CallMethod Op.CallNative
          (i32.store8 offset=Op.push_return_value (local.get $to) (i32.load8_u offset=Op.push_return_value (local.get $op)))
          (@described (@operand) (i32.load offset=Op.second_operand (local.get $op))))
        (@case Op.ConstructSlot Op.HasNext2 (@described (@operand) (i32.load offset=Op.second_operand (local.get $op))))
        (@case Op.PushDouble
          (i64.store offset=Op.second_operand (local.get $to) (i64.load offset=Op.second_operand (local.get $op))) (br $described))
        (@case Op.ApplyType Op.Call Op.CallStatic Op.Construct Op.ConstructSuper Op.DecLocal Op.DecLocalI Op.GetLocal
               Op.GetOuterScope Op.GetScopeObject Op.GetSlot Op.IfFalse Op.IfTrue Op.IncLocal Op.IncLocalI Op.Jump Op.Kill
               Op.NewArray Op.NewObject Op.PopJump Op.PushInt Op.PushUint Op.SetLocal Op.SetSlot Op.SetSlotCoerceI
               Op.SetSlotNoCoerce Op.StoreLocal
          (@described (@operand) (i32.const 0)))
        (@case Op.AsType Op.Coerce Op.CoerceSwapPop Op.IsType Op.ReturnValue Op.ReturnVoid
          (@described (call $type_of_class (@operand)) (i32.const 0)))
        (@case Op.CallProperty Op.CallPropLex Op.CallPropVoid Op.CallSuper Op.ConstructProp
          (@described (@operand) (@lazy_parts (i32.load offset=Op.second_operand (local.get $op)))))
        (@case Op.DeleteProperty Op.FindProperty Op.FindPropStrict Op.GetDescendants Op.GetPropertyFast Op.GetPropertySlow
               Op.GetSuper Op.InitProperty Op.SetPropertyFast Op.SetPropertySlow Op.SetSuper
          (@described (i32.const 0) (@lazy_parts (@operand))))
        (@case Op.LookupSwitch ;; its cases follow it, a word each
          (local.set $count (i32.load offset=LookupSwitch.case_offsets+Slice.len (@operand)))
          (@need (i32.lt_u (local.get $count) (i32.shr_u (i32.sub (i32.const HEAP_START-Op.SIZE) (local.get $to)) (i32.const 2))))
          (i32.store offset=Op.operand (local.get $to) (i32.load offset=LookupSwitch.default_offset (@operand)))
          (i32.store offset=Op.second_operand (local.get $to) (local.get $count))
          (memory.copy (i32.add (local.get $to) (i32.const Op.SIZE)) (i32.load offset=LookupSwitch.case_offsets+Slice.ptr (@operand))
            (i32.shl (local.get $count) (i32.const 2)))
          (local.set $to (i32.add (local.get $to) (i32.shl (local.get $count) (i32.const 2))))
          (br $described))))
      (@add $op Op.SIZE) (@add $to Op.SIZE) (br $instructions)))
  (i32.const 0))
