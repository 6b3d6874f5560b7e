"""The site's SQLite database. What is committed is on disk, however the server ends."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flashgym.errors import Error

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    contest TEXT NOT NULL,
    rules TEXT NOT NULL,
    kind TEXT NOT NULL,  -- replayed, refereed or human
    entrant TEXT NOT NULL COLLATE NOCASE,
    agent TEXT NOT NULL,
    status TEXT NOT NULL,  -- pending, playing, verified or refused
    reason TEXT,  -- for a refusal, or else a warning
    score REAL NOT NULL DEFAULT 0,
    digest TEXT UNIQUE,  -- of a replayed entry's file
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX boards ON entries (contest, rules, kind, status, entrant, score);
CREATE INDEX by_entrant ON entries (entrant);
CREATE TABLE scores (
    entry INTEGER REFERENCES entries, level TEXT, score REAL NOT NULL, PRIMARY KEY (entry, level)
) WITHOUT ROWID;
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- probe, verify or train
    subject TEXT NOT NULL,  -- a game's id, or an entry's
    settings TEXT NOT NULL,  -- JSON
    status TEXT NOT NULL DEFAULT 'queued',  -- then running, and done, failed or stopped
    message TEXT,
    pid INTEGER,
    started REAL,  -- of that process, to tell it from a later one with its number
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    """The site's database, created on first use. Each transaction has its own connection."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / "site.sqlite3"
        try:
            with self.transaction() as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise Error(f"{self._path} comes from a newer flashgym. Upgrade flashgym.")
                # Not a write-ahead log, which is unsafe on network disks, such as clusters' homes.
                database.execute("PRAGMA journal_mode = DELETE")
                if not version:
                    database.executescript(_SCHEMA)
        except sqlite3.Error as cause:
            raise Error(f"{self._path} cannot be used: {cause}.") from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with contextlib.closing(sqlite3.connect(self._path, timeout=30)) as database, database:
            database.row_factory = sqlite3.Row
            yield database

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        """Run and commit one SQL statement, and return its rows."""
        with self.transaction() as database:
            return [dict(row) for row in database.execute(query, values).fetchall()]

    def row(self, query: str, *values: object) -> dict[str, Any] | None:
        """Run and commit one SQL statement, and return its first row or None."""
        return next(iter(self.rows(query, *values)), None)
