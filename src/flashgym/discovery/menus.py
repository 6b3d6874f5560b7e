"""Find a way from a game's first frame into play: a best-first search over its screens."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from flashgym.discovery.controls import ControlTests
from flashgym.discovery.trials import OutOfTime, Trials, difference
from flashgym.errors import GameCrash
from flashgym.machine import Pixels, Point, Snapshot, Target
from flashgym.task.manifest import Step

SURE = 0.7
_KEYS = [["Space"], ["Enter"], ["X", "C"], ["ArrowRight"], ["ArrowUp"], ["Start"]]
_SAME_SCREEN = 0.012
_MAX_DEPTH = 24
_MAX_SNAPSHOTS = 40
_MAX_BUTTONS = 14
_HOVER_GRID = (40, 36)
_BLIND_CLICKS = [(0.5, down) for down in (0.5, 0.6, 0.7, 0.8, 0.9, 0.4, 0.55, 0.65, 0.75, 0.85)]


@dataclass
class Screen:
    """A screen that the search has reached, with the script that leads to it.

    `in_play` is the confidence, from 0 to 1, that the game is in play there.
    """

    script: list[Step]
    picture: Pixels
    snapshot: Snapshot = field(repr=False)
    in_play: float = 0


@dataclass(order=True)
class _Move:
    """An input to try on a screen, ordered by cost in the search's queue."""

    cost: float  # of the whole way: unlikely buttons and small changes cost more
    order: int
    screen: Screen = field(compare=False)
    step: Step | None = field(compare=False)  # None only waits


