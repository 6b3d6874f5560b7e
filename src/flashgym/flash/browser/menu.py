"""The context menu. It shows the game's own items, as a part of the picture that can be clicked."""

import functools
import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from flashgym.errors import Error, suggest
from flashgym.flash import fonts
from flashgym.flash.browser.objects import ContextMenu
from flashgym.flash.browser.page import Page
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.display import DisplayObject
from flashgym.machine import Pixels, Point, Size

_WIDTH, _ROW, _MARGIN, _FONT_SIZE = 180, 20, 6, 12
_MOST_ITEMS, _LONGEST_CAPTION = 15, 100  # as in Flash


def open_at(page: Page, at: Point) -> None:
    """Tell the game that its menu opens, and show the menu if it has any items."""
    call, handle = page.instance.call, page.instance.memory.word(control.WEB_HANDLE)
    # Ruffle calls ActionScript 1's `onSelect` only if it has made a menu before.
    if not page.js.has_made_menu and call["avm1_root"](DisplayObject.Stage, call["stage"]()):
        page.js.take(call["rufflehandle_prepare_context_menu"](handle))
    page.js.has_made_menu = True
    made = page.js.take(call["rufflehandle_prepare_context_menu"](handle))
    items = [each.properties for each in made]
    call["apply_pending_layout"]()
    shown = tuple(
        (each["caption"][:_LONGEST_CAPTION], each["enabled"]) for each in items[:_MOST_ITEMS]
    )
    page.js.menu = ContextMenu(at, shown) if shown else None


def captions(page: Page) -> list[str]:
    """Return the captions of the items that can be chosen now."""
    return [caption for caption, enabled in page.js.menu.items if enabled] if page.js.menu else []


def choose(page: Page, caption: str) -> None:
    if not page.js.menu:
        raise Error('No context menu is open. hold("MouseRight") opens one, if the game has any.')
    if caption not in captions(page):
        raise Error(f"The menu has no item {caption!r}. {suggest(caption, captions(page))}")
    index, page.js.menu = page.js.menu.items.index((caption, True)), None
    page.instance.call["choose_menu_item"](index)


def click(page: Page, at: Point) -> None:
    """Close the menu, and choose the item at this point if there is one."""
    menu, page.js.menu = page.js.menu, None
    assert menu
    left, top = _corner(menu, page.size)
    row = int((at[1] - top) // _ROW)
    if 0 <= at[0] - left < _WIDTH and 0 <= row < len(menu.items) and menu.items[row][1]:
        page.instance.call["choose_menu_item"](row)


def _corner(menu: ContextMenu, stage: Size) -> tuple[int, int]:
    """Return the top left corner of a menu, which is moved on to the stage as far as it fits."""
    (x, y), height = menu.opened_at, _ROW * len(menu.items)
    return int(max(min(x, stage[0] - _WIDTH), 0)), int(max(min(y, stage[1] - height), 0))


@functools.lru_cache(8)
def _image(menu: ContextMenu) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _ROW * len(menu.items)), "#f0f0f0")
    draw, latin = ImageDraw.Draw(image), ImageFont.load_default(_FONT_SIZE)
    for row, (caption, enabled) in enumerate(menu.items):
        x = float(_MARGIN)
        for letter in fonts.as_seen(" ".join(caption.split())):
            file = None if letter.isascii() else fonts.font_with(ord(letter))
            font = ImageFont.truetype(io.BytesIO(file), _FONT_SIZE) if file else latin
            draw.text(
                (x, (row + 1) * _ROW - _MARGIN), letter, "black" if enabled else "gray", font, "ls"
            )
            x += draw.textlength(letter, font)
    draw.rectangle((0, 0, image.width - 1, image.height - 1), outline="gray")
    return image


def draw_over(picture: Pixels, menu: ContextMenu, stage: Size) -> Pixels:
    """Return a picture of the stage, of any size, with the menu on it."""
    layer = Image.new("RGBA", stage)
    layer.paste(_image(menu), _corner(menu, stage))
    result = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
    layer = layer.resize(result.size, Image.Resampling.BOX)
    result.paste(layer.convert(result.mode), mask=layer)
    return np.array(result).reshape(picture.shape)
