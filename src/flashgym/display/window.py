"""A window that shows a game in real time, and reads the keyboard and the mouse."""

import os
from collections.abc import Collection

from flashgym.display.keyboard import Keyboard, Wheel
from flashgym.errors import Error, needs_extra
from flashgym.machine import Pixels, Point, Size
from flashgym.task.actions import Controls

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
with needs_extra("play", "A window"):
    import pygame

_SMALLEST_SIDE = 400  # smaller screens are enlarged
_MOUSE = {1: "MouseLeft", 2: "MouseMiddle", 3: "MouseRight"}
# The browser's name for each key that SDL names differently.
_BROWSER_NAMES = {
    **{way: f"Arrow{way}" for way in ("left", "right", "up", "down")},
    **{f"{side} {key}": name for side in ("left", "right")
       for key, name in (("shift", "Shift"), ("ctrl", "Control"), ("alt", "Alt"))},
    **{f"[{digit}]": f"Numpad{digit}" for digit in range(10)},
    "[+]": "NumpadAdd", "[-]": "NumpadSubtract", "[*]": "NumpadMultiply", "[/]": "NumpadDivide",
    "[.]": "NumpadDecimal", "enter": "NumpadEnter", "return": "Enter", "break": "Pause",
}  # fmt: skip


def _browser_name(code: int) -> str:
    key = pygame.key.name(code)
    return _BROWSER_NAMES.get(key, key.replace(" ", ""))


def key_codes(buttons: Collection[str]) -> dict[str, int]:
    """Return pygame's code of the key that presses each button in a window."""
    keyboard = Keyboard(buttons)
    codes = sorted(code for name, code in vars(pygame).items() if name.startswith("K_"))
    return {each: code for code in codes[::-1] for each in keyboard.buttons(_browser_name(code))}


def _is_for_the_window(event: pygame.Event) -> bool:
    is_reserved = event.type == pygame.KEYDOWN and event.key in (pygame.K_F4, pygame.K_F5)
    return is_reserved and not event.mod & pygame.KMOD_SHIFT


class Window:
    """A pygame window for one game. F4 and F5 set `is_closing` and `wants_restart`."""

    def __init__(self, title: str, size: Size, buttons: Collection[str]) -> None:
        zoom = max(1, _SMALLEST_SIDE // min(size))
        try:
            pygame.display.init()
            if pygame.display.get_driver() in ("offscreen", "dummy"):
                raise pygame.error("there is no display")
            self._window = pygame.Window(title, (size[0] * zoom, size[1] * zoom), resizable=True)
        except pygame.error as cause:
            raise Error(f"A window cannot be opened: {cause}. Record a replay instead.") from None
        self._size = size
        self._clock = pygame.time.Clock()
        self._keyboard, self._wheel = Keyboard(buttons), Wheel()
        self._down: set[str] = set()
        self._pointer: Point | None = None
        self.is_closing = self.wants_restart = False

    def set_title(self, title: str) -> None:
        self._window.title = title

    def show(self, picture: Pixels, frames_a_second: float) -> None:
        """Show a picture, waiting as long as it takes to keep the frame rate."""
        surface = self._window.get_surface()
        image = pygame.image.frombuffer(picture.tobytes(), self._size, "RGB")
        surface.blit(pygame.transform.scale(image, surface.get_size()), (0, 0))
        self._clock.tick(frames_a_second)
        self._window.flip()

    def read_controls(self) -> Controls:
        """Return the pointer, and the buttons that are down or were tapped since the last call."""
        tapped: set[str] = set()
        for event in pygame.event.get():
            if event.type in (pygame.WINDOWCLOSE, pygame.QUIT):
                self.is_closing = True
            elif event.type == pygame.MOUSEWHEEL:
                self._wheel.turn(event.precise_y)
            elif _is_for_the_window(event):
                self.is_closing |= event.key == pygame.K_F4
                self.wants_restart |= event.key == pygame.K_F5
            elif event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
                tapped |= self._named(event)
                self._down |= self._named(event)
            elif event.type in (pygame.KEYUP, pygame.MOUSEBUTTONUP):
                self._down -= self._named(event)
            if hasattr(event, "pos"):
                (x, y), (width, height) = event.pos, self._window.size
                self._pointer = x * self._size[0] / width, y * self._size[1] / height
        tapped |= self._keyboard.buttons(*self._wheel.keys())
        return Controls(frozenset(self._down | tapped), self._pointer)

    def _named(self, event: pygame.Event) -> frozenset[str]:
        """Return the game's buttons for a key or mouse event."""
        if not hasattr(event, "key"):
            return self._keyboard.buttons(_MOUSE.get(event.button, ""))
        return self._keyboard.buttons(_browser_name(event.key))

    def close(self) -> None:
        self._window.destroy()
