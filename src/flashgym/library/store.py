"""The user's library. Each task has an id in the index, and a folder with its game's file."""

import contextlib
import shutil
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from flashgym._util.folders import home_folder
from flashgym.errors import Error
from flashgym.library import catalog, index
from flashgym.library.index import MANIFEST_NAME, games_folder

THUMBNAIL_NAME, SIDE_FILES = "thumbnail.png", "side-files"
# A movie loads files from its own folder, so it has a copy among them. No game can ask for a name
# that starts with a dot.
MOVIE_AMONG_SIDE_FILES = f"{SIDE_FILES}/.game.swf"


@dataclass(frozen=True)
class LibraryEntry:
    """One task in the library: its id, and the hash and folder of its game's file."""

    sha256: str
    id: str
    description: str
    sha1: str | None = None  # this and `suffix` are set only for a cartridge
    suffix: str | None = None
    copy: int = 1  # a file's further tasks have copies of their own
    stands_for: str | None = None  # the hash of the original, if this file is accepted in its place

    @property
    def folder_name(self) -> str:
        return self.sha256 if self.copy == 1 else f"{self.sha256}-{self.copy}"

    @property
    def folder(self) -> Path:
        return games_folder() / self.folder_name

    @property
    def file_name(self) -> str:
        """The stored file's name. A zip or a projector is named .swf too, and told by content."""
        return f"game{self.suffix or '.swf'}"

    @property
    def path(self) -> Path:
        """The path of the file to play."""
        among_side_files = self.folder / MOVIE_AMONG_SIDE_FILES
        return among_side_files if among_side_files.exists() else self.folder / self.file_name

    @property
    def manifest_path(self) -> Path:
        """The path of the task's manifest, which need not exist."""
        is_shipped = self.id in catalog.shipped_ids()
        return catalog.manifest_path(self.id) if is_shipped else self.folder / MANIFEST_NAME


def select(database: sqlite3.Connection, condition: str, *values: str) -> list[LibraryEntry]:
    """Return the entries that an SQL clause selects, with `values` as its parameters."""
    columns = "sha256, id, description, sha1, suffix, copy, stands_for"
    query = f"SELECT {columns} FROM tasks LEFT JOIN cartridges USING (sha256) {condition}"
    return [LibraryEntry(*row) for row in database.execute(query, values)]


def entries(wait: float | None = index.LONGEST_WAIT) -> list[LibraryEntry]:
    with index.for_reading(wait) as database:
        return select(database, "ORDER BY id")


def by_hash(digest: str, game_id: str | None = None) -> LibraryEntry | None:
    """Return a task on the file with this SHA-256, or a cartridge's SHA-1; or None.

    Of several, it is the one with `game_id` if there is one, or else the first. The task
    with `game_id` may be on a copy that stands for the file.
    """
    column = "sha1" if len(digest) == 40 else "sha256"
    condition = f"WHERE {column} = ? OR (id = ? AND stands_for = ?) ORDER BY id != ?, copy"
    with index.for_reading() as database:
        found = select(database, condition, *[digest, game_id or ""] * 2)
    return next(iter(found), None)


def by_id(game_id: str) -> LibraryEntry | None:
    with index.for_reading() as database:
        return next(iter(select(database, "WHERE id = ?", game_id)), None)


def insert(database: sqlite3.Connection, entry: LibraryEntry) -> None:
    row = entry.id, entry.sha256, entry.description, entry.copy, entry.stands_for
    database.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?)", row)
    if entry.sha1:
        cartridge = entry.sha256, entry.sha1, entry.suffix
        database.execute("INSERT OR REPLACE INTO cartridges VALUES (?, ?, ?)", cartridge)


def delete_game_files(entry: LibraryEntry) -> None:
    (entry.folder / entry.file_name).unlink(missing_ok=True)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(entry.folder / SIDE_FILES)


def remove(entry: LibraryEntry) -> None:
    """Remove a task and its game's files from the library.

    Its manifest stays, as the user's own work, and is found again by the next import.
    """
    with index.for_writing() as database:
        database.execute("DELETE FROM tasks WHERE id = ?", [entry.id])
        # In a library that was upgraded from format 2, two tasks may share a folder.
        if not select(database, "WHERE sha256 = ? AND copy = ?", entry.sha256, str(entry.copy)):
            delete_game_files(entry)
            with contextlib.suppress(OSError):
                entry.folder.rmdir()


def summaries() -> dict[str, tuple[str, str]]:
    """Return the cached manifest summaries by folder, each as a file stamp and JSON."""
    with index.for_reading() as database:
        return {row[0]: row[1:] for row in database.execute("SELECT * FROM summaries")}


def keep_summaries(changed: dict[str, tuple[str, str]]) -> None:
    """Store changed manifest summaries in the cache, if the library can be written now."""
    if changed:
        # The library may be read-only, or busy.
        with contextlib.suppress(Error), index.for_writing(wait=0) as database:
            rows = ((folder, *row) for folder, row in changed.items())
            database.executemany("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)", rows)


def states_folder(sha256: str) -> Path:
    return home_folder() / "states" / sha256


def saved_states(sha256: str) -> dict[str, Path]:
    """Return the start states that the user has saved for a game's file, by name."""
    return {path.stem: path for path in sorted(states_folder(sha256).glob("*.replay"))}
