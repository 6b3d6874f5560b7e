"""The machine that plays SWF files."""

import contextlib
import functools
import hashlib
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from flashgym._util.interrupts import reraising
from flashgym.errors import Error
from flashgym.flash.browser import menu, storage
from flashgym.flash.browser.input import BUTTONS, MOUSE_BUTTONS, WHEEL_BUTTONS, InputDevices
from flashgym.flash.browser.network import follow_link
from flashgym.flash.browser.page import Page, PageSettings
from flashgym.flash.browser.startup import start_player
from flashgym.flash.build import engine_build
from flashgym.flash.compiler.linking import MethodLinker
from flashgym.flash.drawing.renderer import Renderer
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.display import DisplayObject, DisplayObjectBase
from flashgym.flash.engine.layout.player import GcArena, GcRootData, Player
from flashgym.flash.engine.layout.rust import NONE
from flashgym.flash.engine.module import SPEED_PATCHES, chosen_patches
from flashgym.flash.package import Package
from flashgym.flash.stalls import StallCauses
from flashgym.flash.variables.access import VariableAccess
from flashgym.flash.variables.heap import display_name
from flashgym.machine import (
    Absent,
    Machine,
    Pixels,
    Point,
    Size,
    Snapshot,
    Target,
    Value,
    check_number,
    check_whole_number,
)

_FIRST_DATE = 1_276_603_200_000  # noon on 15 June 2010, UTC, in ms
_DATE_SPREAD = 3_600_000


@contextlib.contextmanager
def _rolled_back(page: Page) -> Iterator[None]:
    state = page.snapshot()
    try:
        yield
    finally:
        page.restore(state)


