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
    """The type of `ABSENT`, which stands for a variable that does not exist at the moment."""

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
    """The object under the mouse."""

    identity: int
    name: str
    is_button: bool  # the cursor is a hand


class Features(NamedTuple):
    """What the numbers in a vector observation are."""

    kind: str  # "variables", or a kind that agents have a preset for, such as "terrain"
    names: list[str]
    description: str


class Machine(ABC):
    """A game that runs only when it is told to. `load` returns one.

    The same seed and the same inputs give the same game: in any process, at any pace, and whether
    or not its screen or its variables are read. Any method raises `Error` after `close`.

    A new kind of machine sets the attributes below and defines six methods: `run_frame`, `reseed`,
    `variables`, `_draw`, `_save` and `_load`. The others have defaults, which it may speed up.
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
    def frame_rate(self) -> float:
        """The frames in a second of the game's time. Some games change it as they run."""
        return 60.0

    def hold(self, *buttons: str) -> None:
        """Hold exactly these buttons down from now on, and release all others.

        Args:
            *buttons: Names from `buttons`, in any letter case. With none, all are released.

        Raises:
            Error: A name is not one of this machine's buttons.
        """
        wanted = self.canonical_buttons(buttons)
        for button in sorted(self.held - wanted):
            self.held -= {button}
            self._set_button(button, down=False)
        # Shift goes down first, so that the letters pressed with it are capitals.
        for button in sorted(wanted - self.held, key=lambda name: (name != "Shift", name)):
            self.held |= {button}
            self._set_button(button, down=True)

    def canonical_buttons(self, names: Iterable[str]) -> frozenset[str]:
        """Return button names as `buttons` spells them. Raise `Error` for an unknown one."""
        return frozenset(
            name if name in self.buttons else self._find_button(name) for name in map(str, names)
        )

    def _find_button(self, name: str) -> str:
        for button in self.buttons:
            if button.lower() == name.lower():
                return button
        raise Error(f"There is no key or button {name!r}. {suggest(name, self.buttons)}")

    def point(self, x: float, y: float) -> None:
        """Move the mouse.

        Args:
            x: The distance from the left edge, in pixels of the native screen.
            y: The distance from the top edge.

        Raises:
            Error: A coordinate is not a finite number.
        """
        self._move_pointer_to((check_number("x", x), check_number("y", y)))

    def leave(self) -> None:
        """Take the mouse off the screen, where it starts."""
        self._move_pointer_to(None)

    def _move_pointer_to(self, pointer: Point | None) -> None:
        if pointer != self.pointer:
            self.pointer = pointer
            self._move_pointer()

    def scroll(self, lines: float) -> None:
        """Turn the mouse's wheel. Only Flash games have one.

        Args:
            lines: How far: upwards if positive. A notch is 3 lines.

        Raises:
            Error: The game has no wheel, or `lines` is not a finite number.
        """
        raise Error("Only Flash games have a mouse wheel.")

    def type(self, text: str) -> None:
        """Enter text into the field that has the focus. Only Flash games have fields.

        Args:
            text: Any letters, whatever keys they would take.
        """
        raise Error("Only Flash games take text. Use hold() to press buttons.")

    @property
    def menu(self) -> list[str]:
        """The items of the context menu that `MouseRight` has opened, if one is open."""
        return []

    def choose(self, caption: str) -> None:
        """Choose an item of the open context menu, as a click on it would.

        Args:
            caption: One of `menu`.

        Raises:
            Error: No menu is open, or it has no such item.
        """
        raise Error("Only Flash games have a context menu.")

    def under_pointer(self) -> Target | None:
        """Return the object that a click would reach now. None means no object, or unknown."""
        return None

    def advance(self, frames: int = 1) -> None:
        """Run exactly this many frames, with the buttons that are held.

        Args:
            frames: The number of frames, 0 or more.

        Raises:
            GameCrash: The game cannot go on. `restore` revives it.
        """
        for _ in range(check_whole_number("frames", frames, minimum=0)):
            self.run_frame()

    def advance_unseen(self, frames: int) -> None:
        """Run frames like `advance`, but maybe without drawing. Run another before `screen`."""
        self.advance(frames)

    def screen(self, size: Size | None = None, grayscale: bool = False) -> Pixels:
        """Draw the screen.

        Args:
            size: The width and height to draw it at. By default, the native size.
            grayscale: Whether to give one channel in place of red, green and blue.

        Returns:
            A new array of bytes, with the shape (height, width, 1 or 3).

        Raises:
            Error: A side is not from 1 to 8,192.
        """
        return self._draw(self.size if size is None else check_size(size), grayscale)

    def picture(self) -> Pixels:
        """Return the screen in the pixels that the game drew, which a crop is measured in.

        It is RGB, maybe with a spare fourth byte. Its size changes with a console's video mode.
        """
        return self.screen()

    def read(self, path: str) -> Value:
        """Read a variable. This never changes the game.

        Args:
            path: The variable's path, such as `_root.score` or `0xC0A0:>u2`.

        Returns:
            Its value. An array is a list, and another object is a dict of its plain members.

        Raises:
            VariableError: It does not exist at the moment. The message gives the nearest names.
        """
        (value,) = self.watch([path])()
        if value is ABSENT:
            raise VariableError(self.explain_absence(path))
        return value

    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        """Prepare to read the same variables many times, which is quicker than `read`.

        Args:
            paths: The variables' paths.

        Returns:
            A function that returns their present values, with `ABSENT` for one that does not exist.
        """

        def read_all() -> list[Value | Absent]:
            values = self.variables()
            return [values.get(path, ABSENT) for path in paths]

        return read_all

    def explain_absence(self, path: str) -> str:
        """Return sentences that say which part of a path does not exist, and what may be meant."""
        return f"No variable has the path {path!r}. {suggest(path, self.variables())}"

    def write(self, path: str, value: Value) -> None:
        """Change a variable.

        Args:
            path: The variable's path.
            value: Its new value.

        Raises:
            VariableError: The variable does not exist. A mistyped path creates nothing.
            Error: The variable cannot hold this value.
        """
        raise Error(f"This game's variables can only be read, so {path} cannot be written.")

    def assign(self, path: str, value: Value) -> None:
        """Write a variable for a Lua script, converting the value to the variable's type."""
        self.write(path, value)

    @abstractmethod
    def variables(self, under: str | None = None) -> dict[str, Value]:
        """List the game's numbers, texts and flags.

        Args:
            under: A path. If it is given, only the variables at or below it are listed.

        Returns:
            The values, by path.
        """

    @abstractmethod
    def reseed(self, seed: int) -> None:
        """Seed the game's random numbers from here on. What they have already decided stays.

        Args:
            seed: A whole number, 0 or more.
        """

    def write_seed(self, path: str, seed: int) -> None:
        """Seed a random generator of the game's own, whose state is the variable `path`."""
        self.write(path, seed % (2**31 - 2) + 1)

    def features(self) -> NDArray[np.float32]:
        """Return the machine's own vector observation. Only the Voxel games have one."""
        raise Error("This kind of game has no observation of its own. List its [variables].")

    def cheapest_actions(self) -> list[int]:
        """Return the actions that reach the goal at the least cost, if the machine can plan.

        Only the Voxel games can. For any other game, the list is empty.
        """
        return []

    def checksum(self) -> int:
        """Return a checksum of all the variables that `variables` lists."""
        return zlib.crc32(repr(sorted(self.variables().items())).encode())

    def load_state(self, data: bytes) -> None:
        """Load a console's saved state, or a Flash game's save before its first frame.

        Args:
            data: The bytes of a `.state` file, or of a `.sol` file.

        Raises:
            Error: The bytes are not such a file, or do not fit this game.
        """
        raise Error("This kind of game has no .state or .sol files. Start from a replay instead.")

    def saves(self) -> dict[str, bytes]:
        """Return a Flash game's saves as `.sol` files, by name. This never changes the game."""
        return {}

    @property
    def problems(self) -> list[str]:
        """What the game has needed so far and not got. It may play wrongly because of these."""
        return []

    def remedies(self) -> list[dict[str, Any]]:
        """Return changes to a manifest's `[flash]` that may help, if the game is stalled."""
        return []

    def tidy(self) -> None:  # noqa: B027
        """Do upkeep such as garbage collection now, so that the next snapshot starts quickly."""

    def snapshot(self) -> Snapshot:
        """Return the whole state of the machine, for `restore`."""
        return Snapshot(self.identity, self.frames, self.held, self.pointer, self._save())

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot. This also revives a game that has crashed.

        Args:
            snapshot: What `snapshot` returned, here or on another machine with the same game.

        Raises:
            Error: The snapshot is of another game, other settings or another version of flashgym.
        """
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
        """Free the machine's memory. Closing it twice is harmless."""
        self._is_closed = True

    def check_open(self) -> None:
        """Raise `Error` if the machine has been closed."""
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
        """Run one frame and count it in `frames`. It is `advance(1)` without the checks."""

    def _set_button(self, button: str, down: bool) -> None:
        """Tell the game of a press or a release. A machine that reads `held` does not need this."""
        self.check_open()

    def _move_pointer(self) -> None:
        """Tell the game that `pointer` has changed."""
        self.check_open()

    @abstractmethod
    def _draw(self, size: Size, grayscale: bool) -> Pixels:
        """Return the screen at this size, as `screen` describes it."""

    @abstractmethod
    def _save(self) -> Any:
        """Return the game's state as a value that can be pickled, and that never changes."""

    @abstractmethod
    def _load(self, state: Any) -> None:
        """Go to a state that `_save` returned."""


def check_whole_number(name: str, value: object, minimum: int) -> int:
    """Return the argument `name` as an int. Raise `Error` if it is none, or too small."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise Error(f"{name} must be a whole number, {minimum} or more, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, minimum: float = -math.inf) -> float:
    """Return the argument `name` as a float. Raise `Error` if it is not finite, or too small."""
    value = value.item() if isinstance(value, np.generic) else value
    is_number = isinstance(value, numbers.Real)
    if not (is_number and abs(value) < 1e300 and value >= minimum):
        bound = f", {minimum} or more" if minimum > -math.inf else ""
        raise Error(f"{name} must be a finite number{bound}, not {value!r}.")
    return float(value)


def check_size(size: Any) -> Size:
    """Return a picture's width and height. Raise `Error` if they are not within the limit."""
    match tuple(size) if isinstance(size, tuple | list | np.ndarray) else None:
        case (int() | np.integer() as width, int() | np.integer() as height) if (
            0 < width <= MAX_PICTURE_SIDE and 0 < height <= MAX_PICTURE_SIDE
        ):
            return int(width), int(height)
    raise Error(f"size must be (width, height), each from 1 to {MAX_PICTURE_SIDE}, not {size!r}.")
