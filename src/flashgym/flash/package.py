"""A game as users have it on disk: a movie in a folder, a zip, or a projector."""

import hashlib
import os
import posixpath
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath

from flashgym._util.interrupts import suppress_os_errors
from flashgym.errors import Error, suggest
from flashgym.flash.movie import MAX_FILE_SIZE, SIGNATURES, Movie, parse_movie

ZIP, PROJECTOR = b"PK\x03\x04", b"MZ"
_PROJECTOR_MARK = struct.pack("<I", 0xFA123456)
_PROJECTOR_TAIL = 1 << 16  # a signature may follow the mark
_MOST_MISSING = 1000  # names to remember; a game can make up any number
_MAIN_NAMES = ("main", "game", "index")


class NoMovie(Error):
    """The error for a zip or a program that holds no Flash movie."""


class SideFiles:
    """The files that a movie may load. It remembers which were asked for, and what they held."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self.hashes: dict[str, str | None] = {}
        """The SHA-256 of each file asked for so far, by name; None for one that was missing."""

    def read(self, name: str) -> bytes | None:
        """Return a file's contents, or None if it is missing. `name` has slashes, in any case."""
        data = self._read(name)
        if name not in self.hashes and (data is not None or len(self.hashes) < _MOST_MISSING):
            self.hashes[name] = None if data is None else hashlib.sha256(data).hexdigest()
        return data

    def find_difference(self, hashes: Mapping[str, str | None]) -> str | None:
        """Return the name of a file that does not have the hash given for it, or None."""
        for name, wanted in hashes.items():
            if name not in self.hashes:
                self.read(name)
            if self.hashes.get(name) != wanted:
                return name
        return None


@dataclass(frozen=True)
class Package:
    """A Flash game: its main movie, and access to its side files."""

    sha256: str  # of the file as it came
    movie: Movie
    movie_folder: str  # where the movie lies among the side files: "" or "a/b/"
    side_files: SideFiles


def read_game_file(path: Path) -> bytes:
    try:
        _check_size(path.stat().st_size, str(path))
        if not path.is_file():
            raise Error(f"{path} is not a file.")
        return path.read_bytes()
    except OSError as cause:
        raise Error(f"{path} cannot be read: {cause.strerror}.") from None


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_SIZE:
        raise Error(f"{name} is larger than the limit of {MAX_FILE_SIZE >> 20} MB for a game.")


def open_package(data: bytes, label: str, folder: Path, movie_name: str | None = None) -> Package:
    """Open a movie, a zip or a projector as a game. `label` is for messages.

    A zip holds its own side files, and `movie_name` is its main movie. Any other game has them in
    `folder`.
    """
    sha256 = hashlib.sha256(data).hexdigest()
    if data.startswith(ZIP):
        archive = Archive(BytesIO(data), label)
        name = archive.main_movie(movie_name)
        movie = parse_movie(archive.read_member(name), f"{name} in {label}")
        return Package(sha256, movie, name[: name.rfind("/") + 1], SideFiles(archive.read))
    if data.startswith(PROJECTOR):
        data = _movie_in_projector(data, label)
    return Package(sha256, parse_movie(data, label), "", SideFiles(_Folder(folder).read))


def _movie_in_projector(data: bytes, label: str) -> bytes:
    end = data.rfind(_PROJECTOR_MARK, -_PROJECTOR_TAIL)
    start = end - int.from_bytes(data[end + 4 : end + 8], "little")
    if not 0 <= start < end or data[start : start + 3] not in SIGNATURES:
        raise NoMovie(f"{label} is a program, but not a Flash projector with a movie at its end.")
    return data[start:end]


def main_movies(movies: list[str]) -> list[str]:
    """Return the candidates for the main movie: the outermost of these paths.

    If they share a folder, and just one is named main, game or index, only that one is returned.
    """
    depth = min((name.count("/") for name in movies), default=0)
    outermost = [name for name in movies if name.count("/") == depth]
    # Not by the name of their zip or folder: a game must not change when that is renamed.
    named = [name for name in outermost if PurePosixPath(name).stem.lower() in _MAIN_NAMES]
    is_one_folder = len(set(map(posixpath.dirname, outermost))) == 1
    return named if len(named) == 1 and is_one_folder else outermost


def _normalised(name: str) -> str:
    """Return a file name with its Unicode form, letter case and slashes normalised.

    Games were written for servers and disks that ignore these differences.
    """
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


class _Folder:
    """A reader of side files in a folder, which ignores letter case and never leaves the folder."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._listings: dict[Path, tuple[int, dict[str, list[str]]]] = {}

    def _names_in(self, folder: Path) -> dict[str, list[str]]:
        """Return a folder's names by their normal forms. It is listed again once it has changed."""
        changed = folder.stat().st_mtime_ns
        if folder not in self._listings or self._listings[folder][0] != changed:
            names: dict[str, list[str]] = {}
            for name in os.listdir(folder):  # noqa: PTH208
                names.setdefault(_normalised(name), []).append(name)
            self._listings[folder] = changed, names
        return self._listings[folder][1]

    def read(self, name: str) -> bytes | None:
        path, is_inside = self._root, False
        with suppress_os_errors(RuntimeError):  # the latter for links in a circle
            # Only names that a listing shows are followed, so "..", drives and devices are not.
            for part in name.split("/"):
                matches = self._names_in(path).get(_normalised(part))
                if not matches or part.startswith("."):
                    return None
                path /= part if part in matches else min(matches)
            is_inside = path.resolve().is_relative_to(self._root) and path.is_file()
        return read_game_file(path) if is_inside else None


class Archive:
    """A zip file whose members are found in any letter case, and read within a size limit."""

    _FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

    def __init__(self, file: Path | BytesIO, label: str) -> None:
        self._label = label
        try:
            self._zip = zipfile.ZipFile(file)
        except self._FAULTS:
            raise Error(f"{label} is a damaged or cut-off zip. Download it again.") from None
        self._members = {
            _normalised(each.filename): each
            for each in self._zip.infolist()
            if each.filename[-1:] != "/" and not posixpath.basename(each.filename).startswith(".")
        }

    def names(self) -> list[str]:
        return sorted(member.filename.replace("\\", "/") for member in self._members.values())

    def movies(self) -> list[str]:
        return [name for name in self.names() if name.lower().endswith(".swf")]

    def read(self, name: str) -> bytes | None:
        return self.read_member(name) if _normalised(name) in self._members else None

    def read_member(self, name: str) -> bytes:
        member = self._members[_normalised(name)]
        _check_size(member.file_size, f"{name} in {self._label}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # The other methods unpack without a limit.
            raise Error(
                f"{self._label} is packed by an unusual method. Unpack it and zip it again."
            )
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        except self._FAULTS as cause:
            raise Error(f"{name} in {self._label} does not unpack ({cause}).") from None

    def main_movies(self) -> list[str]:
        return main_movies(self.movies())

    def main_movie(self, wanted: str | None) -> str:
        """Return the name of the main movie: `wanted` if given, or else the only candidate."""
        if wanted is not None:
            if _normalised(wanted) not in self._members:
                raise Error(f"{self._label} has no {wanted!r}. {suggest(wanted, self.movies())}")
            return wanted.replace("\\", "/")
        if not (mains := self.main_movies()):
            raise NoMovie(f"{self._label} is a zip with no .swf file in it.")
        if len(mains) > 1:
            raise Error(
                f"{self._label} has several movies ({', '.join(mains[:5])}). Name the main one as"
                " game.movie in a manifest, or import the zip if they are different games."
            )
        return mains[0]
