"""What all consoles share: variables in RAM, pictures from a frame buffer, and seeds."""

import functools
import hashlib
import numbers
import zlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence

from flashgym._util.interrupts import reraising
from flashgym._util.pictures import scaled
from flashgym.consoles.addresses import Location, RamType, locate
from flashgym.consoles.cartridges import Cartridge
from flashgym.errors import Error, VariableError
from flashgym.machine import Absent, Machine, Pixels, Size, Value, check_number, check_whole_number

_FRAMES_AT_ONCE = 60  # Ctrl-C takes effect after at most this many


@functools.lru_cache(8)
def _paths(block: range, suffix: str) -> list[str]:
    return [f"0x{address:04X}{suffix}" for address in block]


class Console(Machine):
    """The base class of the machines that emulate a console."""

    blocks: Sequence[range]
    """The addresses of RAM."""

    def __init_subclass__(cls) -> None:
        # An emulator calls back into Python in these methods, and would swallow a Ctrl-C there.
        for name in vars(cls).keys() & {"__init__", "_run", "_save", "_load", "load_state"}:
            setattr(cls, name, reraising(vars(cls)[name]))

    def __init__(
        self, cartridge: Cartridge, engine: str, symbols: Mapping[str, str], idle_frames: int
    ) -> None:
        super().__init__()
        self.sha256, self.engine = cartridge.sha256, engine
        self.identity = hashlib.sha256(f"{engine} {cartridge.sha256}".encode()).hexdigest()
        self.symbols, self._idle_frames = symbols, idle_frames

    @abstractmethod
    def _run(self, frames: int) -> None:
        """Run one frame or more, with the buttons that are held, and draw the last."""

    @abstractmethod
    def _image(self) -> Pixels:
        """Return the latest frame at the emulator's own size."""

    @abstractmethod
    def _reader(self, address: int, width: int) -> Callable[[], bytes]:
        """Return a function that reads `width` bytes of RAM at `address`."""

    @abstractmethod
    def _poke(self, address: int, byte: int) -> None:
        """Write one byte of RAM."""

    def run_frame(self) -> None:
        self.check_open()
        self._run(1)
        self.frames += 1

    def advance(self, frames: int = 1) -> None:
        self.check_open()
        end = self.frames + check_whole_number("frames", frames, minimum=0)
        while count := min(end - self.frames, _FRAMES_AT_ONCE):
            self._run(count)
            self.frames += count

    def reseed(self, seed: int) -> None:
        """Run as many uncounted idle frames as the seed says: timing is the only randomness."""
        self.check_open()
        if idle := check_whole_number("seed", seed, minimum=0) % (self._idle_frames + 1):
            self._run(idle)

    def write_seed(self, path: str, seed: int) -> None:
        self.write(path, seed % (self._locate(path).type.values.stop - 1) + 1)

    @reraising
    def _draw(self, size: Size, grayscale: bool) -> Pixels:
        self.check_open()
        return scaled(self._image(), size, grayscale)

    def _is_ram(self, address: int, width: int = 1) -> bool:
        return any(address in block and address + width - 1 in block for block in self.blocks)

    def _locate(self, path: str) -> Location:
        self.check_open()
        location = locate(path, self.symbols)
        if not self._is_ram(location.address, len(location.type.order)):
            blocks = ", ".join(f"0x{each[0]:04X} to 0x{each[-1]:04X}" for each in self.blocks[:4])
            raise VariableError(f"{path} does not lie in this console's RAM, which is at {blocks}.")
        return location

    def _getter(self, path: str) -> Callable[[], int]:
        location = self._locate(path)
        kind, mask = location.type, location.mask
        read = self._reader(location.address, len(kind.order))
        if kind == RamType("u", (0,)):
            return lambda: read()[0] & mask
        if kind == RamType("u", tuple(sorted(kind.order))):
            return lambda: int.from_bytes(read()) & mask
        return lambda: kind.decode(read()) & mask

    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        # RAM does not come and go, so a path that names nothing is an error at once.
        getters = [self._getter(path) for path in paths]

        def read_all() -> list[Value | Absent]:
            self.check_open()
            return [get() for get in getters]

        return read_all

    def explain_absence(self, path: str) -> str:
        return f"{path} cannot be read."

    def write(self, path: str, value: Value) -> None:
        location = self._locate(path)
        kind, allowed = location.type, location.type.values
        if not isinstance(value, numbers.Real) or value % 1 or int(value) not in allowed:
            raise Error(
                f"{path} holds whole numbers from {allowed[0]} to {allowed[-1]}, not {value!r}."
            )
        old = kind.decode(self._reader(location.address, len(kind.order))())
        self._store(location, old & ~location.mask | int(value) & location.mask)

    def assign(self, path: str, value: Value) -> None:
        """Write as Gym Retro does: cut off a fraction, wrap around, and ignore any mask."""
        location = self._locate(path)
        whole = int(check_number(path, 0 if value is None else value)) % 2**64
        allowed = location.type.values
        self._store(location, (whole - allowed.start) % (allowed.stop - allowed.start) + allowed[0])

    def _store(self, location: Location, value: int) -> None:
        for offset, byte in enumerate(location.type.encode(value)):
            self._poke(location.address + offset, byte)

    def _listed_blocks(self) -> Sequence[range]:
        """Return the blocks of RAM that `variables` and `checksum` cover."""
        return self.blocks

    def variables(self, under: str | None = None) -> dict[str, Value]:
        """Return every byte of RAM, and every symbol in it.

        `under` is a single path to read, or a type such as `:>u2` to read at every address.
        """
        self.check_open()
        if under and not str(under).startswith(":"):
            return {under: self.read(under)}
        kind, listed = RamType.parse((under or ":u1")[1:]), dict[str, Value]()
        for name in () if under else self.symbols:
            location = locate(name, self.symbols)
            if self._is_ram(location.address, len(location.type.order)):
                listed[name] = self._getter(name)()
        width = len(kind.order)
        for block in self._listed_blocks():
            data = self._reader(block.start, len(block))()
            starts = range(len(data) - width + 1)
            values = (kind.decode(data[at : at + width]) for at in starts) if under else data
            listed.update(zip(_paths(block, under or ""), values, strict=False))
        return listed

    def checksum(self) -> int:
        self.check_open()
        return zlib.crc32(
            b"".join(self._reader(each.start, len(each))() for each in self._listed_blocks())
        )
