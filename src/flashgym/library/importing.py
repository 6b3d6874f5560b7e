"""Bring games into the user's library. Each is whole, or else not there, whenever it is stopped."""

import dataclasses
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from flashgym.consoles import installed
from flashgym.consoles.cartridges import (
    GAME_BOYS,
    SYSTEMS,
    NoCartridge,
    is_cartridge,
    open_cartridge,
)
from flashgym.errors import Error
from flashgym.flash.movie import Movie
from flashgym.flash.package import NoMovie, open_package, read_game_file
from flashgym.folders import write_atomically
from flashgym.library import catalog, integrations, store
from flashgym.library.listing import find_listed
from flashgym.library.sources import Source, find_sources
from flashgym.task.manifest import GameFile, Manifest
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


def wanted_file(name: str) -> GameFile:
    game_id = find_listed(name).id
    if folder := installed.integrations().get(game_id):
        return integrations.read_integration(Path(folder)).game
    if game_id in catalog.shipped_ids():
        return catalog.shipped_manifest(game_id).game
    raise Error(f"{game_id} has been imported already.")


def import_source(source: Source, wanted: GameFile | None = None) -> Outcome:
    try:
        manifest, name, files = None, source.name, {}
        if source.manifest:
            described = read_manifest(source.manifest)
            manifest, name = source.manifest.read_bytes(), name + Path(described.game.file).suffix
            folder = source.manifest.parent
            files = {each: read_game_file(folder / each) for each in start_files(described)}
        if source.symbols:
            files["game.sym"] = read_game_file(source.symbols)
        return add_game(source.label, name, source.read(), manifest, wanted, files)
    except (NoMovie, NoCartridge) as error:
        return Outcome(
            source.label, "not a game" if source.is_guess else "failed", error=str(error)
        )
    except Error as error:
        return Outcome(source.label, "failed", error=str(error))


def start_files(manifest: Manifest) -> list[str]:
    """Those that must go wherever the manifest goes."""
    names = {start.file for start in (manifest.start, *manifest.states.values()) if start.file}
    for name in names:
        if not re.fullmatch(r"([\w -][\w. -]*/)*[\w. -]+\.(state|replay)", name, re.IGNORECASE):
            raise Error(
                f"To be imported, {name} must be a .state or .replay in the manifest's folder."
            )
    return sorted(names)


def _identify(label: str, name: str, data: bytes, manifest: Manifest | None) -> store.Entry:
    """Its id is only the kind of game so far."""
    if is_cartridge(name):
        suffix = integrations.known_suffix(data)
        cartridge = open_cartridge(data, f"rom{suffix}" if suffix in SYSTEMS else name, label)
        kind = "GameBoy" if cartridge.suffix in GAME_BOYS else "Retro"
        description = f"{SYSTEMS[cartridge.suffix]} cartridge, {len(data) >> 10} KB"
        return store.Entry(cartridge.sha256, kind, description, cartridge.sha1, cartridge.suffix)
    package = open_package(data, label, Path(), manifest.game.movie if manifest else None)
    return store.Entry(package.sha256, "Flash", _describe(package.movie))


def add_game(
    label: str,
    name: str,
    data: bytes,
    manifest_text: bytes | None,
    wanted: GameFile | None = None,
    files: dict[str, bytes] | None = None,
) -> Outcome:
    """The manifest and the other files are kept unless the user has them for this game already."""
    manifest = None if manifest_text is None else parse_manifest(manifest_text, label)
    found = _identify(label, name, data, manifest)
    sha256, sha1 = found.sha256, found.sha1
    for game in filter(None, (manifest.game if manifest else None, wanted)):
        game.check_hash(sha256, sha1, label)
    known_ids = catalog.ids_for_hashes(sha256, sha1)
    known_ids += integrations.ids_by_hash().get(sha1, []) if sha1 else []
    entry = store.by_hash(sha256)
    is_new = entry is None or not entry.path.is_file()
    if entry is None:
        game_id = (
            known_ids[0] if known_ids else _new_id(manifest.id if manifest else None, name, found)
        )
        entry = dataclasses.replace(found, id=game_id)
    for file, content in ((files or {}) | {store.MANIFEST_NAME: manifest_text}).items():
        if content is not None and not (entry.folder / file).exists():
            write_atomically(entry.folder / file, content)
    if is_new:
        store.add(entry, data)
    has_manifest = bool(known_ids) or entry.manifest_path.exists()
    return Outcome(label, "imported" if is_new else "already there", entry.id, sha256, has_manifest)


def _new_id(wanted: str | None, name: str, found: store.Entry) -> str:
    plain = unicodedata.normalize("NFKD", Path(name).stem).encode("ascii", "ignore").decode()
    stem = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", plain))[:60]
    taken = {each.lower() for each in (*catalog.shipped_ids(), *installed.integrations())}
    for game_id in filter(None, (wanted, f"{found.id}/{stem or 'Game'}-v0")):
        if not (store.by_id(game_id) or game_id.lower() in taken):
            return game_id
    return f"{found.id}/{stem or 'Game'}_{found.sha256[:8]}-v0"


def _describe(movie: Movie) -> str:
    script = "ActionScript 3" if movie.is_avm2 else "ActionScript 1/2"
    return f"{script}, {movie.size[0]}x{movie.size[1]}, {movie.frame_rate:g} frames/s"
