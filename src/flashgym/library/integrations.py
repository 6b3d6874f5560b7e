"""Gym Retro's integrations: a folder with a data.json is read as if it had a manifest."""

import functools
import hashlib
from pathlib import Path

from flashgym._util.folders import files_with_suffix, in_any_case
from flashgym._util.parsing import read_text
from flashgym._util.schema import validate
from flashgym.consoles import installed
from flashgym.consoles.cartridges import SYSTEMS, is_cartridge, usual_suffix
from flashgym.errors import Error
from flashgym.task import state_files
from flashgym.task.manifest import Manifest
from flashgym.task.retro import actions as retro_actions
from flashgym.task.retro import files as retro_files

DATA_NAME, SCENARIO_NAME, HASHES_NAME = "data.json", "scenario.json", "rom.sha"
LABEL = "retro"
_SYSTEM_NAMES = {"Arcade": "FBNeo"}


def hashes_in(folder: Path) -> list[str]:
    """Return the SHA-1 hashes in an integration's `rom.sha`."""
    path = in_any_case(folder / HASHES_NAME)
    lines = read_text(path).lower().splitlines() if path.is_file() else []
    return [line.split()[0] for line in lines if line.strip()]


@functools.cache
def ids_by_hash() -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for game_id, folder in installed.integrations().items():
        for sha1 in hashes_in(Path(folder)):
            ids.setdefault(sha1, []).append(game_id)
    return ids


def known_suffix(data: bytes) -> str | None:
    """Return the suffix of a known cartridge's system, found by its hash; or None.

    Dumps of many systems are all named .bin.
    """
    for game_id in ids_by_hash().get(hashlib.sha1(data).hexdigest(), []):
        return _system_of(Path(installed.integrations()[game_id])).suffix
    return None


def cartridge_in(folder: Path) -> Path | None:
    return next(
        (each for each in sorted(folder.glob("[rR][oO][mM].*")) if is_cartridge(each.name)), None
    )


def _system_of(folder: Path) -> installed.System:
    """Return an integration's system, from its cartridge's suffix or else its folder's name."""
    known = {name.lower(): system for name, system in installed.systems().items()}
    if cartridge := cartridge_in(folder):
        return installed.systems()[SYSTEMS[usual_suffix(cartridge.name)]]
    for word in reversed(folder.name.split("-")[1:]):
        if system := known.get(_SYSTEM_NAMES.get(word, word).lower()):
            return system
    raise Error(
        f"{folder} has no cartridge, such as rom.md, and its name does not end in a system's, as"
        " MyGame-Genesis does."
    )


def read_integration(folder: Path, game_id: str | None = None) -> Manifest:
    """Return the manifest that corresponds to an integration's folder."""
    system, cartridge = _system_of(folder), cartridge_in(folder)
    variables = retro_files.read_data(in_any_case(folder / DATA_NAME))
    states = {
        path.stem: {"file": path.name} for path in files_with_suffix(folder, state_files.SUFFIX)
    }
    table = {
        "id": game_id,
        "title": folder.name,
        "labels": [LABEL, system.name.lower()],
        "game": {
            "file": cartridge.name if cartridge else f"rom{system.suffix}",
            "sha1": hashes_in(folder),
            "machine": "retro",
        },
        "variables": variables,
        "states": states,
        "actions": retro_actions.filtered(system.buttons, system.combinations),
    }
    metadata = in_any_case(folder / "metadata.json")
    if metadata.is_file() and (state := retro_files.read_default_state(metadata)):
        table["start"] = {"file": state + state_files.SUFFIX}
    return validate(Manifest, table, str(folder))
