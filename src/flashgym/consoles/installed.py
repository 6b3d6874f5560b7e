"""The cores and integrations of the stable-retro package, read from disk without importing it."""

import functools
import importlib.util
import json
import os
from dataclasses import dataclass
from pathlib import Path

from flashgym.consoles.cartridges import SYSTEMS
from flashgym.errors import needs_extra

PREFIX = "Retro/"


def _package() -> Path | None:
    spec = importlib.util.find_spec("stable_retro")
    return Path(spec.origin).parent if spec and spec.origin else None


def package_folder() -> Path:
    """Return stable-retro's folder, or raise an error that says how to install it."""
    with needs_extra("retro", "This game"):
        if not (folder := _package()):
            raise ModuleNotFoundError(name="stable-retro")
    return folder


def looks_like_a_name(name: str) -> bool:
    """Return whether a name looks like an integration's, such as Airstriker-Genesis."""
    return not set(SYSTEMS.values()).isdisjoint(name.split("-")[1:])


@functools.cache
def integrations() -> dict[str, str]:
    """Return the folder of each of stable-retro's integrations, by game id."""
    package, found = _package(), dict[str, str]()
    for kind in ("stable", "contrib", "experimental") if package else ():
        root = f"{package}/data/{kind}"
        for name in sorted(os.listdir(root)):  # noqa: PTH208 (Path would slow `import flashgym`)
            if not name.startswith("_"):
                version = "" if name.rpartition("-v")[2].isdigit() else "-v0"
                found.setdefault(f"{PREFIX}{name}{version}", f"{root}/{name}")
    return found


@dataclass(frozen=True)
class System:
    """A console as stable-retro describes it: its core, its buttons and its RAM layout."""

    name: str
    library: Path
    suffix: str
    buttons: list[str]  # by their number in libretro; "" for one that it lacks
    combinations: list[list[list[str]]]  # groups, each of the buttons that may be down together
    ram_base: int
    swaps_bytes: bool  # the core keeps each 16-bit word in the host's order


@functools.cache
def systems() -> dict[str, System]:
    folder, found = package_folder() / "cores", {}
    for path in sorted(folder.glob("*.json")):
        for name, core in json.loads(path.read_bytes()).items():
            found[name] = System(
                name,
                next(folder.glob(f"{core['lib']}_libretro.*"), path),
                f".{core['ext'][0]}",
                [(each or "").title() for each in core["buttons"]],
                core["actions"],
                core.get("rambase", 0),
                "overlay" in core,
            )
    return found
