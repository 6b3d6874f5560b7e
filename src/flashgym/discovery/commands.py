"""The commands of `flashgym search`, which play a game and narrow down its variables."""

import contextlib
from pathlib import Path

from PIL import Image

from flashgym._util.folders import writing
from flashgym._util.schema import validate
from flashgym.discovery.search import Search
from flashgym.env.options import configure
from flashgym.env.replay.format import SUFFIX, Replay
from flashgym.env.replay.playback import Playback, start_task
from flashgym.env.replay.states import start_game_of
from flashgym.errors import Error, suggest
from flashgym.library.games import find_game
from flashgym.task.manifest import Step
from flashgym.task.script import ScriptPlayer

USAGE = {
    "wait": "wait FRAMES",
    "key": "key NAME[+NAME] [FRAMES]",
    "click": "click X Y",
    "at": "at STEP (of a replay)",
    "=": "= VALUE",
    "changed": "changed",
    "unchanged": "unchanged",
    "rose": "rose [BY]",
    "fell": "fell [BY]",
    "restart": "restart (with every variable)",
    "screenshot": "screenshot FILE.png",
    "region": "region X Y WIDTH HEIGHT",
}


class SearchCommands:
    """The interpreter of the search commands, for `source`: a game, or a replay's file."""

    def __init__(self, source: str, game: str | None, under: str | None, seed: int) -> None:
        self._playback, self._under = None, under
        if source.lower().endswith(SUFFIX):
            replay = Replay.load(source)
            self.machine = start_game_of(replay, game)
            self._playback = Playback(replay, self.machine)
        else:
            found = find_game(source)
            manifest = configure(found, {})
            self.machine = found.start(seed=0)
            start_task(manifest, self.machine, None).begin(seed)
        self._player = ScriptPlayer.plain(self.machine)
        self.search = Search(self.machine, under)

    def run(self, line: str) -> str | None:
        """Run one command, and return its output if it has any."""
        line = line.strip()
        name, _, rest = ("=", "", line[1:]) if line.startswith("=") else line.partition(" ")
        if (name := name.lower()) not in USAGE:
            raise Error(f"There is no command {name!r}. {suggest(name, USAGE)}")
        try:
            return self._run(name, rest.strip())
        except ValueError:
            raise Error(f"{line!r} should be: {USAGE[name]}") from None

    def _run(self, name: str, rest: str) -> str | None:
        words = rest.replace(",", " ").split()
        match name, words:
            case "wait", [frames]:
                self._play(wait=int(frames))
            case "key", [keys, *frames] if len(frames) < 2:
                self._play(key=keys.split("+"), frames=int(frames[0]) if frames else 2)
            case "click", [x, y]:
                self._play(click=(float(x), float(y)))
            case "at", [step]:
                self._go_to(int(step))
            case "=", [_, *_]:
                self.search.equal(parse_value(rest))
            case "changed" | "unchanged", []:
                getattr(self.search, name)()
            case "rose" | "fell", [] | [_]:
                getattr(self.search, name)(*map(float, words))
            case "restart", []:
                self.search = Search(self.machine, self._under)
            case "screenshot", [_, *_]:
                with writing(rest):
                    Image.fromarray(self.machine.screen()).save(Path(rest))
            case "region", [x, y, width, height]:
                return self.search.region(int(x), int(y), int(width), int(height))
            case _:
                raise ValueError
        return None

    def _play(self, **step: object) -> None:
        """Play one script step, given by its fields. This leaves the replay, if there is one."""
        script = [validate(Step, step, "The command")]
        self.machine.canonical_buttons(script[0].key or [])
        self._playback = None
        self._player.run(script)

    def _go_to(self, step: int) -> None:
        if not self._playback:
            raise Error("`at` needs a replay that has not been left by other input.")
        if step < self._playback.step:
            raise Error(f"The replay is at step {self._playback.step}, and only goes forwards.")
        self._playback.finish(step)


def parse_value(text: str) -> bool | float | str:
    """Parse a typed value as a flag, a number, or else a text without its quotes."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with contextlib.suppress(ValueError):
        return float(text)
    return text.strip("\"'")
