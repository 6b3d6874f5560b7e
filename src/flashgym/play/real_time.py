"""FlashRL's interface: a game that passes its frames to a callback, in real time or flat out."""

import queue
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from flashgym.env.game_env import draw_game_seed
from flashgym.env.options import configure
from flashgym.env.replay.playback import start_task
from flashgym.errors import Error
from flashgym.library.games import GameName, find_game
from flashgym.machine import Machine, Point, Size, check_number, check_size, check_whole_number

_FLASHRL_KEYS = {
    " ": "Space",
    "left": "ArrowLeft",
    "right": "ArrowRight",
    "up": "ArrowUp",
    "down": "ArrowDown",
}
_MAX_LAG = 0.25  # seconds; a game that falls further behind does not hurry to catch up


class Frame(NamedTuple):
    """One picture of a `Game`: its pixels, its number, and the manifest's scene that it shows."""

    state: NDArray[Any]
    frame_count: int
    scene: str | None


class _Press(NamedTuple):
    """A queued input: a button to hold for some seconds, a place for the mouse, or both."""

    button: str | None
    seconds: float
    place: Point | None = None


class GameControls:
    """The inputs of a `Game`. Any thread may send them, and they arrive before the next frame."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._presses: queue.SimpleQueue[_Press] = queue.SimpleQueue()
        self._remaining: dict[str, float] = {}
        self.wants_restart = False
        self.wants_stop = threading.Event()

    def _press(self, name: str, duration: float, place: Point | None = None) -> None:
        (button,) = self._machine.canonical_buttons([name])
        self._presses.put(_Press(button, check_number("duration", duration, minimum=0), place))

    def send_key(self, key: str, duration: float = 0.1) -> None:
        """Press a key, and return at once.

        Args:
            key: The key's name, such as `"ArrowLeft"` or `"a"`.
            duration: The seconds of game time for which it is held. It is one frame at least.

        Raises:
            Error: There is no such key.
        """
        self._press(_FLASHRL_KEYS.get(str(key).lower(), key), duration)

    def send_mouse(
        self, button: str | None = "Left", position: Point | None = None, duration: float = 0
    ) -> None:
        """Click the mouse, and return at once.

        Args:
            button: `"Left"`, `"Middle"` or `"Right"`. With None, the mouse only moves.
            position: Where to click, in pixels of the native screen. By default, where it is.
            duration: The seconds of game time for which it is held. It is one frame at least.

        Raises:
            Error: There is no such button, or the position is not two numbers.
        """
        place = None
        if position is not None:
            if not isinstance(position, tuple | list | np.ndarray) or len(position) != 2:
                raise Error(f"The mouse's position must be (x, y), not {position!r}.")
            place = check_number("x", position[0]), check_number("y", position[1])
        if button is None:
            self._presses.put(_Press(None, 0, place))
        else:
            self._press("Mouse" + str(button).removeprefix("Mouse"), duration, place)

    def restart(self) -> None:
        """Begin a new game by the manifest's start script, and so skip the menus."""
        self.wants_restart = True

    def stop(self) -> None:
        """End the game before its next frame."""
        self.wants_stop.set()

    def deliver(self) -> None:
        """Give the machine its inputs for one frame."""
        machine = self._machine
        while not self._presses.empty():
            button, seconds, place = self._presses.get()
            if button in machine.held and (place or button not in self._remaining):
                machine.hold(*machine.held - {button})  # it is a new press, and not a longer one
            if place:
                machine.point(*place)
            if button:
                self._remaining[button] = seconds
                machine.hold(*machine.held, button)
        if self._remaining.keys() != machine.held:
            machine.hold(*self._remaining)
        if self._remaining:
            frame = 1 / machine.frame_rate
            self._remaining = {
                name: left - frame for name, left in self._remaining.items() if left > 1.001 * frame
            }


FrameCallback = Callable[[NDArray[Any], int, str | None, GameControls], object]


