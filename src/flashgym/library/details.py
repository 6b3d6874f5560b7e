"""Everything that the library knows of one game."""

from pathlib import Path
from typing import Any

from flashgym.consoles import installed
from flashgym.library import catalog, integrations, store
from flashgym.library.listing import find_listed
from flashgym.task.manifest_files import read_manifest
from flashgym.task.retro.files import scenario_files


def describe(name: str) -> dict[str, Any]:
    """Return a game's listing and files, and the names of the parts of its manifest."""
    listed = find_listed(name)
    entry = store.by_hash(listed.sha256 or "", listed.id)
    details: dict[str, Any] = dict(vars(listed))
    path = catalog.manifest_path(listed.id)
    if entry:
        thumbnail = entry.folder / store.THUMBNAIL_NAME
        details |= {
            "movie": entry.description,
            "file": str(entry.path),
            "accepted_copy": entry.sha256 if entry.stands_for else None,
            "thumbnail": str(thumbnail) if thumbnail.exists() else None,
        }
        path = path if listed.id in catalog.shipped_ids() else entry.manifest_path
    integration = installed.integrations().get(listed.id)
    path = Path(integration) if integration else path
    details["manifest"] = str(path)
    if listed.made_by != "broken" and path.exists():
        manifest = integrations.read_integration(path) if integration else read_manifest(path)
        files = scenario_files(path if integration else path.parent)
        details |= {
            "source": manifest.source.model_dump(),
            "address": manifest.flash.url,
            "confidence": [f"{part} {share:.0%}" for part, share in manifest.confidence.items()],
            "variables": list(manifest.variables),
            "rewards": list(manifest.rewards),
            "endings": list(manifest.end),
            "states": [*manifest.states, *store.saved_states(listed.sha256 or "")],
            "scenarios": [*manifest.scenarios, *files],
        }
    return details
