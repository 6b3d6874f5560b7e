"""The imports that give the engine the letters that its own font lacks."""

import struct
import unicodedata

from flashgym.flash import fonts
from flashgym.flash.browser.binding import imports
from flashgym.flash.browser.page import Page
from flashgym.flash.engine.layout.fonts import FontData, GlyphCell

_GLYPHS = 2  # in a font that `font_with` makes


@imports("find_font")
def find_font(page: Page, font: int, letter: int) -> int:
    """Return the address of a copy of the engine's font that has this letter, or else 0."""
    if letter not in page.js.fonts and (file := fonts.font_with(letter)):
        page.js.fonts[letter] = _copy_font(page, font, file)
    if letter not in page.js.fonts and unicodedata.category(chr(letter))[0] not in "CZ":
        page.problems.add_letter(letter, fonts.are_installed())
    return page.js.fonts.get(letter, 0)


def _copy_font(page: Page, font: int, file: bytes) -> int:
    allocate, data = (
        page.instance.allocate,
        bytearray(page.instance.memory.read(font, FontData.SIZE)),
    )
    cells = allocate(struct.pack("<i", GlyphCell.EMPTY).ljust(GlyphCell.SIZE, b"\0") * _GLYPHS)
    struct.pack_into("<3I", data, FontData.glyphs, _GLYPHS, cells, _GLYPHS)
    shared_bytes = struct.pack("<5I", 1, 1, len(file), allocate(file), len(file))  # an Arc of a Vec
    struct.pack_into("<I", data, FontData.file, allocate(shared_bytes))
    return allocate(bytes(data))


@imports("reorder_text")
def reorder_text(page: Page, source: int, target: int, size: int) -> None:
    memory = page.instance.memory
    text = fonts.as_seen(str(memory.read(source, size), "utf-16-le", "replace"))
    memory.write(target, text.encode("utf-16-le")[:size].ljust(size, b"\0"))
