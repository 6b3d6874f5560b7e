"""Read a manifest from a `game.toml`."""

from pathlib import Path

from flashgym._util.parsing import parse_toml, read_bytes
from flashgym.errors import Error
from flashgym.task.manifest import FORMAT, Manifest, Scenario


def read_manifest(path: Path) -> Manifest:
    return parse_manifest(read_bytes(path), str(path))


def parse_manifest(data: bytes, source: str) -> Manifest:
    manifest = parse_toml(Manifest, data, source, FORMAT)
    tasks: list[Manifest | Scenario] = [manifest, *manifest.scenarios.values()]
    for task in tasks:
        if task.lua or any(each.kind == "script" for each in (task.rewards or {}).values()):
            raise Error(f"{source}: a manifest runs no code. Put Lua in a Gym Retro scenario.")
    return manifest
