"""Guess which variables are a game's score, its lives and its game-over flag, from random play."""

import itertools
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from flashgym.discovery.controls import Response
from flashgym.discovery.trials import OutOfTime, Trials
from flashgym.errors import Error
from flashgym.machine import Snapshot, Value
from flashgym.task.readings import guess_number

_SCORE_WORDS = {
    "score": 5, "scores": 2, "points": 4, "pts": 4, "distance": 3, "dist": 2, "coins": 2,
    "kills": 2, "money": 2, "cash": 2, "rings": 2, "gold": 2, "metres": 2, "meters": 2,
}  # fmt: skip
_NOT_THE_SCORE = {
    "high", "hi", "best", "top", "max", "min", "last", "old", "prev", "add", "per", "mult",
    "multiplier", "bonus", "timer", "url", "id", "x", "y", "length", "width", "record", "next",
    "time", "seconds", "secs", "minutes", "frame", "frames", "fps", "under", "deaths",
}  # fmt: skip
_LIVES = {"lives", "life", "live", "health", "hp"}
_OVER = {"gameover": True, "dead": True, "died": True, "crashed": True, "lost": True, "over": True,
         "alive": False, "playing": False}  # fmt: skip
_CARRIERS = {"text", "value", "htmltext", "current", "num"}  # their owner's name says what they are
_MAX_WATCHED = 300
_EPISODES, _SECONDS = 3, 25


@dataclass(frozen=True)
class Guess:
    """A variable that may have a role, with the confidence in that and its starting value."""

    path: str
    confidence: float
    start_value: float


@dataclass(frozen=True)
class Guesses:
    """The best guess for each role, or None where no variable fits."""

    score: Guess | None = None
    lives: Guess | None = None
    game_over: Guess | None = None


def _words(path: str) -> list[str]:
    """Split the name at the end of a variable's path into lower-case words."""
    names = re.findall(r"[^.\[\]\"]+", path)
    own = names[-2:] if names[-1].lower().strip("_") in _CARRIERS else names[-1:]
    text = re.sub(r"([a-z])([A-Z])", r"\1 \2", " ".join(own)).lower()
    # Many names are run together.
    return re.findall("[a-z]+", re.sub(r"(score|lives)(?!s)", r" \1 ", text))


def _name_merit(path: str, value: Value) -> float:
    """Rate how much a variable's name suggests the score. Below 0, it suggests something else."""
    words = _words(path)
    if isinstance(value, str):  # a text field may say what it shows
        words += re.findall("[a-z]+", value.lower())[:3]
    merit = max((_SCORE_WORDS.get(word, 0) for word in words), default=0)
    is_constant = path.rpartition(".")[2].isupper() and "_" in path.rpartition(".")[2]
    is_record = re.search("best|high", path.lower())
    if is_constant or is_record or _NOT_THE_SCORE & set(words):
        return merit - 4
    return merit - ("[" in path) * merit / 3


def _ends_when(path: str) -> bool | None:
    """Return the value at which a flag with this name means game over, or None if none does."""
    name = "".join(word for word in _words(path) if word not in ("is", "b", "m", "player", "game"))
    return (
        _OVER.get(name) if "over" not in name or "game" in path.lower().rpartition(".")[2] else None
    )


