"""Games that a person plays in the browser. This code runs in a worker process."""

import contextlib
import io
import secrets
from pathlib import Path
from typing import Any

from PIL import Image

from flashgym._util.folders import write_atomically
from flashgym.contest.level import LevelEnv
from flashgym.contest.rules import Contest
from flashgym.display.keyboard import Keyboard
from flashgym.display.video import save_video
from flashgym.env.game_env import GameEnv, make
from flashgym.env.replay.format import Replay
from flashgym.env.replay.playback import Playback
from flashgym.env.replay.states import start_game_of
from flashgym.errors import Error, GameCrash, VariableError
from flashgym.machine import Pixels, Point
from flashgym.task.actions import Controls

_LARGEST_PICTURE = 1280, 960
_THUMBNAIL = 320, 240
_THUMBNAIL_STEPS = 12


def _encoded(pixels: Pixels, kind: str, largest: tuple[int, int], **options: Any) -> bytes:
    """Return a picture as an image file of the format `kind`, shrunk to fit `largest`."""
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail(largest)
    image.save(file, kind, **options)
    return file.getvalue()


def draw_thumbnail(job: tuple[str, Path]) -> None:
    """Save a game's thumbnail after a few random steps, given its id and the file's path."""
    if job[1].exists():
        return
    with make(job[0]) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(_THUMBNAIL_STEPS):
            picture = env.machine.screen()
            if env.act(env.action_space.sample())[1]:
                break
    write_atomically(job[1], _encoded(picture, "PNG", _THUMBNAIL))


class PlaySession:
    """The base class of games played in the browser. Its `do_*` methods are the page's commands."""

    env: GameEnv
    """The environment, which must record a replay and take one frame a step."""
    is_limited = False

    def _reset_state(self) -> None:
        """Reset the keyboard, the reward and the ending, for a new episode."""
        self._keyboard, self.reward, self.ending = Keyboard(self.env.machine.buttons), 0.0, ""
        self.has_failed = False

    def _control(self, controls: Controls) -> tuple[float, bool, bool]:
        return self.env.control([controls])

    def play(self, keys: list[str], pointer: Point | None, frames: int) -> tuple[bytes, float]:
        """Play `frames` frames with this input. Return an image file and the frame rate."""
        controls, machine = Controls(self._keyboard.buttons(*keys), pointer), self.env.machine
        try:
            for _ in range(frames):
                if not self.ending:
                    reward, _, truncated = self._control(controls)
                    self.reward += reward
                    timed_out = "out of time" if truncated and self.is_limited else ""
                    self.ending = self.env.task.ended_by or timed_out
            picture = machine.screen()
        except (GameCrash, VariableError) as fault:
            self.ending, self.has_failed = str(fault), True
            return b"", 10
        if (
            picture.shape[1] <= _THUMBNAIL[0]
        ):  # it is shown enlarged, where JPEG artefacts would show
            return _encoded(picture, "PNG", _LARGEST_PICTURE, compress_level=1), machine.frame_rate
        return _encoded(picture, "JPEG", _LARGEST_PICTURE, quality=88), machine.frame_rate

    def status(self) -> dict[str, Any]:
        """Return what the page shows beside the picture."""
        machine = self.env.machine
        return {
            "size": machine.size,
            "reward": self.reward,
            "ending": self.ending,
            "frames": self.env.steps,
        }

    def command(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Call the method `do_<name>`, and return its answer for the page."""
        if not callable(method := getattr(self, f"do_{name}", None)):
            raise Error(f"There is no command {name!r}.")
        result: dict[str, Any] = method(arguments) or {}
        return result

    def close(self) -> None:
        self.env.close()


class ContestSession(PlaySession):
    """A play session in which a person plays each test level of a contest once."""

    is_limited = True

    def __init__(self, contest: Contest) -> None:
        self._contest, self._levels = contest, contest.levels()
        self.scores: dict[str, float] = {}
        self._best: tuple[float, Replay] | None = None
        self._open(0)

    def _open(self, index: int) -> None:
        self._index = index
        self._level = LevelEnv(self._contest, self._levels[index], secrets.randbits(62), True, True)
        self._level.begin(0)
        self.env = self._level.env
        self._reset_state()

    def _control(self, controls: Controls) -> tuple[float, bool, bool]:
        return self._level.control([controls])

    def status(self) -> dict[str, Any]:
        """Record the level's score if it has just ended, and return the page's status."""
        name = self._levels[self._index].name
        # A level that the game's failure ended has no score, and is played again.
        if self.ending and not self.has_failed and name not in self.scores:
            self.scores[name] = self.reward
            if not self._best or self.reward > self._best[0]:
                self._best = self.reward, self.env.replay()
        keys = sorted(
            set().union(*(choice for group in self.env.actions.groups for choice in group))
        )
        left = len(self._levels) - len(self.scores)
        return super().status() | {"level": name, "scores": self.scores, "left": left, "keys": keys}

    def do_next(self, _: dict[str, Any]) -> None:
        """Go on to the first level without a score, if the current one has ended."""
        if self.status()["left"] and self.ending:
            self.env.close()
            self._open(len(self.scores))

    def results(self) -> dict[str, float]:
        """Return each level's score. Raise `Error` if any level is still unplayed."""
        if self.status()["left"]:
            raise Error("Play every level first.")
        return self.scores

    def save_best_video(self, video: Path) -> None:
        """Save the best episode as a video, with its replay beside it."""
        assert self._best
        replay = self._best[1]
        replay.save(video.with_suffix(".replay"))
        game = next(each.game for each in self._levels if self.scores[each.name] == self._best[0])
        with start_game_of(replay, game) as machine, contextlib.suppress(StopIteration):
            pictures = (
                machine.screen() for _ in Playback(replay, machine).frames() if machine.frames % 2
            )
            save_video(pictures, machine.frame_rate / 2, video)
