"""The Game Boy and the Game Boy Color, on PyBoy."""

import importlib.metadata
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flashgym.consoles.cartridges import Cartridge
from flashgym.consoles.console import Console
from flashgym.errors import Error, needs_extra
from flashgym.machine import Pixels

with needs_extra("gameboy", "A Game Boy game"), warnings.catch_warnings(action="ignore"):
    from pyboy import PyBoy
    from pyboy.utils import PyBoyException

_BANK = 1 << 16
_SAVE_RAM, _WORK_RAM, _BANKED_RAM = (
    range(0xA000, 0xC000),
    range(0xC000, 0xE000),
    range(0xD000, 0xE000),
)
_HIGH_RAM = range(0xFF80, 0xFFFF)
_COLOR_FLAG, _KIND, _SAVE_SIZE = 0x143, 0x147, 0x149  # in the header
_SAVE_BANKS = {2: 1, 3: 4, 4: 16, 5: 8}
_KINDS_WITH_A_CLOCK = (0x0F, 0x10)
_CLOCK_LATCH, _NO_COMMAND = 0x6000, 2
_ENTRY, _LONGEST_BOOT = 0x100, 600
_SILENT = 99  # its log goes to standard output, and "CRITICAL" lets notes through


class GameBoy(Console):
    """The machine for Game Boy and Game Boy Color cartridges, on PyBoy."""

    size = (160, 144)
    frame_rate = 4_194_304 / 70_224
    buttons = ("A", "B", "Start", "Select", "Up", "Down", "Left", "Right")
    default_actions = {"discrete": [[], *buttons]}

    def __init__(
        self,
        cartridge: Cartridge,
        symbols: Mapping[str, str],
        idle_frames: int,
        seed: int,
        sound_chip: bool,
    ) -> None:
        engine, header = f"pyboy-{importlib.metadata.version('pyboy')}", cartridge.data
        engine += "" if sound_chip else "-silent"
        super().__init__(cartridge, engine, symbols, idle_frames)
        self._has_clock = header[_KIND] in _KINDS_WITH_A_CLOCK
        self._is_color = header[_COLOR_FLAG] >= 0x80
        banks = [_SAVE_RAM] * _SAVE_BANKS.get(header[_SAVE_SIZE], 0)
        self.blocks = [_WORK_RAM, _HIGH_RAM]
        for blocks, first in ((banks, 0), ([_BANKED_RAM] * (7 if self._is_color else 1), 1)):
            self.blocks += [
                range(bank * _BANK + each.start, bank * _BANK + each.stop)
                for bank, each in enumerate(blocks, first)
            ]
        self._clock_lags = False
        self._pressed: frozenset[str] = frozenset()
        try:
            # Given bytes and no name, PyBoy neither reads nor writes files beside the game.
            self._pyboy = PyBoy(
                io.BytesIO(cartridge.data),
                window="null",
                log_level=_SILENT,
                sound_emulated=sound_chip,
                no_input=True,
            )
        except (PyBoyException, LookupError) as cause:
            raise Error(f"PyBoy cannot play this cartridge: {cause}.") from None
        self._pyboy.set_emulation_speed(0)
        # Otherwise PyBoy remakes this unused image after each tick, in code that prints any
        # exception, and ends the process at once if that is SystemExit.
        self._pyboy.screen.image.readonly = True
        self._boot()
        self.reseed(seed)

    def _boot(self) -> None:
        """Run through the console's logo, so that frame 0 is the game's first."""
        entered: list[None] = []
        self._pyboy.hook_register(0, _ENTRY, entered.append, None)
        for _ in range(_LONGEST_BOOT):
            if not entered:
                self._run(1)
        self._pyboy.hook_deregister(0, _ENTRY)

    def advance_unseen(self, frames: int) -> None:
        self.check_open()
        self._run(frames, draws=False)
        self.frames += frames

    def _run(self, frames: int, draws: bool = True) -> None:
        pyboy = self._pyboy
        if self.held != self._pressed:
            for button in sorted(self.held ^ self._pressed):
                (pyboy.button_press if button in self.held else pyboy.button_release)(button)
            self._pressed = self.held
        pyboy.tick(frames, draws, False)
        self._clock_lags = self._has_clock

    def _image(self) -> Pixels:
        pixels: Pixels = self._pyboy.screen.ndarray
        return pixels

    def _key(self, address: int, place: int | slice) -> Any:
        """Return PyBoy's memory index for `place`, with the bank of `address` if needed."""
        bank, low = divmod(address, _BANK)
        return (bank, place) if low in _SAVE_RAM or (bank and self._is_color) else place

    def _reader(self, address: int, width: int) -> Callable[[], bytes]:
        memory, low = self._pyboy.memory, address % _BANK
        key = self._key(address, slice(low, low + width))
        return lambda: bytes(memory[key])

    def _poke(self, address: int, byte: int) -> None:
        self._pyboy.memory[self._key(address, address % _BANK)] = byte

    def _listed_blocks(self) -> Sequence[range]:
        return _WORK_RAM, _HIGH_RAM

    def _save(self) -> Any:
        self.check_open()
        if self._clock_lags:  # it catches up with the processor only when it is used
            self._pyboy.memory[_CLOCK_LATCH], self._clock_lags = _NO_COMMAND, False
        self._pyboy.save_state(file := io.BytesIO())
        return file.getvalue(), self._pressed

    def _load(self, state: Any) -> None:
        self.check_open()
        (data, self._pressed), self._clock_lags = state, False
        self._pyboy.events.clear()  # presses that an interrupted frame has left behind
        if not self._has_clock:
            self._pyboy.load_state(io.BytesIO(data))
            return
        # A state lacks the clock's latch. Setting it disturbs the clock, hence the second load.
        self._load_with_clock_stopped(data, then=0)
        self._pyboy.memory[_CLOCK_LATCH] = 1
        self._load_with_clock_stopped(data, then=_NO_COMMAND)

    def _load_with_clock_stopped(self, data: bytes, then: int) -> None:
        """Load a state with the cartridge's clock locked, and write `then` to the clock's latch.

        Without the lock, PyBoy would add the host's time since the save, and every cycle since
        power-on.
        """
        self._pyboy.rtc_lock_experimental(True)
        try:
            self._pyboy.load_state(io.BytesIO(data))
            self._pyboy.memory[_CLOCK_LATCH] = then
        finally:
            self._pyboy.rtc_lock_experimental(False)

    def load_state(self, data: bytes) -> None:
        before = self._save()
        try:
            # Whatever was down when the state was saved is let go with the next frame.
            self._load((data, frozenset(self.buttons) - self.held))
        except (PyBoyException, LookupError, ValueError, OverflowError) as cause:
            self._load(before)
            raise Error(f"This is not a PyBoy state of this cartridge: {cause}.") from None

    def close(self) -> None:
        super().close()
        self._pyboy.stop(save=False)
