"""One level, played by the Retro Contest's rules."""

import dataclasses
import hashlib
from typing import Any

import numpy as np

from flashgym.contest.rules import Contest, Level
from flashgym.env.game_env import make
from flashgym.env.options import configure
from flashgym.errors import Error
from flashgym.library.games import find_game
from flashgym.play.human import human_options
from flashgym.task.actions import Controls

FRAMESKIP, STICKINESS = 4, 0.25
FOR_PROGRESS, FOR_SPEED = 9000, 1000
FINISHED = "finished"


class LevelEnv:
    """One level of a contest, with the Retro Contest's sticky frameskip and progress reward.

    With `human`, each step is one frame, and no action sticks.
    """

    def __init__(
        self, contest: Contest, level: Level, seed: int, record: bool = False, human: bool = False
    ) -> None:
        self.level, self._seed, rules = level, seed, contest.rules
        self._most_frames = FRAMESKIP * rules.max_steps
        found = find_game(level.game)
        manifest = configure(found, {"scenario": level.scenario})
        self._progress = None
        if level.progress is not None:
            try:
                self._progress = manifest.expression(level.progress)
            except Error as cause:
                raise Error(f"The progress of {level.name}: {cause}") from None
            end = {FINISHED: f"({level.progress}) >= {level.goal}"} | manifest.end
            manifest = manifest.model_copy(update={"end": end})
        found = dataclasses.replace(found, manifest=manifest, scenario=None)
        options: dict[str, Any] = {
            "frameskip": FRAMESKIP,
            "max_steps": rules.max_steps,
            "sticky": 0,
            "obs": "pixels",
            "state": level.state,
            "record": record,
            **rules.model_dump(include={"size", "grayscale", "idle_frames"}),
        }
        if human:
            options = human_options(found, options) | {"max_steps": self._most_frames}
        self.env = make(found, **options)

    def begin(self, episode: int) -> None:
        """Start an episode, with a seed derived from its number and the level's name and seed."""
        name = f"{self._seed} {self.level.name} {episode}".encode()
        seed = int.from_bytes(hashlib.sha256(name).digest()[:8])
        self.env.reset(seed=seed)
        self._chance, self._last = np.random.default_rng([seed, 1]), Controls()
        self._first_frame, self._share = self.env.machine.frames, 0.0
        if self._progress:
            self._origin = self._progress(self.env.task.readings.values)

    def act(self, action: Any) -> tuple[float, bool, bool]:
        """Play an action, and return the reward, `terminated` and `truncated`.

        With the chance `STICKINESS`, a step's first frame repeats the last action, except in an
        episode's first step.
        """
        actions = self.env.actions
        frames = actions.spread(actions.decode(action), FRAMESKIP)
        if self.env.steps and self._chance.random() < STICKINESS:
            frames[0] = self._last
        self._last = frames[-1]
        return self.control(frames)

    def control(self, frames: list[Controls]) -> tuple[float, bool, bool]:
        """Play one step from each frame's controls, and return the same as `act`."""
        reward, terminated, truncated = self.env.control(frames)
        if self._progress and self.level.goal is not None:
            gone = self._progress(self.env.task.readings.values) - self._origin
            share = min(max(gone / (self.level.goal - self._origin), 0), 1)
            reward, self._share = FOR_PROGRESS * (share - self._share), share
            if self.env.task.ended_by == FINISHED:
                played = self.env.machine.frames - self._first_frame
                reward += FOR_SPEED * max(1 - played / self._most_frames, 0)
        return reward, terminated, truncated

    def close(self) -> None:
        self.env.close()
