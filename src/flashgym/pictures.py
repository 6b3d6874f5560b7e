"""Scale a finished picture to what an agent sees."""

import numpy as np
from PIL import Image

from flashgym.machine import Pixels, Size


def scaled(image: Image.Image, size: Size, grayscale: bool) -> Pixels:
    """Each pixel is the mean of those that it covers."""
    if grayscale:
        image = image.convert("L")
    factor = image.width // size[0]
    if (size[0] * factor, size[1] * factor) == image.size:
        image = image.reduce(factor)  # the same, only quicker
    else:
        image = image.resize(size, Image.Resampling.BOX)
    return np.array(image)[..., None] if grayscale else np.array(image.convert("RGB"))
