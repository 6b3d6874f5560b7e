"""Conditions on a part of the screen, for games that keep nothing readable."""

import numpy as np
from PIL import Image

from flashgym.errors import Error
from flashgym.machine import Machine

Region = tuple[int, int, int, int]  # x, y, width, height
_CELLS = (8, 8)


def sample(machine: Machine, region: Region) -> bytes:
    """Return a region's brightness in 8 by 8 cells. A manifest keeps this in hexadecimal."""
    x, y, width, height = region
    if not (0 <= x < x + width <= machine.size[0] and 0 <= y < y + height <= machine.size[1]):
        raise Error(
            f"The region {list(region)} (x, y, width, height) is not inside the"
            f" {machine.size[0]}x{machine.size[1]} screen."
        )
    part = machine.screen(grayscale=True)[y : y + height, x : x + width, 0]
    return Image.fromarray(part).resize(_CELLS, Image.Resampling.BOX).tobytes()


def matches(machine: Machine, region: Region, looks_like: str, tolerance: float) -> bool:
    """Return whether a region's mean difference from a stored sample is within `tolerance`."""
    seen, wanted = (
        np.frombuffer(each, np.uint8)
        for each in (sample(machine, region), bytes.fromhex(looks_like))
    )
    return bool(np.abs(seen.astype(int) - wanted).mean() <= tolerance)
