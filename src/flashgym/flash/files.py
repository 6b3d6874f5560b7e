"""Read a game's files from a folder or a zip, under the names that archives really give them."""

import contextlib
import functools
import hashlib
import os
import posixpath
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from flashgym._util.interrupts import suppress_os_errors
from flashgym.errors import Error
from flashgym.flash.movie import MAX_FILE_SIZE

_MOST_MISSING = 1000  # names to remember; a game can make up any number
# Tools that save a site keep a query in the file's name. On Windows they replace its "?".
_SAVED_QUERY = re.compile(r"(\.\w+)(?:\?|%3f|\uf03f|[@_](?=[^/]*=)|@)([^/]*)$", re.IGNORECASE)
_PROGRAMS = (".php", ".asp", ".aspx", ".jsp", ".cgi", ".pl", ".cfm")  # whose query matters
_ZIP_ENCODINGS = ("utf-8", "gbk", "cp932", "big5")
_Index: TypeAlias = dict[str, list[str]]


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


def without_query(name: str) -> str:
    """Return a file's name without the query that it was saved with, if any."""
    return _SAVED_QUERY.sub(r"\1", name)


def is_movie_name(name: str) -> bool:
    return without_query(name).lower().endswith(".swf")


def normalised(name: str) -> str:
    """Return a file name with its Unicode form, letter case and slashes normalised.

    Games were written for servers and disks that ignore these differences.
    """
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


def spellings(name: str) -> Iterator[str]:
    """Yield a name, and what becomes of it in a zip that does not state its encoding.

    Python and Windows then take the name's bytes for code page 437, and `unzip` keeps them.
    """
    yield name
    for encoding in () if name.isascii() else _ZIP_ENCODINGS:
        with contextlib.suppress(UnicodeError):
            yield (raw := name.encode(encoding)).decode("cp437")
            yield os.fsdecode(raw)


def _index(names: Iterable[str]) -> _Index:
    index: _Index = {}
    for name in sorted(names):
        for key in {normalised(name), normalised(without_query(name))}:
            index.setdefault(key, []).append(name)
    return index


def _letters(query: str) -> str:
    return re.sub(r"[\W_]", "", unquote(query).casefold())


def _choose(matches: list[str], name: str, query: str) -> str | None:
    """Of the files that have a name, with or without a query, return the one that answers."""
    queries = {each: saved[2] for each in matches if (saved := _SAVED_QUERY.search(each))}
    exact = [each for each in queries if query and _letters(queries[each]) == _letters(query)]
    plain = [each for each in matches if normalised(each) == normalised(name)]
    others = [] if name.lower().endswith(_PROGRAMS) else matches
    return next(iter(exact + [each for each in plain if each == name] + plain + others), None)


class Folder:
    """A reader of the files in and below a folder, which never leaves it."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._listings: dict[Path, tuple[int, _Index]] = {}

    def _names_in(self, folder: Path) -> _Index:
        """Return a folder's names by their normal forms. It is listed again once it has changed."""
        changed = folder.stat().st_mtime_ns
        if folder not in self._listings or self._listings[folder][0] != changed:
            self._listings[folder] = changed, _index(os.listdir(folder))  # noqa: PTH208
        return self._listings[folder][1]

    def find(self, name: str, query: str = "") -> str | None:
        """Return the true name of the file that a request stands for, or None."""
        path, is_inside = self._root, False
        with suppress_os_errors(RuntimeError):  # the latter for links in a circle
            # Only names that a listing shows are followed, so "..", drives and devices are not.
            for part in name.split("/"):
                found = _choose(self._names_in(path).get(normalised(part), []), part, query)
                if not found or part.startswith("."):
                    return None
                path /= found
            is_inside = path.resolve().is_relative_to(self._root) and path.is_file()
        return path.relative_to(self._root).as_posix() if is_inside else None

    def read(self, name: str) -> bytes:
        return read_game_file(self._root / name)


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
            normalised(each.filename): each
            for each in self._zip.infolist()
            if each.filename[-1:] != "/" and not posixpath.basename(each.filename).startswith(".")
        }

    def names(self) -> list[str]:
        return sorted(member.filename.replace("\\", "/") for member in self._members.values())

    def movies(self) -> list[str]:
        return list(filter(is_movie_name, self.names()))

    def size(self, name: str) -> int:
        return self._members[normalised(name)].file_size

    @functools.cached_property
    def _by_name(self) -> _Index:
        return _index(self.names())

    def find(self, name: str, query: str = "") -> str | None:
        """Return the true name of the file that a request stands for, or None."""
        return _choose(self._by_name.get(normalised(name), []), name, query)

    def read(self, name: str) -> bytes:
        member = self._members[normalised(name)]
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


class SideFiles:
    """The files that a movie may load. It remembers which were asked for, and what they held."""

    def __init__(self, files: Folder | Archive) -> None:
        self._files = files
        self.hashes: dict[str, str | None] = {}
        """The SHA-256 of each file asked for so far, by name; None for one that was missing."""

    def read(self, folder: str, name: str, query: str = "") -> bytes | None:
        """Return the file that a request stands for, or None if it is missing.

        `folder` is spelled as the files have it, and `name` as the game does, in any case.
        """
        paths = [posixpath.normpath(folder + each) for each in spellings(name)]
        found = next(filter(None, (self._files.find(each, query) for each in paths)), None)
        data = self._files.read(found) if found else None
        key = found or paths[0]
        if key not in self.hashes and (found or len(self.hashes) < _MOST_MISSING):
            self.hashes[key] = None if data is None else hashlib.sha256(data).hexdigest()
        return data

    def find_difference(self, hashes: Mapping[str, str | None]) -> str | None:
        """Return the name of a file that does not have the hash given for it, or None."""
        for name, wanted in hashes.items():
            if name not in self.hashes:
                self.read("", name)
            if self.hashes.get(name) != wanted:
                return name
        return None
