"""Witnesses for `layout.display`."""

_OBJECT = "<DisplayObject as TDisplayObject>::"
_CONTAINER = "<DisplayObjectContainer as TDisplayObjectContainer>::"
_AVM2_OBJECTS = {
    "Stage": "StageData.avm2_object",
    "Bitmap": "BitmapGraphicData.avm2_object",
    "Avm2Button": "Avm2ButtonData.object",
    "EditText": "EditTextData.object",
    "TextLine": "TextLineData.avm2_object",
    "Graphic": "GraphicData.avm2_object",
    "MorphShape": "MorphShapeData.object",
    "MovieClip": "MovieClipData.object2",
    "Text": "TextData.avm2_object",
    "LoaderDisplay": "LoaderDisplayData.avm2_object",
}
_CHILDREN = {
    "Stage": "StageData.child",
    "Avm1Button": "Avm1ButtonData.container",
    "MovieClip": "MovieClipData.container",
    "LoaderDisplay": "LoaderDisplayData.container",
}
WITNESSES = [
    ("<DisplayObject as Debug>::fmt", 'case {DisplayObject.$}; ..(a1,"$"'),
    (
        "<DisplayObject as Debug>::fmt",
        "^switch [a0+{DisplayObject.kind}]; case #; [sp+#]=a0+{DisplayObject.data}; ",
    ),
    (
        "<Rc<Vec<DisplayObject>>>::drop_slow",
        "dealloc(~,([[a0+0]+{ArcInner.data=n-Vec.capacity}]<<{DisplayObject.SIZE=1<<n}))",
    ),
    *[
        (f"{_OBJECT}object2_or_null", f"case {{=DisplayObject.{kind}}}; ..v=a2+{{{name}}}; ")
        for kind, name in _AVM2_OBJECTS.items()
    ],
    (
        f"{_OBJECT}object2_or_null",
        "case {=DisplayObject.EditText}; if ([a2+{EditTextData.object_kind}]!=1)",
    ),
    (
        f"{_OBJECT}object1_or_undef",
        "case {=DisplayObject.MovieClip}; v=a2+{MovieClipData.object1}; ",
    ),
    *[
        (
            "<ChildContainer>::queue_removal",
            f"case {{=DisplayObject.{kind}}}; v={{DisplayObjectContainer.{kind}}}; ",
        )
        for kind in _CHILDREN
        if kind != "Stage"
    ],
    # The stage's tag is passed on unchanged.
    (
        "<ChildContainer>::queue_removal",
        "^switch a0; v=a0; ...case {DisplayObjectContainer.Stage}; ~iter_render_list(sp,v,",
    ),
    *[
        (
            f"{_CONTAINER}raw_container",
            f"case {{=DisplayObjectContainer.{kind}}}; ..v=[a1+4]+{{{name}}}; ",
        )
        for kind, name in _CHILDREN.items()
    ],
    (
        "<ChildContainer>::render_list_mut",
        "<Rc<Vec<DisplayObject>>>::drop_slow(a0+{ChildContainer.render_list})",
    ),
    (
        f"{_CONTAINER}remove_child",
        "queue_removal(~); [(v+[a0+4])+{ChildContainer.has_pending_removals}]b=1",
    ),
    (f"{_CONTAINER}child_by_name", "ops::str_eq([[[v+4]+{DisplayObjectBase.name}]+0],"),
    (f"{_OBJECT}avm1_parent", "::movie([a1+{DisplayObjectBase.parent}],"),
    ("globals::get_depth", "d=[[sp+#]+{DisplayObjectBase.depth}]-16384"),
    ("<DisplayObjectBase>::set_filters", "[a0+{DisplayObjectBase.filters}]=a1; "),
    (
        f"{_OBJECT}avm1_unload",
        "[a1+{DisplayObjectBase.flags}]=([a1+#]|{DisplayObjectFlags.AVM1_REMOVED}); ",
    ),
    (
        "display_object::set_scroll_rect",
        "object_to_rectangle(sp,~); ~; [~+{DisplayObjectBase.next_scroll_rect}]q=[sp+0]q",
    ),
    (
        "display_object::set_scroll_rect",
        "+{=DisplayObjectBase.flags}]&{DisplayObjectFlags.HAS_SCROLL_RECT=-n-1})|v)",
    ),
    (
        "display_object::render_base",
        "if ([a1+{DisplayObjectBase.scroll_rect}]!=1); if !([[a2+{=RenderContext.transform_stack}]",
    ),
    (
        "<&Option<Rectangle<Twips>> as Debug>::fmt",
        "^if ([[a0+0]+{OptionRectangle.is_some}]==1); [sp+12]=[a0+0]+{OptionRectangle.value}; ",
    ),
    ("sprite::get_button_mode", "[a0+{=AvmValue.bool}]b=[[[a2+#]+#]+{MovieClipData.button_mode}]b"),
    (
        "<MovieClip>::is_button_mode",
        "^if [a0+{=MovieClipData.button_mode}]b; if ([a0+{MovieClipData.clip_event_flags}]h&{ClipEventFlag.BUTTON_EVENTS}); ",
    ),
    (
        "<MovieClip as TDisplayObject>::enter_frame",
        "if ([a0+{MovieClipData.flags}]b&{MovieClipFlags.PLAYING}); [a0+{=DisplayObjectBase.flags}]=([a0+#]&{DisplayObjectFlags.SKIP_NEXT_ENTER_FRAME=-n-1}); ",
    ),
    (
        "<MovieClip as TDisplayObject>::enter_frame",
        "::run_frame_internal(...=-1; [sp+#]=[a0+{MovieClipData.queued_tags_len}]; ",
    ),
    (
        "<MovieClip as TDisplayObject>::construct_frame",
        "if [a0+{=MovieClipData.object2}]; [a0+{=MovieClipData.flags}]b=([a0+#]b&{MovieClipFlags.LOOP_QUEUED=255-n}); ",
    ),
    (
        "<MovieClip as TDisplayObject>::construct_frame",
        "if ([a0+{MovieClipData.current_frame}]h<[a0+{MovieClipData.frame_scripts=n-Vec.len}]); v=([([a0+#]+([a0+#]h<<{FrameScript.SIZE=1<<n}))+0]!=-1); [a0+{MovieClipData.has_pending_script}]b=v",
    ),
    (
        "<MovieClip>::run_local_frame_scripts",
        "if ([a0+{MovieClipData.last_queued_script_frame=n; OptionFrame.is_some=n-n}]h==1); if ([a0+{OptionFrame.value=n-MovieClipData.last_queued_script_frame}]h==[a0+{MovieClipData.queued_script_frame}]h); ",
    ),
    (
        "<MovieClip>::run_local_frame_scripts",
        "if !([a0+{MovieClipData.queued_goto_frame}]h); if ([a0+#]h==[a0+{=MovieClipData.current_frame}]h); ",
    ),
    ("<EditText>::text", "mem::memcpy(~,[a1+{EditTextData.text}],(([a1+#]&2147483647)<<1)); "),
    (
        "<EditText>::relayout",
        "|!([a0+#]b)); if ([a0+{EditTextData.flags}]h&{EditTextFlag.USE_OUTLINES}); ",
    ),
    ("stage::invalidate", "+{StageData.invalidated}]b=1"),
    ("stage::get_color", "if !(([[[a2+#]+#]+{StageData.background_color}]b&1))"),
    (
        "stage::set_color",
        "+{OptionColor.is_some=n-StageData.background_color}]b=1; ...+{OptionColor.value=n-StageData.background_color}]b=(v>>16)",
    ),
    (
        "<RuffleHandle>::tick",
        "render_base(~); if [[~+{StageData.focus_tracker}]+{FocusTrackerData.highlight}]b; if ([~+{FocusTrackerData.focus}]==-1); ~highlight_bounds(",
    ),
    (
        "<EditText as TDisplayObject>::set_y",
        "if ([a0+{EditTextData.autosize_lazy_bounds}]==1); ~; [a0+{EditTextData.bounds}]q=",
    ),
]
