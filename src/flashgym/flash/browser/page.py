"""The page that Ruffle believes it is on: it starts the player, and runs its queued tasks."""

import collections
import contextlib
import functools
import io
import pickle
from dataclasses import dataclass, field

import tinytag

from flashgym.errors import Error, GameCrash
from flashgym.flash.browser.binding import IMPORTS
from flashgym.flash.browser.objects import Closure, JsObject, World
from flashgym.flash.engine.instance import Instance, MemoryImage
from flashgym.flash.engine.layout import control
from flashgym.flash.engine.layout.player import SwfMovie
from flashgym.flash.movie import Movie
from flashgym.flash.package import Package
from flashgym.flash.problems import Problems

PageState = tuple[MemoryImage, bytes, tuple[str, ...]]
MAX_TRACES = 100_000
MAX_TRACED_TEXT = 16 << 20
MAX_TASKS_A_FRAME = 10_000


@dataclass(frozen=True)
class PageSettings:
    url: str = "http://localhost/game.swf"
    flashvars: dict[str, str] = field(default_factory=dict)
    frame_rate: float | None = None


class Page:
    def __init__(self, instance: Instance, package: Package, settings: PageSettings) -> None:
        self.instance = instance
        self.package = package
        self.problems = Problems()
        self.size = package.movie.size
        self.settings = settings
        self.world = World()
        self.traces: collections.deque[str] = collections.deque()
        self._traced_text = 0
        instance.provide({name: functools.partial(each, self) for name, each in IMPORTS.items()})
        instance.provide(
            {
                "trace": self._trace,
                "lacks": self.problems.add_feature,
                "measure_mp3": self._measure_mp3,
            }
        )
        self._start(package.movie)

    def _start(self, movie: Movie) -> None:
        call, world = self.instance.call, self.world
        call["__wbindgen_start"]()
        builder = call["ruffleinstancebuilder_new"]()
        options = {"PreferredRenderer": "canvas", "LogLevel": "warn", "OpenUrlMode": "deny"}
        for option, value in options.items():
            call[f"ruffleinstancebuilder_set{option}"](builder, *self.pass_string(value))
        if self.settings.frame_rate:
            call["ruffleinstancebuilder_setFrameRate"](builder, 1, self.settings.frame_rate)
        built = world.take(
            call["ruffleinstancebuilder_build"](
                builder, world.add(JsObject()), world.add(JsObject())
            )
        )
        self.run_tasks()
        if not built.settled or built.rejected:
            raise GameCrash(f"The Flash player did not start: {built.value}")
        self.problems.seen.clear()  # of start-up, such as the lack of audio
        handle = built.value
        self.instance.memory.set_word(control.WEB_HANDLE, handle)
        call["rufflehandle_enable_background_tick_mode"](handle)
        call["rufflehandle_play"](handle)

        name = self.settings.url.rpartition("/")[2]
        flashvars = JsObject(dict(self.settings.flashvars))
        call["rufflehandle_load_data"](
            control.REPLY,
            handle,
            world.add(movie.data),
            world.add(flashvars),
            *self.pass_string(name),
        )
        if self.instance.memory.word(control.REPLY + 4):
            cause = world.take(self.instance.memory.word(control.REPLY))
            raise Error(f"The Flash player cannot read the movie ({cause}). Download it again.")
        call["note_constant_blocks"]()
        # Games show their own size, and some check it.
        own = self.instance.memory.word(control.MOVIE)
        self.instance.memory.set_word(own + SwfMovie.compressed_len, movie.packed_size)

    def pass_string(self, text: str) -> tuple[int, int]:
        data = text.encode("utf-8", "replace")
        return self.instance.allocate(data), len(data)

    def run_tasks(self) -> None:
        """Run what is queued, and what that queues; a chain without end resumes next frame."""
        world = self.world
        for _ in range(MAX_TASKS_A_FRAME):
            if not world.tasks:
                return
            closure, argument = world.tasks.popleft()
            closure.references += 1
            self.instance.call["run_task"](closure.data, closure.vtable, world.add(argument))
            self.release(closure)

    def release(self, closure: Closure) -> None:
        closure.references -= 1
        if not closure.references:
            self.instance.call["__wbindgen_destroy_closure"](closure.data, closure.vtable)

    def _trace(self, address: int, length: int, is_warning: int) -> None:
        text = self.instance.memory.utf8(address, min(length, MAX_TRACED_TEXT // 2))
        self.trace("Warning: " * is_warning + text)

    def trace(self, line: str) -> None:
        self.traces.append(line)
        self._traced_text += len(line)
        while len(self.traces) > MAX_TRACES or self._traced_text > MAX_TRACED_TEXT:
            self._traced_text -= len(self.traces.popleft())

    def _measure_mp3(self, address: int, length: int, duration: int) -> None:
        file = io.BytesIO(self.instance.memory.read(address, length))
        with contextlib.suppress(tinytag.TinyTagException):
            seconds = tinytag.TinyTag.get("sound.mp3", file, tags=False).duration
            self.instance.memory.set_double(duration, 1000 * (seconds or 0))

    def snapshot(self) -> PageState:
        return self.instance.snapshot(), pickle.dumps(self.world), tuple(self.traces)

    def restore(self, state: PageState) -> None:
        memory, world, traces = state
        self.instance.restore(memory)
        self.world = pickle.loads(world)
        self.traces = collections.deque(traces)
        self._traced_text = sum(map(len, traces))
