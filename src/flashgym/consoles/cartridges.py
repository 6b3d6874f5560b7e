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
"""stable-retro's name for each system, by the suffix that it uses for its cartridges."""
_OTHER_SUFFIXES = {".gen": ".md", ".bin": ".md", ".smc": ".sfc", ".z64": ".n64"}
SUFFIXES = (*SYSTEMS, *_OTHER_SUFFIXES)
GAME_BOYS = (".gb", ".gbc")
_NES_HEADER = 16


class NoCartridge(Error):
    """The error for a file that has a cartridge's suffix but is none, such as a README.md."""


@dataclass(frozen=True)
class Cartridge:
    """A cartridge's ROM, with its system's suffix and its hashes."""

    data: bytes
    suffix: str  # a key of SYSTEMS
    sha256: str
    sha1: str  # as Gym Retro and the disassemblies name a game


def is_cartridge(name: str) -> bool:
    return PurePath(name).suffix.lower() in SUFFIXES


def usual_suffix(name: str) -> str:
    """Return stable-retro's suffix for a cartridge's file name, such as .md for a .gen file."""
    suffix = PurePath(name).suffix.lower()
    return _OTHER_SUFFIXES.get(suffix, suffix)


def open_cartridge(data: bytes, name: str, label: str) -> Cartridge:
    """Check a ROM against the system that `name` implies, and hash it. `label` is for messages."""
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
