"""Import games into the user's library. An interruption leaves each game complete or absent."""

import dataclasses
import hashlib
import itertools
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import tomli_w

from flashgym._util.folders import write_atomically
from flashgym.consoles import installed
from flashgym.consoles.cartridges import (
    GAME_BOYS,
    SYSTEMS,
    NoCartridge,
    is_cartridge,
    open_cartridge,
)
from flashgym.errors import Error
from flashgym.flash.files import Archive, read_game_file
from flashgym.flash.movie import Movie
from flashgym.flash.package import ZIP, NoMovie, open_package
from flashgym.library import catalog, index, integrations, store
from flashgym.library.importing.sources import Source, find_sources
from flashgym.library.listing import find_listed
from flashgym.library.side_files import TooManySideFiles, read_side_files
from flashgym.library.zips import Tables, describe_zip, plain_manifest
from flashgym.task.manifest import GameFile, Manifest
from flashgym.task.manifest_files import parse_manifest, read_manifest

Status = Literal["imported", "already there", "failed", "not a game"]
DRAFT_NAME = "draft.toml"


@dataclass(frozen=True)
class ImportResult:
    """The outcome of importing one source."""

    source: str
    status: Status
    id: str | None = None
    sha256: str | None = None
    has_manifest: bool = False
    error: str | None = None
    side_files: int = 0
    note: str | None = None
    resembles: str | None = None  # the shipped game that it is a copy or a version of


class Likeness(NamedTuple):
    """The shipped game that a movie resembles."""

    id: str
    file: bytes  # the movie that does, which may have been inside the one given
    difference: str | None  # None if it plays alike


Recogniser: TypeAlias = Callable[[Movie, bytes], Likeness | None]


def import_games(given: str | Path, recognise: Recogniser | None = None) -> list[ImportResult]:
    return [import_source(source, None, recognise) for source in find_sources(str(given))]


def wanted_file(name: str) -> GameFile:
    """Return the name and hashes of the file that a shipped or Gym Retro game needs."""
    game_id = find_listed(name).id
    if folder := installed.integrations().get(game_id):
        return integrations.read_integration(Path(folder)).game
    if game_id in catalog.shipped_ids():
        return catalog.shipped_manifest(game_id).game
    raise Error(f"{game_id} has been imported already.")


def import_source(
    source: Source, wanted: GameFile | None = None, recognise: Recogniser | None = None
) -> ImportResult:
    """Import one source, reporting any `Error` in the result.

    `wanted` has the hashes to expect. `recognise` compares an unknown movie with the shipped games.
    """
    try:
        return _import(source, wanted, recognise)
    except (NoMovie, NoCartridge) as error:
        return ImportResult(
            source.label, "not a game" if source.is_guess else "failed", error=str(error)
        )
    except Error as error:
        return ImportResult(source.label, "failed", error=str(error))


def _import(source: Source, wanted: GameFile | None, recognise: Recogniser | None) -> ImportResult:
    manifest, name, files, note, data = None, source.name, {}, None, source.read()
    is_zip, likeness = data.startswith(ZIP), None
    if source.manifest:
        described = read_manifest(source.manifest)
        manifest, name = source.manifest.read_bytes(), name + Path(described.game.file).suffix
        folder = source.manifest.parent
        files = {each: read_game_file(folder / each) for each in start_files(described)}
    elif not is_cartridge(name):
        tables = _describe_zip(source, data) if is_zip else {}
        if tables:
            name = f"{tables['title']}.zip" if tables.get("title") else name
            manifest = tomli_w.dumps(
                plain_manifest("game.zip", tables | {"made_by": "importer"})
            ).encode()
        package = open_package(data, source.label, Path(), tables.get("game", {}).get("movie"))
        if recognise and not catalog.ids_for_hashes(package.sha256):
            likeness = recognise(package.movie, package.movie_file)
    if likeness and not likeness.difference:
        return _add_copy(source.label, name, likeness, wanted)
    if source.symbols:
        files["game.sym"] = read_game_file(source.symbols)
    side_files = {}
    if source.owns_folder and not (is_zip or is_cartridge(name)):
        try:
            side_files = read_side_files(source.owns_folder)
            side_files |= {source.owns_folder.name: data} if source.is_loaded_again else {}
        except TooManySideFiles as error:
            if manifest:
                raise
            note = f"It was imported alone. {error}"  # as from a folder of downloads
    outcome = add_game(source.label, name, data, manifest, wanted, files, side_files)
    note = outcome.note or note or (likeness and _offer_draft(outcome, likeness))
    return dataclasses.replace(outcome, note=note, resembles=likeness and likeness.id)


def _describe_zip(source: Source, data: bytes) -> Tables:
    archive = Archive(BytesIO(data), source.label)
    try:
        return describe_zip(archive, source.details)
    except Error as cause:
        raise Error(f"{source.label}: {cause}") from None


