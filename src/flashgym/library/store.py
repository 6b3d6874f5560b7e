"""The user's library: each game in a folder named by its hash, and an index in SQLite."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from flashgym.errors import Error
from flashgym.folders import home_folder, write_atomically

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (
    sha256 TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE COLLATE NOCASE,
    file TEXT NOT NULL,
    description TEXT NOT NULL
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    sha256: str
    id: str
    file: str
    description: str

    @property
    def path(self) -> Path:
        return home_folder() / "games" / self.sha256 / self.file


def _index_path() -> Path:
    return home_folder() / "library.sqlite3"


@contextlib.contextmanager
def _index() -> Iterator[sqlite3.Connection]:
    try:
        _index_path().parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(_index_path(), timeout=60)) as index:
            (version,) = index.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise Error(
                    f"The library in {home_folder()} comes from a newer flashgym. Upgrade flashgym."
                )
            if not version:
                index.executescript(_SCHEMA)
            with index:
                yield index
    except (sqlite3.Error, OSError) as cause:
        raise Error(
            f"The library in {home_folder()} cannot be used: {cause}."
            f" Set FLASHGYM_HOME to a folder that you can write to."
        ) from None


def _select(condition: str, *values: str) -> list[Entry]:
    if not _index_path().is_file():
        return []
    with _index() as index:
        return [Entry(*row) for row in index.execute(f"SELECT * FROM games {condition}", values)]


def entries() -> list[Entry]:
    return _select("ORDER BY id")


def by_hash(sha256: str) -> Entry | None:
    return next(iter(_select("WHERE sha256 = ?", sha256)), None)


def by_id(game_id: str) -> Entry | None:
    return next(iter(_select("WHERE id = ?", game_id)), None)


def add(entry: Entry, data: bytes) -> None:
    with _index() as index:
        # The file first: an entry never names one that is not there.
        write_atomically(entry.path, data)
        index.execute("INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?)", astuple(entry))
