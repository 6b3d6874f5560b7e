"""Every game that has an id, shipped or imported."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from flashgym.consoles import installed
from flashgym.consoles.cartridges import is_cartridge
from flashgym.errors import Error, suggest
from flashgym.library import catalog, integrations, store
from flashgym.library.index import MANIFEST_NAME, games_folder
from flashgym.task.manifest_files import read_manifest

Status = Literal["bundled", "imported", "not imported"]


@dataclass(frozen=True)
class GameListing:
    """One row in the list of games."""

    id: str
    status: Status
    made_by: str | None
    """Who made the manifest and labels: person, model or probe. Or "broken", or None if there is
    no task."""
    title: str
    labels: list[str]
    sha256: str | None


def _integrations(
    by_hash: dict[str, store.LibraryEntry], with_missing: bool
) -> Iterator[GameListing]:
    """Yield Gym Retro's games. Those that lack a cartridge are included only `with_missing`."""
    owned = {
        game_id: entry.sha256
        for entry in by_hash.values()
        if entry.sha1
        for game_id in integrations.ids_by_hash().get(entry.sha1, [])
    }
    for game_id, folder in installed.integrations().items():
        is_bundled = any(name[:4] == "rom." and is_cartridge(name) for name in os.listdir(folder))  # noqa: PTH208
        if is_bundled or with_missing or game_id in owned:
            status: Status = "imported" if game_id in owned else "not imported"
            name = game_id.removeprefix(installed.PREFIX).rpartition("-v")[0]
            title, _, system = name.rpartition("-")
            labels = [integrations.LABEL, system.lower()]
            yield GameListing(
                game_id,
                "bundled" if is_bundled else status,
                "person",
                title,
                labels,
                owned.get(game_id),
            )


def list_games(labels: Sequence[str] = (), everything: bool = False) -> list[GameListing]:
    """Return the games that have all of these labels.

    Gym Retro's thousand integrations are left out unless the user has the cartridge, or asks for a
    label or for `everything`.
    """
    entries = store.entries()
    imported = {entry.sha256: entry for entry in entries}
    by_hash = imported | {entry.sha1: entry for entry in entries if entry.sha1}
    accepted = {entry.id: entry.stands_for for entry in entries if entry.stands_for}
    games = []
    for game_id in catalog.shipped_ids():
        manifest = catalog.shipped_manifest(game_id)
        owned = [by_hash[each].sha256 for each in manifest.game.hashes if each in by_hash]
        owned += [accepted[game_id]] if game_id in accepted else []
        status: Status = "imported" if owned else "not imported"
        status = "bundled" if catalog.is_bundled(manifest) else status
        sha256 = next(iter(owned or manifest.game.sha256), None)
        games.append(
            GameListing(game_id, status, manifest.made_by, manifest.title, manifest.labels, sha256)
        )
    games += _integrations(imported, everything or bool(labels))
    shipped = {game.id for game in games}
    summaries = _summaries([entry.folder_name for entry in entries])
    for entry in entries:
        if entry.id not in shipped:
            made_by, title, own = summaries.get(entry.folder_name, (None, "", []))
            games.append(
                GameListing(
                    entry.id, "imported", made_by, title or entry.description, own, entry.sha256
                )
            )
    known = {label for game in games for label in game.labels}
    for label in labels:
        if label.lower() not in map(str.lower, known):
            raise Error(f"No game has the label {label!r}. {suggest(label, sorted(known))}")
    wanted = set(map(str.lower, labels))
    return [game for game in games if wanted <= set(map(str.lower, game.labels))]


def find_listed(name: str, games: Sequence[GameListing] | None = None) -> GameListing:
    """Return the listing of the game with this id or short name."""
    games = games or list_games(everything=True)
    by_id = {game.id.lower(): game for game in games}
    for game_id in catalog.full_ids(name):
        if game := by_id.get(game_id.lower()):
            return game
    raise Error(f"There is no game {name!r}. {suggest(name, (game.id for game in games))}")


def _summaries(folders: list[str]) -> dict[str, tuple[str | None, str, list[str]]]:
    """Return the `made_by`, title and labels of each folder's manifest, from a cache.

    Users edit their manifests in place, so each is read again if its file has changed.
    """
    kept, changed, summaries = store.summaries(), {}, {}
    root = os.fspath(games_folder())  # as text, since Path is slow for 10,000 games
    for folder in folders:
        try:
            status = os.stat(f"{root}/{folder}/{MANIFEST_NAME}")  # noqa: PTH116
        except OSError:
            continue
        # A copy can keep the time of its last edit, but not that of its last change of status.
        stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        if kept.get(folder, ("",))[0] != stamp:
            kept[folder] = changed[folder] = stamp, json.dumps(_summarise(folder))
        summaries[folder] = json.loads(kept[folder][1])
    store.keep_summaries(changed)
    return summaries


def _summarise(folder: str) -> tuple[str | None, str, list[str]]:
    try:
        manifest = read_manifest(games_folder() / folder / MANIFEST_NAME)
    except Error:
        return "broken", "", []
    made_by = None if manifest.made_by == "importer" and not manifest.rewards else manifest.made_by
    return made_by, manifest.title, manifest.labels
