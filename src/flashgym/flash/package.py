"""A game as users have it on disk: a movie in a folder, a zip, or a projector."""

import hashlib
import struct
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from flashgym.errors import Error, suggest
from flashgym.flash.files import Archive, Folder, SideFiles, spellings
from flashgym.flash.movie import SIGNATURES, Movie, parse_movie
from flashgym.flash.parts import MainMovie, find_main_movie, outermost_movies, words_in

ZIP, PROJECTOR = b"PK\x03\x04", b"MZ"
_PROJECTOR_MARK = struct.pack("<I", 0xFA123456)
_PROJECTOR_TAIL = 1 << 16  # a signature may follow the mark


class NoMovie(Error):
    """The error for a zip or a program that holds no Flash movie."""


@dataclass(frozen=True)
class Package:
    """A Flash game: its main movie, and access to its side files."""

    sha256: str  # of the file as it came
    movie: Movie
    movie_file: bytes = field(repr=False)  # as it lies in the zip or the projector
    movie_folder: str  # where the movie lies among the side files: "" or "a/b/"
    side_files: SideFiles


def open_package(data: bytes, label: str, folder: Path, movie_name: str | None = None) -> Package:
    """Open a movie, a zip or a projector as a game. `label` is for messages.

    A zip holds its own side files, and `movie_name` is its main movie. Any other game has them in
    `folder`.
    """
    sha256 = hashlib.sha256(data).hexdigest()
    if data.startswith(ZIP):
        archive = Archive(BytesIO(data), label)
        name = _main_movie(archive, movie_name, label)
        movie = parse_movie(file := archive.read(name), f"{name} in {label}")
        return Package(sha256, movie, file, name[: name.rfind("/") + 1], SideFiles(archive))
    if data.startswith(PROJECTOR):
        data = _movie_in_projector(data, label)
    return Package(sha256, parse_movie(data, label), data, "", SideFiles(Folder(folder)))


def _movie_in_projector(data: bytes, label: str) -> bytes:
    end = data.rfind(_PROJECTOR_MARK, -_PROJECTOR_TAIL)
    start = end - int.from_bytes(data[end + 4 : end + 8], "little")
    if not 0 <= start < end or data[start : start + 3] not in SIGNATURES:
        raise NoMovie(f"{label} is a program, but not a Flash projector with a movie at its end.")
    return data[start:end]


def loader_in(archive: Archive) -> MainMovie | None:
    """Return the movie that loads the others in a zip, or None."""
    sizes = {name: archive.size(name) for name in archive.names()}
    return find_main_movie(sizes, lambda name: words_in(archive.read(name)))


def _main_movie(archive: Archive, wanted: str | None, label: str) -> str:
    """Return the name of a zip's main movie: `wanted` if given, or else the only candidate."""
    if wanted is not None:
        if not (found := next(filter(None, map(archive.find, spellings(wanted))), None)):
            raise Error(f"{label} has no {wanted!r}. {suggest(wanted, archive.movies())}")
        return found
    if not (mains := outermost_movies(archive.movies())):
        raise NoMovie(f"{label} is a zip with no .swf file in it.")
    if len(mains) == 1:
        return mains[0]
    if loader := loader_in(archive):
        return loader.name
    raise Error(
        f"{label} has several movies ({', '.join(mains[:5])}). Name the main one as"
        " game.movie in a manifest, or import the zip if they are different games."
    )
