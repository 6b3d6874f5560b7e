"""Try inputs from a snapshot, and compare what the screen shows afterwards."""

import time
from collections.abc import Sequence

import numpy as np

from flashgym.errors import GameCrash
from flashgym.machine import Machine, Pixels, Snapshot
from flashgym.task.manifest import Step
from flashgym.task.script import ScriptPlayer

_VIEW = (96, 72)
_NOTICEABLE = 12  # of 255


class OutOfTime(Exception):
    """The exception that ends a part of the probe at its deadline."""


def difference(first: Pixels, second: Pixels) -> float:
    """Return the share of the pixels that differ noticeably between two pictures."""
    return float((np.abs(first.astype(np.int16) - second).max(axis=2) > _NOTICEABLE).mean())


class Trials:
    """A machine on which scripts of inputs are tried, under a deadline."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.deadline = float("inf")
        """The deadline, in processor time, so that a busy computer finds as much as an idle one."""
        self._player = ScriptPlayer.plain(machine)

    def frames(self, seconds: float) -> int:
        """Convert seconds to frames, at least 2, with the frame rate clamped to 12 to 60."""
        return max(2, round(seconds * min(max(self.machine.frame_rate, 12), 60)))

    def wait(self, seconds: float) -> Step:
        """Return a script step that waits for so many seconds."""
        return Step(wait=self.frames(seconds))

    def has(self, buttons: Sequence[str]) -> bool:
        """Return whether the machine has all of these buttons."""
        return all(button in self.machine.buttons for button in buttons)

    def check_time(self) -> None:
        """Raise `OutOfTime` if the deadline has passed."""
        if time.process_time() > self.deadline:
            raise OutOfTime

    def look(self) -> Pixels:
        """Return a small picture of the screen."""
        return self.machine.screen(_VIEW)

    def play(self, *script: Step) -> Pixels:
        """Play a script, and return the screen after it."""
        for _ in self._player.frames(script):
            self.machine.run_frame()
            self.check_time()
        return self.look()

    def attempt(self, start: Snapshot, *script: Step) -> Pixels | None:
        """Play a script from a snapshot. Return the screen after it, or None on a crash."""
        self.machine.restore(start)
        try:
            return self.play(*script)
        except GameCrash:
            return None
