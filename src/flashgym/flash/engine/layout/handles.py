"""The records that the patches allocate, or lay out in the control block."""

from flashgym.flash.engine.layout.structure import structure


@structure
class ShapeHandle:
    """An Arc of a list of `ShapePath`."""

    paths = 8
    path_count = 12
    SIZE = 16


@structure
class ShapePath:
    """Ruffle's `DrawPath`, and then these."""

    style = 20  # a copy of its FillStyle or LineStyle
    texture = 72
    hash = 80
    bounds = 88
    SIZE = 104


@structure
class Texture:
    """An Arc of premultiplied RGBA pixels, which it shares with its BitmapData if it has one."""

    pixels = 8
    width = 12
    height = 16
    owner = 20
    hash = 24
    capacity = 32
    SIZE = 40


@structure
class FilterGroup:
    """A `Blend` command with a mode of our own, which has these further fields."""

    filters = 32  # a Slice
    color_transform = 56
    MODE = 15


@structure
class OffscreenCall:
    """The arguments of a BitmapData.draw. Python gets those from `quality` on."""

    texture, quality, region = 0, 8, 12


@structure
class FilterCall:
    """The arguments of a BitmapData.applyFilter."""

    filter, left, top, width, height, x, y = range(0, 28, 4)


@structure
class EncodedBitmap:
    """What identifies a bitmap before it is decoded: two Slices of bytes, and its settings."""

    data, alpha, settings = 0, 8, 16


@structure
class PlayingSound:
    """Its times are in ms."""

    serial = 0
    started = 8
    start_position = 16
    length = 24
    ends = 32
    SIZE = 40


@structure
class BlockHeader:
    """It lies just before each allocated block. A small block has only the tag."""

    counted = 0  # bytes that count towards a collection or, if overaligned, where its chunk starts
    tag = 4  # zero, an odd identity, OVERALIGNED, or the texture that shows the block's pixels
    SIZE = 8
    OVERALIGNED = 2


@structure
class SavedCounters:
    """What an observer must leave as it found it."""

    allocated_gcs, actions, clock, clock_readings, random_state_keys = 0, 4, 8, 16, 24


@structure
class MemoryRange:
    start, end, SIZE = 0, 4, 8


@structure
class Avm1Request:
    """To read: a number of `Avm1Path`, which follow. To write: an object, a name and a value."""

    root = 0
    path_count, paths = 8, 12
    object, name, value = 8, 12, 16


@structure
class Avm1Path:
    start = 0  # an object, or 0 for the root
    name_count = 4
    names = 8  # each an AvmStringRepr


@structure
class Avm1Answer:
    value = 0
    names_found = 16
    SIZE = 24


@structure
class Avm2Request:
    object, multiname, value = 0, 16, 40


@structure
class NameRecord:
    """What is known of a name of AVM1's."""

    text, length, hash = 0, 16, 20  # the length is one more, so that 0 marks an empty entry
    flags = 24
    display_property = 28  # a DisplayProperty, or 0, or NONE until it is looked for
    SIZE = 32
    IS_MAGIC = 1  # it starts with an underscore
    IS_NO_VARIABLE = 2  # it is a path, empty, wide, or "this" in any case


@structure
class Memo:
    """The remembered result of a search."""

    key, result = 0, 8
