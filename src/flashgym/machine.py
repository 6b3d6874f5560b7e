"""The one interface that every kind of game is played through."""

import enum
import math
import numbers
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Final, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flashgym.errors import Error, VariableError, suggest

Value: TypeAlias = bool | int | float | str | list["Value"] | dict[str, "Value"] | None
Pixels: TypeAlias = NDArray[np.uint8]
Size: TypeAlias = tuple[int, int]
Point: TypeAlias = tuple[float, float]

MAX_PICTURE_SIDE = 8192


class Absent(enum.Enum):
    ABSENT = enum.auto()


ABSENT: Final = Absent.ABSENT


@dataclass(frozen=True)
class Snapshot:
    """A machine at one moment. It can be pickled, and restored any number of times."""

    identity: str
    frames: int
    held: frozenset[str]
    pointer: Point | None
    state: Any = field(repr=False)


class Target(NamedTuple):
    identity: int
    name: str
    is_button: bool  # the cursor is a hand


class Machine(ABC):
    """A game that runs only when told to.

    The same seed and the same inputs give the same game, in any process and at any pace, and
    whether or not anyone reads its screen or its variables.
    """

    size: Size
    """The native (width, height) of the screen."""

    buttons: Collection[str]
    """The names that `hold` takes."""

    default_actions: dict[str, Any]
    """The [actions] of a game whose manifest has none."""

    identity: str
    """Equal for machines that can restore each other's snapshots."""

    sha256: str
    """Of the game's file."""

    engine: str
    """The build of the emulator."""

    symbols: Mapping[str, str] = MappingProxyType({})
    """Names that stand for paths of variables."""

    def __init__(self) -> None:
        self.frames = 0
        """How many frames have run."""
        self.held: frozenset[str] = frozenset()
        self.pointer: Point | None = None
        """Where the mouse is, or None while it is off the screen."""
        self._is_closed = False

    @property
    @abstractmethod
    def frame_rate(self) -> float:
        """Frames to a second of the game's time. Some games change it as they run."""

    def hold(self, *buttons: str) -> None:
        """From now on exactly these are down. Names may be in any letter case."""
        wanted = self.canonical_buttons(buttons)
        for button in sorted(self.held - wanted):
            self.held -= {button}
            self._set_button(button, down=False)
        # Shift goes down first, so that the letters pressed with it are capitals.
        for button in sorted(wanted - self.held, key=lambda name: (name != "Shift", name)):
            self.held |= {button}
            self._set_button(button, down=True)

    def canonical_buttons(self, names: Iterable[str]) -> frozenset[str]:
        return frozenset(
            name if name in self.buttons else self._find_button(name) for name in map(str, names)
        )

    def _find_button(self, name: str) -> str:
        for button in self.buttons:
            if button.lower() == name.lower():
                return button
        raise Error(f"There is no key or button {name!r}. {suggest(name, self.buttons)}")

    def point(self, x: float, y: float) -> None:
        """Move the mouse, in pixels of the native screen."""
        self._move_pointer_to((check_number("x", x), check_number("y", y)))

    def leave(self) -> None:
        """Take the mouse off the screen, where it starts."""
        self._move_pointer_to(None)

    def _move_pointer_to(self, pointer: Point | None) -> None:
        if pointer != self.pointer:
            self.pointer = pointer
            self._move_pointer()

    def under_pointer(self) -> Target | None:
        """What would get a click now, if the machine can tell."""
        return None

    def advance(self, frames: int = 1) -> None:
        """Run exactly this many frames."""
        for _ in range(check_whole_number("frames", frames, minimum=0)):
            self.run_frame()

    def advance_unseen(self, frames: int) -> None:
        """`advance`, by a caller that will run another frame before it looks at the screen."""
        self.advance(frames)

    def screen(self, size: Size | None = None, grayscale: bool = False) -> Pixels:
        """Return a new array of shape (height, width, 1 or 3). `size` is (width, height)."""
        return self._draw(self.size if size is None else check_size(size), grayscale)

    def picture(self) -> Pixels:
        """The screen in the pixels that the game drew, which a crop is measured in.

        It is RGB, maybe with a spare byte. Its size changes with a console's video mode.
        """
        return self.screen()

    def read(self, path: str) -> Value:
        """Return a variable's value, or raise `VariableError` with the nearest names.

        An array is read as a list, and any other object as a dict of its plain members.
        """
        (value,) = self.watch([path])()
        if value is ABSENT:
            raise VariableError(self.explain_absence(path))
        return value

    @abstractmethod
    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        """Return a quick way to read these variables again and again.

        One that does not exist at the moment is answered with `ABSENT`.
        """

    @abstractmethod
    def explain_absence(self, path: str) -> str:
        """Say which part of a path does not exist, and what may have been meant."""

    @abstractmethod
    def write(self, path: str, value: Value) -> None:
        """Change a variable. It must exist: a mistyped path creates nothing."""

    def assign(self, path: str, value: Value) -> None:
        """`write`, for a scenario's script: the value is converted to what the variable holds."""
        self.write(path, value)

    @abstractmethod
    def variables(self, under: str | None = None) -> dict[str, Value]:
        """Return every number, text and flag by its path: all of them, or those below one path."""

    @abstractmethod
    def reseed(self, seed: int) -> None:
        """Make chance fall differently from here on. What it has already decided stays."""

    def write_seed(self, path: str, seed: int) -> None:
        """Seed a generator of the game's own, with a number that it can hold and that is not 0."""
        self.write(path, seed % (2**31 - 2) + 1)

    def checksum(self) -> int:
        """Of all that `variables` covers."""
        return zlib.crc32(repr(sorted(self.variables().items())).encode())

    def load_state(self, data: bytes) -> None:
        """Go to a state that the emulator's own program saved."""
        raise Error("This kind of game has no .state files. Start from a replay instead.")

    @property
    def problems(self) -> list[str]:
        """What the game has needed so far and not got. It may play wrongly because of these."""
        return []

    def tidy(self) -> None:  # noqa: B027
        """Do now what upkeep is due, so that a snapshot taken next is cheap to start from."""

    def snapshot(self) -> Snapshot:
        return Snapshot(self.identity, self.frames, self.held, self.pointer, self._save())

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot of this game. This also revives a crashed game."""
        self.check_snapshot(snapshot)
        self._load(snapshot.state)
        self.frames, self.held, self.pointer = snapshot.frames, snapshot.held, snapshot.pointer

    def check_snapshot(self, snapshot: Snapshot) -> None:
        """Raise `Error` unless this machine can restore the snapshot."""
        if not isinstance(snapshot, Snapshot):
            raise Error(
                f"restore() needs what this machine's snapshot() returns, not"
                f" {type(snapshot).__name__}."
            )
        if snapshot.identity != self.identity:
            raise Error(
                "The snapshot comes from another game, other settings or another version of"
                " flashgym."
                " Restore it into the game that made it."
            )

    def close(self) -> None:
        """Free the machine. Closing twice is harmless; any other use is then an error."""
        self._is_closed = True

    def check_open(self) -> None:
        if self._is_closed:
            raise Error("This game has been closed. Load it again to go on.")

    def __getstate__(self) -> None:
        raise Error("A machine cannot be copied or pickled. Its snapshot() can.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def run_frame(self) -> None:
        """`advance(1)`, for loops that are in a hurry."""

    def _set_button(self, button: str, down: bool) -> None:
        """These two are for a machine that must be told at once. Others read `held` as they run."""
        self.check_open()

    def _move_pointer(self) -> None:
        self.check_open()

    @abstractmethod
    def _draw(self, size: Size, grayscale: bool) -> Pixels: ...

    @abstractmethod
    def _save(self) -> Any: ...

    @abstractmethod
    def _load(self, state: Any) -> None: ...


def check_whole_number(name: str, value: object, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise Error(f"{name} must be a whole number, {minimum} or more, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, minimum: float = -math.inf) -> float:
    value = value.item() if isinstance(value, np.generic) else value
    is_number = isinstance(value, numbers.Real)
    if not (is_number and abs(value) < 1e300 and value >= minimum):
        bound = f", {minimum} or more" if minimum > -math.inf else ""
        raise Error(f"{name} must be a finite number{bound}, not {value!r}.")
    return float(value)


def check_size(size: Any) -> Size:
    match tuple(size) if isinstance(size, tuple | list | np.ndarray) else None:
        case (int() | np.integer() as width, int() | np.integer() as height) if (
            0 < width <= MAX_PICTURE_SIDE and 0 < height <= MAX_PICTURE_SIDE
        ):
            return int(width), int(height)
    raise Error(f"size must be (width, height), each from 1 to {MAX_PICTURE_SIDE}, not {size!r}.")
