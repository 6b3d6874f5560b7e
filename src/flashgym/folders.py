"""Where flashgym keeps its files, and how it writes them."""

import os
import uuid
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    """The user's own data: imported games and their manifests."""
    return Path(
        os.environ.get("FLASHGYM_HOME") or platformdirs.user_data_dir("flashgym")
    ).expanduser()


def cache_folder() -> Path:
    """What can be made again, and so may be deleted at any time."""
    return Path(
        os.environ.get("FLASHGYM_CACHE") or platformdirs.user_cache_dir("flashgym")
    ).expanduser()


def write_atomically(path: Path, data: bytes | bytearray) -> None:
    """Write a file so that no reader, and no interruption, ever leaves half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