def _manifest_for_copy(game_id: str, sha256: str, heading: str) -> bytes:
    """Return the text of a shipped manifest for another file, without its id and source."""
    text = catalog.manifest_path(game_id).read_text("utf-8")
    text = re.sub(r"(?ms)^id = .*?\n|^\[source\]\n.*?\n\n", "", text)
    text = re.sub(r"(?m)^sha256 = .*", f'sha256 = "{sha256}"', text)
    return f"# {heading}\n{text}".encode()


def _offer_draft(outcome: ImportResult, likeness: Likeness) -> str:
    """Put the manifest of the game that an import resembles beside it, and say so."""
    entry, verdict = (
        store.by_id(outcome.id or ""),
        f"It resembles {likeness.id}, but {likeness.difference}.",
    )
    assert entry
    if not (path := entry.folder / DRAFT_NAME).exists():
        write_atomically(path, _manifest_for_copy(likeness.id, entry.sha256, verdict))
    return f"{verdict} To try its task, correct {path} and rename it to {index.MANIFEST_NAME}."


def _own_manifest_of_copy(game_id: str, sha256: str) -> bytes:
    return _manifest_for_copy(game_id, sha256, f"This file plays as that of {game_id} does.")


def _add_copy(label: str, name: str, likeness: Likeness, wanted: GameFile | None) -> ImportResult:
    """Add a file that plays as a shipped task does: as that task, unless that has a file."""
    game_id, data = likeness.id, likeness.file
    original = catalog.shipped_manifest(game_id).game.sha256[0]
    found = dataclasses.replace(_identify(label, "game.swf", data, None), stands_for=original)
    if wanted and original not in wanted.hashes:
        raise Error(f"{label} is a copy of {game_id}, and not the game that was asked for.")
    if found.sha256 == original:
        return add_game(label, "game.swf", data, None)
    with index.for_writing() as database:
        holder = next(iter(store.select(database, "WHERE id = ?", game_id)), None)
        if not holder:
            _IncomingGame(found, data, {}).add_task(database, game_id)
    note = f"It is another copy of {game_id}, and that task's recorded play goes the same on it."
    if holder and holder.sha256 != found.sha256:
        outcome = add_game(label, name, data, _own_manifest_of_copy(game_id, found.sha256))
    else:
        outcome = ImportResult(
            label, "already there" if holder else "imported", game_id, found.sha256, True
        )
    return dataclasses.replace(outcome, note=note, resembles=game_id)


def _free_id(database: sqlite3.Connection, game_id: str) -> None:
    """If a copy has a shipped task's id, give it one of its own, since the original has come."""
    for entry in store.select(database, "WHERE id = ? AND stands_for IS NOT NULL", game_id):
        if not (path := entry.folder / index.MANIFEST_NAME).exists():
            write_atomically(path, _own_manifest_of_copy(game_id, entry.sha256))
        row = index.choose_id(database, game_id, entry.sha256), game_id
        database.execute("UPDATE tasks SET id = ?, stands_for = NULL WHERE id = ?", row)


def start_files(manifest: Manifest) -> list[str]:
    """Return the files that a manifest starts from, which must travel with it."""
    names = {name for start in (manifest.start, *manifest.states.values()) for name in start.files}
    for name in names:
        if not re.fullmatch(
            r"([\w -][\w. -]*/)*[\w. %-]+\.(state|replay|sol)", name, re.IGNORECASE
        ):
            raise Error(
                f"To be imported, {name} must be a .state, .replay or .sol beside the manifest."
            )
    return sorted(names)


def _identify(label: str, name: str, data: bytes, manifest: Manifest | None) -> store.LibraryEntry:
    """Return a library entry for a game's file, whose `id` is only the kind, such as `Flash`."""
    if is_cartridge(name):
        suffix = integrations.known_suffix(data)
        cartridge = open_cartridge(data, f"rom{suffix}" if suffix in SYSTEMS else name, label)
        kind = "GameBoy" if cartridge.suffix in GAME_BOYS else "Retro"
        description = f"{SYSTEMS[cartridge.suffix]} cartridge, {len(data) >> 10} KB"
        return store.LibraryEntry(
            cartridge.sha256, kind, description, cartridge.sha1, cartridge.suffix
        )
    package = open_package(data, label, Path(), manifest.game.movie if manifest else None)
    return store.LibraryEntry(package.sha256, "Flash", _describe(package.movie))


