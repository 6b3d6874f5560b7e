"""Start the machine that plays a file. Each is imported only when it is needed."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from flashgym._util.folders import in_any_case
from flashgym.consoles.addresses import parse_symbols
from flashgym.consoles.cartridges import GAME_BOYS, is_cartridge, open_cartridge
from flashgym.errors import Error
from flashgym.flash.files import read_game_file
from flashgym.flash.package import open_package
from flashgym.machine import Features, Machine
from flashgym.task.manifest import Manifest
from flashgym.task.terrain import with_heightmap_read

if TYPE_CHECKING:
    from flashgym.voxel.worlds import Landscape


def symbols_beside(path: Path) -> Path | None:
    """Return a cartridge's symbol file, game.sym or game.gb.sym as assemblers name it; or None."""
    names = (path.with_suffix(".sym"), path.with_name(f"{path.name}.sym"))
    return next((each for each in map(in_any_case, names) if each.is_file()), None)


def landscape_of(manifest: Manifest, folder: Path = Path()) -> "Landscape":
    """Return the terrain settings of a Voxel manifest, with any heightmap read from `folder`."""
    from flashgym.voxel.worlds import Landscape

    assert manifest.voxel
    settings = dict(with_heightmap_read(manifest.voxel, folder))
    del settings["heightmap"]
    return Landscape(**settings)


def native_features(manifest: Manifest) -> Features | None:
    """Describe what `Machine.features` gives for this game, if its machine has any."""
    if not manifest.voxel:
        return None
    from flashgym.voxel.rules import observation_names

    radius = manifest.voxel.view_radius
    return Features("terrain", observation_names(radius), f"the blocks within {radius} squares")


def start_machine(manifest: Manifest, path: Path, seed: int, stands_for: str | None) -> Machine:
    if manifest.voxel:
        from flashgym.voxel.machine import VoxelMachine

        return VoxelMachine(landscape_of(manifest, path), seed)
    data = read_game_file(path)
    if is_cartridge(path.name):
        return _start_console(manifest, data, path, seed)
    if manifest.game.machine:
        raise Error(f"{path} is not a cartridge that flashgym can play.")
    return _start_flash(manifest, data, path, seed, stands_for)


def _start_flash(
    manifest: Manifest, data: bytes, path: Path, seed: int, stands_for: str | None
) -> Machine:
    from flashgym.flash.browser.page import PageSettings
    from flashgym.flash.machine import FlashMachine

    package = open_package(data, str(path), path.parent, manifest.game.movie)
    manifest.game.check_hash(stands_for or package.sha256, None, path)
    given = manifest.flash.model_dump(exclude_none=True)
    given.setdefault("url", f"http://localhost/{quote(package.movie_folder)}game.swf")
    machine = FlashMachine(package, PageSettings(**given), seed)
    if stands_for:  # it shares replays and states with the original, and each says what ran
        machine.sha256 = stands_for
        machine.engine += f" with the copy {package.sha256[:12]}"
    return machine


def _start_console(manifest: Manifest, data: bytes, path: Path, seed: int) -> Machine:
    cartridge = open_cartridge(data, path.name, str(path))
    manifest.game.check_hash(cartridge.sha256, cartridge.sha1, path)
    file, options = symbols_beside(path), manifest.options
    symbols = parse_symbols(read_game_file(file), str(file)) if file else {}
    # A manifest's variables can be read by their names too.
    named = {name: each.path or "" for name, each in manifest.variables.items()}
    symbols |= {
        name: each for name, each in named.items() if each.startswith("0x") and name not in symbols
    }
    if cartridge.suffix in GAME_BOYS and manifest.game.machine != "retro":
        from flashgym.consoles.gameboy import GameBoy

        return GameBoy(cartridge, symbols, options.idle_frames, seed, options.sound_chip)
    from flashgym.consoles.retro import RetroConsole

    return RetroConsole(cartridge, symbols, options.idle_frames, seed)
