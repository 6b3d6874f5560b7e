"""Add a game to the user's library. An interruption leaves it complete or absent."""

import dataclasses
import hashlib
import itertools
import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flashgym._util.folders import write_atomically
from flashgym.consoles.cartridges import (
    GAME_BOYS,
    SYSTEMS,
    is_cartridge,
    open_cartridge,
)
from flashgym.errors import Error
from flashgym.flash.files import read_game_file
from flashgym.flash.movie import Movie
from flashgym.flash.package import open_package
from flashgym.library import catalog, index, integrations, store
from flashgym.library.importing.likeness import Likeness, manifest_of_copy
from flashgym.task.manifest import GameFile, Manifest
from flashgym.task.manifest_files import parse_manifest, read_manifest

Status = Literal["imported", "already there", "failed", "not a game"]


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
        # The files come first, so that no entry names one that is not there.
        self.write_missing(database, entry)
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


def add_copy(label: str, name: str, likeness: Likeness, wanted: GameFile | None) -> ImportResult:
    """Add a file that plays as a shipped task does: as that task, unless that has a file."""
    game_id, data = likeness.id, likeness.file
    original = catalog.shipped_manifest(game_id).game.sha256[0]
    found = dataclasses.replace(_identify(label, "game.swf", data, None), stands_for=original)
    if wanted and original not in wanted.hashes:
        raise Error(f"{label} is a copy of {game_id}, and not the game that was asked for.")
    if found.sha256 == original:
        return add_game(label, "game.swf", data, None)
    incoming, is_new = _IncomingGame(found, data, {}), False
    with index.for_writing() as database:
        holder = next(iter(store.select(database, "WHERE id = ?", game_id)), None)
        if not holder:
            holder, is_new = incoming.add_task(database, game_id), True
        elif holder.sha256 == found.sha256:
            is_new = incoming.write_missing(database, holder)
    if holder.sha256 == found.sha256:
        status: Status = "imported" if is_new else "already there"
        outcome = ImportResult(label, status, game_id, found.sha256, True)
    else:
        outcome = add_game(label, name, data, manifest_of_copy(game_id, found.sha256))
    note = f"It is another copy of {game_id}, and that task's recorded play goes the same on it."
    return dataclasses.replace(outcome, note=note, resembles=game_id)


def _free_id(database: sqlite3.Connection, game_id: str) -> None:
    """If a copy has a shipped task's id, give it one of its own, since the original has come."""
    for entry in store.select(database, "WHERE id = ? AND stands_for IS NOT NULL", game_id):
        if not (path := entry.folder / index.MANIFEST_NAME).exists():
            write_atomically(path, manifest_of_copy(game_id, entry.sha256))
        row = index.choose_id(database, game_id, entry.sha256), game_id
        database.execute("UPDATE tasks SET id = ?, stands_for = NULL WHERE id = ?", row)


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
