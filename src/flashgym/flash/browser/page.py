"""The emulated web page: its JavaScript state, its queue of tasks, and the movie's traces."""

import collections
import contextlib
import io
import pickle
from dataclasses import dataclass, field

import tinytag

from flashgym.flash.browser.objects import Closure, JsState
from flashgym.flash.browser.traces import MAX_TRACED_TEXT, Traces
from flashgym.flash.engine.images import MemoryImage
from flashgym.flash.engine.instance import Instance
from flashgym.flash.engine.layout import control
from flashgym.flash.package import Package
from flashgym.flash.problems import ProblemLog

PageState = tuple[MemoryImage, bytes, Traces]
MAX_TASKS_A_FRAME = 10_000
MAX_RETRIES_A_FRAME = 20  # for one address: some games ask again as soon as a request fails


@dataclass(frozen=True)
class PageSettings:
    """How the page embeds the movie. These are the keys of a manifest's `[flash]` table."""

    url: str = "http://localhost/game.swf"
    flashvars: dict[str, str] = field(default_factory=dict)
    frame_rate: float | None = None
    player_version: int | None = None
    key_repeat: bool = False
    context_menu: bool = True
    answer_services: bool = False


class Page:
    """The emulated web page around one instance of the engine."""

    def __init__(self, instance: Instance, package: Package, settings: PageSettings) -> None:
        self.instance = instance
        self.package = package
        self.problems = ProblemLog()
        self.size = package.movie.size
        self.settings = settings
        self.js = JsState()
        self.traces = Traces()
        self._failures = collections.Counter[str]()
        self._is_retrying = False
        instance.provide(
            {
                "trace": self._trace,
                "unsupported": self.problems.add_feature,
                "measure_mp3": self._measure_mp3,
            }
        )

    @property
    def time(self) -> float:
        """The game's time in milliseconds."""
        return self.instance.memory.double(control.CLOCK)

    def pass_string(self, text: str) -> tuple[int, int]:
        """Copy a string into newly allocated engine memory, and return its address and length."""
        data = text.encode("utf-8", "replace")
        return self.instance.allocate(data), len(data)

    def run_tasks(self) -> None:
        """Run what is queued, and what that queues; a chain without end resumes next frame."""
        js, self._is_retrying = self.js, False
        self._failures.clear()
        for _ in range(MAX_TASKS_A_FRAME):
            if not js.tasks or self._is_retrying:
                return
            closure, argument = js.tasks.popleft()
            closure.references += 1
            self.instance.call["run_task"](closure.data, closure.vtable, js.add(argument))
            self.release(closure)

    def count_failure(self, url: str) -> None:
        self._failures[url] += 1
        self._is_retrying |= self._failures[url] >= MAX_RETRIES_A_FRAME

    def release(self, closure: Closure) -> None:
        """Drop one reference to a closure, and destroy it if that was the last."""
        closure.references -= 1
        if not closure.references:
            self.instance.call["__wbindgen_destroy_closure"](closure.data, closure.vtable)

    def _trace(self, address: int, length: int, is_warning: int) -> None:
        text = self.instance.memory.utf8(address, min(length, MAX_TRACED_TEXT // 2))
        self.trace("Warning: " * is_warning + text)

    def trace(self, line: str) -> None:
        self.traces = self.traces.plus(line)

    def _measure_mp3(self, address: int, length: int, duration: int) -> None:
        """Write an MP3's length in milliseconds to the address `duration`."""
        file = io.BytesIO(self.instance.memory.read(address, length))
        with contextlib.suppress(tinytag.TinyTagException):
            seconds = tinytag.TinyTag.get("sound.mp3", file, tags=False).duration
            self.instance.memory.set_double(duration, 1000 * (seconds or 0))

    def snapshot(self) -> PageState:
        return self.instance.snapshot(), pickle.dumps(self.js), self.traces

    def restore(self, state: PageState) -> None:
        memory, js, traces = state
        self.instance.restore(memory)
        self.js = pickle.loads(js)
        self.traces = traces
