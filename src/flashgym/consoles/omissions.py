"""Variables that affect a game, and that its core leaves out when it serializes."""

from typing import NamedTuple


class Omission(NamedTuple):
    """A core's variable that snapshots must save beside the serialized state.

    A core that has no variable of this name and size is another build, and is left alone.
    """

    name: str
    size: int  # in bytes
    part: slice = slice(None)  # of a struct; it must hold no pointer


OMISSIONS = {
    "fceumm_libretro": [
        Omission("scanline", 4),
        Omission("sphitx", 4),  # the hit of sprite 0
        Omission("sphitdata", 1),
        Omission("UPALRAM", 3),  # the rest are colours
        Omission("retro_palette", 512),
        Omission("lastd", 1),
    ],
    "genesis_plus_gx_libretro": [
        Omission("gamepad", 64),
        Omission("obj_info", 320),  # the sprites of the next line
        Omission("object_count", 2),
        Omission("vscroll", 2),
    ],
    "picodrive_libretro": [
        Omission("refresh.0", 4),  # cycles lost to the refresh of RAM
        Omission("padTHLatency", 12),
        Omission("PicoIn", 96, slice(4, 20)),  # the pads
        Omission("Pico", 1472, slice(96, 148)),  # the cycle counters and timers
    ],
    "snes9x_libretro": [
        Omission("PPU", 2792, slice(2684, 2688)),
        Omission("IPPU", 4152, slice(504, 506)),  # the buffer for reads of video RAM
        Omission("LineMatrixData", 3840),
    ],
}
"""Each core's omissions, by file name. tests/consoles/test_retro_repeats.py finds missing ones."""
