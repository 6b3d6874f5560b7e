"""Witnesses for `layout.rust`."""

_LOG = "<Layered<WASMLayer, Registry> as Subscriber>::event"
WITNESSES = [
    ("", "{Statics.STACK_TOP=stack_top()}"),
    # An event is dropped if the most verbose level's number is above its own.
    ("<Avm1>::pop", "^if ~; if ([{Statics.MAX_LEVEL}]>{LevelFilter.WARN}); "),
    ("<&Level as Display>::fmt", 'case {TracingLevel.ERROR}; <Formatter>::pad(a1,"ERROR")'),
    # An event's level chooses the colour of its line.
    (
        _LOG,
        "tracing_wasm::log4(sp+#,[([[a1+{TracingEvent.metadata}]+{TracingMetadata.level}]<<2)+#],",
    ),
    (
        _LOG,
        "if !([a0+{WASMLayer.report_logs_in_timings}]b); ~; ~; ~; format::format_inner(~); mark::__wbg_mark_",
    ),
    ("<<RandomState>::KEYS::{closure#0} as *", "return {Statics.RANDOM_STATE_KEYS}"),
    (
        "<CommandList as CommandHandler>::render_alpha_mask",
        "dealloc([a1+{Vec.ptr}],([a1+{Vec.capacity}]*#))",
    ),
    ("<&Vec<u8> as Debug>::fmt", "debug_list(~); if [[a0+0]+{Vec.len}]; "),
    ("<&str as Debug>::fmt", "([a0+{Slice.ptr}],[a0+{Slice.len; Slice.SIZE=n+4}],"),
    (
        "<&dyn Debug as Debug>::fmt",
        "^([[a0+{DynPointer.vtable}]+{DynVtable.methods}])([a0+{DynPointer.data}],a1)",
    ),
    (
        "<BitmapRawData>::try_bitmap_handle",
        "([[a1+#]+{DynVtable.drop_in_place}])([a1+#]); ~; __rustc::__rdl_dealloc(~,[[a1+#]+{DynVtable.size}])",
    ),
    ("<CommandList>::execute::<WebCanvasRenderBackend>", "+([[v+#]+{DynVtable.align}]-1&-8))"),
    (
        "<Avm1>::run_stack_frame_for_action",
        "if ([[a4+0]+{ArcInner.strong}]!=1); <Arc<SwfMovie>>::drop_slow(",
    ),
    (
        "<&Option<u32> as Debug>::fmt",
        "^if ([[a0+0]+{OptionU32.is_some}]==1); [sp+12]=[a0+0]+{OptionU32.value}; ",
    ),
    (
        "<&Duration as Debug>::fmt",
        "^if !([[a0+0]+{Duration.secs}]q); if ([[a0+0]+{Duration.nanos}]>999999)",
    ),
    (
        "<DynamicMap<DynamicKey, Value>>::contains_key",
        "([a0+{RawTable.ctrl}]-((((v>>3)+v)&[a0+{RawTable.bucket_mask}])<<",
    ),
    (
        "<IndexMap<PropertyName, Property, *>>::insert_full",
        "[([a1+{IndexMap.entries=n-Vec.ptr}]+([([a1+{IndexMap.indices=n-RawTable.ctrl}]-(((v>>3)+v)<<2))-4]*",
    ),
    (
        "<Dlmalloc<System>>::free",
        "^if ([a0+{head}]&1); if !(([a0+{head}]&{Chunk.IN_USE})); if ((a0+{Chunk.memory=-n; Chunk.head=head-n}-[a0+#])==",
    ),
    (
        "<AvmString>::new_ascii_static",
        "alloc({AvmStringRepr.SIZE=n-GcHeader.SIZE},4); ...+{AvmStringRepr.meta=n-GcHeader.SIZE}]=a2; ~+{AvmStringRepr.ptr=n-GcHeader.SIZE}]=a1; ...return __rdl_alloc()+{GcHeader.SIZE}; ",
    ),
    (
        "<Context>::sweep_one",
        "if ([[a0+#]+{GcHeader.tagged_vtable=n+GcHeader.SIZE}]&{GcHeader.LIVE}); ([",
    ),
    (
        "<Context>::do_collection::<GcRoot>",
        "^if !([[a0+{GcContext.metrics}]+{GcMetrics.total_gcs}]); if ((([[a0+#]+{GcMetrics.allocated_gcs}]-~d)+[[a0+#]+{GcMetrics.artificial_debt}]d)<=0.0)",
    ),
]
