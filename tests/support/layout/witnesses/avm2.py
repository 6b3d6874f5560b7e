"""Witnesses for `layout.avm2`, and for all of `layout.ops` but the tags that `ops` finds."""

from support.layout.lookups import MATH_FUNCTIONS
from support.layout.ops import INTERPRETER

_VALUE = '^switch [a0+0]b; ..."Integer"'
_OP = "([a1+#]+(v<<#))"
_FRAME = "<Activation>::op_get_property_slow(sp+{Frame.activation},"  # in the interpreter's frame
# These ops share an empty arm, so each is followed from its code in the file through the verifier.
_IDLE_OPS = {
    "Bkpt": 0x01,
    "Nop": 0x02,
    "CoerceA": 0x82,
    "Debug": 0xEF,
    "DebugLine": 0xF0,
    "DebugFile": 0xF1,
    "BkptLine": 0xF2,
    "Timestamp": 0xF3,
}
WITNESSES = [
    ("", "{ExecFrame.SIZE=frame_size('function::exec')}"),
    ("<Value as Debug>::fmt", 'case {Avm2Value.$}; ..(a1,"$"', _VALUE),
    ("<Value as Debug>::fmt", "^switch [a0+{AvmValue.tag}]b", _VALUE),
    (
        "<Value as Debug>::fmt",
        '=a0+{AvmValue.bool}; ~"Bool"...=a0+{AvmValue.number}; ~"Number"...=a0+{AvmValue.word}; ~"Integer"',
        _VALUE,
    ),
    (
        "<Value>::coerce_to_type",
        "coerce_to_i32_slow(..[a0+0]b={Avm2Value.ABSENT}; [a0+{Avm2Result.error}]=v",
    ),
    ("<Object as Debug>::fmt", 'case {Avm2Object.$}; ..(a1,"$"', '"ScriptObject"'),
    (
        "<Value>::instance_class",
        "case {=Avm2Value.Object}; return [[a0+{AvmValue.object}]+{ScriptObjectData.instance_class}]",
    ),
    # The machine and its activations.
    (INTERPRETER, _FRAME),
    (INTERPRETER, "+1; if (~<{Avm2.CHECK_INTERVAL}); ~=0; <Instant>::elapsed("),
    (
        "<Activation>::find_definition",
        "if ([a1+{Avm2Activation.scope_depth}]<=[[[a1+{Avm2Activation.context}]+{UpdateContext.avm2}]+{Avm2.scope_stack=n-Vec.len}])",
    ),
    (
        "<ScopeChain>::chain",
        "^if a4; if [a1+{Avm2Activation.outer_scopes}]; ...memcpy(~,a3,(a4*{Avm2Scope.SIZE}))",
    ),
    ("<Method>::resolve_info", "<Domain>::get_class([a1+{Avm2Activation.outer_domain}],"),
    (
        INTERPRETER,
        "[sp+{=Frame.activation+Avm2Activation.outer_domain}]=[[[a7+#]+{=UpdateContext.avm2}]+{Avm2.stage_domain}]",
    ),
    (
        INTERPRETER,
        "[sp+0]=([[[[a7+#]+#]+{Avm2.stack}]+{StackData.stack}]+([[[[a7+#]+#]+#]+{StackData.stack_pointer}]<<{AvmValue.SIZE=1<<n}))",
    ),
    (
        INTERPRETER,
        f"[([sp+{{Avm2Activation.stack_data=n-Frame.activation}}]+([sp+{{Avm2Activation.stack_pointer=n-Frame.activation}}]<<#))+8]d=[{_OP}+{{Op.second_operand}}]d",
    ),
    # A native method takes its caller's domain, and a script's takes that of its outer scope.
    (
        INTERPRETER,
        "[sp+{Avm2Activation.caller_domain=n-Frame.activation}]=a2; [sp+#]=a3; [sp+{=Frame.activation}]=a2; ",
    ),
    (
        INTERPRETER,
        "[sp+{Avm2Activation.SIZE=n-Frame.activation+4&-4}]b=0; [sp+#]=0; [sp+{=Frame.activation+Avm2Activation.stack_data}]q=8; ",
    ),
    (
        INTERPRETER,
        "grow_one([[[sp+#]+{=UpdateContext.avm2}]+{Avm2.call_stack}]+{CallStack.stack}); [(~<<2))+0]=a1; ",
    ),
    (
        INTERPRETER,
        "panic_bounds_check([sp+{=Frame.activation+Avm2Activation.stack_pointer}],[sp+{Avm2Activation.stack_len=n-Frame.activation}],",
    ),
    (
        INTERPRETER,
        "[sp+{Avm2Activation.num_locals=n-Frame.activation}]=[(~*{=MethodBody.SIZE}))+{=MethodBody.num_locals}]; ",
    ),
    ("<Activation>::caller_movie_or_root", "^if [a0+{Avm2Activation.caller_movie}]; "),
    # Only an interpreted method may not write to a constant through `super`. The error names that class.
    (
        INTERPRETER,
        "if !([sp+{Avm2Activation.is_interpreter=n-Frame.activation}]b); error::make_reference_error(sp+#,1074,~,[[sp+{Avm2Activation.bound_superclass_object=n-Frame.activation}]+{=ClassObjectData.class_}])",
    ),
    # `dxns` sets it, and a method that lacks the flag for that op inherits its caller's.
    (
        INTERPRETER,
        f"case {{=Op.Dxns}}; [sp+{{Avm2Activation.default_xml_namespace=n-Frame.activation}}]=[{_OP}+{{=Op.operand}}]; ",
    ),
    (
        INTERPRETER,
        "+{=AbcMethod.flags}]b&{AbcMethod.SET_DXNS}); [sp+{=Frame.activation+Avm2Activation.default_xml_namespace}]=[a7+{=Avm2Activation.default_xml_namespace}]; ",
    ),
    (
        "<FunctionArgs>::to_vec",
        "^if ([a1+{FunctionArgs.tag}]=={FunctionArgs.AsArgs}); ...mem::memcpy(v,[a1+{FunctionArgs.slice}],",
    ),
    # Objects.
    (
        "<Value>::get_property",
        "case {=Avm2Value.Object}; v=[a1+#]+{ScriptObjectData.vtable}; ...get_for_multiname([v+0]+{VTableData.resolved_traits},",
    ),
    (
        "<Value>::get_property",
        "case {Avm2Property.Slot=n+1}; case #; if (~); if (~); [a0+0]q=[([[a1+#]+{ScriptObjectData.slots}]+([get_for_multiname()+4]<<#))+0]q",
    ),
    (
        "<Value>::get_property",
        "case {Avm2Property.Method=n+1}; if (~); if ([get_for_multiname()+4]>=[[v+0]+{=VTableData.method_table+Slice.len}]); ..from_method(",
    ),
    (
        "<Value>::get_property",
        "[a0+0]q=[([[a1+#]+{=ScriptObjectData.slots}]+([get_for_multiname()+{Avm2Property.id}]<<#))+0]q",
    ),
    # Error 1074 is a write to something that can only be read.
    (
        "<Value>::set_property",
        "case {Avm2Property.ConstSlot=n+1}; <Value>::instance_class(~); error::make_reference_error(a3,1074,",
    ),
    # A primitive value has the vtable of its class's instances.
    (
        "<Value>::get_property",
        "case {=Avm2Value.String}; v=[[[a3+#]+{=UpdateContext.avm2}]+#]+{ClassObjectData.instance_vtable}; case {=Avm2Value.Object}; v=[a1+#]+{=ScriptObjectData.vtable}; ",
    ),
    # The name of an XML attribute is never that of a trait.
    (
        "<Value>::get_property",
        "if ([a2+{=Multiname.flags}]b&{Multiname.ATTRIBUTE}); <PropertyMap<Property>>::get_for_multiname(",
    ),
    (
        "<ScriptObjectWrapper>::has_own_dynamic_property",
        "contains_key(a0+{ScriptObjectData.values},",
    ),
    (
        "<ScriptObjectWrapper>::get_enumerant_name",
        "switch select(#,[(~(v<<{size}))+{DynamicEntry.key_kind=n+2**size; DynamicEntry.SIZE=2**size}]+{first},~; case {DynamicKey.String=n-first}; ..v={=Avm2Value.String}; ...case {DynamicKey.Uint=n-first}; ..v={=Avm2Value.Number}; ",
    ),
    ("<DynamicMap<DynamicKey, Value>>::get", "))+{DynamicEntry.key=n+DynamicEntry.SIZE}]==[a1+4])"),
    (
        "<DynamicMap<DynamicKey, Value>>::get",
        "; v=~+{DynamicEntry.value=n+DynamicEntry.SIZE}; ...return",
    ),
    ("stage::invalidate", "if [[a2+#]+{StageObjectData.display_object}]; "),
    ("array::push", "<ArrayStorage>::push([a2+#]+{ArrayObjectData.storage_start},"),
    ("array::get_length", "[a0+{=AvmValue.word}]=[[a2+#]+{ArrayObjectData.length}]; "),
    (
        "<ArrayStorage>::push",
        "^if ([a0+{ArrayObjectData.is_sparse=n+ArrayObjectData.storage_start}]==1); ...grow_one(a0+{ArrayObjectData.storage=n+ArrayObjectData.storage_start})",
    ),
    (
        "vector::pop",
        "if !([[a2+#]+{VectorObjectData.value_type}]); if ([[[a2+#]+#]+{=ClassData.builtin_type}]b",
    ),
    ("vector::pop", "[[a2+#]+{VectorObjectData.storage=n-Vec.len}]=[[a2+#]+#]-1; [a0+0]q="),
    # Classes and names.
    ("<&ClassObject as Debug>::fmt", '=[[[[a0+0]+0]+{ClassObjectData.class_}]+#]q; ~"name"'),
    ("<Class as Debug>::fmt", '=[[a0+0]+{ClassData.name}]q; ~"name"'),
    ("<QName as Debug>::fmt", "to_qualified_name_no_mc(~,[a0+{QName.first}],[a0+{QName.second}])"),
    (
        "<QName>::to_qualified_name_no_mc",
        '"::"); <WString>::push_str(~,[a{ClassData.local_name=ClassData.name+(QName.first,QName.second)[n-1]; ClassData.namespace=ClassData.name+(QName.second,QName.first)[n-1]}+0],',
    ),
    ("<Class>::has_class_in_chain", "return 1; if [v+{ClassData.super_class}]; "),
    ("<Value>::coerce_to_type", "^switch [a3+{ClassData.builtin_type}]b"),
    ("<Value>::coerce_to_type", "case {BuiltinType.Int}; ..coerce_to_i32_slow("),
    ("<Value>::coerce_to_type", "case {BuiltinType.Uint}; ..coerce_to_u32_slow("),
    (
        "<Value>::coerce_to_type",
        "case {BuiltinType.Number}; switch [a1+0]b; case 4; case other; ~coerce_to_number_slow(",
    ),
    ("<Value>::coerce_to_type", "case {BuiltinType.String}; <Value>::coerce_to_string("),
    ("<Value>::coerce_to_type", "case {BuiltinType.Object}; [a0+8]q=[a1+8]q; "),
    (
        INTERPRETER,
        "b=={BuiltinType.Void}); if (~b<#); v=select({=Avm2Value.Bool},{=Avm2Value.Null},(~b=={BuiltinType.Boolean}))",
    ),
    ("<&Gc<NamespaceData> as Debug>::fmt", '"Namespace",[[a0+0]+0]+{NamespaceData.uri},'),
    (
        "<&Multiname as Debug>::fmt",
        '[sp+12]=[a0+0]+{Multiname.flags}; ~"name",[a0+0]+{Multiname.name},~"flags",sp+12',
    ),
    (
        "<ScriptObjectWrapper>::has_own_dynamic_property",
        "^if ([a1+0]==1); if !([a1+{Multiname.ns}])",
    ),
    (
        "<PropertyMap<Property>>::get_for_multiname",
        "if !(([a1+{=Multiname.flags}]b&{Multiname.HAS_LAZY_PARTS}))",
    ),
    (
        "<PropertyMap<Property>>::get_for_multiname",
        "if ([a1+#]==[(~*{TraitEntry.SIZE=-n}))+{TraitEntry.name=n+TraitEntry.SIZE}])",
    ),
    (
        "<PropertyMap<Property>>::get_for_multiname",
        "v=([a0+0]~*#))+{items}; ...select([[v+0]+#],[[v+0]+{TraitEntry.len=n+TraitEntry.items; TraitEntry.items=items+TraitEntry.SIZE}],",
    ),
    (
        "<VTable>::set_slot_class",
        "[([a0+{VTableData.slot_table}]+(a2<<{SlotInfo.SIZE=1<<n}))+{SlotInfo.class_kind}]q=[a3+0]q",
    ),
    (
        "<PropertyClass>::get_class",
        "[a1+{SlotInfo.property_class=n+SlotInfo.class_kind}]=get_class(); [a1+0]={SlotInfo.RESOLVED}; ",
    ),
    (
        "<Value>::call_method_with_args",
        "function::exec(a0,[([[v+0]+{VTableData.method_table}]+(a2<<{ClassBoundMethod.SIZE=1<<n}))+{ClassBoundMethod.method}],[(~))+{ClassBoundMethod.domain}],[(~))+{ClassBoundMethod.scopes}],sp,[(~))+{ClassBoundMethod.super_class_obj}],",
    ),
    # Methods and scripts.
    (INTERPRETER, "^if ([a1+{MethodData.is_native}]b==1)"),
    (INTERPRETER, "([a1+{MethodData.native_method}])(a0,sp+{=Frame.activation},a4,"),
    (
        INTERPRETER,
        "[sp+{=Frame.activation+Avm2Activation.caller_movie}]=[[a1+{MethodData.txunit}]+{TranslationUnitData.movie}]; ",
    ),
    (
        INTERPRETER,
        "[sp+{=Frame.activation+Avm2Activation.is_interpreter}]b=[a1+{MethodData.is_interpreted}]b; ",
    ),
    # Error 1063 is a wrong number of arguments.
    (INTERPRETER, "if [a1+{MethodData.is_unchecked}]b; error::make_error_1063("),
    # The search for a handler tests a range and a class. A match frees the error, and then jumps.
    (
        INTERPRETER,
        "if !([a1+{MethodData.exceptions=n-Vec.len}]); if (v<[v+#]); if (v>=[v+#]); if [v+#]; <Value>::is_of_type(...__rdl_dealloc(v,#); v=[v+{Avm2Exception.target_offset}]; if v+#; step #; step {Avm2Exception.SIZE}; ",
    ),
    (
        INTERPRETER,
        "switch [([a1+{MethodData.parsed_code=n-Vec.ptr}]+(v<<{Op.SIZE=1<<n}))+{Op.tag}]b",
    ),
    (
        INTERPRETER,
        "[sp+{=Frame.activation}]=a2; [sp+#]=[([[a1+{MethodData.abc}]+{AbcFile.method_bodies}]+([a1+{MethodData.abc_method_body}]*{MethodBody.SIZE}))+{MethodBody.num_locals}]; ",
    ),
    (INTERPRETER, "[sp+4]=([(~))+{=MethodBody.num_locals}]+[(~))+{MethodBody.max_stack}]); "),
    (
        "<Value>::call_method_with_args",
        "if !(([([[~]+{AbcFile.methods}]+([~+{MethodData.abc_method}]<<{AbcMethod.SIZE=1<<n}))+{AbcMethod.flags}]b&1))",
    ),
    (
        INTERPRETER,
        "+{=AbcMethod.flags}]b&{AbcMethod.VARIADIC})); if ([a1+{=MethodData.param_config+Slice.len}]+1>=",
    ),
    # It follows the last field, `is_unchecked`, if the block has room.
    (
        "<TranslationUnit>::load_method",
        "__rdl_alloc({size},4); if ~; [__rdl_alloc()+#]=v; ...()+{MethodData.padding=n+1-GcHeader.SIZE if n+3<=size else None}]b=(a3&v)",
    ),
    ("<Method>::resolve_info", "^if ([a0+{MethodData.resolved_info}]!=-1); "),
    ("<Method>::resolve_info", "if ([a0+{MethodData.param_config=n+Vec.ptr}]==-1); [a0+#]=v"),
    (
        "<Method>::resolve_info",
        "(v*{ResolvedParamConfig.SIZE}))+{ResolvedParamConfig.param_type}]=v; ",
    ),
    (
        "<Domain>::get_defined_value",
        "+{ScriptData.initialized}]b=1; <Avm2>::run_script_initializer(...]q=[[[sp+#]+0]+{ScriptData.globals}]q",
    ),
    (
        INTERPRETER,
        "[[[sp+#]+{DomainData.domain_memory}]+{ByteArrayObjectData.borrow}]=-1",
    ),
    (INTERPRETER, "=[([[[sp+#]+#]+{ByteArrayObjectData.bytes=n-Vec.ptr}]+v)+0]b"),
    *[("", f"{{NativeMethod.{name}=math_place('{name}')}}") for name in MATH_FUNCTIONS],
    *[
        ("", f"{{NativeMethod.{owner}_length=table_place('{owner}::get_length')}}")
        for owner in ("array", "string", "vector")
    ],
    # Instructions.
    *[("", f"{{Op.{name}=op_tag({code})}}") for name, code in _IDLE_OPS.items()],
    (INTERPRETER, f"op_get_property_slow(sp+#,[{_OP}+{{Op.operand}}])"),
    (INTERPRETER, f"if !(([{_OP}+{{Op.push_return_value}}]b&1))"),
    (
        INTERPRETER,
        f"v=[[{_OP}+#]+{{LookupSwitch.default_offset}}]; v=[([[{_OP}+#]+{{LookupSwitch.case_offsets}}]+(v<<2))+0]",
    ),
]
