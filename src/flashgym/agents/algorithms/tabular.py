"""Q-learning with a table, on a game's variables."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashgym.agents.agent import Agent, EnvSpaces, Tensors, list_actions
from flashgym.agents.episodes import EpisodeCollector, Observations
from flashgym.agents.settings import TabularSettings
from flashgym.errors import Error, suggest

Values = list[float]  # the Q-values of the actions in one state
_SURVEY_STEPS = 500


class TabularAgent(Agent):
    """The Q-learning agent whose states are the game's variables, cut into bins."""

    statistics = ("states", "epsilon")

    def __init__(self, interface: EnvSpaces, seed: int, settings: TabularSettings) -> None:
        super().__init__(interface, seed)
        if "variables" not in interface.observations:
            raise Error('q learns from variables, not pixels. Use obs="variables", or dqn.')
        names = interface.features.names
        for name in settings.variables:
            if name not in names:
                raise Error(f"There is no variable {name!r}. {suggest(name, names)}")
        self._settings = settings
        self._columns = [names.index(name) for name in settings.variables or names]
        self._actions = list_actions(interface.actions, "q")
        self.edges: Sequence[Sequence[float]] = []
        """The edges of each variable's bins. By default they are quantiles from random play."""
        self._table: defaultdict[tuple[int, ...], Values] = defaultdict(
            lambda: [settings.optimism] * len(self._actions)
        )

    def _numbers(self, observations: Observations) -> NDArray[np.float32]:
        """Return the newest values of the variables that make up the state."""
        return observations["variables"][:, -1, self._columns]

    def _values(self, observations: Observations) -> list[Values]:
        """Return the Q-table's row for each environment's state."""
        return [
            self._table[tuple(map(bisect.bisect, self.edges, row))]
            for row in self._numbers(observations).tolist()
        ]

    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        return self._actions[[each.index(max(each)) for each in self._values(observations)]]

    def _survey(self, collector: EpisodeCollector) -> None:
        """Play randomly, and set the bins' edges to quantiles of the values that were seen."""
        seen = [
            self._numbers(
                collector.step(self.random.choice(self._actions, collector.count)).observations
            )
            for _ in range(1 + _SURVEY_STEPS // collector.count)
        ]
        shares = np.arange(1, self._settings.bins) / self._settings.bins
        self.edges = [np.quantile(np.unique(each), shares).tolist() for each in np.vstack(seen).T]

    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        if not any(self.edges):  # a run may have been saved before its survey was done
            self._survey(collector)
        settings = self._settings
        histories: list[list[tuple[Values, int, float]]] = [[] for _ in range(collector.count)]
        while True:
            epsilon = float(
                np.interp(
                    collector.progress, (0, 1), (settings.first_epsilon, settings.last_epsilon)
                )
            )
            states = self._values(collector.observations)
            choices = np.where(
                self.random.random(collector.count) < epsilon,
                self.random.integers(len(self._actions), size=collector.count),
                [each.index(max(each)) for each in states],
            )
            step = collector.step(self._actions[choices])
            for history, *happened in zip(
                histories, states, choices.tolist(), step.rewards.tolist(), strict=True
            ):
                history.append(tuple(happened))  # type: ignore[arg-type]
            for index in np.flatnonzero(step.terminated | step.truncated).tolist():
                # A truncated episode would have gone on, so its last state keeps its value.
                last = [0.0] if step.terminated[index] else self._values(step.observations)[index]
                self._learn_from(histories[index], last)
            yield {"states": len(self._table), "epsilon": epsilon}

    def _learn_from(self, history: list[tuple[Values, int, float]], following: Values) -> None:
        """Update the Q-table from an episode. `following` holds its last state's Q-values."""
        # Backwards, so that a final reward reaches the choices that led to it at once.
        while history:
            values, choice, reward = history.pop()
            target = reward + self._settings.discount * max(following)
            values[choice] += self._settings.learning_rate * (target - values[choice])
            following = values

    def save(self) -> Tensors:
        return {
            "edges": np.array(self.edges),
            "states": np.array(list(self._table), np.int32).reshape(-1, len(self._columns)),
            "values": np.array(list(self._table.values())).reshape(-1, len(self._actions)),
        }

    def load(self, tensors: Tensors) -> None:
        states = tensors["states"]
        self.edges = tensors["edges"].reshape(len(self._columns), -1).tolist()
        values = tensors["values"].reshape(len(states), len(self._actions))
        self._table.update(zip(map(tuple, states.tolist()), values.tolist(), strict=True))
