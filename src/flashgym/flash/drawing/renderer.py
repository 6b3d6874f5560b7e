"""Pictures of the stage, and drawing into the game's own bitmaps."""

import struct

import numpy as np

from flashgym._util.graphics import skia
from flashgym._util.jit import load_numba
from flashgym.flash.drawing import filters, pixels, sources, tiles
from flashgym.flash.drawing.decoded import remember_decoded_bitmaps
from flashgym.flash.drawing.geometry import Matrix
from flashgym.flash.drawing.painter import Painter
from flashgym.flash.drawing.scene import ITEM, Records, build_scene
from flashgym.flash.drawing.steps import plan_steps
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.handles import Texture
from flashgym.flash.engine.layout.render import BitmapRawData
from flashgym.flash.engine.memory import LinearMemory
from flashgym.machine import Pixels, Size

_OPAQUE = 0xFF000000
_SIZES_KEPT = 3
_UNSCALED = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


class _Framebuffer:
    """The stage at one size, with what is needed to draw only what changes."""

    def __init__(self, memory: LinearMemory, stage: Size, size: Size) -> None:
        load_numba()
        width, height = self._size = size
        self._memory = memory
        self._view: Matrix = (width / stage[0], 0.0, 0.0, height / stage[1], 0.0, 0.0)
        self._painter = Painter(memory, reduced=width < stage[0] or height < stage[1])
        self.picture, self._background, self._scratch = np.zeros((3, height, width), np.uint32)
        self._canvas = sources.canvas_over(self._scratch)
        self._shift = max(2, (max(size) // 48).bit_length())
        grid = -(-height >> self._shift), -(-width >> self._shift)
        self._background_hashes, self._picture_hashes = np.zeros((2, *grid), np.uint64)
        self._items: Records = np.empty(0, ITEM)

    def update(self, color: int) -> None:
        """Redraw the tiles of `picture` that have changed. `color` is the stage's background."""
        items, scopes = build_scene(
            self._memory.array, control.RENDER_CONTEXT, self._view, *self._size, False
        )
        split, stale, stale_count, changed, changed_count = tiles.find_changes(
            items, self._items, color, self._shift, self._background_hashes, self._picture_hashes
        )
        self._items = items
        if stale_count:
            self._scratch.fill(color | _OPAQUE)
            self._paint(items[:split], scopes, stale, self._background)
        if changed_count:
            self._scratch[:] = self._background
            self._paint(items[split:], scopes, changed, self.picture)

    def _paint(
        self, items: Records, scopes: Records, wanted: tiles.Flags, target: pixels.Bitmap
    ) -> None:
        plan = plan_steps(self._memory.array, items, scopes, self._view, wanted, self._shift)
        self._painter.paint(self._canvas, plan, self._view)
        tiles.copy_tiles(self._scratch, target, wanted, self._shift)


class Renderer:
    """The renderer of one engine instance: it draws the stage, and into the game's bitmaps."""

    def __init__(self, instance: Instance, stage: Size) -> None:
        self._instance = instance
        self._stage = stage
        self._screens: dict[Size, _Framebuffer] = {}
        self._bitmap_painters = [Painter(instance.memory, antialias=each) for each in (False, True)]
        instance.provide(
            {"draw_offscreen": self._draw_on_bitmap, "apply_filter": self._apply_filter}
        )
        remember_decoded_bitmaps(instance)

    def picture(self, size: Size, grayscale: bool) -> Pixels:
        # Taken out while it is drawn, so that an interruption leaves no half-drawn one behind.
        screen = self._screens.pop(size, None) or _Framebuffer(
            self._instance.memory, self._stage, size
        )
        color = self._instance.call["begin_picture"]()
        try:
            screen.update(color)
        finally:
            self._instance.call["end_picture"]()
        self._screens[size] = screen
        if len(self._screens) > _SIZES_KEPT:
            del self._screens[next(iter(self._screens))]
        return pixels.to_observation(screen.picture, bool(grayscale))

    def _draw_on_bitmap(self, texture: int, commands: int, settings: int) -> None:
        memory = self._instance.memory
        quality, left, top, right, bottom = struct.unpack_from("<5I", memory.bytes, settings)
        if sources.is_blank(memory, texture):
            return
        bitmap, _, canvas = sources.views_of(memory, texture)
        painter = self._bitmap_painters[quality > 0]
        try:
            if painter.paint_whole(canvas, bitmap, commands, _UNSCALED, texture):
                self._keep_opaque(texture, bitmap[top:bottom, left:right])
        except BaseException:
            sources.forget_all()  # the canvas may be left with open layers
            raise

    def _apply_filter(self, source: int, target: int, settings: int) -> None:
        memory = self._instance.memory
        record, left, top, width, height, x, y = struct.unpack_from("<7i", memory.bytes, settings)
        before, bitmap = (pixels.texture_pixels(memory.array, each) for each in (source, target))
        if not (before.size and bitmap.size):
            return
        image, canvas = sources.image_of(before, source == target), sources.canvas_over(bitmap)
        canvas.clipRect(skia.Rect.MakeXYWH(x, y, width, height))
        canvas.clear(0)
        paint = filters.filtering_paint(memory, [record], (1, 1))
        canvas.drawImage(image, x - left, y - top, paint=paint)
        self._keep_opaque(target, bitmap)

    def _keep_opaque(self, texture: int, part: pixels.Bitmap) -> None:
        """Make `part` opaque if its bitmap must be. Blend modes and filters can leave holes."""
        memory = self._instance.memory
        owner = memory.word(texture + Texture.owner)
        if not memory.bytes[owner + BitmapRawData.transparency]:
            part |= _OPAQUE
