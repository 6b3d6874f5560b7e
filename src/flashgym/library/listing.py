"""Every game that has an id, shipped or imported."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from flashgym.errors import Error, suggest
from flashgym.library import catalog, store
from flashgym.task.parsing import read_manifest


@dataclass(frozen=True)
class Listed:
    id: str
    status: Literal["bundled", "imported", "not imported"]
    made_by: str | None
    """Of the manifest and its labels: person, model or probe; or else "broken", or None."""
    title: str
    labels: list[str]
    sha256: str | None


def list_games(labels: Sequence[str] = ()) -> list[Listed]:
    """Those that have all of these labels."""
    imported = {entry.sha256: entry for entry in store.entries()}
    games = []
    for game_id in catalog.shipped_ids():
        manifest = catalog.shipped_manifest(game_id)
        hashes = manifest.game.sha256
        owned = [each for each in hashes if each in imported]
        games.append(
            Listed(
                game_id,
                "bundled"
                if catalog.is_bundled(manifest)
                else "imported"
                if owned
                else "not imported",
                manifest.made_by,
                manifest.title,
                manifest.labels,
                next(iter(owned or hashes), None),
            )
        )
    shipped = {game.id for game in games}
    summaries = _summaries(list(imported))
    for entry in imported.values():
        if entry.id not in shipped:
            made_by, title, own = summaries.get(entry.sha256, (None, "", []))
            games.append(
                Listed(entry.id, "imported", made_by, title or entry.description, own, entry.sha256)
            )
    known = {label for game in games for label in game.labels}
    for label in labels:
        if label.lower() not in map(str.lower, known):
            raise Error(f"No game has the label {label!r}. {suggest(label, sorted(known))}")
    wanted = set(map(str.lower, labels))
    return [game for game in games if wanted <= set(map(str.lower, game.labels))]


def find_listed(name: str) -> Listed:
    games = list_games()
    for game in games:
        if game.id.lower() in (name.lower(), f"flash/{name.lower()}-v0"):
            return game
    raise Error(f"There is no game {name!r}. {suggest(name, (game.id for game in games))}")


def _summaries(hashes: list[str]) -> dict[str, tuple[str, str, list[str]]]:
    """Users edit their manifests in place, so each is read again if its file has changed."""
    kept, changed, summaries = store.summaries(), {}, {}
    root = os.fspath(store.games_folder())  # as text, since Path is slow for 10,000 games
    for sha256 in hashes:
        try:
            status = os.stat(f"{root}/{sha256}/{store.MANIFEST_NAME}")  # noqa: PTH116
        except OSError:
            continue
        stamp = f"{status.st_mtime_ns} {status.st_size}"
        if kept.get(sha256, ("",))[0] != stamp:
            kept[sha256] = changed[sha256] = stamp, json.dumps(_summarise(sha256))
        summaries[sha256] = json.loads(kept[sha256][1])
    store.keep_summaries(changed)
    return summaries


def _summarise(sha256: str) -> tuple[str, str, list[str]]:
    try:
        manifest = read_manifest(store.games_folder() / sha256 / store.MANIFEST_NAME)
    except Error:
        return "broken", "", []
    return manifest.made_by, manifest.title, manifest.labels
