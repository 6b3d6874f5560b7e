"""Side files: the files in a movie's folder that belong to its game."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from flashgym.errors import Error
from flashgym.flash.files import read_game_file, without_query
from flashgym.flash.movie import MAX_FILE_SIZE
from flashgym.flash.package import open_package
from flashgym.library.index import MANIFEST_NAME

MAX_COUNT = 10_000
_OUR_SUFFIXES = (".toml", ".replay", ".state", ".sol", ".entry")
_OUR_FOLDERS = {MANIFEST_NAME, "run.json"}  # one that has such a file is another game, or a run


class TooManySideFiles(Error):
    """The error for a movie whose folder exceeds the limits on the number or size of side files."""


def files_below(top: Path) -> Iterator[Path]:
    """Yield every file in and below a folder that a game could load, except flashgym's own."""
    root = top.resolve()
    for folder, folders, names in os.walk(top):
        if Path(folder) != top and _OUR_FOLDERS & set(map(str.lower, names)):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name[0] != ".")
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
            is_ours = path.suffix.lower() in _OUR_SUFFIXES
            if not is_ours and path.is_file() and path.resolve().is_relative_to(root):
                yield path


def find_side_files(movie: Path) -> Iterator[Path]:
    return (path for path in files_below(movie.parent) if path != movie)


def read_side_files(movie: Path) -> dict[str, bytes]:
    """Return the contents of a movie's side files, by their paths from its folder."""
    paths, size = [], 0
    for path in find_side_files(movie):
        paths.append(path)
        if (size := size + path.stat().st_size) > MAX_FILE_SIZE or len(paths) > MAX_COUNT:
            raise TooManySideFiles(
                f"{movie.parent} holds more than a game's side files may: {MAX_COUNT:,} files, or"
                f" {MAX_FILE_SIZE >> 20} MB. Put the game into a folder of its own."
            )
    return {path.relative_to(movie.parent).as_posix(): read_game_file(path) for path in paths}


def keep_loadable(files: Mapping[str, bytes], sources: list[bytes]) -> dict[str, bytes]:
    """Return the files that the game may load.

    A file is kept if its suffix, or its name if it has none, occurs in one of `sources` or in
    another kept file. Scripts often build the rest of a name.
    """
    unseen: dict[bytes, list[str]] = {}
    for name in files:
        path = PurePosixPath(without_query(name).lower())
        unseen.setdefault((path.suffix or path.name).encode(), []).append(name)
    kept: dict[str, bytes] = {}
    waiting = list(sources)
    while waiting and unseen:
        text = _unpacked(waiting.pop()).lower()
        for mark in [each for each in unseen if each in text]:
            new = {name: files[name] for name in unseen.pop(mark)}
            kept |= new
            waiting += new.values()
    return kept


def _unpacked(data: bytes) -> bytes:
    """Return a movie uncompressed, so that its strings can be searched, and other files as is."""
    try:
        return open_package(data, "", Path()).movie.data
    except Error:
        return data
