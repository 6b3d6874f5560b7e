"""Bring game files into the user's library."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flashgym.errors import Error
from flashgym.flash.movie import SIGNATURES, Movie
from flashgym.flash.package import open_package, read_game_file
from flashgym.library import catalog, store


@dataclass(frozen=True)
class Outcome:
    source: str
    status: Literal["imported", "already there", "failed"]
    id: str | None = None
    sha256: str | None = None
    has_manifest: bool = False
    error: str | None = None


def candidates(path: Path) -> Iterator[Path]:
    """The path itself or, in a folder, every file that is a game by its name or its first bytes."""
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.rglob("*")):
        if (
            file.is_file()
            and not file.name.startswith(".")
            and (file.suffix.lower() == ".swf" or _starts_like_a_game(file))
        ):
            yield file


def _starts_like_a_game(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(3) in SIGNATURES
    except OSError:
        return True  # so that it is reported


def import_file(path: Path) -> Outcome:
    try:
        data = read_game_file(path)
        package = open_package(data, path)
    except Error as error:
        return Outcome(str(path), "failed", error=str(error))
    known_ids = catalog.ids_for_hash(package.sha256)
    entry = store.by_hash(package.sha256)
    is_new = entry is None or not entry.path.is_file()
    if entry is None:
        game_id = known_ids[0] if known_ids else _new_id(path.stem, package.sha256)
        entry = store.Entry(package.sha256, game_id, "game.swf", _describe(package.movie))
    if is_new:
        store.add(entry, data)
    status: Literal["imported", "already there"] = "imported" if is_new else "already there"
    return Outcome(str(path), status, entry.id, package.sha256, bool(known_ids))


def _new_id(name: str, sha256: str) -> str:
    words = re.findall(
        "[A-Za-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    )
    stem = "".join(word[0].upper() + word[1:] for word in words)[:60] or "Game"
    plain = f"Flash/{stem}-v0"
    if store.by_id(plain) or plain.lower() in map(str.lower, catalog.shipped_ids()):
        return f"Flash/{stem}_{sha256[:8]}-v0"
    return plain


def _describe(movie: Movie) -> str:
    script = "ActionScript 3" if movie.is_avm2 else "ActionScript 1/2"
    return f"{script}, {movie.size[0]}x{movie.size[1]}, {movie.frame_rate:g} frames/s"
