"""Check that a manifest makes a working environment of its game."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from flashgym.env.game_env import GameEnv
from flashgym.env.replay.playback import Playback
from flashgym.errors import Error
from flashgym.library.games import FoundGame, GameName, find_game

SEEDS = 20
EPISODES = 5
_LONGEST_EPISODE = 5000  # steps, for a manifest that sets no limit
_COMPARED_STEPS = 150
_HOLDS = (2, 6, 15, 40)  # steps for which the other random players keep an action


@dataclass
class CheckResult:
    """The outcome of each check of a game, and statistics of random play."""

    game: str
    faults: dict[str, str | None] = field(default_factory=dict)
    """For each check, what is wrong, or None."""
    random_score: float | None = None
    random_steps: float | None = None
    frames_per_second: float | None = None

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())


class _Checker:
    """The checks of one game. Each returns a message that says what is wrong, or None."""

    def __init__(self, found: FoundGame, env: GameEnv, result: CheckResult, seconds: float) -> None:
        self._seconds, self._deadline = seconds, 0.0
        self._found, self._env, self._result = found, env, result
        self._has_earned = self._has_ended = False

    def run(self, check: Callable[[], str | None]) -> str | None:
        """Run one check under the time limit. An `Error` becomes its message."""
        self._deadline = time.process_time() + self._seconds
        try:
            return check()
        except Error as error:
            return str(error)

    def _in_time(self, steps: int) -> Iterator[int]:
        """Yield `range(steps)`, and raise `Error` once the check's time is up."""
        for step in range(steps):
            if time.process_time() > self._deadline:
                raise Error(
                    f"This check is not done after {self._seconds:g} s."
                    " Lower options.max_steps, or allow more with --seconds."
                )
            yield step

    def _random(self, seed: int, hold: int = 1) -> Iterator[Any]:
        """Yield random actions for ever, each `hold` times in a row."""
        self._env.action_space.seed(seed)
        while True:
            yield from [self._env.action_space.sample()] * hold

    def _episode(self, seed: int, actions: Iterator[Any], look: bool = False) -> float:
        """Play an episode, and return its reward. With `look`, make the observations too."""
        env, total = self._env, 0.0
        env.reset(seed=seed)
        limit = env.options.max_steps or _LONGEST_EPISODE
        for _, action in zip(self._in_time(limit), actions, strict=False):
            reward, terminated, _ = env.step(action)[1:4] if look else env.act(action)
            total += reward
            self._has_earned |= reward > 0
            self._has_ended |= terminated
            if terminated:
                break
        return total

    def _scripted(self) -> Iterator[Any]:
        """Yield the machine's cheapest actions, if any, and then the manifest's `check.play`."""
        yield from self._env.machine.cheapest_actions()
        for action, count in self._env.manifest.check.play:
            yield from itertools.repeat(action, count)

    def _screenshots(
        self, seed: int, actions: Iterator[Any], steps: int = _COMPARED_STEPS
    ) -> list[bytes]:
        """Play the start of an episode, and return a screenshot of every tenth step and its end."""
        env, pictures = self._env, []
        env.reset(seed=seed)
        for step, action in zip(self._in_time(steps), actions, strict=False):
            terminated = env.act(action)[1]
            if terminated or step % 10 == 9:
                pictures.append(env.machine.screen((84, 84)).tobytes())
            if terminated:
                break
        return pictures

    def starts(self) -> str | None:
        """Check that episodes outlast their first step, and that all states and scenarios start."""
        for seed in self._in_time(SEEDS):
            self._env.reset(seed=seed)
            if any(self._env.act(self._env.action_space.sample())[1:]):
                return f"With the seed {seed} the episode is over after one step."
        manifest = self._found.manifest
        others: list[Any] = [{"state": name} for name in manifest.states]
        for options in others + [{"scenario": name} for name in manifest.scenarios]:
            with GameEnv(self._found, **options) as other:
                other.reset(seed=0)
        return None

    def actions_matter(self) -> str | None:
        """Check that different actions give different pictures."""
        first = self._screenshots(0, self._random(0, hold=6))
        if all(self._screenshots(0, self._random(seed, hold=6)) == first for seed in (1, 2, 3)):
            return "Different actions give the same pictures. The game may not be in play."
        return None

    def earns_reward(self) -> str | None:
        """Check that random or scripted play earns a reward, and measure random play."""
        scores, steps, started = [], [], time.perf_counter()
        for seed in range(EPISODES):
            scores.append(self._episode(seed, self._random(seed), look=True))
            steps.append(self._env.steps or 0)
        frames, result = sum(steps) * self._env.options.frameskip, self._result
        result.frames_per_second = frames / (time.perf_counter() - started)
        result.random_score, result.random_steps = statistics.mean(scores), statistics.mean(steps)
        self._episode(0, self._scripted())
        for seed, hold in enumerate(_HOLDS):
            if not self._has_earned:
                self._episode(seed, self._random(seed, hold))
        return (
            None
            if self._has_earned
            else "No play earned a reward. If random play cannot, give check.play."
        )

    def ends(self) -> str | None:
        """Check that an end condition is reached, or without any that there is a step limit."""
        if not self._env.manifest.end:
            limit = self._env.options.max_steps
            return None if limit else "There is neither an [end] nor options.max_steps."
        for seed, hold in enumerate(_HOLDS):
            if not self._has_ended:
                self._episode(seed, self._random(seed, hold))
        return None if self._has_ended else "No condition under [end] ever held."

    def seeds_vary(self) -> str | None:
        """Check that seeds give different episodes, unless the game is declared free of chance."""
        if not self._env.manifest.check.chance:
            return None
        # Chance may come into a game only later than random play gets.
        players: list[tuple[Callable[[], Iterator[Any]], int]] = [
            (lambda: self._random(0, hold=6), _COMPARED_STEPS),
            (self._scripted, _LONGEST_EPISODE),
        ]
        for player, steps in players:
            first = self._screenshots(0, player(), steps)
            if any(self._screenshots(seed, player(), steps) != first for seed in (1, 2, 3)):
                return None
        return "All seeds give one game. Move the seed step earlier, or set check.chance = false."

    def replays(self) -> str | None:
        """Check that a replay ends on the same picture as the episode that it recorded."""
        last_picture = self._screenshots(7, self._random(7, hold=3))[-1]
        with self._found.start(seed=0) as machine:
            Playback(self._env.replay(), machine).finish()
            if machine.screen((84, 84)).tobytes() != last_picture:
                return "A replay ends with another picture."
        return None


def check_game(game: GameName, seconds: float = 300) -> CheckResult:
    """Run every check on a game. `seconds` is the processor time that each check may take."""
    found = find_game(game)
    result = CheckResult(found.name)
    with GameEnv(found, record=True, sticky=0) as env:
        env.action_space.seed(0)
        checker = _Checker(found, env, result, seconds)
        checks: list[Callable[[], str | None]] = [
            checker.starts,
            checker.actions_matter,
            checker.earns_reward,
            checker.ends,
            checker.seeds_vary,
            checker.replays,
        ]
        for check in checks:
            result.faults[check.__name__] = checker.run(check)
            if result.faults["starts"]:
                break
    return result