class FlashMachine(Machine):
    """The machine for SWF files: one copy of Ruffle, with the page that it believes it is on."""

    buttons = BUTTONS
    default_actions = {
        "multi_discrete": [
            [[], "ArrowLeft", "ArrowRight"],
            [[], "ArrowUp", "ArrowDown"],
            [[], "Space"],
            [[], "MouseLeft"],
        ],
        "mouse": {"grid": [16, 12]},
    }

    def __init__(self, package: Package, settings: PageSettings, seed: int) -> None:
        super().__init__()
        movie = package.movie
        self.size, self.sha256, self.engine = movie.size, package.sha256, f"ruffle-{engine_build()}"
        # Games play alike with and without the speed patches, but their memories differ.
        patches = chosen_patches()
        build = f"{engine_build()} {[patch.name for patch in patches]}"
        self.identity = hashlib.sha256(
            f"{build} {package.sha256} {len(movie.data)} {settings}".encode()
        ).hexdigest()
        self._instance = instance = Instance(patches)
        # The instance and its host functions refer to each other, so it would otherwise linger.
        weakref.finalize(self, instance.close).atexit = False
        try:
            if SPEED_PATCHES[0] in patches:
                MethodLinker(instance, self.sha256)
            self._renderer = Renderer(instance, movie.size)
            self._page = Page(instance, package, settings)
            self._stalls = StallCauses(self._page)
            start_player(self._page)
            self._problems = self._page.problems
            self._input = InputDevices(self._page)
            self._variables = VariableAccess(
                instance, movie, functools.partial(_rolled_back, self._page)
            )
            self._frame = instance.call["frame"]
            self.reseed(seed)
        except BaseException:
            instance.close()
            raise

    @property
    def traces(self) -> list[str]:
        """The lines that the movie has traced: the latest 100,000, or 16 MB of them."""
        return self._page.traces.latest()

    @property
    def problems(self) -> list[str]:
        unopened = self._page.js.saves if self.frames else ()
        saves = (f"The game has not opened the save {each}." for each in unopened)
        return [*self._problems.seen, *saves, *self._stalls.describe()]

    def remedies(self) -> list[dict[str, Any]]:
        return self._stalls.remedies()

    def under_pointer(self) -> Target | None:
        memory = self._instance.memory
        root = memory.word(memory.word(self._player() + Player.gc_arena) + GcArena.data)
        if memory.word(root + GcRootData.hovered) == NONE:
            return None
        hovered = memory.word(root + GcRootData.hovered + DisplayObject.data)
        name, is_button = display_name(memory, hovered), self._page.js.cursor == "pointer"
        if name.startswith("instance") and memory.word(hovered + DisplayObjectBase.parent) != NONE:
            name = display_name(
                memory, memory.word(hovered + DisplayObjectBase.parent + DisplayObject.data)
            )
        return Target(hovered, name, is_button)

    def _player(self) -> int:
        self._instance.check_usable()
        return self._instance.memory.word(control.PLAYER)

    @property
    def frame_rate(self) -> float:
        rate = self._instance.memory.double(self._player() + Player.frame_rate)
        return rate if rate > 0 else control.FALLBACK_FRAME_RATE

    def reseed(self, seed: int) -> None:
        digest = hashlib.sha256(b"%d" % check_whole_number("seed", seed, minimum=0)).digest()
        memory = self._instance.memory
        # The generator is a 31-bit shift register, which must not be zero.
        memory.set_word(self._player() + Player.rng, int.from_bytes(digest[:8]) % (2**31 - 1) + 1)
        if not self.frames:
            # Some games seed their own generator from the date. Later on, the date must not jump.
            memory.set_double(
                control.DATE_AT_START, _FIRST_DATE + int.from_bytes(digest[8:16]) % _DATE_SPREAD
            )

    def run_frame(self) -> None:
        js = self._page.js
        if js.repeating:
            self._input.repeat_key(shift="Shift" in self.held)
        self._frame()
        self.frames += 1
        if js.link:
            follow_link(self._page)
        if js.tasks:
            self._page.run_tasks()
            self._instance.call["apply_pending_layout"]()
        if self._problems.to_announce:
            self._problems.announce()

    def type(self, text: str) -> None:
        for character in text.encode("utf-8", "replace").decode():
            self._input.type_character(ord(character))

    def scroll(self, lines: float) -> None:
        lines = check_number("lines", lines)
        self._ensure_pointer()
        self._input.scroll(lines)

    @property
    def menu(self) -> list[str]:
        return menu.captions(self._page)

    def choose(self, caption: str) -> None:
        menu.choose(self._page, caption)

    def load_state(self, data: bytes) -> None:
        if self.frames:
            raise Error("A save must be loaded before the game's first frame.")
        storage.load_saves(self._page, data)

    def saves(self) -> dict[str, bytes]:
        with _rolled_back(self._page):
            return storage.export_saves(self._page)

    def _ensure_pointer(self) -> Point:
        if self.pointer is None:
            self.point(self.size[0] / 2, self.size[1] / 2)
        assert self.pointer
        return self.pointer

    def _set_button(self, button: str, down: bool) -> None:
        if button in MOUSE_BUTTONS:
            self._input.mouse_button(button, down, self._ensure_pointer())
        elif button not in WHEEL_BUTTONS:
            self._input.key(button, down, shift="Shift" in self.held)
        elif down:
            self.scroll(WHEEL_BUTTONS[button])

    def _move_pointer(self) -> None:
        self._input.move(self.pointer)

    @reraising
    def _draw(self, size: Size, grayscale: bool) -> Pixels:
        picture, opened = self._renderer.picture(size, grayscale), self._page.js.menu
        return menu.draw_over(picture, opened, self.size) if opened else picture

    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        return self._variables.watch(paths)

    def explain_absence(self, path: str) -> str:
        hint = "" if self.frames else " The game has not run a frame yet: call advance() first."
        return self._variables.explain_absence(path) + hint

    def write(self, path: str, value: Value) -> None:
        self._variables.write(path, value)

    def variables(self, under: str | None = None) -> dict[str, Value]:
        return self._variables.listing(under)

    def tidy(self) -> None:
        # A picture decodes what is on the stage, and a collection puts off the next one.
        for name in ("begin_picture", "end_picture", "collect"):
            self._instance.call[name]()
        self._instance.images.latest = None  # a whole image is the quickest to restore

    def _save(self) -> Any:
        return self._page.snapshot(), dict(self._page.package.side_files.hashes)

    def check_snapshot(self, snapshot: Snapshot) -> None:
        super().check_snapshot(snapshot)
        if name := self._page.package.side_files.find_difference(snapshot.state[1]):
            raise Error(
                f"The snapshot comes from a copy of this game with another {name}."
                " Restore it into the game that made it."
            )

    def _load(self, state: Any) -> None:
        self._page.restore(state[0])

    def close(self) -> None:
        super().close()
        self._instance.close()
