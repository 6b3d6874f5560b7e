"""Everything that the library knows of one game."""

from flashgym.library import catalog, store
from flashgym.library.listing import find_listed
from flashgym.task.parsing import read_manifest


def describe(name: str) -> dict[str, str | list[str] | None]:
    listed = find_listed(name)
    entry = store.by_hash(listed.sha256 or "")
    details: dict[str, str | list[str] | None] = dict(vars(listed))
    path = catalog.manifest_path(listed.id)
    if entry:
        thumbnail = entry.folder / store.THUMBNAIL_NAME
        details |= {
            "movie": entry.description,
            "file": str(entry.path),
            "thumbnail": str(thumbnail) if thumbnail.exists() else None,
        }
        path = path if listed.id in catalog.shipped_ids() else entry.manifest_path
    details["manifest"] = str(path)
    if listed.made_by:
        manifest = read_manifest(path)
        details |= {
            "confidence": [f"{part} {share:.0%}" for part, share in manifest.confidence.items()],
            "variables": list(manifest.variables),
            "rewards": list(manifest.rewards),
            "endings": list(manifest.end),
            "states": [*manifest.states, *store.saved_states(listed.sha256 or "")],
            "scenarios": list(manifest.scenarios),
        }
    return details
