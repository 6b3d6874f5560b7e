"""Reading game files from disk."""

from pathlib import Path

from flashgym.errors import Error
from flashgym.flash.movie import MAX_FILE_SIZE


def read_game_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise Error(f"{path} is larger than the limit of {MAX_FILE_SIZE >> 20} MB for a game.")
        if not path.is_file():
            raise Error(f"{path} is not a file.")
        return path.read_bytes()
    except OSError as cause:
        raise Error(f"{path} cannot be read: {cause.strerror}.") from None
