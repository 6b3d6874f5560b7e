"""Make a video of an episode, from its seed and its actions."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flashgym.env.game_env import GameEnv
from flashgym.env.video import save_video
from flashgym.errors import GameCrash
from flashgym.machine import Pixels

if TYPE_CHECKING:
    from flashgym.agents.run import Checkpoint, Run

_WIDTHS = 320, 480
_MOST_PICTURES = 1800
_PICTURES_A_SECOND = 7.5, 30  # a longer episode, or one with longer steps, is sped up


def film_best_episode(run: "Run", checkpoint: "Checkpoint") -> None:
    with run.make_env(record=True) as env:
        env.reset(seed=checkpoint.standing.best_episode_seed)
        film_steps(env, env.act, checkpoint.best_actions, run.folder / "best.mp4")
        env.replay().save(run.folder / "best.replay")


def film_steps(env: GameEnv, act: Callable[[Any], object], actions: Any, video: Path) -> None:
    """`act` takes a step of the environment, which is at the start of an episode."""
    width, height = env.machine.size
    scale = math.ceil(_WIDTHS[0] / width) if width < _WIDTHS[0] else min(_WIDTHS[1] / width, 1)
    size = 2 * math.ceil(width * scale / 2), 2 * math.ceil(height * scale / 2)
    stride = 1 + len(actions) // _MOST_PICTURES

    def pictures() -> Iterator[Pixels]:
        yield env.machine.screen(size)
        for left, action in zip(range(len(actions))[::-1], actions, strict=True):
            try:
                act(action)
            except GameCrash:
                return
            if left % stride == 0:
                yield env.machine.screen(size)

    slowest, fastest = _PICTURES_A_SECOND
    rate = fastest if stride > 1 else min(max(env.metadata["render_fps"], slowest), fastest)
    save_video(pictures(), rate, video)
