"""Let a person play a game, in a window or over VNC."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from flashgym.env.game_env import GameEnv
from flashgym.env.options import configure
from flashgym.library.games import FoundGame, GameName, find_game


@dataclass(frozen=True)
class PlayResult:
    """An episode that a person played: its reward, its length and its replay's file, if saved."""

    reward: float
    frames: int
    replay: str | None


class VncAddress(NamedTuple):
    """The address at which a VNC server listens, and its password."""

    host: str
    port: int
    password: str | None


def human_options(game: FoundGame, options: dict[str, Any]) -> dict[str, Any]:
    """Return options of `make` for human play: one frame a step, and no sticky or timed keys."""
    actions, changed = configure(game, options).actions, options | {"frameskip": 1, "sticky": 0}
    if actions and (actions.tap or actions.press_frames):
        untimed = {"tap": False, "press_frames": None}
        changed["actions"] = actions.model_dump(exclude_unset=True) | untimed
    return changed


def _open_screen(env: GameEnv, vnc: VncAddress | None) -> Any:
    if vnc is None:
        return env.window()
    from flashgym.display.vnc import VncScreen

    return VncScreen(Path(env.name).name, env.machine.size, env.machine.buttons, *vnc)


def play(
    game: GameName, seed: int | None, record: Path | None, vnc: VncAddress | None, **options: Any
) -> Iterator[PlayResult]:
    """Let a person play, and yield each episode as it ends, until they quit."""
    found = find_game(game)
    with GameEnv(found, record=record, **human_options(found, options)) as env:
        env.reset(seed=seed)
        screen = _open_screen(env, vnc)

        def show() -> None:
            screen.show(env.machine.screen(), env.machine.frame_rate)

        with contextlib.closing(screen) if vnc else contextlib.nullcontext():
            while not screen.is_closing:
                total, is_over = 0.0, False
                show()
                while not (is_over or screen.is_closing or screen.wants_restart):
                    reward, is_over, _ = env.control([screen.read_controls()])
                    total += reward
                    screen.set_title(f"{env.name}: {total:g}" + " (F5 plays again)" * is_over)
                    show()
                saved = env.save_episode()
                yield PlayResult(total, env.steps or 0, str(saved) if saved else None)
                while not (screen.is_closing or screen.wants_restart):
                    screen.read_controls()
                    show()
                if not screen.is_closing:
                    screen.wants_restart = False
                    env.reset()
