"""Reward terms. Each looks at the variables after a frame, and remembers what it needs to."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any

from flashgym.task.expression import Expression, Values
from flashgym.task.manifest import Manifest, Reward


class Term(ABC):
    """The base class of reward terms. `memory` is what a term keeps between frames."""

    every_frame = False
    """Whether it pays even if no variable has changed."""

    def __init__(self, reward: Reward, manifest: Manifest) -> None:
        self.reward = reward
        self._of = [manifest.expression(text) for text in reward.of]
        self._when: Expression | None = manifest.expression(reward.when) if reward.when else None
        self._measured = set().union(*(each.names for each in self._of))
        self.names = self._measured | (self._when.names if self._when else set())
        self.changes = set().union(*(each.changes for each in [*self._of, self._when] if each))
        self.memory: Any = None

    def begin(self, values: Values) -> None:
        """Take the values at the start of an episode as the baseline, without rewarding them."""
        self.memory = None
        self._raw_reward([each(values) for each in self._of])

    def pay(self, values: Values, absent: Collection[str]) -> float:
        """Return the weighted reward for these values. `absent` names the unreadable variables."""
        # A score that vanishes at the end of a game has not fallen to its default.
        if absent and not self._measured.isdisjoint(absent):
            return 0.0
        earned = self._raw_reward([each(values) for each in self._of])
        if not earned or (self._when and not self._when(values)):
            return 0.0
        falls = earned < 0 and self.reward.fall_weight is not None
        return earned * (self.reward.fall_weight or 0.0 if falls else self.reward.weight)

    @abstractmethod
    def _raw_reward(self, measured: list[Any]) -> float:
        """Return the unweighted reward for the values of the term's formulas, updating `memory`."""


class Change(Term):
    """A term that rewards the change in a value since it was last scored."""

    def _raw_reward(self, measured: list[Any]) -> float:
        previous, self.memory = self.memory, measured[0]
        return 0.0 if previous is None else float(self.memory - previous)


class Best(Term):
    """A term that rewards each rise of a value above its highest so far."""

    def _raw_reward(self, measured: list[Any]) -> float:
        best = measured[0] if self.memory is None else self.memory
        self.memory = max(best, measured[0])
        return float(self.memory - best)


class Visit(Term):
    """A term that rewards 1 for each combination of values that is new in the episode."""

    def _raw_reward(self, measured: list[Any]) -> float:
        if self.memory is None:
            self.memory = set()
        before = len(self.memory)
        self.memory.add(tuple(measured))
        return len(self.memory) - before


class Bits(Term):
    """A term that rewards 1 for each bit that is set for the first time in the episode."""

    def _raw_reward(self, measured: list[Any]) -> float:
        seen = self.memory or [0] * len(measured)
        # Negative numbers count as the 32-bit words that they are in a game.
        words = [int(each) if each >= 0 else int(each) & 0xFFFFFFFF for each in measured]
        self.memory = [old | new for old, new in zip(seen, words, strict=True)]
        return sum((new & ~old).bit_count() for old, new in zip(seen, words, strict=True))


class Constant(Term):
    """A term that rewards 1, or its formula's value, for every frame or step."""

    every_frame = True

    def _raw_reward(self, measured: list[Any]) -> float:
        return float(measured[0]) if measured else 1.0


_KINDS: dict[str, type[Term]] = {
    "change": Change,
    "best": Best,
    "visit": Visit,
    "bits": Bits,
    "step": Constant,
    "frame": Constant,
}


def make_term(reward: Reward, manifest: Manifest) -> Term:
    return _KINDS[reward.kind](reward, manifest)
