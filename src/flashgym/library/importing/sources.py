"""Find the games in what a user names: files, folders, zips and addresses."""

import contextlib
import dataclasses
import functools
import io
import os
import posixpath
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from flashgym._util.folders import named_in
from flashgym.consoles import cartridges
from flashgym.errors import Error
from flashgym.flash.movie import MAX_FILE_SIZE, SIGNATURES
from flashgym.flash.package import ZIP, Archive, main_movies, read_game_file
from flashgym.library.importing.downloads import download, is_url
from flashgym.library.index import MANIFEST_NAME
from flashgym.library.machines import symbols_beside
from flashgym.task.manifest_files import read_manifest

_GUESSES = (".zip", ".exe", ".md", ".bin")  # suffixes that other files have too
_SUFFIXES = (".swf", *_GUESSES, *cartridges.SUFFIXES)


@dataclass(frozen=True)
class Source:
    """A file that may be a game, with a function that reads it and what was found beside it."""

    label: str  # for messages
    name: str  # of the file, which a new game is named after
    read: Callable[[], bytes]
    manifest: Path | None = None
    is_guess: bool = False
    """Whether it was found by its suffix alone, in a folder or a zip, and so may be no game."""
    symbols: Path | None = None
    owns_folder: Path | None = None
    """The game's path, if the files beside it are its side files."""


def find_sources(given: str) -> Iterator[Source]:
    """Yield the possible games in a file, a folder, a zip, a manifest or a URL."""
    if is_url(given):
        name = posixpath.basename(unquote(urlsplit(given).path))
        yield from _unpacked(Source(given, name, lambda: download(given, MAX_FILE_SIZE)))
    elif os.path.isdir(path := Path(os.path.expanduser(given))):  # noqa: PTH111, PTH112 (Path's raise on odd names)
        yield from _in_folder(path)
    elif path.suffix.lower() == ".toml":
        yield _from_manifest(path)
    else:
        yield from _from_file(path, is_guess=False)


def _in_folder(root: Path) -> Iterator[Source]:
    described_files: set[Path | None] = set()
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        games = [
            each for each in files if each.suffix.lower() in _SUFFIXES or _starts_like_a_movie(each)
        ]
        if manifests := [file for file in files if file.name.lower() == MANIFEST_NAME]:
            yield (described := _from_manifest(manifests[0]))
            described_files.add(described.owns_folder)
        owner = None if manifests else _find_owner(games)
        for file in games:
            if file not in described_files:
                yield from _from_file(file, file.suffix.lower() in _GUESSES, file == owner)


def _find_owner(games: list[Path]) -> Path | None:
    """Return the main movie, or else projector, of a folder, chosen as in a zip; or None."""
    movies = [
        each for each in games if each.suffix.lower() not in (*_GUESSES, *cartridges.SUFFIXES)
    ]
    by_name = {
        each.name: each for each in movies or games if movies or each.suffix.lower() == ".exe"
    }
    mains = main_movies(list(by_name))
    return by_name[mains[0]] if len(mains) == 1 else None


def _starts_like_a_movie(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(3) in SIGNATURES
    except OSError:
        return True  # so that it is reported


def _from_manifest(manifest: Path) -> Source:
    """Return the source of the game that a manifest names."""

    def game_file() -> Path:
        return named_in(manifest.parent, read_manifest(manifest).game.file)

    def read() -> bytes:
        return read_game_file(game_file())

    source = Source(str(manifest), manifest.absolute().parent.name, read, manifest)
    with contextlib.suppress(Error):  # to be reported when it is imported
        file = game_file()
        return dataclasses.replace(source, symbols=_symbols_of(file), owns_folder=file)
    return source


def _symbols_of(path: Path) -> Path | None:
    return symbols_beside(path) if cartridges.is_cartridge(path.name) else None


def _from_file(path: Path, is_guess: bool, owns_folder: bool = False) -> Iterator[Source]:
    source = Source(
        str(path),
        path.name,
        lambda: read_game_file(path),
        None,
        is_guess,
        _symbols_of(path),
        path if owns_folder else None,
    )
    return _members(source, path) if path.suffix.lower() == ".zip" else iter([source])


def _unpacked(source: Source) -> Iterator[Source]:
    """Return the sources in a download: the games in it if it is a zip, or else itself."""
    if not source.name.lower().endswith(".zip"):
        return iter([source])
    source = Source(source.label, source.name, functools.cache(source.read))
    try:
        data = source.read()
    except Error:
        return iter([source])  # to be reported when it is imported
    return _members(source, io.BytesIO(data)) if data.startswith(ZIP) else iter([source])


def _members(source: Source, file: Path | io.BytesIO) -> Iterator[Source]:
    """Yield the games in a zip.

    A zip with one main movie is a game with its side files. Any other is a collection.
    """
    try:
        archive = Archive(file, source.label)
    except Error:
        yield source
        return
    mains = archive.main_movies()
    if not mains and (inside := list(filter(cartridges.is_cartridge, archive.names()))):
        for name in inside:
            yield Source(
                f"{name} in {source.label}",
                posixpath.basename(name),
                functools.partial(archive.read_member, name),
                is_guess=name.lower().endswith(_GUESSES),
            )
        return
    if len(mains) < 2:
        yield source
        return
    for name in archive.movies():
        folder = posixpath.dirname(name)
        owners = [
            main for main in mains if folder and name.startswith(posixpath.dirname(main) + "/")
        ]
        if len(owners) != 1:
            yield Source(
                f"{name} in {source.label}",
                posixpath.basename(name),
                functools.partial(archive.read_member, name),
            )
        elif owners == [name]:
            yield Source(
                f"{folder} in {source.label}",
                posixpath.basename(folder) + ".zip",
                functools.partial(_repack, archive, name),
            )


def _repack(archive: Archive, movie: str) -> bytes:
    """Return a zip of a movie's folder in an archive, or just the movie if it is alone there."""
    prefix, data = posixpath.dirname(movie) + "/", io.BytesIO()
    names = [name for name in archive.names() if name.startswith(prefix)]
    if names == [movie]:
        return archive.read_member(movie)
    with zipfile.ZipFile(data, "w") as packed:
        for name in names:
            # With no date and no compression, the same files always give the same hash.
            member = zipfile.ZipInfo(name.removeprefix(prefix))
            member.create_system = 0
            packed.writestr(member, archive.read_member(name))
            if data.tell() > MAX_FILE_SIZE:
                raise Error(
                    f"{prefix} is larger than the limit of {MAX_FILE_SIZE >> 20} MB for a game."
                )
    return data.getvalue()
