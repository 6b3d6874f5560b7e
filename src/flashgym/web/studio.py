"""Integrate a game while playing it: find its variables, and make a manifest of them."""

import base64
import dataclasses
import itertools
import re
import time
from typing import Any

import tomli_w

from flashgym._util.folders import write_atomically
from flashgym.discovery.commands import parse_value
from flashgym.discovery.search import Search
from flashgym.env.game_env import make
from flashgym.env.replay.format import SUFFIX
from flashgym.env.replay.playback import Playback
from flashgym.env.replay.states import save_state, start_game_of
from flashgym.errors import Error
from flashgym.library import catalog, store
from flashgym.library.games import FoundGame, find_game
from flashgym.library.index import MANIFEST_NAME
from flashgym.machine import ABSENT
from flashgym.play.human import human_options
from flashgym.task.manifest import FORMAT
from flashgym.task.manifest_files import parse_manifest
from flashgym.task.readings import guess_number
from flashgym.task.retro.files import variable_name
from flashgym.web.play_sessions import PlaySession

_SHOWN = 40
_TESTS = ("changed", "unchanged", "rose", "fell")


class Studio(PlaySession):
    """A play session with commands to search the game's variables and edit a draft manifest."""

    def __init__(self, game_id: str) -> None:
        self._found = find_game(game_id)
        self._draft: dict[str, Any] = self._found.manifest.model_dump(
            mode="json", exclude_unset=True, exclude_none=True
        )
        self._filter = self._fault = ""
        try:
            self._open(self._found)
        except Error as fault:  # the studio must open even so, to let the user fix the manifest
            if not self._found.manifest.game.file:
                raise
            self._fault = f"The manifest does not start the game, so it plays without. {fault}"
            self.do_first_screen({})

    def _open(self, game: FoundGame) -> None:
        env = make(game, record=True, **human_options(game, {}))
        if hasattr(self, "env"):
            self.env.close()
        self.env = env
        self.do_restart({})

    def do_first_screen(self, _: dict[str, Any]) -> None:
        """Play with no start script and no ending."""
        found = self._found
        self._open(found.with_manifest(found.manifest.bare()))

    def do_restart(self, _: dict[str, Any]) -> None:
        """Start a new episode, and a new search."""
        self.env.reset()
        self._reset_state()
        self.do_search({"test": "all"})

    def do_search(self, arguments: dict[str, Any]) -> None:
        """Apply a test or a text filter to the search. The test "all" starts it again."""
        if (test := arguments.get("test")) == "all":
            self._search = Search(self.env.machine)
        elif test == "equal":
            self._search.equal(parse_value(str(arguments.get("value", "")).strip()))
        elif test in _TESTS:
            getattr(self._search, test)()
        self._filter = str(arguments.get("filter", self._filter)).lower()
        matching = [path for path in self._search.candidates if self._filter in path.lower()]
        # Short paths are the game's own; long ones are mostly its engine's.
        matching.sort(key=lambda path: ("._" in path, path.count("."), len(path)))
        self._count, self._shown = len(matching), matching[:_SHOWN]
        self._watch = self.env.machine.watch(self._shown)

    def status(self) -> dict[str, Any]:
        values = [] if self.env.steps is None else self._watch()
        shown = [
            (path, "gone" if each is ABSENT else repr(each)[:60])
            for path, each in zip(self._shown, values, strict=False)
        ]
        return super().status() | {"count": self._count, "variables": shown}

    def _variable(self, path: str) -> str:
        """Return a path's variable name in the draft, adding the variable if need be."""
        variables = self._draft.setdefault("variables", {})
        for name, each in variables.items():
            if each.get("path") == path:
                return str(name)
        value = self.env.machine.read(path)
        stem = variable_name(re.split(r"[.\[]", path.rstrip("]\"'"))[-1].strip("_\"'") or "value")
        names = (f"{stem}{number or ''}" for number in itertools.count())
        name = next(each for each in names if each not in variables)
        is_text = isinstance(value, str) and guess_number(value) is None
        variables[name] = {"path": path} | (
            {"type": "text", "default": ""} if is_text else {"default": 0}
        )
        return name

    def do_choose(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Make a variable the reward, or its present value the end."""
        path = str(arguments.get("path"))
        name = self._variable(path)
        if arguments.get("role") == "reward":
            self._draft["rewards"] = {name: {"of": [name]}}
        else:
            self._draft["end"] = {"over": f"{name} == {self.env.machine.read(path)!r}"}
        return self.do_task({})

    def do_task(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Set the draft's reward and end formulas where they are given, and return both."""
        draft = self._draft

        def formulas() -> dict[str, str]:
            terms = draft.get("rewards", {}).items()
            is_plain = all(each.keys() == {"of"} for _, each in terms)
            reward = " + ".join(each["of"][0] if is_plain else f"[{name}]" for name, each in terms)
            return {"reward": reward, "end": " or ".join(draft.get("end", {}).values())}

        for key, before in formulas().items():
            if (text := str(arguments.get(key, before)).strip()) != before:
                table = {"reward": {"of": [text]}} if key == "reward" else {"over": text}
                draft["rewards" if key == "reward" else "end"] = table if text else {}
        fault, self._fault = self._fault, ""
        return {"task": formulas(), "error": fault} if fault else {"task": formulas()}

    def _entry(self) -> store.LibraryEntry:
        """Return the game's library entry. Raise `Error` if its manifest cannot be edited."""
        entry = store.by_id(self._found.name)
        if not entry or catalog.is_known_id(entry.id):
            raise Error("This game's manifest comes with flashgym. Download a copy to change it.")
        return entry

    def do_save_state(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Save this moment as a named state, or with no name as the draft's start."""
        replay = self.env.replay()
        if name := str(arguments.get("name", "")).strip():
            with start_game_of(replay, self._found) as machine:
                save_state(Playback(replay, machine), name)
            return {"note": f'Saved. Start from here with state="{name}".'}
        if self.ending:
            raise Error("The game is over here. Restart, and choose an earlier moment.")
        file = f"start-{replay.digest()[:12]}{SUFFIX}"
        replay.save(self._entry().folder / file)
        self._draft["start"] = {"file": file}
        return {"note": "Episodes will start here, once you save the manifest."}

    def _manifest_text(self) -> bytes:
        draft: dict[str, Any] = {"format": FORMAT} | self._draft | {"made_by": "person"}
        draft.pop("confidence", None)
        if self._found.manifest.game.file and not self._found.manifest.game.hashes:
            draft["game"] = draft["game"] | {"sha256": [self.env.machine.sha256]}
        return tomli_w.dumps(draft).encode()

    def do_save_manifest(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check that the draft starts the game, save it, and keep a backup of the old manifest."""
        entry, _ = self._entry(), self.do_task(arguments)
        text = self._manifest_text()
        manifest = parse_manifest(text, "The manifest")
        found = dataclasses.replace(self._found, manifest=manifest, folder=entry.folder)
        with make(found) as env:
            env.reset(seed=0)
        if (path := entry.manifest_path).exists():  # it may have comments, which this one lacks
            write_atomically(path.with_name(f"game-{time.time_ns()}.toml.old"), path.read_bytes())
        write_atomically(path, text)
        self._found = found
        self._open(found)
        return {"note": "The manifest is saved, and the game now plays by it."}

    def do_download(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the replay or the draft manifest as a file in base64."""
        if arguments.get("what") == "replay":
            name, data = f"play{SUFFIX}", self.env.replay().encode()
        else:
            self.do_task(arguments)
            name, data = MANIFEST_NAME, self._manifest_text()
            parse_manifest(data, "The manifest")
        return {"file": name, "data": base64.b64encode(data).decode()}
