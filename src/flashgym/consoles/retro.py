"""The Mega Drive, and the other systems that stable-retro has a core for."""

import importlib.metadata
import operator
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from flashgym.consoles.cartridges import SYSTEMS, Cartridge
from flashgym.consoles.console import Console
from flashgym.consoles.installed import systems
from flashgym.consoles.libretro import Core
from flashgym.errors import Error
from flashgym.machine import Pixels

# These start in a smaller mode than their games use. Other modes are stretched to this size.
_SIZES = {"Genesis": (320, 224), "32x": (320, 224), "Sms": (256, 192), "GameGear": (160, 144)}


class RetroConsole(Console):
    """The machine for a cartridge that runs on one of stable-retro's libretro cores."""

    def __init__(
        self, cartridge: Cartridge, symbols: Mapping[str, str], idle_frames: int, seed: int
    ) -> None:
        system = systems()[SYSTEMS[cartridge.suffix]]
        engine = f"{system.library.stem}-{importlib.metadata.version('stable-retro')}"
        super().__init__(cartridge, engine, symbols, idle_frames)
        self._bits = {name: 1 << index for index, name in enumerate(system.buttons) if name}
        self.buttons = tuple(self._bits)
        self.default_actions = {"multi_discrete": system.combinations}
        self._swap = int(system.swaps_bytes)
        self._core = core = Core(system.library, cartridge.data, cartridge.suffix)
        self._close_core = weakref.finalize(self, core.close)
        self.identity += f" {core.layout}"
        core.run()  # only now has it a picture
        self.size = _SIZES.get(system.name, (core.frame.width, core.frame.height))
        self._memory = core.memory(system.ram_base)
        self.blocks = [range(start, start + len(each)) for start, each in self._memory.items()]
        self.reseed(seed)

    @property
    def frame_rate(self) -> float:
        return self._core.frame_rate

    def _run(self, frames: int) -> None:
        self._core.buttons = sum(map(self._bits.__getitem__, self.held))
        for _ in range(frames):
            self._core.run()

    def _image(self) -> Pixels:
        return self._core.image()

    def picture(self) -> Pixels:
        self.check_open()
        return self._image()

    def _find(self, address: int) -> tuple[memoryview, int]:
        """Return the block of RAM that holds an address, and the offset within it."""
        start = next(block.start for block in self.blocks if address in block)
        return self._memory[start], address - start

    def _reader(self, address: int, width: int) -> Callable[[], bytes]:
        block, offset = self._find(address)
        if width == 1 or not self._swap:
            return block[(offset := offset ^ self._swap) : offset + width].tobytes
        places = np.arange(offset, offset + width) ^ 1
        if width > 8:
            return lambda: np.asarray(block)[places].tobytes()
        pick = operator.itemgetter(*places.tolist())
        return lambda: bytes(pick(block))

    def _poke(self, address: int, byte: int) -> None:
        block, offset = self._find(address)
        block[offset ^ self._swap] = byte

    def _save(self) -> Any:
        self.check_open()
        return self._core.save()

    def _load(self, state: Any) -> None:
        self.check_open()
        self._core.restore(state)

    def load_state(self, data: bytes) -> None:
        before = self._save()
        if not self._core.load(data):
            self._load(before)
            raise Error(f"This is not a state of the emulator {self.engine}.")

    def close(self) -> None:
        super().close()
        self._close_core()
