"""Every game that has an id, shipped or imported."""

from dataclasses import dataclass
from typing import Literal

from flashgym.library import catalog, store


@dataclass(frozen=True)
class Listed:
    id: str
    status: Literal["bundled", "imported", "not imported"]
    has_manifest: bool
    title: str
    labels: list[str]
    sha256: str | None


def list_all() -> list[Listed]:
    imported = {entry.sha256: entry for entry in store.entries()}
    games, described = [], set()
    for game_id in catalog.shipped_ids():
        manifest = catalog.shipped_manifest(game_id)
        hashes = manifest.game.sha256
        owned = next((each for each in hashes if each in imported), None)
        status: Literal["bundled", "imported", "not imported"] = (
            "imported" if owned else "not imported"
        )
        if catalog.is_bundled(manifest):
            status = "bundled"
        games.append(
            Listed(
                game_id,
                status,
                True,
                manifest.title,
                manifest.labels,
                owned or next(iter(hashes), None),
            )
        )
        described.update(hashes)
    for entry in imported.values():
        if entry.sha256 not in described:
            games.append(Listed(entry.id, "imported", False, entry.description, [], entry.sha256))
    return games