@dataclass(frozen=True)
class _IncomingGame:
    """A game that is being imported: its file, its manifest and the files that come with it."""

    found: store.LibraryEntry
    data: bytes
    files: dict[str, bytes]  # by their paths in a task's folder
    manifest: Manifest | None = None
    manifest_text: bytes = b""

    def _has_same_manifest(self, database: sqlite3.Connection, entry: store.LibraryEntry) -> bool:
        """Return whether an entry has this manifest, or had it before the user edited its copy."""
        key = entry.folder_name, hashlib.sha256(self.manifest_text).hexdigest()
        query = "SELECT 1 FROM imported_manifests WHERE folder = ? AND sha256 = ?"
        try:
            was_imported = database.execute(query, key).fetchone()
            return bool(was_imported) or read_manifest(entry.manifest_path) == self.manifest
        except Error:
            return False

    def fits(self, database: sqlite3.Connection, entry: store.LibraryEntry) -> bool:
        """Return whether this import matches an entry's task, or only adds to it."""
        for name, content in self.files.items():
            if (path := entry.folder / name).exists() and read_game_file(path) != content:
                return False
        if self.manifest is None:
            return True
        if catalog.is_known_id(entry.id):
            return False
        if entry.manifest_path.exists():
            return self._has_same_manifest(database, entry)
        return not entry.id or (self.manifest.id or entry.id).lower() == entry.id.lower()

    def write_missing(self, database: sqlite3.Connection, entry: store.LibraryEntry) -> bool:
        """Write the files that an entry's folder lacks, and return whether there were any."""
        files = self.files | {entry.file_name: self.data}
        if any(name.startswith(f"{store.SIDE_FILES}/") for name in files):
            files[store.MOVIE_AMONG_SIDE_FILES] = self.data  # last, since it puts the rest to use
        if self.manifest:
            files[index.MANIFEST_NAME] = self.manifest_text
            key = entry.folder_name, hashlib.sha256(self.manifest_text).hexdigest()
            database.execute("INSERT OR IGNORE INTO imported_manifests VALUES (?, ?)", key)
        missing = [name for name in files if not (entry.folder / name).exists()]
        for name in missing:
            write_atomically(entry.folder / name, files[name])
        return bool(missing)

    def add_task(self, database: sqlite3.Connection, game_id: str) -> store.LibraryEntry:
        """Add this import to the library as a new task, and return its entry.

        It gets a new folder, or one that still has its manifest from before a removal.
        """
        taken = {
            each.copy for each in store.select(database, "WHERE sha256 = ?", self.found.sha256)
        }
        for copy in (each for each in itertools.count(1) if each not in taken):
            unnamed = dataclasses.replace(self.found, id="", copy=copy)
            store.delete_game_files(unnamed)  # of an import that was interrupted
            if self.fits(database, unnamed):
                break
        entry = dataclasses.replace(unnamed, id=game_id)
        self.write_missing(
            database, entry
        )  # first, so that no entry names a file that is not there
        store.insert(database, entry)
        return entry


def add_game(
    label: str,
    name: str,
    data: bytes,
    manifest_text: bytes | None,
    wanted: GameFile | None = None,
    files: dict[str, bytes] | None = None,
    side_files: dict[str, bytes] | None = None,
) -> ImportResult:
    """Add a game's file to the library, with its manifest and other files.

    Nothing in the library is replaced: an import that conflicts with the existing tasks on this
    file becomes a new task. `files` are those of the manifest's starts, and a cartridge's symbols.
    """
    manifest = None if manifest_text is None else parse_manifest(manifest_text, label)
    found = _identify(label, name, data, manifest)
    sha256, sha1 = found.sha256, found.sha1
    for game in filter(None, (manifest.game if manifest else None, wanted)):
        game.check_hash(sha256, sha1, label)
    known_ids = catalog.ids_for_hashes(sha256, sha1)
    known_ids += integrations.ids_by_hash().get(sha1, []) if sha1 else []
    side_files = {f"{store.SIDE_FILES}/{path}": each for path, each in (side_files or {}).items()}
    incoming = bare = _IncomingGame(found, data, (files or {}) | side_files)
    if manifest and manifest_text and not (known_ids and catalog.is_shipped(manifest)):
        incoming = dataclasses.replace(bare, manifest=manifest, manifest_text=manifest_text)
    own_id, note = incoming.manifest and incoming.manifest.id, None

    with index.for_writing() as database:
        tasks = store.select(database, "WHERE sha256 = ? ORDER BY copy", sha256)
        if is_new := bool(known_ids) and not any(each.id in known_ids for each in tasks):
            _free_id(database, known_ids[0])
            tasks.insert(0, bare.add_task(database, known_ids[0]))
        if entry := next((each for each in tasks if incoming.fits(database, each)), None):
            is_new |= incoming.write_missing(database, entry)
        else:
            game_id = index.choose_id(database, own_id or _id_from_name(name, found.id), sha256)
            entry, is_new = incoming.add_task(database, game_id), True
            if own_id and game_id != own_id:
                note = f"Its own id, {own_id}, belongs to another task."
    has_task = manifest.made_by != "importer" if manifest else entry.manifest_path.exists()
    has_manifest = entry.id in known_ids or has_task
    status: Status = "imported" if is_new else "already there"
    return ImportResult(label, status, entry.id, sha256, has_manifest, None, len(side_files), note)


def _id_from_name(name: str, kind: str) -> str:
    plain = (
        unicodedata.normalize("NFKD", name.rpartition(".")[0] or name)
        .encode("ascii", "ignore")
        .decode()
    )
    stem = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", plain))[:60]
    return f"{kind}/{stem or 'Game'}-v0"


def _describe(movie: Movie) -> str:
    script = "ActionScript 3" if movie.is_avm2 else "ActionScript 1/2"
    return f"{script}, {movie.size[0]}x{movie.size[1]}, {movie.frame_rate:g} frames/s"
