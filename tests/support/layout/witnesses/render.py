"""Witnesses for `layout.render`."""

_CANVAS = "<CommandList>::execute::<WebCanvasRenderBackend>"
_WEBGL = "<CommandList>::execute::<WebGlRenderBackend>"
_SHAPE = "<WebCanvasRenderBackend as RenderBackend>::register_shape"
_TICK = "<RuffleHandle>::tick"
_PUSHED = "[(~*{=RenderCommand.SIZE}))"
_SIDES = {"x_min": "left", "y_min": "top", "x_max": "right", "y_max": "bottom"}
_BLURS = {"bevel": "BevelFilter", "drop_shadow": "DropShadowFilter", "gradient": "GradientFilter"}


WITNESSES = [
    ("ruffle_render_canvas::create_bitmap_pattern", "(a6)(~,{Statics.CANVAS_BACKEND_VTABLE}); "),
    (
        "",
        "{RenderBackend.apply_filter=method(Statics.CANVAS_BACKEND_VTABLE,'<WebCanvasRenderBackend as RenderBackend>::apply_filter')}",
    ),
    ("operations::apply_filter", "+{RenderBackend.is_filter_supported}])([a0+#],a9); if ()"),
    (
        "<Graphic>::from_swf_tag",
        "<DistilledShape as ~; ~; (~)(~,{BitmapSource.bitmap_handle=method(n,'::bitmap_handle')})",
    ),
    (
        "<BitmapRawData>::try_bitmap_handle",
        "[a0+{HandleResult.handle}]=[a1+#]; [a0+{HandleResult.tag}]={Rust.NONE=n%2**32}; ",
    ),
    # The context.
    (_TICK, "render_base(~,sp+{Frame.render_context},{RenderOptions.DEFAULT})"),
    ("display_object::render_base", "<TransformStack>::push([a2+{RenderContext.transform_stack}],"),
    ("<Drawing>::render", "grow_one(a1+{RenderContext.commands})"),
    (
        "<BitmapRawDataWrapper>::render",
        "barrier([a2+{RenderContext.gc_context}],...update_dirty_texture(~,[a2+{RenderContext.renderer}],",
    ),
    (
        _TICK,
        "[sp+{RenderContext.library=n-Frame.render_context}]=~+{=GcRootData.library}; ~; ~; [sp+{=Frame.render_context}]q=",
    ),
    (
        _TICK,
        "[sp+{=Frame.render_context}]q=#; [sp+{RenderContext.stage=n-Frame.render_context}]=[~+{=GcRootData.stage}]; ~; [sp+{RenderContext.ui=n-Frame.render_context}]q=[[sp+#]+{=Mutex.player+Player.ui}]q",
    ),
    # Two flags are its last fields.
    (
        _TICK,
        "[sp+{RenderContext.SIZE=n+4-Frame.render_context}]h=256; [sp+{=Frame.render_context+RenderContext.transform_stack}]=",
    ),
    ("<TransformStack>::push", "*{Transform.SIZE}))+#]h=(([a1+#]h*"),
    (
        "<WebCanvasRenderBackend>::set_color_filter",
        "^if v; ~; ~; ~; [sp+#]f=(extend16([a1+{Transform.color_transform}]h)*",
    ),
    # Commands. The switch takes one from the tag.
    (
        "<CommandList as CommandHandler>::render_alpha_mask",
        "^if ([a0+{CommandList.maskers_in_progress}]>=2)...grow_one(a0+{CommandList.commands})",
    ),
    (
        "<CommandList as CommandHandler>::render_alpha_mask",
        "*{RenderCommand.SIZE}))+0]q={RenderCommand.RenderAlphaMask}; ...+{RenderAlphaMask.mask_commands}]q=[a2+0]q",
    ),
    (_CANVAS, "switch select([v+0]q+{Switch.first=-n},0,([v+0]q>{RenderCommand.RenderBitmap}))"),
    (
        "<Drawing>::render",
        f"{_PUSHED}+0]q={{RenderCommand.RenderShape}}; mem::memcpy(~))+{{RenderShape.transform}},~; ~; {_PUSHED}+{{RenderShape.shape}}]=",
    ),
    (
        "",
        "{RenderShape.color_transform=RenderShape.transform+Transform.color_transform; RenderShape.matrix=RenderShape.transform+Transform.matrix}",
    ),
    (
        "<TransformStack>::push",
        "))+{Transform.matrix}]f*[a1+#])+([~))+#]f*[a1+#])); ~; panicking::panic_bounds_check",
    ),
    (
        "lines::emulate_line_as_rect::<CommandList>",
        f"+{{DrawRect.matrix}}]f=v; {_PUSHED}+0]q={{RenderCommand.DrawRect}}; ",
    ),
    (
        _CANVAS,
        "case {RenderCommand.DrawLine=n+Switch.first}; ..draw_lines(a1,[v+{DrawRect.color}],sp+#,0)",
    ),
    (_CANVAS, "case {RenderCommand.DrawLineRect=n+Switch.first}; ..draw_lines(a1,~,1)"),
    (_CANVAS, "case {RenderCommand.PushMask=n+Switch.first}; if [a1+0]; ~::save::"),
    (_CANVAS, "case {RenderCommand.ActivateMask=n+Switch.first}; if ([a1+0]!=1); ..::clip"),
    (_CANVAS, "case {RenderCommand.DeactivateMask=n+Switch.first}; if [a1+0]; [a1+0]=2"),
    (_CANVAS, "case {RenderCommand.PopMask=n+Switch.first}; if ([a1+0]!=2); ~::restore::"),
    (
        _CANVAS,
        "case {RenderCommand.Blend=n+Switch.first}; ~; [sp+#]q=[v+{Blend.commands}]q; [sp+{mode}]q=[v+{Blend.shader}]q; ..]b!=[sp+{Blend.mode=n-mode+Blend.shader}]b)..apply_blend_mode(",
    ),
    (_CANVAS, "set_image_smoothing_enabled(~,([v+{RenderBitmap.smoothing}]b&1))"),
    (
        _CANVAS,
        "[sp+{transform}]q=[v+{RenderBitmap.transform}]q; [sp+#]=[v+#]; ..set_image_smoothing_enabled(..set_color_filter(a1,sp+{transform}); (~)(~,([v+{RenderBitmap.bitmap}]+",
    ),
    (
        "",
        "{RenderBitmap.color_transform=RenderBitmap.transform+Transform.color_transform; RenderBitmap.matrix=RenderBitmap.transform+Transform.matrix}",
    ),
    (
        _CANVAS,
        "[sp+{=Source.start}]=[v+{RenderBitmap.region}]; ~; ~=[v+{=RenderBitmap.bitmap}]; ..set_image_smoothing_enabled(",
    ),
    (
        _WEBGL,
        "switch [v+{RenderBitmap.pixel_snapping}]b; case {PixelSnapping.Auto}; if (~!=0.0)); ..; case {PixelSnapping.Always}; round(",
    ),
    (
        "<&BlendMode as Debug>::fmt",
        "<<2)+{pointers}],[(~<<2)+{BlendMode.$=text_index(pointers,n,'$')}])",
    ),
    # Filters.
    ("<Filter as Debug>::fmt", 'case {Filter.$}; ..(a1,"$"', '"ShaderFilter"'),
    ("<Filter as Debug>::fmt", '=a0+{Filter.value}; ~"BlurFilter"', '"ShaderFilter"'),
    (
        "<DisplayObjectBase>::set_filters",
        "dealloc([a0+{=DisplayObjectBase.filters}],([a0+#]*{Filter.SIZE}))",
    ),
    ("<&BlurFilter as Debug>::fmt", '"blur_x",[a0+0]+{FilterBlurX.blur=n+Filter.value},'),
    ("<&GlowFilter as Debug>::fmt", '"blur_x",[a0+0]+{FilterBlurX.glow=n+Filter.value},'),
    *[
        ("", f"{{FilterBlurX.{kind}=debug_field('{name}','blur_x')+Filter.value}}")
        for kind, name in _BLURS.items()
    ],
    # It borrows the colours, the alphas and the ratios, in that order.
    (
        "filters::avm2_to_gradient_filter",
        "+1; if [a2+4]; if ([[a2+0]+{GradientFilterSlots.ALPHAS=n//AvmValue.SIZE}]b!=6); ...+1; if ([a2+4]>#); if ([[a2+0]+{GradientFilterSlots.RATIOS=n//AvmValue.SIZE}]b!=6); if (~!={=Avm2Object.ArrayObject})",
    ),
    # Its version, a word, is its last field.
    ("<PixelBenderShader as Debug>::fmt", '"version",a0+{PixelBenderShader.SIZE=n+4},'),
    # Shapes.
    (_SHAPE, "if [v+{DrawPath.is_fill}]b; <Path2d>::new("),
    (
        _SHAPE,
        "draw_commands_to_path2d([v+{DrawPath.commands=n-Vec.ptr}],[v+#],[v+{DrawPath.flag}]b)",
    ),
    (_SHAPE, "!=([a2+#]+([a2+#]*{DrawPath.SIZE})))"),
    (
        _SHAPE,
        "switch (([[v+{DrawPath.style}]+{=LineStyle.flags}]h>>{LineStyleFlag.START_CAP_SHIFT})&3); ...switch ((~h>>{LineStyleFlag.JOIN_SHIFT})&3)",
    ),
    (
        _SHAPE,
        "b=select(select(0,2,(~h&{LineStyleFlag.NO_V_SCALE})),select(1,3,~),(~h&{LineStyleFlag.NO_H_SCALE}))",
    ),
    ("<&DrawCommand as Debug>::fmt", 'case {DrawCommand.$}; ..(a1,"$"'),
    ("<&DrawCommand as Debug>::fmt", '"control_a",[a0+0]+{DrawCommand.points},'),
    ("<&Vec<DrawCommand> as Debug>::fmt", "if v+{DrawCommand.SIZE=-n}; "),
    ("<FillStyle as Debug>::fmt", 'case {FillStyle.$}; ..(a1,"$"'),
    (
        "<FillStyle as Debug>::fmt",
        '^switch select(#,([a0+0]^{FillStyle.TAGGED=n%2**32}),...=a0+{FillStyle.value}; ~"Color"',
    ),
    ("<FillStyle as Debug>::fmt", '=a0+{FillStyle.focal_point}; ~"focal_point",sp+12'),
    (
        "<FillStyle as Debug>::fmt",
        '=a0+{FillStyle.is_repeating}; ~"id",a0+{FillStyle.id},~"is_smoothed",a0+{FillStyle.is_smoothed},~"is_repeating",sp+12',
    ),
    ("<Vec<FillStyle> as Drop>::drop", "v=([a0+4]+(v*{FillStyle.SIZE})); "),
    (
        "<&Gradient as Debug>::fmt",
        '[sp+12]=[a0+0]+{Gradient.records}; ~"matrix",[a0+0]+{Gradient.matrix},~"spread",[a0+0]+{Gradient.spread},~"interpolation",[a0+0]+{Gradient.interpolation},~"records",sp+12',
    ),
    ("<&GradientRecord as Debug>::fmt", '"ratio",[a0+0]+{GradientRecord.ratio},'),
    (
        "filters::gradient_filter_to_avm2",
        "*{GradientRecord.SIZE}))+{GradientRecord.alpha}]b/255.0)",
    ),
    (
        "<&LineStyle as Debug>::fmt",
        '[sp+12]=[a0+0]+{LineStyle.miter_limit}; ~"width",[a0+0]+{LineStyle.width},~"flags",[a0+0]+{LineStyle.flags},~"miter_limit",sp+12',
    ),
    ("<&Vec<LineStyle> as Debug>::fmt", "if v+{LineStyle.SIZE=-n}; "),
    # Bitmaps.
    (
        "<BitmapRawData>::set_cpu_dirty",
        "^switch [a0+{BitmapRawData.dirty_state}]; case {DirtyState.Clean}; [a0+#]={DirtyState.CpuModified}; ",
    ),
    ("<BitmapRawData>::new", "[a0+{BitmapRawData.width}]=a1; "),
    ("<BitmapRawData>::new", "[a0+{BitmapRawData.height}]=a2; "),
    ("<BitmapRawData>::new", "[a0+{BitmapRawData.transparency}]b=a3; "),
    ("<BitmapRawData>::try_bitmap_handle", "[sp+#]=([a1+{BitmapRawData.pixels=n-Vec.len}]<<2)"),
    (
        "<BitmapRawData>::try_bitmap_handle",
        "[sp+{RenderedBitmap.data=n-bitmap}]q=[sp+#]q; ~; [sp+{RenderedBitmap.height=n-bitmap}]=[a1+{=BitmapRawData.height}]; [sp+{RenderedBitmap.width=n-bitmap}]=[a1+{=BitmapRawData.width}]; (~)(a0,a2,sp+{bitmap})",
    ),
    (
        "bitmap_data::get_transparent",
        "+{BitmapCell.borrow}]>=2147483647); ...[a0+1]b=[~+{BitmapCell.value=n-BitmapRawData.transparency}]b",
        "[a0+1]b=",
    ),
    (
        _CANVAS,
        "and_dw_and_dh::~([a1+#],~,[sp+{Source.left}],[sp+{Source.top}],([sp+{Source.right}]-~),([sp+{Source.bottom}]-~),0.0",
    ),
    ("", "{Source.start=min(Source.left,Source.top,Source.right,Source.bottom)}"),
    *[("", f"{{PixelRegion.{name}=Source.{side}-Source.start}}") for name, side in _SIDES.items()],
    *[
        ("", f"{{DefineBitsLossless.{name}=debug_field('DefineBitsLossless','{name}')}}")
        for name in ("data", "format", "width", "version")
    ],
]
