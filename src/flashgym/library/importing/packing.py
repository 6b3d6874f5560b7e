"""Make one zip of a game's files. The same files always give the same bytes."""

import io
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path

from flashgym.errors import Error
from flashgym.flash.files import read_game_file
from flashgym.flash.movie import MAX_FILE_SIZE


def pack(files: Iterable[tuple[str, bytes]], label: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name, content in files:
            # A name that is not UTF-8 is stored as a zip without an encoding would give it.
            stored = name if name.isprintable() else os.fsencode(name).decode("cp437")
            member = zipfile.ZipInfo(stored)  # with no date and no compression
            member.create_system = 0
            packed.writestr(member, content)
            if data.tell() > MAX_FILE_SIZE:
                raise Error(
                    f"{label} is larger than the limit of {MAX_FILE_SIZE >> 20} MB for a game."
                )
    return data.getvalue()


def pack_files(folder: Path, files: Iterable[Path], prefix: str = "") -> bytes:
    """Return a zip of files, named by a prefix and their paths from a folder."""
    paths = {prefix + each.relative_to(folder).as_posix(): each for each in files}
    return pack(((name, read_game_file(paths[name])) for name in sorted(paths)), str(folder))
