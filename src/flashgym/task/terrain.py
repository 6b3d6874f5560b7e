"""The options of the Voxel games.

A heightmap is copied into the manifest, so that replays and runs need no other file.
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from flashgym._util.folders import named_in
from flashgym._util.schema import validate
from flashgym.errors import Error
from flashgym.task.manifest import MAX_HEIGHT, MAX_MAP_SIDE, Manifest, Voxel

_OPTIONS = [name for name in Voxel.model_fields if name != "heights"]
PNG_HEIGHT = 16  # blocks from black to white, at a roughness of 1


def _check_shape(shape: tuple[int, ...], path: Path) -> None:
    if len(shape) != 2 or not all(2 <= side <= MAX_MAP_SIDE - 2 for side in shape):
        raise Error(
            f"{path} must have two sides, each from 2 to {MAX_MAP_SIDE - 2} squares, not"
            f" {' by '.join(map(str, shape)) or 'none'}."
        )


def _read_blocks(path: Path) -> Any:
    if path.suffix.lower() == ".npy":
        blocks = np.squeeze(np.lib.format.open_memmap(path, "r"))
        _check_shape(blocks.shape, path)
        return blocks.astype(float, casting="same_kind")
    with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["PNG"]) as image:
        _check_shape(image.size, path)
        if image.mode.startswith("I"):  # 16 bits of grey
            return np.asarray(image) / 65535 * PNG_HEIGHT
        return np.asarray(image.convert("RGBA").convert("L")) / 255 * PNG_HEIGHT


def with_heightmap_read(voxel: Voxel, folder: Path) -> Voxel:
    """Return the settings with the `heightmap` file, if any, replaced by its `heights`."""
    if voxel.heightmap is None:
        return voxel
    path = named_in(folder, os.path.expanduser(voxel.heightmap))  # noqa: PTH111
    try:
        blocks = np.rint(_read_blocks(path) * voxel.roughness)
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError) as cause:
        reason = getattr(cause, "strerror", None) or "it is not a PNG, or a .npy of numbers"
        raise Error(f"The heightmap {path} cannot be read: {reason}.") from None
    if not np.isfinite(blocks).all() or np.ptp(blocks) > MAX_HEIGHT:
        raise Error(
            f"The heights in {path} must be finite, and span {MAX_HEIGHT:,} blocks at most."
        )
    heights = (blocks - blocks.min()).astype(int).tolist()
    return voxel.model_copy(update={"heightmap": None, "heights": heights})


def terrain_changes(manifest: Manifest, options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the changes to a manifest that the Voxel options among those of `make` ask for."""
    given = {name: options[name] for name in _OPTIONS if name in options}
    if not manifest.voxel:
        if given:
            raise Error(f"{next(iter(given))} is an option of the Voxel games only.")
        return {}
    if isinstance(given.get("heightmap"), str | os.PathLike):
        given["heightmap"] = str(Path(given["heightmap"]).expanduser().absolute())
    voxel = validate(Voxel, dict(manifest.voxel) | given, "make()")
    return {"voxel": with_heightmap_read(voxel, folder)}
