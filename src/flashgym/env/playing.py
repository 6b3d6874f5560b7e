"""Let a person play a game in a window."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from flashgym.env.game_env import GameEnv
from flashgym.env.settings import configure
from flashgym.library.games import GameName, find_game


@dataclass(frozen=True)
class Played:
    reward: float
    frames: int
    replay: str | None


def play(
    game: GameName, seed: int | None, record: Path | None, **options: object
) -> Iterator[Played]:
    """Yield each episode as it ends, until the window is closed."""
    found = find_game(game)
    # A person has every key, and the mouse if an agent has it.
    actions = configure(found, options).actions
    if actions and (actions.tap or actions.press_frames):
        untimed = {"tap": False, "press_frames": None}
        options["actions"] = actions.model_dump(exclude_unset=True) | untimed
    env = GameEnv(found, frameskip=1, sticky=0, render_mode="human", record=record, **options)
    try:
        env.reset(seed=seed)
        window = env.window()
        while not window.is_closing:
            total, is_over = 0.0, False
            while not (is_over or window.is_closing or window.wants_restart):
                reward, is_over, _ = env.control([window.read_controls()])
                total += reward
                window.set_title(f"{env.name}: {total:g}" + " (F5 plays again)" * is_over)
                env.show()
            saved = env.save_episode()
            yield Played(total, env.steps or 0, str(saved) if saved else None)
            while not (window.is_closing or window.wants_restart):
                window.read_controls()
                env.show()
            if not window.is_closing:
                window.wants_restart = False
                env.reset()
    finally:
        env.close()
