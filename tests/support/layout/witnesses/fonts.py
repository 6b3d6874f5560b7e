"""Witnesses for `layout.fonts`."""

_GLYPH = "<Font>::get_glyph_for_char"
WITNESSES = [
    (
        _GLYPH,
        "^switch [[a1+0]+{FontData.source}]; ...case {GlyphSource.FontFace}; ~; ~; <Face>::parse(",
    ),
    (_GLYPH, "[sp+#]=a2; (~)(sp+#,([[a1+0]+{FontData.file}]+(~; <Face>::parse("),
    (_GLYPH, "<Face>::parse(~); ~; mem::memcpy(~,{Face.SIZE}); "),
    (
        _GLYPH,
        "if ([([[a1+0]+{FontData.glyphs=n-Vec.ptr}]+([sp+#]h<<{GlyphCell.SIZE=1<<n}))+0]=={GlyphCell.EMPTY}); ",
    ),
    (
        "<Font>::from_font_file",
        "__rdl_alloc({FontData.SIZE=n-GcHeader.SIZE},4); if !(__rdl_alloc()); [~]b=",
    ),
    # Only a device font kerns without being asked to.
    (
        "<FontSet as FontLike>::evaluate::<<FontSet as FontLike>::measure::*",
        "==1); if ([[[a0+0]+12]+{FontData.font_type}]b=={FontType.Device}); ",
    ),
]