class ScoreSearch:
    """A search for a game's score, lives and game-over flag, from a snapshot in play."""

    def __init__(self, trials: Trials, start: Snapshot, response: Response) -> None:
        self._trials, self._machine = trials, trials.machine
        self._start, self._response = start, response
        self._machine.restore(start)
        self._first = self._machine.variables()
        self._series: dict[str, list[list[float | None]]] = {}

    def _play_randomly(self, seed: int, seconds: float, paths: list[str]) -> None:
        """Play randomly from the start, and record `paths` four times a second of game time."""
        machine, chance = self._machine, random.Random(seed)
        machine.restore(self._start)
        watch = machine.watch(paths)
        runs: list[list[float | None]] = [[] for _ in paths]
        for path, run in zip(paths, runs, strict=True):
            self._series.setdefault(path, []).append(run)
        keys = self._response.keys + ["MouseLeft"] * self._response.uses_mouse
        for _ in range(int(seconds * 4)):
            for run, value in zip(runs, watch(), strict=True):
                run.append(guess_number(value))
            if self._response.uses_mouse:
                machine.point(*(chance.uniform(0.1, 0.9) * side for side in machine.size))
            if chance.random() < 0.7:
                machine.hold(*chance.sample(keys, min(len(keys), chance.choice([0, 1, 1, 2]))))
            machine.advance(self._trials.frames(0.25))
            self._trials.check_time()

    def _candidates(self) -> list[str]:
        """Return the paths to watch: suggestive names first, then texts and integers that rose."""
        later = self._machine.variables()
        self._first = later | self._first

        def interest(path: str) -> float:
            value = self._first[path]
            if (number := guess_number(value)) is None:
                return 0
            if isinstance(value, bool):
                return 3 * (_ends_when(path) is not None)
            rose = (guess_number(later.get(path)) or 0) > number
            named = max(_name_merit(path, value), 3 * bool(_LIVES & set(_words(path))), 0)
            return named + rose * (2 if isinstance(value, str) else 0.5 * (type(value) is int))

        ranked = sorted(((interest(path), -len(path), path) for path in self._first), reverse=True)
        return [path for merit, _, path in ranked[:_MAX_WATCHED] if merit > 0]

    def run(self) -> Guesses:
        """Play a few random episodes, as far as time allows, and return the guesses."""
        paths = None
        try:
            self._play_randomly(0, 4, [])
            paths = self._candidates()
            for seed in range(1, _EPISODES + 1):
                self._play_randomly(seed, _SECONDS, paths)
        except (OutOfTime, Error):
            if paths is None:
                self._machine.restore(self._start)
                paths = self._candidates()
        return Guesses(
            *(
                self._best(paths, merit)
                for merit in (self._as_score, self._as_lives, self._as_game_over)
            )
        )

    def _best(self, paths: list[str], merit: Callable[[str], float]) -> Guess | None:
        """Return the variable that `merit` rates highest, or None if even that is unlikely."""
        # The shortest path is the likeliest to last.
        rated = [(merit(path), -path.count("[") - path.count("."), path) for path in paths]
        confidence, _, path = max(rated, default=(0, 0, ""))
        if confidence < 0.15:
            return None
        return Guess(path, round(min(confidence, 0.95), 2), guess_number(self._first[path]) or 0)

    def _changes(self, path: str) -> tuple[int, int]:
        """Count a variable's rises, and its falls to a value above the one that it started at."""
        rises = falls = 0
        for run in self._series.get(path, []):
            known = [each for each in run if each is not None]
            for before, after in itertools.pairwise(known):
                rises += after > before
                falls += after < before and after > known[0]
        return rises, falls

    def _as_score(self, path: str) -> float:
        """Return the confidence that a variable is the score."""
        value = self._first[path]
        if isinstance(value, bool):
            return 0
        (rises, falls), name = self._changes(path), _name_merit(path, value)
        is_text = isinstance(value, str)
        if not rises:
            return name / 14 - 0.03 * is_text - 0.15 * bool(guess_number(value))
        is_shown = is_text or any(
            isinstance(self._first[other], str) and series == self._series[path]
            for other, series in self._series.items()
        )
        if name < 0 or not (name or is_shown):
            return 0
        steady = rises / (rises + 3 * falls)
        return (0.12 * name + 0.2 + 0.12 * is_shown - 0.03 * is_text) * (0.5 + 0.5 * steady)

    def _as_lives(self, path: str) -> float:
        """Return the confidence that a variable is the player's lives."""
        start = guess_number(self._first[path]) or 0
        if isinstance(self._first[path], bool) or not _LIVES & set(_words(path)) or start <= 0:
            return 0
        if "[" in path or _NOT_THE_SCORE & set(_words(path)):
            return 0  # an enemy's, most likely
        falls = any(
            each is not None and each < start for run in self._series.get(path, []) for each in run
        )
        return 0.1 + 0.2 * ("lives" in _words(path)) + 0.5 * falls

    def _as_game_over(self, path: str) -> float:
        """Return the confidence that a variable is the game-over flag."""
        ends_when = _ends_when(path)
        if self._first[path] is ends_when or not isinstance(self._first[path], bool) or "[" in path:
            return 0
        flips = sum(ends_when in run for run in self._series.get(path, []))
        return 0.05 + 0.25 * flips + 0.15 * ("over" in path.lower())
