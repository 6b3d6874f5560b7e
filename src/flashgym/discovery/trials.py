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
    pass


def difference(first: Pixels, second: Pixels) -> float:
    """The share of the screen that differs."""
    return float((np.abs(first.astype(np.int16) - second).max(axis=2) > _NOTICEABLE).mean())


class Trials:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.deadline = float("inf")
        """In processor time, so that a busy computer finds out as much as an idle one."""
        self._player = ScriptPlayer.plain(machine)

    def frames(self, seconds: float) -> int:
        return max(2, round(seconds * min(max(self.machine.frame_rate, 12), 60)))

    def wait(self, seconds: float) -> Step:
        return Step(wait=self.frames(seconds))

    def has(self, buttons: Sequence[str]) -> bool:
        return all(button in self.machine.buttons for button in buttons)

    def check_time(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfTime

    def look(self) -> Pixels:
        return self.machine.screen(_VIEW)

    def play(self, *script: Step) -> Pixels:
        for _ in self._player.frames(script):
            self.machine.run_frame()
            self.check_time()
        return self.look()

    def attempt(self, start: Snapshot, *script: Step) -> Pixels | None:
        """None if it crashes the game."""
        self.machine.restore(start)
        try:
            return self.play(*script)
        except GameCrash:
            return None
