"""The manifests that come with flashgym. `Flash/PacMan-v0` is `games/Flash.PacMan-v0.toml`."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from flashgym.consoles import installed

if TYPE_CHECKING:
    from flashgym.task.manifest import Manifest

FOLDER = Path(__file__).with_name("games")


@functools.cache
def shipped_ids() -> tuple[str, ...]:
    return tuple(sorted(path.stem.replace(".", "/", 1) for path in FOLDER.glob("*.toml")))


@functools.cache
def shipped_manifest(game_id: str) -> "Manifest":
    # Imported here: `import flashgym` needs only the ids, and pydantic is slow to load.
    from flashgym.task.manifest_files import read_manifest

    return read_manifest(manifest_path(game_id))


def manifest_path(game_id: str) -> Path:
    return FOLDER / f"{game_id.replace('/', '.')}.toml"


def is_bundled(manifest: "Manifest") -> bool:
    """Return whether the game itself comes with flashgym, and not only its manifest."""
    return not manifest.has_file or (FOLDER / manifest.game.file).is_file()


def is_shipped(manifest: "Manifest") -> bool:
    """Return whether a manifest equals the shipped manifest with its id."""
    is_known = manifest.id in shipped_ids()
    return is_known and manifest.model_dump() == shipped_manifest(manifest.id).model_dump()


def replay_paths(game_id: str) -> list[Path]:
    """Return the recorded play of a shipped Flash game: of its task, states and scenarios."""
    return sorted((FOLDER / "replays").glob(f"{manifest_path(game_id).stem}.*replay"))


def how_to_get(game_id: str | None, file: str) -> str:
    """Return a sentence with the command that puts a game's file into the library."""
    if game_id in shipped_ids() and shipped_manifest(game_id).source.urls:
        return f"To download it, run `flashgym games fetch {game_id}`."
    return f"Get a copy, then run `flashgym games import path/to/{file}`."


@functools.cache
def _known_ids() -> frozenset[str]:
    return frozenset(each.lower() for each in (*shipped_ids(), *installed.integrations()))


def is_known_id(game_id: str) -> bool:
    """Return whether an id belongs to a shipped manifest, or to one of Gym Retro's integrations."""
    return game_id.lower() in _known_ids()


def ids_for_hashes(*hashes: str | None) -> list[str]:
    """Return the ids of the shipped manifests that list any of these file hashes."""
    return [each for each in shipped_ids() if {*hashes} & {*shipped_manifest(each).game.hashes}]


def full_ids(name: str) -> list[str]:
    """Return the ids that a name without its kind or version, such as `Juggle`, may stand for."""
    kinds = ("", "Flash/", "GameBoy/", "Retro/", "Voxel/")
    return [f"{kind}{name}{version}" for kind in kinds for version in ("", "-v0")]
