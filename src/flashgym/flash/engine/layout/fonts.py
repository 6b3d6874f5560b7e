"""Fonts."""

from flashgym.flash.engine.layout.structure import structure


@structure
class FontData:
    source = 0  # a GlyphSource. The next two are of a FontFace
    glyphs = 20  # a Vec of GlyphCell, by the glyph's number in the file
    file = 32  # an Arc of a Vec of bytes
    font_type = 101
    SIZE = 104


@structure
class GlyphSource:
    FontFace = 1


@structure
class FontType:
    Device = 2


@structure
class GlyphCell:
    EMPTY = -2
    SIZE = 16


@structure
class Face:
    """A parsed font, or NONE for an error."""

    SIZE = 1540
