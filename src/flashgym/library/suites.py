"""Suites: named sets of the shipped games."""

from collections.abc import Callable

from flashgym.errors import Error, suggest
from flashgym.library import catalog
from flashgym.task.manifest import Manifest

_SUITES: dict[str, Callable[[Manifest], bool]] = {
    "all": lambda _: True,
    "open": lambda manifest: bool(manifest.source.licence),
}


def suite_games(name: str) -> list[str]:
    """Return the ids of a suite's Flash games."""
    if not (belongs := _SUITES.get(name.lower())):
        raise Error(f"There is no suite {name!r}. {suggest(name, _SUITES)}")
    flash = (each for each in catalog.shipped_ids() if each.startswith("Flash/"))
    return [each for each in flash if belongs(catalog.shipped_manifest(each))]
