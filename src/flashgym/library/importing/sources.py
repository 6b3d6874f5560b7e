"""Find the games in what a user names: files, folders, zips and addresses."""

import contextlib
import dataclasses
import functools
import io
import itertools
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from flashgym._util.folders import named_in
from flashgym.consoles import cartridges
from flashgym.errors import Error
from flashgym.flash.files import Archive, read_game_file, without_query
from flashgym.flash.movie import MAX_FILE_SIZE, SIGNATURES
from flashgym.flash.package import ZIP, loader_in
from flashgym.flash.parts import find_main_movie, has_main_name, outermost_movies, words_in
from flashgym.library.importing import flashpoint
from flashgym.library.importing.downloads import download, is_url
from flashgym.library.importing.packing import pack, pack_files
from flashgym.library.index import MANIFEST_NAME
from flashgym.library.machines import symbols_beside
from flashgym.library.side_files import MAX_COUNT, files_below
from flashgym.library.zips import CONTENT, DETAILS_NAMES, flashpoint_folders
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
    is_loaded_again: bool = False
    """Whether those lead back to it, so that it must be among them under its own name."""
    details: Mapping[str, Any] | None = None
    """What Flashpoint's database says of it."""

    def matches(self, text: str) -> bool:
        """Return whether a text is in its name, or in its title or tags in Flashpoint."""
        tags = (self.details or {}).get("tags") or ""
        return text.casefold() in f"{self.name} {tags}".casefold()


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
    taken: set[Path | None] = set()
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        manifests = [file for file in files if file.name.lower() == MANIFEST_NAME]
        if not manifests and (whole := _from_flashpoint(Path(folder), folders)) is not None:
            folders.clear()
            yield from whole
            continue
        games = [
            each
            for each in files
            if each not in taken
            and (each.suffix.lower() in _SUFFIXES or _starts_like_a_movie(each))
        ]
        loader, parts = _find_loader(Path(folder)) if games or manifests else (None, set())
        owner = None if manifests else loader or _find_owner(games)
        if manifests:
            described = _from_manifest(manifests[0])
            yield dataclasses.replace(described, is_loaded_again=described.owns_folder in parts)
            taken |= {described.owns_folder, loader}
        taken |= parts - {owner}
        for file in games:
            if file not in taken:
                for source in _from_file(file, file.suffix.lower() in _GUESSES, file == owner):
                    is_nameless = file == loader and has_main_name(file.name)
                    name = f"{file.absolute().parent.name}.swf" if is_nameless else source.name
                    yield dataclasses.replace(source, name=name, is_loaded_again=file in parts)


def _from_flashpoint(folder: Path, folders: list[str]) -> list[Source] | None:
    """Return the games of Flashpoint's installation, curation or unpacked zip; or None."""
    if "Data" in folders and (folder / flashpoint.DATABASE).is_file():
        return [
            Source(
                f"{game.details['title']} in {folder}",
                f"{game.details['title']}.zip",
                game.read,
                details=game.details,
            )
            for game in flashpoint.installed_games(folder)
        ]
    if CONTENT[:-1] in folders:
        inside = itertools.islice(files_below(folder / CONTENT), MAX_COUNT)
        if flashpoint_folders(each.relative_to(folder).as_posix() for each in inside) == [""]:
            return [
                Source(str(folder), f"{folder.absolute().name}.zip", lambda: _pack_curation(folder))
            ]
    return None


def _pack_curation(folder: Path) -> bytes:
    """Return a zip of a curation's details and content, without its owner's other files."""
    paths = [each for each in folder.iterdir() if each.name.lower() in DETAILS_NAMES]
    return pack_files(folder, [*paths, *files_below(folder / CONTENT)])


def _find_loader(folder: Path) -> tuple[Path | None, set[Path]]:
    """Return the movie in a folder that loads the others, if there is one, and its parts."""
    paths = list(itertools.islice(files_below(folder), MAX_COUNT + 1))
    sizes = {each.relative_to(folder).as_posix(): each.stat().st_size for each in paths}
    with contextlib.suppress(Error):  # to be reported when that file is imported
        main = len(paths) <= MAX_COUNT and find_main_movie(
            sizes, lambda name: words_in(read_game_file(folder / name))
        )
        if main and "/" not in main.name:
            return folder / main.name, {folder / each for each in main.parts}
    return None, set()


def _find_owner(games: list[Path]) -> Path | None:
    """Return the main movie, or else projector, of a folder, chosen as in a zip; or None."""
    movies = [
        each for each in games if each.suffix.lower() not in (*_GUESSES, *cartridges.SUFFIXES)
    ]
    by_name = {
        each.name: each for each in movies or games if movies or each.suffix.lower() == ".exe"
    }
    mains = outermost_movies(list(by_name))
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
        without_query(path.name),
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
    if curations := flashpoint_folders(archive.names()):
        yield from (
            [source]
            if len(curations) == 1
            else (_folder_in(archive, each, source) for each in curations)
        )
        return
    mains = outermost_movies(archive.movies())
    if not mains and (inside := list(filter(cartridges.is_cartridge, archive.names()))):
        for name in inside:
            yield Source(
                f"{name} in {source.label}",
                posixpath.basename(name),
                functools.partial(archive.read, name),
                is_guess=name.lower().endswith(_GUESSES),
            )
        return
    if len(mains) < 2:
        yield source
        return
    loader = None
    with contextlib.suppress(Error):  # to be reported when that member is imported
        loader = loader_in(archive)
    if loader:
        yield source
    for name in archive.movies():
        if loader and (name in {loader.name, *loader.parts} or name not in mains):
            continue
        folder = posixpath.dirname(name)
        owners = [
            main for main in mains if folder and name.startswith(posixpath.dirname(main) + "/")
        ]
        if len(owners) != 1:
            yield Source(
                f"{name} in {source.label}",
                posixpath.basename(name),
                functools.partial(archive.read, name),
            )
        elif owners == [name]:
            yield _folder_in(archive, f"{folder}/", source)


def _folder_in(archive: Archive, prefix: str, source: Source) -> Source:
    """Return a folder of an archive as a zip of its own, or just its movie if that is alone."""

    def read() -> bytes:
        names = [name for name in archive.names() if name.startswith(prefix)]
        if len(names) == 1:
            return archive.read(names[0])
        return pack(((name.removeprefix(prefix), archive.read(name)) for name in names), prefix)

    return Source(
        f"{prefix[:-1]} in {source.label}", posixpath.basename(prefix[:-1]) + ".zip", read
    )
