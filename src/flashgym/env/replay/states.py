"""Start states that users make from replays, and the games that replays belong to."""

import os
import re
from pathlib import Path
from typing import Protocol

from flashgym._util.folders import write_atomically
from flashgym.consoles import installed
from flashgym.env.replay.format import SUFFIX, Replay
from flashgym.env.replay.playback import Playback, check_game
from flashgym.errors import Error, suggest
from flashgym.flash.files import read_game_file
from flashgym.library import catalog, store
from flashgym.library.games import FoundGame, GameName, find_game
from flashgym.machine import Machine
from flashgym.task.manifest import Manifest


class ReplayOrRun(Protocol):
    """A replay or a run: it has the manifest that it was made with, and lacks the game's file."""

    @property
    def sha256(self) -> str: ...
    @property
    def manifest(self) -> Manifest: ...


def find_recorded_game(recorded: ReplayOrRun, name: str, game: GameName | None) -> FoundGame:
    """Return the game of a replay or a run, with its recorded manifest.

    The game's file is that of `game` if given, or else the library's or the bundled one.
    """
    file = recorded.manifest.game.file
    integration = installed.integrations().get(recorded.manifest.id or "")
    folder = Path(integration) if integration else catalog.FOLDER
    stands_for = None
    if game is not None:
        found = find_game(game)
        path, folder, stands_for = found.path, found.folder or folder, found.stands_for
    elif entry := store.by_hash(recorded.sha256, recorded.manifest.id):
        path, stands_for = entry.path, entry.stands_for
    elif not (path := folder / Path(file).name).is_file() and recorded.manifest.has_file:
        raise Error(
            f"This needs the file {file} (SHA-256 {recorded.sha256})."
            f" {catalog.how_to_get(recorded.manifest.id, file)} Or name it with --game."
        )
    return FoundGame(name, recorded.manifest, path, folder, stands_for=stands_for)


def start_game_of(replay: Replay, game: GameName | None = None) -> Machine:
    """Return a fresh machine with the replay's game, after checking the file's hash."""
    machine = find_recorded_game(replay, replay.name, game).start(seed=0)
    try:
        check_game(replay, machine)
    except Error:
        machine.close()
        raise
    return machine


def save_state(playback: Playback, name: str) -> None:
    """Make the end of a replay a start state of its game, for `make(state=name)`."""
    replay = playback.replay
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise Error(f"A state's name is up to 60 letters, digits, - and _, which {name!r} is not.")
    playback.finish()
    if playback.task.ended_by:
        raise Error(f"The game is over at step {replay.steps}. Choose an earlier step.")
    path = store.states_folder(replay.sha256) / f"{name}{SUFFIX}"
    if name in replay.manifest.states or path.exists():
        where = f"Delete {path}" if path.exists() else "Remove it from the manifest"
        raise Error(f"This game has a state {name!r} already. {where}, or choose another name.")
    replay.save(path)


def export_saves(machine: Machine, folder: Path) -> list[Path]:
    """Write a game's saves into a folder as .sol files, and return their paths."""
    if not (files := {folder / name: data for name, data in machine.saves().items()}):
        raise Error("The game has saved nothing by then.")
    for path, data in files.items():
        if path.exists() and read_game_file(path) != data:
            raise Error(f"{path} holds another save. Choose another folder.")
    for path, data in files.items():
        write_atomically(path, data)
    return sorted(files)


def find_state(state: object, machine: Machine, other_names: list[str]) -> Replay:
    """Return the replay that `state` stands for: a `Replay`, its file, or its saved name.

    `other_names` are further states to suggest if there is none.
    """
    saved = store.saved_states(machine.sha256)
    if isinstance(state, str) and state in saved:
        state = saved[state]
    if isinstance(state, os.PathLike) or (isinstance(state, str) and state.endswith(SUFFIX)):
        state = Replay.load(state)
    if not isinstance(state, Replay):
        names = [*other_names, *saved]
        raise Error(f"This game has no state {state!r}. {suggest(str(state), names)}")
    check_game(state, machine)
    return state
