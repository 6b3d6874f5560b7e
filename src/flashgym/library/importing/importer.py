"""Import what a user gives: read it, find out what it is, and add it to the library."""

import dataclasses
import re
from io import BytesIO
from pathlib import Path

import tomli_w

from flashgym.consoles import installed
from flashgym.consoles.cartridges import (
    NoCartridge,
    is_cartridge,
)
from flashgym.errors import Error
from flashgym.flash.files import Archive, read_game_file
from flashgym.flash.package import ZIP, NoMovie, open_package
from flashgym.library import catalog, integrations
from flashgym.library.importing.adding import ImportResult, add_copy, add_game
from flashgym.library.importing.likeness import Recogniser, offer_draft
from flashgym.library.importing.sources import Source, find_sources
from flashgym.library.listing import find_listed
from flashgym.library.side_files import TooManySideFiles, read_side_files
from flashgym.library.zips import Tables, describe_zip, plain_manifest
from flashgym.task.manifest import GameFile, Manifest
from flashgym.task.manifest_files import read_manifest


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
    name, data, manifest, likeness = source.name, source.read(), None, None
    files = {"game.sym": read_game_file(source.symbols)} if source.symbols else {}
    if source.manifest:
        described = read_manifest(source.manifest)
        manifest, name = source.manifest.read_bytes(), name + Path(described.game.file).suffix
        folder = source.manifest.parent
        files |= {each: read_game_file(folder / each) for each in start_files(described)}
    elif not is_cartridge(name):
        if tables := _describe_zip(source, data):
            name = f"{tables['title']}.zip" if tables.get("title") else name
            plain = plain_manifest("game.zip", tables | {"made_by": "importer"})
            manifest = tomli_w.dumps(plain).encode()
        package = open_package(data, source.label, Path(), tables.get("game", {}).get("movie"))
        if recognise and not catalog.ids_for_hashes(package.sha256):
            likeness = recognise(package.movie, package.movie_file)
    if likeness and not likeness.difference:
        return add_copy(source.label, name, likeness, wanted)
    try:
        side_files, note = {} if is_cartridge(name) else _side_files(source, data), None
    except TooManySideFiles as error:
        if manifest:
            raise
        side_files, note = {}, f"It was imported alone. {error}"  # as from a folder of downloads
    outcome = add_game(source.label, name, data, manifest, wanted, files, side_files)
    note = outcome.note or note or (likeness and offer_draft(outcome.id or "", likeness))
    return dataclasses.replace(outcome, note=note, resembles=likeness and likeness.id)


def _side_files(source: Source, data: bytes) -> dict[str, bytes]:
    if not source.owns_folder or data.startswith(ZIP):
        return {}
    itself = {source.owns_folder.name: data} if source.is_loaded_again else {}
    return read_side_files(source.owns_folder) | itself


def _describe_zip(source: Source, data: bytes) -> Tables:
    if not data.startswith(ZIP):
        return {}
    archive = Archive(BytesIO(data), source.label)
    try:
        return describe_zip(archive, source.details)
    except Error as cause:
        raise Error(f"{source.label}: {cause}") from None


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
