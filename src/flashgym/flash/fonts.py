"""The letters that Ruffle's own font lacks. They come from the extra `fonts`."""

import functools
import importlib.resources
import importlib.util
import io
import re
import unicodedata
from typing import Any

_PACKAGES = ("pymupdf_fonts", "noto_cjk_sans_jp_regular", "fontTools", "arabic_reshaper", "bidi")
_UNITS = 1000  # to the em, in Ruffle's font and in each of these
_LINE = re.compile(r"[^\r\n]+")


@functools.cache
def are_installed() -> bool:
    return all(map(importlib.util.find_spec, _PACKAGES))


def _read_font(name: str) -> bytes:
    import pymupdf_fonts

    if name != "cjk":
        return bytes(pymupdf_fonts.myfont(name))
    return (importlib.resources.files(_PACKAGES[1]) / "NotoSansCJKjp-Regular.otf").read_bytes()


@functools.cache
def _open_font(name: str) -> tuple[dict[int, str], Any]:
    from fontTools.ttLib import TTFont

    font = TTFont(io.BytesIO(_read_font(name)), lazy=True)
    return font.getBestCmap(), font.getGlyphSet()


def find_glyph(letter: int) -> Any:
    """Return a letter's glyph as fontTools has it, from the first font that has one; or None."""
    for name in ("figo", "cjk", "symbol1", "symbol2") if are_installed() else ():
        names, glyphs = _open_font(name)
        if letter in names:
            return glyphs[names[letter]]
    # A font need not list the form that an Arabic letter has on its own, which is its usual one.
    form, *plain = unicodedata.decomposition(chr(letter)).split() or [""]
    return find_glyph(int(plain[0], 16)) if form == "<isolated>" and len(plain) == 1 else None


@functools.lru_cache(4096)
def font_with(letter: int) -> bytes | None:
    """Return a font file whose second glyph is this letter, or None if no font has the letter.

    The whole fonts would add 20 MB to every snapshot.
    """
    if (glyph := find_glyph(letter)) is None:
        return None
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.t2CharStringPen import T2CharStringPen

    pens = {name: T2CharStringPen(None, glyph.glyphSet) for name in (".notdef", "letter")}
    glyph.draw(pens["letter"])
    builder, file = FontBuilder(_UNITS, isTTF=False), io.BytesIO()
    builder.updateHead(created=1 << 31, modified=1 << 31)  # any date, so long as it is fixed
    builder.setupGlyphOrder(list(pens))
    builder.setupCharacterMap({letter: "letter"})
    builder.setupCFF("Letter", {}, {name: pen.getCharString() for name, pen in pens.items()}, {})
    builder.setupHorizontalMetrics(dict.fromkeys(pens, (glyph.width, 0)))
    builder.setupHorizontalHeader()
    builder.save(file)
    return file.getvalue()


@functools.lru_cache(256)
def as_seen(text: str) -> str:
    """Return a text of the same length, with its Arabic joined and each line from left to right."""
    if not are_installed():
        return text
    from arabic_reshaper import ArabicReshaper
    from bidi import get_display

    shaper = ArabicReshaper({"support_ligatures": False, "delete_harakat": False})

    def reorder(line: re.Match[str]) -> str:
        return str(get_display(shaper.reshape(line[0]))).ljust(len(line[0]))

    return _LINE.sub(reorder, text)
