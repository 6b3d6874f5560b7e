"""Make a video of an episode, from its seed and its actions."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from flashgym.display.video import save_video
from flashgym.env.game_env import GameEnv
from flashgym.errors import GameCrash
from flashgym.machine import Pixels

_WIDTHS = 320, 480
_MOST_PICTURES = 1800
_PICTURES_A_SECOND = 7.5, 30  # a longer episode, or one with longer steps, is sped up


def save_episode_video(
    env: GameEnv, act: Callable[[Any], object], actions: Any, video: Path
) -> None:
    """Play `actions`, and save a video of them.

    `env` must be at the start of the episode, and `act` takes one step of it.
    """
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
