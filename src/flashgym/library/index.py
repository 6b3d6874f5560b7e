"""The library's index: an SQLite database, with its tables and their upgrades."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from flashgym._util.folders import home_folder
from flashgym.errors import Error
from flashgym.library import catalog

FORMAT = 4
MANIFEST_NAME = "game.toml"
LONGEST_WAIT = 60  # seconds, for another process's lock
# For each format, the statements that upgrade the previous format to it.
_UPGRADES = (
    ["CREATE TABLE games (sha256 TEXT PRIMARY KEY, id TEXT, description TEXT)"],
    [
        "CREATE TABLE cartridges (sha256 TEXT PRIMARY KEY, sha1 TEXT, suffix TEXT)",
        "CREATE INDEX by_sha1 ON cartridges (sha1)",
        # What listings need of the manifest in each folder. Only a cache.
        "CREATE TABLE summaries (sha256 TEXT PRIMARY KEY, stamp TEXT, summary TEXT)",
    ],
    [
        # A file may have several tasks. Each has an id, and a numbered copy of the file.
        "CREATE TABLE tasks (id TEXT PRIMARY KEY COLLATE NOCASE, sha256 TEXT NOT NULL,"
        " description TEXT NOT NULL, copy INTEGER NOT NULL)",
        "CREATE INDEX by_sha256 ON tasks (sha256, copy)",
        "INSERT INTO tasks SELECT id, sha256, description, 1 FROM games",
        "DROP TABLE games",
        "ALTER TABLE summaries RENAME sha256 TO folder",
        # The hash of each manifest as it was imported, to know it again after the user's edits.
        "CREATE TABLE imported_manifests (folder TEXT, sha256 TEXT, PRIMARY KEY (folder, sha256))",
    ],
    [
        # For a copy that has been proven to play as a shipped task does, the original's hash.
        "ALTER TABLE tasks ADD COLUMN stands_for TEXT",
    ],
)


def games_folder() -> Path:
    return home_folder() / "games"


def index_path() -> Path:
    return home_folder() / "library.sqlite3"


def choose_id(index: sqlite3.Connection, wanted: str, sha256: str) -> str:
    """Return `wanted` if that id is free, or else that id with a part of the file's hash added."""
    stem, _, version = wanted.rpartition("-v")
    game_id, tries = wanted, 0
    while (
        catalog.is_known_id(game_id)
        or index.execute("SELECT 1 FROM tasks WHERE id = ?", [game_id]).fetchone()
    ):
        tries += 1
        game_id = f"{stem}_{sha256[:8]}{f'_{tries}' if tries > 1 else ''}-v{version}"
    return game_id


def _add_hidden_manifests(index: sqlite3.Connection) -> None:
    """Give ids to users' own manifests of known games, which format 2 stored without an id."""
    for known, sha256, description in index.execute(
        "SELECT id, sha256, description FROM tasks"
    ).fetchall():
        if (
            catalog.is_known_id(known)
            and (path := games_folder() / sha256 / MANIFEST_NAME).exists()
        ):
            from flashgym.task.manifest_files import (
                read_manifest,  # which would slow `import flashgym`
            )

            wanted = known
            with contextlib.suppress(Error):  # it is then listed as broken
                if catalog.is_shipped(manifest := read_manifest(path)):
                    continue
                wanted = manifest.id or known
            row = choose_id(index, wanted, sha256), sha256, description
            index.execute("INSERT INTO tasks VALUES (?, ?, ?, 1, NULL)", row)


def _read_format(index: sqlite3.Connection) -> int:
    (version,) = index.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise Error(
            f"The library in {home_folder()} comes from a newer flashgym. Upgrade flashgym."
        )
    return int(version)


def _upgrade(index: sqlite3.Connection) -> None:
    if (version := _read_format(index)) < FORMAT:
        for statements in _UPGRADES[version:]:
            for statement in statements:
                index.execute(statement)
        if version < 3:
            _add_hidden_manifests(index)
        index.execute(f"PRAGMA user_version = {FORMAT}")


@contextlib.contextmanager
def _connect(wait: float, options: str = "") -> Iterator[sqlite3.Connection]:
    # It keeps SQLite's default journal: a write-ahead log is unsafe on network disks.
    address = index_path().as_uri() + options
    try:
        with contextlib.closing(sqlite3.connect(address, wait, uri=True)) as index:
            yield index
    except sqlite3.Error as cause:
        remedy = (
            "Wait for the other process that is using it."
            if cause.sqlite_errorcode == sqlite3.SQLITE_BUSY
            else "Set FLASHGYM_HOME to a folder that you can write to."
        )
        raise Error(f"The library {index_path()} cannot be used: {cause}. {remedy}") from None


@contextlib.contextmanager
def for_writing(wait: float = LONGEST_WAIT) -> Iterator[sqlite3.Connection]:
    """Open the index for one transaction, during which no other process changes the library."""
    with contextlib.suppress(OSError):  # connecting then fails, and says so
        index_path().parent.mkdir(parents=True, exist_ok=True)
    with _connect(wait) as index, index:
        index.execute("BEGIN IMMEDIATE")
        _upgrade(index)
        yield index


@contextlib.contextmanager
def for_reading(wait: float | None = LONGEST_WAIT) -> Iterator[sqlite3.Connection]:
    """Open the index without writing to it, since the library may be read-only.

    An older format is upgraded in memory. If `wait` is None, locks are ignored, and another
    process's change may be seen half made.
    """
    with contextlib.ExitStack() as stack:
        index = None
        if index_path().is_file():
            index = stack.enter_context(_connect(wait or 0, "?immutable=1" if wait is None else ""))
        if index is None or _read_format(index) < FORMAT:
            copy = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))
            if index:
                index.backup(copy)
            _upgrade(index := copy)
        yield index