class Game:
    """A game that runs in real time on a thread of its own, as in FlashRL.

    It starts at once, from its first screen. Its inputs are in the attribute `controls`.

    Args:
        name: A game, as for `make`.
        fps: The pictures to give each second. A rate above the game's own speeds it up. With None,
            every frame is given, as fast as they are taken.
        frame_callback: Called with each picture, as `f(state, frame_count, scene, controls)`. The
            program then goes on until the game is stopped. Without it, call `next_frame`.
        grayscale: Whether pictures have one channel in place of three.
        normalized: Whether pixels are floats from 0 to 1 in place of bytes.
        size: The width and height of the pictures. None is the native size.
        seed: The seed of the game's random numbers. By default it is random.

    Raises:
        Error: The game cannot be found or read, or an argument is wrong.
    """

    def __init__(
        self,
        name: GameName,
        fps: float | None = 10,
        frame_callback: FrameCallback | None = None,
        grayscale: bool = False,
        normalized: bool = False,
        *,
        size: Size | None = (84, 84),
        seed: int | None = None,
    ) -> None:
        self._fps = None if fps is None else check_number("fps", fps, minimum=0.001)
        if not (frame_callback is None or callable(frame_callback)):
            raise Error(
                f"frame_callback must be a function f(state, frame_count, scene, controls), not"
                f" {frame_callback!r}."
            )
        self._callback = frame_callback
        self._picture = size if size is None else check_size(size), grayscale
        self._normalized = normalized
        self._seeds = np.random.default_rng(
            None if seed is None else check_whole_number("seed", seed, minimum=0)
        )
        found = find_game(name)
        self._machine = found.start(seed=0)
        self._task = start_task(configure(found, {}), self._machine, None)
        self._machine.reseed(draw_game_seed(self._seeds))
        self.controls = GameControls(self._machine)
        self._frames_due = 0.0
        self._count = 0

        self._changed = threading.Condition()
        self._latest: Frame | None = None
        self._finished = False
        self._error: BaseException | None = None
        self._waiters = 0
        self._thread: threading.Thread | None = None
        # Flat out and without a callback, the game moves only when a frame is asked for.
        if fps or frame_callback:
            self._thread = threading.Thread(
                target=self._run, name="flashgym.Game", daemon=not frame_callback
            )
            self._thread.start()

    def _produce(self) -> Frame:
        """Advance the game to its next picture, and return that."""
        machine, controls = self._machine, self.controls
        if controls.wants_restart:
            controls.wants_restart = False
            self._task.begin(draw_game_seed(self._seeds))
        self._frames_due += max(1, machine.frame_rate / self._fps) if self._fps else 1
        while self._frames_due > 0.001:
            self._frames_due -= 1
            controls.deliver()
            machine.run_frame()
        pixels = machine.screen(*self._picture)
        self._count += 1
        return Frame(
            pixels / np.float32(255) if self._normalized else pixels,
            self._count - 1,
            self._task.scene(),
        )

    def _run(self) -> None:
        """Produce frames at the chosen rate until the game stops. This is the thread's main."""
        due = time.monotonic()
        try:
            while not self.controls.wants_stop.is_set():
                frame = self._produce()
                with self._changed:
                    self._latest = frame
                    self._changed.notify_all()
                if self._callback:
                    self._callback(*frame, self.controls)
                if self._fps:
                    now = time.monotonic()
                    due = (due if now - due < _MAX_LAG else now) + 1 / self._fps
                    self.controls.wants_stop.wait(due - now)
        except BaseException as error:
            self._error = error
            if self._callback and not self._waiters:
                raise  # nobody is there to be told, so let the thread print it
        finally:
            self._finish()

    def _finish(self) -> None:
        with self._changed:
            self._finished = True
            self._machine.close()
            self._changed.notify_all()

    def _wait_for(self, condition: Callable[[], object], timeout: float | None) -> None:
        """Wait until `condition` holds, time is up or the game ends.

        Raise what ended it, if any.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        self._waiters += 1
        try:
            while not (condition() or self._finished) and (left := deadline - time.monotonic()) > 0:
                self._changed.wait(min(left, 0.5))  # Windows cannot interrupt a wait
        except BaseException:
            self.controls.stop()
            raise
        finally:
            self._waiters -= 1
        if self._error:
            raise self._error

    def next_frame(self) -> Frame:
        """Wait for a picture that has not been returned yet, and return the latest.

        Raises:
            Error: The game has been stopped.
        """
        with self._changed:
            if not (self._thread or self.controls.wants_stop.is_set()):
                return self._produce()
            if self._thread:
                self._wait_for(lambda: self._latest, None)
            frame, self._latest = self._latest, None
            if frame is None or self.controls.wants_stop.is_set():
                raise Error("This game has been stopped. Start a new one to go on.")
            return frame

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the game is stopped. If the callback raised an exception, raise it here.

        Args:
            timeout: The most seconds to wait. By default there is no limit.

        Returns:
            Whether the game has stopped.
        """
        with self._changed:
            self._wait_for(lambda: not self._thread, timeout)
            return self._finished

    def stop(self) -> None:
        """End the game, and wait for its thread."""
        self.controls.stop()
        if not self._thread:
            self._finish()
        elif self._thread is not threading.current_thread():
            self.wait()
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
