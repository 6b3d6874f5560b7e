"""Find which inputs change a game, and so whether it is in play.

A menu answers keys too. What marks play is that opposite keys do different things, or that a
button changes a moving scene a little, and does so again.
"""

from dataclasses import dataclass, field

from flashgym.discovery.trials import Trials, difference
from flashgym.errors import GameCrash
from flashgym.machine import Pixels, Snapshot
from flashgym.task.manifest import Step

SIDEWAYS = [("ArrowLeft", "ArrowRight"), ("A", "D"), ("Left", "Right")]
UPRIGHT = [("ArrowUp", "ArrowDown"), ("W", "S"), ("Up", "Down")]
_TRIGGERS = ["Space", "X", "MouseLeft", "ArrowUp", "A"]
# If neither of these does anything, no key in them need be tried alone.
_CHORDS = [
    [*(pair[0] for pair in SIDEWAYS + UPRIGHT), "Space", "X", "MouseLeft"],
    [pair[1] for pair in SIDEWAYS + UPRIGHT],
]
_OTHER_KEYS = ["Space", *"ZXCQWEOPASDB", "Shift", "Control"]
_NEW_SCREEN = 0.35  # a change this large is another screen, unless the scene moves as much
_SPOTS = [(0.31, 0.43), (0.66, 0.58), (0.47, 0.72), (0.55, 0.33)]


@dataclass
class Response:
    """The inputs that a game responds to at one moment, and the confidence that it is in play."""

    in_play: float = 0  # how sure, from 0 to 1
    keys: list[str] = field(default_factory=list)
    uses_mouse: bool = False


class ControlTests:
    """Experiments that try inputs from one snapshot, and compare the screen with no input."""

    def __init__(self, trials: Trials, start: Snapshot) -> None:
        self._trials, self._start = trials, start
        self._held = trials.frames(0.3)
        trials.machine.restore(start)
        self._before = trials.look()
        self._idle = self._holding()
        self.motion = difference(self._before, self._idle[-1])
        self._limit = _NEW_SCREEN + self.motion

    def _holding(self, *buttons: str, times: int = 1) -> list[Pixels]:
        """Press buttons from the snapshot. Return the screen as each press ends, and soon after."""
        machine, pictures = self._trials.machine, []
        machine.restore(self._start)
        try:
            for _ in range(times):
                machine.hold(*(each for each in buttons if each in machine.buttons))
                pictures.append(self._trials.play(Step(wait=self._held)))
                machine.hold()
                pictures.append(self._trials.play(Step(wait=self._held // 2 + 1)))
        except GameCrash:
            return [self._before] * 2 * times
        return pictures

    def _effect(self, first: list[Pixels], second: list[Pixels]) -> float:
        """Return the largest difference between two series of pictures."""
        return max(map(difference, first, second))

    def _acts(self, pictures: list[Pixels]) -> bool:
        """Return whether pictures differ from those with no input, but not as a new screen does."""
        return 0 < self._effect(pictures, self._idle) < self._limit

    def _steering(self, pair: tuple[str, str]) -> int:
        """Return how many of two opposite keys have an effect, or 0 if they do the same."""
        if not self._trials.has(pair):
            return 0
        first, second = map(self._holding, pair)
        if not self._effect(first, second):
            return 0
        if all(self._effect(each, self._idle) for each in (first, second)):
            return 2  # however much changes: the view may follow the player
        return int(self._acts(first) or self._acts(second))

    def _acts_again(self, button: str) -> bool:
        """Return whether a button still has an effect on its third press."""
        if not (self._trials.has([button]) and self._acts(self._holding(button))):
            return False
        thrice = self._holding(button, times=3)
        self._holding(button, times=2)
        rested = self._trials.play(Step(wait=self._held))
        return (
            0 < difference(thrice[4], rested) < self._limit and difference(thrice[1], thrice[5]) > 0
        )

    def _free_spots(self) -> list[tuple[float, float]]:
        """Return the points of `_SPOTS` that are not over a button, in pixels."""
        machine, spots = self._trials.machine, []
        machine.restore(self._start)
        for across, down in _SPOTS:
            machine.point(across * machine.size[0], down * machine.size[1])
            target = machine.under_pointer()
            if machine.pointer and not (target and target.is_button):
                spots.append(machine.pointer)
        return spots

    def _mouse_matters(self) -> bool:
        """Return whether the place of a click still matters once the mouse has moved away."""
        if not self._trials.has(["MouseLeft"]) or len(spots := self._free_spots()) < 3:
            return False
        back = [Step(point=spots[2]), Step(wait=self._held // 2 + 1)]
        first, second = (
            self._trials.attempt(self._start, Step(click=spot, frames=self._held), *back)
            for spot in spots[:2]
        )
        return (
            first is not None and second is not None and 0 < difference(first, second) < self._limit
        )

    def judge(self) -> float:
        """Return the confidence that the game is in play, with as few trials as it takes."""
        moves = self.motion > 0
        try:
            if not self._responds():
                return 0.45 if self._mouse_matters() else 0
            if steers := next(filter(None, map(self._steering, SIDEWAYS)), 0):
                return 0.9 if steers == 2 else 0.7
            if any(map(self._steering, UPRIGHT)):
                return 0.6 if self.motion > 0.02 else 0.3
            if self._mouse_matters():
                return 0.55 if moves else 0.45
            if any(map(self._acts_again, _TRIGGERS)):
                return 0.6 if self.motion > 0.02 else 0.35
        except GameCrash:
            pass
        return 0

    def survey(self, in_play: float) -> Response:
        """Try the usual keys and the mouse, and return those that control the game."""
        response = Response(in_play, uses_mouse=self._mouse_matters())
        seen: list[list[Pixels]] = []
        pairs = [key for pair in (SIDEWAYS[0], UPRIGHT[0], SIDEWAYS[2], UPRIGHT[2]) for key in pair]
        for key in [*pairs, *_OTHER_KEYS, "MouseLeft"]:
            if not self._trials.has([key]):
                continue
            pictures = self._holding(key)
            is_copy = any(not self._effect(pictures, other) for other in seen)
            if (
                self._effect(pictures, self._idle)
                and not is_copy
                and (key in pairs or (self._acts(pictures) and not self._pauses(key)))
            ):
                response.keys.append(key)
                seen.append(pictures)
        # A direction may be blocked just now.
        for pair in SIDEWAYS + UPRIGHT:
            if set(pair) & set(response.keys) and pair[0] in pairs:
                response.keys += [key for key in pair if key not in response.keys]
        return response

    def _pauses(self, key: str) -> bool:
        """Return whether a key stops the game from responding to input."""
        self._holding(key)
        after = ControlTests(self._trials, self._trials.machine.snapshot())
        return self._responds() and not after._responds()

    def _responds(self) -> bool:
        """Return whether any of the keys in `_CHORDS` changes the screen."""
        return any(self._effect(self._holding(*chord), self._idle) for chord in _CHORDS)
