"""Find the game that a user names, and start the machine that plays it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

from flashgym.errors import Error, suggest
from flashgym.flash.package import open_package, read_game_file
from flashgym.library import catalog, store
from flashgym.library.store import MANIFEST_NAME
from flashgym.machine import Machine
from flashgym.task.manifest import GameFile, Manifest
from flashgym.task.parsing import read_manifest


@dataclass(frozen=True)
class FoundGame:
    name: str
    manifest: Manifest
    path: Path

    def start(self, seed: int) -> Machine:
        # Imported here, so that finding and listing games loads no emulator.
        from flashgym.flash.browser.page import PageSettings
        from flashgym.flash.machine import FlashMachine

        data, game = read_game_file(self.path), self.manifest.game
        package = open_package(data, str(self.path), self.path.parent, game.movie)
        game.check_hash(package.sha256, self.path)
        given = self.manifest.flash.model_dump(exclude_none=True)
        given.setdefault("url", f"http://localhost/{quote(package.movie_folder)}game.swf")
        return FlashMachine(package, PageSettings(**given), seed)


GameName: TypeAlias = str | os.PathLike[str] | FoundGame


def load(game: GameName, seed: int = 0) -> Machine:
    """Start a game, given as a file, a folder with a `game.toml` or an id. No frame has run yet."""
    return find_game(game).start(seed)


def find_game(game: GameName) -> FoundGame:
    if isinstance(game, FoundGame):
        return game
    if not isinstance(game, str | os.PathLike):
        raise Error(f"A game is named by an id or a path, not by {game!r}.")
    name = os.fspath(game)
    if isinstance(game, str) and (found := _by_id(name.removeprefix("flashgym:"))):
        return found
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on names like ~x)
    if not name or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on overlong names)
        if isinstance(game, str) and (found := _by_id(f"Flash/{name}-v0")):
            return found
        ids = [*catalog.shipped_ids(), *(entry.id for entry in store.entries())]
        raise Error(
            f"{name!r} is neither a file, a folder nor the id of a game. {suggest(name, ids)}"
        )
    if path.is_dir():
        manifests = [each for each in path.iterdir() if each.name.lower() == MANIFEST_NAME]
        if not manifests:
            raise Error(
                f"The folder {name} has no {MANIFEST_NAME}."
                f" Write one, or name the game's file itself."
            )
        path = manifests[0]
    if path.suffix.lower() == ".toml":
        return _with_manifest(name, read_manifest(path), path.absolute().parent)
    return _without_manifest(name, path.absolute())


def _by_id(game_id: str) -> FoundGame | None:
    for shipped in catalog.shipped_ids():
        if shipped.lower() == game_id.lower():
            return _with_manifest(shipped, catalog.shipped_manifest(shipped), catalog.FOLDER)
    if game_id.rpartition("-v")[2].isdigit() and (entry := store.by_id(game_id)):
        if entry.manifest_path.exists():
            return FoundGame(entry.id, read_manifest(entry.manifest_path), entry.path)
        return _without_manifest(entry.id, entry.path)
    return None


def _without_manifest(name: str, path: Path) -> FoundGame:
    return FoundGame(name, Manifest(game=GameFile(file=path.name)), path)


def _with_manifest(name: str, manifest: Manifest, folder: Path) -> FoundGame:
    """The game's file lies beside its manifest, or else in the library."""
    file, hashes = manifest.game.file, manifest.game.sha256
    beside = folder / file.replace("\\", "/")
    if beside.is_file():
        return FoundGame(name, manifest, beside)
    for sha256 in hashes:
        if (entry := store.by_hash(sha256)) and entry.path.is_file():
            return FoundGame(name, manifest, entry.path)
    if hashes:
        raise Error(
            f"{name} needs the file {file} (SHA-256 {' or '.join(hashes)}), which is not in your"
            f" library."
            f" Get a copy, then run: flashgym games import path/to/{file}"
        )
    others = [each.name for each in folder.iterdir() if each.suffix.lower() != ".toml"]
    raise Error(f"{name}: game.file is {file!r}, which is not in {folder}. {suggest(file, others)}")
