"""JERK, the Retro Contest's baseline: run and jump blindly, and replay what went best."""

import itertools
from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashgym.agents.agent import Agent, EnvSpaces, Tensors
from flashgym.agents.episodes import EpisodeCollector, Observations
from flashgym.agents.settings import JerkSettings

NOTHING, FORWARD, BACK, FORWARD_JUMP, BACK_JUMP = range(5)
_USUAL_BUTTONS = {
    "forward": ("Right", "ArrowRight"),
    "back": ("Left", "ArrowLeft"),
    "jump": ("Space", "B"),
}
_MOST_SOLUTIONS = 500  # only the best few are ever replayed
Script = Generator[int, float, float]  # yields actions, is sent their rewards


def jerk_actions(settings: JerkSettings, buttons: Collection[str]) -> list[list[str]]:
    """Return the buttons of each of JERK's five actions."""
    forward, back, jump = (
        getattr(settings, role) or [next((each for each in usual if each in buttons), usual[0])]
        for role, usual in _USUAL_BUTTONS.items()
    )
    return [[], forward, back, forward + jump, back + jump]


@dataclass
class Solution:
    """A sequence of actions that JERK can replay, and the scores that it has earned."""

    actions: NDArray[np.int8]
    total: float  # the sum of its scores over all tries
    tries: int = 1

    @property
    def mean(self) -> float:
        return self.total / self.tries


class Jerk(Agent):
    """The JERK agent. It ignores observations, and in evaluation replays its best solution."""

    statistics = ("solutions", "best_mean")

    def __init__(self, interface: EnvSpaces, seed: int, settings: JerkSettings) -> None:
        super().__init__(interface, seed)
        self._settings = settings
        self._solutions: list[Solution] = []

    def _best(self) -> Solution:
        nothing = Solution(np.zeros(0, np.int8), 0.0)
        return max(self._solutions, key=lambda each: each.mean, default=nothing)

    def _move(self, plain: int, jumping: int, steps: int) -> Script:
        """Move one way for `steps` steps, jumping at random, and return the reward earned."""
        earned, in_the_air = 0.0, 0
        for _ in range(steps):
            if not in_the_air and self.random.random() < self._settings.jump_chance:
                in_the_air = self._settings.jump_steps
            earned += yield jumping if in_the_air else plain
            in_the_air = max(in_the_air - 1, 0)
        return earned

    def _explore(self) -> Script:
        """Move forward for ever, and back up after each stretch that earns nothing."""
        while True:
            if (yield from self._move(FORWARD, FORWARD_JUMP, self._settings.forward_steps)) <= 0:
                yield from self._move(BACK, BACK_JUMP, self._settings.back_steps)

    def _replay(self, solution: Solution) -> Script:
        for action in itertools.chain(solution.actions.tolist(), itertools.repeat(NOTHING)):
            _ = yield action
        raise AssertionError

    def _play(self, collector: EpisodeCollector) -> Generator[int, tuple[float, bool], None]:
        """Yield one environment's actions. Send it each reward, and whether the episode ended."""
        while True:
            replays = self.random.random() < self._settings.replay_chance + collector.progress
            solution = self._best() if replays and self._solutions else None
            script = self._replay(solution) if solution else self._explore()
            actions, rewards = [next(script)], []
            while True:
                reward, is_over = yield actions[-1]
                rewards.append(reward)
                if is_over:
                    break
                actions.append(script.send(reward))
            if solution:
                solution.total, solution.tries = solution.total + sum(rewards), solution.tries + 1
            else:
                totals = np.cumsum(rewards)
                prefix = np.array(actions[: totals.argmax() + 1], np.int8)
                self._solutions.append(Solution(prefix, float(totals.max())))
                if len(self._solutions) > _MOST_SOLUTIONS:
                    self._solutions.sort(key=lambda each: -each.mean)
                    del self._solutions[_MOST_SOLUTIONS // 2 :]

    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        players = [self._play(collector) for _ in range(collector.count)]
        actions, best = [next(player) for player in players], self._best()
        while True:
            step = collector.step(np.array(actions))
            over = step.terminated | step.truncated
            actions = [
                player.send((reward, is_over))
                for player, reward, is_over in zip(
                    players, step.rewards.tolist(), over.tolist(), strict=True
                )
            ]
            best = self._best() if over.any() else best
            yield {"solutions": len(self._solutions), "best_mean": best.mean}

    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        if not ages.all():
            self._best_actions = np.append(self._best().actions, NOTHING)
        return self._best_actions[np.minimum(ages, len(self._best_actions) - 1)]

    def save(self) -> Tensors:
        solutions = self._solutions
        return {
            "actions": np.concatenate(
                [np.zeros(0, np.int8), *(each.actions for each in solutions)]
            ),
            "lengths": np.array([len(each.actions) for each in solutions], np.int64),
            "totals": np.array([each.total for each in solutions], np.float64),
            "tries": np.array([each.tries for each in solutions], np.int64),
        }

    def load(self, tensors: Tensors) -> None:
        pieces = np.split(tensors["actions"], tensors["lengths"].cumsum())[:-1]
        self._solutions = [
            Solution(actions, total, max(tries, 1))
            for actions, total, tries in zip(
                pieces, tensors["totals"].tolist(), tensors["tries"].tolist(), strict=True
            )
        ]
