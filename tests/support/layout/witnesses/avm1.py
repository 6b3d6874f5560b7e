"""Witnesses for `layout.avm1`."""

_VALUE = '"Bool"..."MovieClip"'
_GET = "<Object>::get_local_stored::<AvmString>"
_SET = "<Object>::set_internal"
WITNESSES = [
    ("<Value as Debug>::fmt", 'case {Avm1Value.$}; ..(a1,"$"', _VALUE),
    ("<Avm1>::pop", "^if !([a1+{Avm1.stack=n-Vec.len}])"),
    ("<Activation>::run_actions", "+1; if (~<{Avm1.CHECK_INTERVAL}); ~=0; <Instant>::elapsed("),
    ("<Activation>::run_actions", "read_action(~,sp+{RunActions.reader})"),
    (
        "<Activation>::run_actions",
        "if ([sp+#]b>={Avm1.REGISTERS}); v=([[a1+#]+{=UpdateContext.avm1}]+([sp+#]b<<4))+{Avm1.registers}; ",
    ),
    ("<Activation>::from_stub", "[a0+{Avm1Activation.swf_version}]b=swf_version()"),
    ("<Activation>::from_stub", "[a0+{Avm1Activation.this}]b={=Avm1Value.Object}; "),
    ("<Activation>::from_stub", "[a0+{Avm1Activation.local_registers}]q=8; "),
    ("<Activation>::from_stub", "[a0+{Avm1Activation.id}]q=[a2+0]q"),
    # The version is its last field, and it is aligned as a Value is.
    ("<Activation>::from_stub", "[a0+{Avm1Activation.SIZE=n+8&-8}]b=swf_version()"),
    (
        "<Activation>::from_stub",
        "[a0+{Avm1Activation.constant_pool}]=[[v+{UpdateContext.avm1}]+{Avm1.constant_pool}]; ",
    ),
    (
        "<Activation>::from_stub",
        "[a0+{Avm1Activation.scope}]=[(~select({Avm1.case_sensitive_scope},{Avm1.case_insensitive_scope},((swf_version()&255)>6)))+0]; ",
    ),
    (
        "<Activation>::target_clip_or_root",
        "^if ([a1+{Avm1Activation.target_clip}]!=-1); ...avm1_root(~,[a1+{Avm1Activation.base_clip}],",
    ),
    (
        "<Avm1>::run_stack_frame_for_action",
        "[sp+{ActivationIdentifier.name=n-Avm1Activation.id}]=a2; [sp+{ActivationIdentifier.reason=n-Avm1Activation.id}]={ActivationIdentifier.SPECIAL}; [sp+{Avm1Activation.context}]=a5; ...run_actions(~,sp,",
    ),
    ("globals::get_depth", "[a0+{Avm1Result.is_error}]q=0; [a0+{Avm1Result.value}]b=v"),
    (
        "<Scope>::resolve",
        "^<Object>::has_property([a1+{Avm1Scope.values}],...<Scope>::resolve(~,[a1+{Avm1Scope.parent}],",
    ),
    # A name that the scope has is read from its object, which becomes the `this` of a call.
    (
        "<Scope>::resolve",
        "<Object>::get::<AvmString>(sp+{result},[a1+{=Avm1Scope.values}],a2,a3); [a0+{CallableValue.value}]q=[sp+#]q; ~; if [sp+{result}]; [a0+{CallableValue.this}]=[a1+{=Avm1Scope.values}]; v={CallableValue.Callable}; [a0+0]=v; ",
    ),
    (
        "<Scope>::new_target_scope",
        "v=select(a1,[a0+{=Avm1Scope.values}],([a0+{Avm1Scope.scope_class}]b=={ScopeClass.Target})); ",
    ),
    # Up to version 5, the case of `this` matters only in a function's own scope.
    (
        "<Activation>::get_variable",
        "+{=Avm1Activation.swf_version}]b<=5); if ([[v+{=Avm1Activation.scope}]+{=Avm1Scope.scope_class}]b=={ScopeClass.Local}); ",
    ),
    (
        "<Object>::native",
        "if !([a1+{ObjectData.native_kind}]b); ...[a0+0]q=[a1+{ObjectData.native}]q",
    ),
    ("<Object>::add_property", "get_index_of::~(sp,a0+{ObjectData.properties},"),
    (
        "<Object>::add_property",
        "*{Avm1Property.SIZE}))+{Avm1Property.setter}]=a4; ~+{Avm1Property.getter}]=a3",
    ),
    ("<Object>::add_property", "str_eq_ignore_case([[[a0+#]+{Avm1Property.name}]+0],"),
    (_SET, "Watcher>>::get_index_of::~(~,v+{ObjectData.watchers},"),
    (
        _GET,
        "<={Attribute.MASKED_VERSIONS=n+1}); v=[(~<<1)+{Statics.VERSION_MASKS; Attribute.VERSION_MASK=any_bits(n,Attribute.MASKED_VERSIONS)}]h; ~; if (v&[v+{Avm1Property.attributes}]h); [a0+8]q=~; [a0+0]q=[v+{Avm1Property.data}]q",
    ),
    (
        _SET,
        "+{=Avm1Property.attributes}]h&{Attribute.READ_ONLY}); [(~*{=Avm1Property.SIZE}))+{=Avm1Property.data+8}]q=",
    ),
    (
        _GET,
        "DisplayProperty, ~([[a3+#]+{=UpdateContext.avm1}]+{Avm1.display_properties},~); if !(get()); ([get()+{DisplayProperty.get}])(a0,a3,~); [a0+0]b={Avm1Value.ABSENT}; ",
    ),
    (_SET, "if !([get()+{DisplayProperty.set}]); ([get()+{DisplayProperty.set}])(sp+#,a4,"),
    (
        "<IndexMap<PropertyName, DisplayProperty, *>>::get::*",
        "v=([a0+{=IndexMap.entries+Vec.ptr}]+(v<<{DisplayPropertyEntry.SIZE=1<<n}))+{DisplayPropertyEntry.value}; ",
    ),
    # The fields that are bound to a variable are collected, and then get its new value.
    (
        _SET,
        "case {=DisplayObject.MovieClip}; ..[sp+#]q=[[sp+#]+{MovieClipData.text_field_bindings=n-Vec.ptr}]q; ...ops::str_eq_ignore_case([[v+{Avm1TextFieldBinding.variable_name}]+0],...; step #; step {Avm1TextFieldBinding.SIZE}; ...<EditText>::set_html_text(",
    ),
    (
        "<IndexMap<PropertyName, Property, *>>::insert_full",
        "*{=Avm1Property.SIZE}))+{Avm1Property.hash}]>>25)",
    ),
    (
        "<Vec<(AvmString, Value)> as SpecFromIterNested<*<PropertyName, Property>>*",
        "if !(([v+{=Avm1Property.attributes}]b&{Attribute.DONT_ENUM}))",
    ),
    (
        "<Object>::new_without_proto",
        "[__rdl_alloc()+{=GcHeader.SIZE+ObjectData.native_kind}]b={NativeObject.NONE}; ",
    ),
    (
        "<Value>::from_avm1",
        "<Object>::native(~); if ([sp+#]b!={NativeObject.Array}); <Object>::get_keys(",
    ),
    (
        "object::search_prototype",
        "if ([[v+{=Avm1Property.getter}]+{=ObjectData.native_kind}]b!={NativeObject.Function})",
    ),
    *[
        (
            "<Object>::as_display_object",
            f"]b+{{first}},...case {{NativeObject.{native}=n-first}}; v={{=DisplayObject.{kind}}}; ",
        )
        for native, kind in [
            ("MovieClip", "MovieClip"),
            ("Button", "Avm1Button"),
            ("EditText", "EditText"),
            ("Video", "Video"),
        ]
    ],
    (
        "<&Gc<MovieClipReferenceData> as Debug>::fmt",
        '[sp+12]=[[a0+0]+0]+{MovieClipReferenceData.cached_object}; ~"cached_object",sp+12',
    ),
]