class MenuSearch:
    """A best-first search for the clicks, keys and waits that lead through a game's menus."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._machine = trials, trials.machine
        self._seen: list[Pixels] = []
        self._moves: list[_Move] = []
        self._order = itertools.count()
        first = Step(wait=2)
        self._machine.advance(2)
        self.best = Screen([first], trials.look(), self._machine.snapshot())

    @property
    def screens(self) -> int:
        """The number of different screens that the search has seen."""
        return len(self._seen)

    def run(self) -> Screen:
        """Search until play is found or time is up, and return the screen likeliest to be play."""
        try:
            self._arrive(self.best.script, cost=0)
            while self._moves and self.best.in_play < SURE:
                self._try(heapq.heappop(self._moves))
        except (OutOfTime, GameCrash):
            pass
        return self.best

    def _try(self, move: _Move) -> None:
        """Play a move, and visit the screen that it leads to if it has an effect."""
        screen, pause = move.screen, self._trials.wait(1.2)
        try:
            if move.step is None:
                self._wait_for_change(screen, move.cost)
                return
            # The mouse stays on the button, so what it merely lights up is left out.
            hovers = [Step(point=move.step.click)] if move.step.click else []
            brief = self._trials.wait(0.4)
            if self._trials.attempt(screen.snapshot, move.step, brief) is None:
                return
            early = self._machine.snapshot()
            later = self._trials.play(pause)
            idle = self._trials.attempt(screen.snapshot, *hovers, Step(wait=3), brief, pause)
            if idle is None or not (change := difference(later, idle)) > 0.002:
                return
            self._machine.restore(early)
            self._arrive([*screen.script, move.step, brief], move.cost + (change < 0.05), pause)
        except GameCrash:
            pass

    def _wait_for_change(self, screen: Screen, cost: float) -> None:
        """Wait for a logo, an advert or an introduction to end, and visit the next screen."""
        self._machine.restore(screen.snapshot)
        second, script, picture = self._trials.wait(1.5), list(screen.script), screen.picture
        for waited in range(10):
            picture = self._trials.play(second)
            script.append(second)
            if difference(picture, screen.picture) > 0.2 and self._is_new(picture):
                break
            if waited < 4 and difference(picture, screen.picture):  # "Get ready" may be over
                self._machine.restore(self._judge(script[:]).snapshot)
                if self.best.in_play >= SURE:
                    return
        if change := difference(picture, screen.picture):
            # However little has changed, it may be the button that a preloader shows at its end.
            self._arrive(script, cost + 1.5 * (change < 0.2), is_new=True)

    def _is_new(self, picture: Pixels) -> bool:
        return all(difference(picture, other) > _SAME_SCREEN for other in self._seen)

    def _arrive(
        self, script: list[Step], cost: float, pause: Step | None = None, is_new: bool = False
    ) -> None:
        """Judge the screen that the machine shows and, after any pause, queue what can be done."""
        judged = self._judge(script) if pause else None
        if self.best.in_play >= SURE:
            return
        if judged and pause:
            self._trials.attempt(judged.snapshot, pause)
            script = [*script, pause]
        picture = self._trials.look()
        is_blank = not np.ptp(picture, axis=(0, 1)).max() > 12
        if (
            not (is_new or is_blank or self._is_new(picture))
            or sum(not step.wait for step in script) > _MAX_DEPTH
        ):
            return
        self._seen.append(picture)
        screen = self._judge(script)
        buttons = self._buttons(screen)
        moves: list[tuple[float, Step | None]] = [(1.6 if buttons else 0.5, None)]
        moves += [(price, Step(click=place)) for price, place in buttons]
        keys = [key for key in _KEYS if self._trials.has(key)]
        moves += [
            (0.8 * bool(buttons) + 0.4 + 0.05 * index, Step(key=key))
            for index, key in enumerate(keys)
        ]
        moves += [
            (price + bool(buttons), Step(click=place)) for price, place in self._blind_clicks()
        ]
        for price, step in moves:
            heapq.heappush(self._moves, _Move(cost + price, next(self._order), screen, step))
        self._prune_moves()

    def _judge(self, script: list[Step]) -> Screen:
        """Rate whether the current screen is in play, update `best`, and return the screen."""
        screen = Screen(script, self._trials.look(), self._machine.snapshot())
        screen.in_play = ControlTests(self._trials, screen.snapshot).judge()
        if screen.in_play > self.best.in_play or not self.best.in_play:
            self.best = screen
        return screen

    def _prune_moves(self) -> None:
        """Keep only the moves of the `_MAX_SNAPSHOTS` likeliest screens: snapshots are large."""
        kept: dict[int, None] = {}
        self._moves.sort()
        for move in self._moves:
            if len(kept) < _MAX_SNAPSHOTS:
                kept[id(move.screen)] = None
        self._moves = [move for move in self._moves if id(move.screen) in kept]

    def _blind_clicks(self) -> Iterator[tuple[float, Point]]:
        """Yield the cost and position of clicks on the usual places for a button.

        They are for games that draw their own buttons and leave the cursor alone.
        """
        if self._trials.has(["MouseLeft"]):
            width, height = self._machine.size
            for index, (across, down) in enumerate(_BLIND_CLICKS):
                yield 0.45 + 0.25 * index, (round(across * width), round(down * height))

    def _buttons(self, screen: Screen) -> list[tuple[float, Point]]:
        """Return the cost and the middle of each thing that takes clicks, likeliest first."""
        if not self._trials.has(["MouseLeft"]):
            return []
        machine, (columns, rows) = self._machine, _HOVER_GRID
        machine.restore(screen.snapshot)
        patches: dict[Target, list[tuple[float, float]]] = {}
        for row in range(rows):
            self._trials.check_time()
            for column in range(columns):
                across, down = (column + 0.25 + row % 2 / 2) / columns, (row + 0.5) / rows
                machine.point(round(across * machine.size[0]), round(down * machine.size[1]))
                if target := machine.under_pointer():
                    patches.setdefault(target, []).append((across, down))
        ranked = sorted(
            _rank(target, np.array(points))
            for target, points in patches.items()
            if target.is_button or len(points) < 0.1 * columns * rows
        )
        return [
            (price + 0.12 * index, (round(across * machine.size[0]), round(down * machine.size[1])))
            for index, (price, across, down) in enumerate(ranked[:_MAX_BUTTONS])
        ]


def _rank(target: Target, points: np.ndarray) -> tuple[float, float, float]:
    """Return a button's cost, and the point of it that is nearest to its middle."""
    across, down = points[np.abs(points - points.mean(axis=0)).sum(axis=1).argmin()].tolist()
    name = target.name.lower()
    price = 0.3 + 0.2 * abs(across - 0.5) + 0.1 * down + 0.3 * (len(points) < 4)
    price += 0.8 * (not target.is_button)
    if any(word in name for word in _UNLIKELY):
        price += 3
    elif any(word in name for word in _LIKELY):
        price -= 0.4
    return price, across, down


_LIKELY = ("play", "start", "new", "begin", "skip", "next", "continue", "easy", "single", "level1")
_UNLIKELY = (
    "more", "credit", "sound", "mute", "music", "sponsor", "logo", "back", "high", "option", "help",
    "walk", "link", "quit", "edit", "facebook", "twitter", "delete", "clear", "quality", "sfx",
)  # fmt: skip
