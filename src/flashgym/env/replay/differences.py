"""How the task that a replay was recorded with differs from the one that it is named after."""

import contextlib
from collections.abc import Iterator
from typing import Any

from flashgym.env.options import configure
from flashgym.env.replay.format import Replay
from flashgym.errors import Error
from flashgym.library.games import FoundGame, GameName, find_game, find_task
from flashgym.machine import Machine
from flashgym.task.actions import ActionMap
from flashgym.task.manifest import Actions, Manifest

# The parts of a manifest that affect the reward. The observation options do not.
_COMPARED: Any = {
    "options": {"frameskip", "sticky", "max_steps", "score_each", "idle_frames", "sound_chip"},
    **dict.fromkeys(("flash", "voxel", "variables", "start", "prompts", "actions"), True),
    **dict.fromkeys(("rewards", "end", "lua"), True),
}
_LONGEST_SHOWN = 40


def _show(value: Any) -> str:
    match value:
        case None:
            return "none"
        case float():
            return f"{value:.15g}"
        case [only]:
            return _show(only)
    return repr(value)


def _compare(key: str, recorded: Any, named: Any) -> Iterator[str]:
    """Yield a phrase for each value below `key` that differs between two dumped manifests."""
    if isinstance(recorded, dict) and isinstance(named, dict):
        for name in named | recorded:
            yield from _compare(f"{key}.{name}".lstrip("."), recorded.get(name), named.get(name))
    elif recorded != named:
        if max(len(_show(recorded)), len(_show(named))) <= _LONGEST_SHOWN:
            yield f"{key} is {_show(recorded)}, not {_show(named)}"
        elif recorded is None or named is None:
            yield f"{key} is {'missing' if recorded is None else 'added'}"
        else:
            yield f"{key} is different"


def _impossible_moves(replay: Replay, machine: Machine) -> Iterator[str]:
    """Yield a phrase for each thing in the replay that an agent could not have done."""
    manifest = replay.manifest
    if replay.after:
        yield "it starts at the end of another replay"
    if (limit := manifest.options.max_steps) and replay.steps > limit:
        yield f"it goes on beyond the limit of {limit:,} steps"
    groups = ActionMap(manifest.actions or Actions(**machine.default_actions), machine).groups
    pressed = machine.canonical_buttons(name for _, names, _ in replay.inputs for name in names)
    if others := pressed.difference(*(choice for group in groups for choice in group)):
        yield f"it presses {', '.join(sorted(others))}, which no action does"
    if replay.calls:
        names = sorted({f"{call.name}()" for call in replay.calls})
        yield f"it calls the machine's {', '.join(names)} between steps"


def _find_named(replay: Replay, game: GameName | None) -> FoundGame | None:
    """Return the task with the replay's id, or else `game` if it is the replay's task; or None."""
    with contextlib.suppress(Error):
        if replay.manifest.id and (found := find_task(replay.name)):
            return found
    found = None if game is None else find_game(game)
    return found if found and (found.folder or replay.manifest.id == found.manifest.id) else None


def list_differences(replay: Replay, machine: Machine, game: GameName | None) -> list[str]:
    """Say, in a phrase each, how a replay departs from its task as that is known here.

    The task is the one with the replay's id, or else `game`. `machine` plays the replay's file.
    """
    if not (found := _find_named(replay, game)):
        return ["its manifest is not known here", *_impossible_moves(replay, machine)]
    named: Manifest = configure(found, {})
    recorded, expected = (each.model_dump(include=_COMPARED) for each in (replay.manifest, named))
    differences = list(_compare("", recorded, expected))
    if named.has_file:
        with found.start(seed=0) as own:
            if own.sha256 != replay.sha256:
                differences.insert(0, "it is of another file")
    return [*differences, *_impossible_moves(replay, machine)]
