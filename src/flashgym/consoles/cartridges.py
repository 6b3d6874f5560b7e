"""Tell what console a file is for. No emulator is needed for that."""

import hashlib
from dataclasses import dataclass
from pathlib import PurePath

from flashgym.errors import Error

SYSTEMS = {
    ".gb": "GameBoy",
    ".gbc": "GbColor",
    ".md": "Genesis",
    ".sms": "Sms",
    ".gg": "GameGear",
    ".32x": "32x",
    ".nes": "Nes",
    ".sfc": "Snes",
    ".a26": "Atari2600",
    ".pce": "PCEngine",
    ".gba": "GbAdvance",
    ".n64": "N64",
    ".chd": "Saturn",
}
"""By the suffix that stable-retro uses, its name for the system."""
_OTHER_SUFFIXES = {".gen": ".md", ".bin": ".md", ".smc": ".sfc", ".z64": ".n64"}
SUFFIXES = (*SYSTEMS, *_OTHER_SUFFIXES)
GAME_BOYS = (".gb", ".gbc")
_NES_HEADER = 16


class NoCartridge(Error):
    """A file that only has a cartridge's suffix, as a README.md does."""


@dataclass(frozen=True)
class Cartridge:
    data: bytes
    suffix: str  # a key of SYSTEMS
    sha256: str
    sha1: str  # as Gym Retro and the disassemblies name a game


def is_cartridge(name: str) -> bool:
    return PurePath(name).suffix.lower() in SUFFIXES


def usual_suffix(name: str) -> str:
    suffix = PurePath(name).suffix.lower()
    return _OTHER_SUFFIXES.get(suffix, suffix)


def open_cartridge(data: bytes, name: str, label: str) -> Cartridge:
    suffix = usual_suffix(name)
    if suffix == ".md" and b"SEGA" not in data[0x100:0x110]:
        raise NoCartridge(f"{label} is not a Mega Drive cartridge: its header does not say SEGA.")
    if suffix in GAME_BOYS and (len(data) < 0x150 or sum(data[0x134:0x14E], 25) % 256):
        raise NoCartridge(f"{label} is not a Game Boy cartridge: its header's checksum is wrong.")
    if suffix in GAME_BOYS and (len(data) < 0x8000 or len(data) % 0x4000):
        raise Error(f"{label} is cut off: {len(data):,} bytes is no cartridge's size.")
    if not data:
        raise NoCartridge(f"{label} is empty.")
    body = data[_NES_HEADER:] if suffix == ".nes" else data
    return Cartridge(data, suffix, hashlib.sha256(data).hexdigest(), hashlib.sha1(body).hexdigest())
