"""Find the game that a user names."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

from flashgym._util.folders import in_any_case, named_in
from flashgym._util.schema import validate
from flashgym.consoles import installed
from flashgym.errors import Error, suggest
from flashgym.library import catalog, integrations, store
from flashgym.library.index import MANIFEST_NAME
from flashgym.library.machines import start_machine, symbols_beside
from flashgym.library.side_files import find_side_files
from flashgym.library.zips import Tables, describe_zip_file, plain_manifest
from flashgym.machine import Machine
from flashgym.task.manifest import Manifest
from flashgym.task.manifest_files import read_manifest


@dataclass(frozen=True)
class FoundGame:
    """A game that is ready to start: its name, its manifest and the path of its file."""

    name: str
    manifest: Manifest
    path: Path
    folder: Path | None = None
    """The folder that holds its saved states and Gym Retro's scenarios."""
    scenario: str | None = None
    """The name of the default scenario."""
    stands_for: str | None = None
    """If the file is a copy that has been proven to play alike, the hash of the original."""

    def with_manifest(self, manifest: Manifest) -> "FoundGame":
        """Return the same file with a manifest that needs no other files."""
        return FoundGame(self.name, manifest, self.path, stands_for=self.stands_for)

    def with_flash(self, changes: Any, source: str = "flash") -> "FoundGame":
        """Return the game with some keys of its manifest's `[flash]` changed."""
        page = self.manifest.flash.updated(changes, source)
        return dataclasses.replace(self, manifest=self.manifest.model_copy(update={"flash": page}))

    def own_files(self) -> list[Path]:
        """Return the files needed to play the game, all in or below the folder of `path`.

        Files beside a movie count only in the library, or if a game.toml claims the folder.
        """
        if not self.manifest.has_file:
            return []
        depth, folder = len(PurePosixPath(self.manifest.game.file).parts), self.path.parent
        is_claimed = any(
            in_any_case(each / MANIFEST_NAME).exists() for each in self.path.parents[:depth]
        )
        others = find_side_files(self.path) if is_claimed or folder.name == store.SIDE_FILES else ()
        return list(dict.fromkeys(filter(None, (self.path, symbols_beside(self.path), *others))))

    def start(self, seed: int) -> Machine:
        return start_machine(self.manifest, self.path, seed, self.stands_for)


GameName: TypeAlias = str | os.PathLike[str] | FoundGame


def load(game: GameName, seed: int = 0, flash: Mapping[str, Any] | None = None) -> Machine:
    """Start a game as a bare machine, with no actions, rewards or episodes.

    Args:
        game: An id, a folder with a `game.toml`, a manifest's file, or a game's file.
        seed: The seed of the game's random numbers.
        flash: Keys to change in the manifest's `[flash]`, as in `{"player_version": 9}`.

    Returns:
        A machine that has not run a frame yet.

    Raises:
        Error: The game cannot be found or read.

    Example:
        ```python
        with flashgym.load("Flash/Juggle-v0") as machine:
            machine.advance(30)
            pixels = machine.screen()
        ```
    """
    return find_game(game).with_flash(flash or {}, "load(flash=...)").start(seed)


def find_game(game: GameName) -> FoundGame:
    """Return the game that an id, a short name, a folder, a manifest or a game's file names."""
    if isinstance(game, FoundGame):
        return game
    if not isinstance(game, str | os.PathLike):
        raise Error(f"A game is named by an id or a path, not by {game!r}.")
    name = os.fspath(game)
    if isinstance(game, str) and (found := find_task(name.removeprefix("flashgym:"))):
        return found
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on names like ~x)
    if not name or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on overlong names)
        return _by_short_name(name)
    if path.is_dir():
        folder, path = path, in_any_case(path / MANIFEST_NAME)
        if not path.exists():
            if in_any_case(folder / integrations.DATA_NAME).exists():
                return _integration(name, folder.resolve())
            raise Error(
                f"The folder {name} has no {MANIFEST_NAME}, nor Gym Retro's"
                f" {integrations.DATA_NAME}. Write one, or name the game's file itself."
            )
    if path.suffix.lower() == ".toml":
        return _with_manifest(name, read_manifest(path), path.absolute().parent)
    return _without_manifest(name, path.absolute(), describe_zip_file(path))


def _by_short_name(name: str) -> FoundGame:
    for game_id in catalog.full_ids(name):
        if found := find_task(game_id):
            return found
    if name.lower().startswith(installed.PREFIX.lower()) or installed.looks_like_a_name(name):
        installed.package_folder()  # which says how to install it
    ids = [*catalog.shipped_ids(), *(entry.id for entry in store.entries())]
    raise Error(
        f"{name!r} is neither a file, a folder nor the id of a game."
        f" {suggest(name, [*ids, *installed.integrations()])}"
    )


def find_task(game_id: str) -> FoundGame | None:
    """Return the game with this full id, in any letter case, or None. It is never a path."""
    for shipped in catalog.shipped_ids():
        if shipped.lower() == game_id.lower():
            return _with_manifest(shipped, catalog.shipped_manifest(shipped), catalog.FOLDER)
    for known, folder in installed.integrations().items():
        if known.lower() == game_id.lower():
            return _integration(known, Path(folder), known)
    if game_id.rpartition("-v")[2].isdigit() and (entry := store.by_id(game_id)):
        found = _without_manifest(entry.id, entry.path, {})
        if entry.manifest_path.exists():
            found = FoundGame(
                entry.id, read_manifest(entry.manifest_path), entry.path, entry.folder
            )
        # By its id, a replay or a run finds this very task again, with its side files.
        return dataclasses.replace(
            found, manifest=found.manifest.model_copy(update={"id": entry.id})
        )
    return None


def _integration(name: str, folder: Path, game_id: str | None = None) -> FoundGame:
    """Return the game in the folder of a Gym Retro integration."""
    found = _with_manifest(name, integrations.read_integration(folder, game_id), folder)
    has_scenario = in_any_case(folder / integrations.SCENARIO_NAME).exists()
    return FoundGame(name, found.manifest, found.path, folder, "scenario" if has_scenario else None)


def _without_manifest(name: str, path: Path, tables: Tables) -> FoundGame:
    return FoundGame(name, validate(Manifest, plain_manifest(path.name, tables), name), path)


def _with_manifest(name: str, manifest: Manifest, folder: Path) -> FoundGame:
    """Return a manifest's game, whose file is beside the manifest or else in the library."""
    file, hashes = manifest.game.file, manifest.game.hashes
    beside = named_in(folder, file)
    if beside.is_file() or not manifest.has_file:
        return FoundGame(name, manifest, beside, folder)
    for each in hashes:
        if (entry := store.by_hash(each, manifest.id)) and entry.path.is_file():
            return FoundGame(name, manifest, entry.path, folder, stands_for=entry.stands_for)
    if hashes:
        raise Error(
            f"{name} needs the file {file} ({manifest.game.describe_hashes()}), which is not in"
            f" your library. {catalog.how_to_get(manifest.id, file)}"
        )
    others = [each.name for each in folder.iterdir() if each.suffix.lower() != ".toml"]
    raise Error(f"{name}: game.file is {file!r}, which is not in {folder}. {suggest(file, others)}")
