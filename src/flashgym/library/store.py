"""The user's library: each game in a folder named by its hash, and an index in SQLite."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from flashgym.errors import Error
from flashgym.folders import home_folder, write_atomically

FORMAT = 2
MANIFEST_NAME, THUMBNAIL_NAME = "game.toml", "thumbnail.png"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (
    sha256 TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE COLLATE NOCASE,
    description TEXT NOT NULL
);
-- Since format 2.
CREATE TABLE IF NOT EXISTS cartridges (sha256 TEXT PRIMARY KEY, sha1 TEXT, suffix TEXT);
CREATE INDEX IF NOT EXISTS by_sha1 ON cartridges (sha1);
-- What listings need of each manifest. Only a cache.
CREATE TABLE IF NOT EXISTS summaries (sha256 TEXT PRIMARY KEY, stamp TEXT, summary TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    sha256: str
    id: str
    description: str
    sha1: str | None = None  # these two, of a cartridge
    suffix: str | None = None

    @property
    def folder(self) -> Path:
        return games_folder() / self.sha256

    @property
    def path(self) -> Path:
        """A zip or a projector is called a .swf too: the content tells."""
        return self.folder / f"game{self.suffix or '.swf'}"

    @property
    def manifest_path(self) -> Path:
        return self.folder / MANIFEST_NAME


def games_folder() -> Path:
    return home_folder() / "games"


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
            if version < FORMAT:  # each format only adds to the one before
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
        query = f"SELECT * FROM games LEFT JOIN cartridges USING (sha256) {condition}"
        return [Entry(*row) for row in index.execute(query, values)]


def entries() -> list[Entry]:
    return _select("ORDER BY id")


def by_hash(digest: str) -> Entry | None:
    """Its SHA-256, or a cartridge's SHA-1."""
    return next(
        iter(_select(f"WHERE {'sha1' if len(digest) == 40 else 'sha256'} = ?", digest)), None
    )


def by_id(game_id: str) -> Entry | None:
    return next(iter(_select("WHERE id = ?", game_id)), None)


def add(entry: Entry, data: bytes) -> None:
    with _index() as index:
        # The file first: an entry never names one that is not there.
        write_atomically(entry.path, data)
        index.execute("INSERT OR REPLACE INTO games VALUES (?, ?, ?)", astuple(entry)[:3])
        if entry.sha1:
            row = entry.sha256, entry.sha1, entry.suffix
            index.execute("INSERT OR REPLACE INTO cartridges VALUES (?, ?, ?)", row)


def remove(entry: Entry) -> None:
    """Its manifest stays, as the user's own work, and is found again by the next import."""
    with _index() as index:
        index.execute("DELETE FROM games WHERE sha256 = ?", [entry.sha256])
    entry.path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        entry.folder.rmdir()


def summaries() -> dict[str, tuple[str, str]]:
    if not _index_path().is_file():
        return {}
    with _index() as index:
        return {row[0]: row[1:] for row in index.execute("SELECT * FROM summaries")}


def keep_summaries(changed: dict[str, tuple[str, str]]) -> None:
    if changed:
        with contextlib.suppress(Error), _index() as index:  # the library may be read-only
            rows = ((sha256, *row) for sha256, row in changed.items())
            index.executemany("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)", rows)


def states_folder(sha256: str) -> Path:
    return home_folder() / "states" / sha256


def saved_states(sha256: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(states_folder(sha256).glob("*.replay"))}
