"""Bring games into the user's library. Each is whole, or else not there, whenever it is stopped."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flashgym.errors import Error
from flashgym.flash.movie import Movie
from flashgym.flash.package import NoMovie, open_package
from flashgym.folders import write_atomically
from flashgym.library import catalog, store
from flashgym.library.sources import Source, find_sources
from flashgym.task.parsing import parse_manifest, read_manifest


@dataclass(frozen=True)
class Outcome:
    source: str
    status: Literal["imported", "already there", "failed", "not a game"]
    id: str | None = None
    sha256: str | None = None
    has_manifest: bool = False
    error: str | None = None


def import_games(given: str | Path) -> list[Outcome]:
    return [import_source(source) for source in find_sources(str(given))]


def import_source(source: Source) -> Outcome:
    try:
        manifest = None
        if source.manifest:
            read_manifest(source.manifest)  # for its checks
            manifest = source.manifest.read_bytes()
        return add_game(source.label, source.name, source.read(), manifest)
    except NoMovie as error:
        return Outcome(
            source.label, "not a game" if source.is_guess else "failed", error=str(error)
        )
    except Error as error:
        return Outcome(source.label, "failed", error=str(error))


def add_game(label: str, name: str, data: bytes, manifest_text: bytes | None) -> Outcome:
    """The manifest is kept unless the user has one for this game already."""
    manifest = None if manifest_text is None else parse_manifest(manifest_text, label)
    package = open_package(data, label, Path(), manifest.game.movie if manifest else None)
    sha256 = package.sha256
    if manifest:
        manifest.game.check_hash(sha256, label)
    known_ids = catalog.ids_for_hash(sha256)
    entry = store.by_hash(sha256)
    is_new = entry is None or not entry.path.is_file()
    if entry is None:
        game_id = (
            known_ids[0] if known_ids else _new_id(manifest.id if manifest else None, name, sha256)
        )
        entry = store.Entry(sha256, game_id, _describe(package.movie))
    if manifest_text is not None and not entry.manifest_path.exists():
        write_atomically(entry.manifest_path, manifest_text)
    if is_new:
        store.add(entry, data)
    has_manifest = bool(known_ids) or entry.manifest_path.exists()
    return Outcome(label, "imported" if is_new else "already there", entry.id, sha256, has_manifest)


def _new_id(wanted: str | None, name: str, sha256: str) -> str:
    plain = unicodedata.normalize("NFKD", Path(name).stem).encode("ascii", "ignore").decode()
    stem = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", plain))[:60]
    for game_id in filter(None, (wanted, f"Flash/{stem or 'Game'}-v0")):
        if not (store.by_id(game_id) or game_id.lower() in map(str.lower, catalog.shipped_ids())):
            return game_id
    return f"Flash/{stem or 'Game'}_{sha256[:8]}-v0"


def _describe(movie: Movie) -> str:
    script = "ActionScript 3" if movie.is_avm2 else "ActionScript 1/2"
    return f"{script}, {movie.size[0]}x{movie.size[1]}, {movie.frame_rate:g} frames/s"
