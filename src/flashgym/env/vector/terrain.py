"""A batch of voxel worlds that all step in one call, without an environment for each."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from flashgym.env.game_env import GameEnv, Info, draw_game_seed, make
from flashgym.env.vector.batch import Autoreset, EnvCall, Mask, Steps
from flashgym.errors import Error
from flashgym.library.games import FoundGame
from flashgym.library.machines import landscape_of
from flashgym.voxel import rules
from flashgym.voxel.machine import VoxelMachine
from flashgym.voxel.worlds import Worlds

# What the batch reads once, from its first environment, and applies to all worlds.
_SHARED = {"actions", "machine", "manifest", "observer", "options", "task"}

_ENDINGS = np.array([None, "", "goal"])  # of a world that is left out, under way, or at its end


@dataclass(frozen=True)
class WorldSnapshot:
    """One world of a `TerrainBatch` at one moment."""

    identity: str
    heights: rules.Heights
    state: rules.States
    stack: NDArray[np.float32]
    generator: np.random.Generator
    seed: int


def _rows(columns: Info, indices: list[int]) -> Info:
    """Return the part of a vector info that belongs to the environments with these indices."""
    return {
        name: _rows(each, indices) if isinstance(each, dict) else each[indices]
        for name, each in columns.items()
    }


class TerrainBatch(Autoreset[Mask]):
    """A `Batch` that gives what `count` separate environments of a Voxel game would."""

    snapshot_type: type = WorldSnapshot

    def __init__(
        self,
        game: FoundGame,
        options: Mapping[str, Any],
        count: int,
        mode: AutoresetMode,
        depth: int,
    ) -> None:
        self._game, self._options, self.mode = game, options, mode
        self._envs: dict[int, GameEnv] = {}  # made only for `apply`
        env = self._env(0)
        self._all_worlds = np.ones(count, bool)
        self._stacks = np.zeros((count, depth, *(env.observation_space.shape or ())), np.float32)
        self._worlds = Worlds(landscape_of(env.manifest), count)
        self._identity = f"{env.machine.identity} {depth}"
        self._max_steps = env.options.max_steps or np.inf
        self._columns = {name: rules.FIELDS.index(name) for name in env.manifest.variables}
        self._terms = {
            name: (rules.FIELDS.index(term.of[0]), term.weight)
            for name, term in env.manifest.rewards.items()
        }
        self._generators: dict[int, tuple[np.random.Generator, int]] = {}  # with their seeds
        self._sent: dict[int, int] = {}
        # The worlds that earned their rewards in the latest step, and those whose stacks lag.
        self._rewarded, self._moved, self._restarted = np.zeros((3, count), bool)

    def _env(self, index: int) -> GameEnv:
        if index not in self._envs:
            self._envs[index] = make(self._game, **self._options)
        return self._envs[index]

    def describe(self) -> tuple[Sequence[spaces.Space[Any]], dict[str, Any]]:
        return [self._env(0).action_space] * len(self._all_worlds), self._env(0).metadata

    def close(self) -> None:
        for env in self._envs.values():
            env.close()

    def _begin(self, index: int, seed: int | None) -> None:
        if seed is not None or index not in self._generators:
            self._generators[index] = seeding.np_random(seed)
        self._worlds.begin(index, draw_game_seed(self._generators[index][0]))
        self._restarted[index] = True

    def _observe(self) -> NDArray[np.float32]:
        """Return all observations, updating the stacks. A new episode's first fills its stack."""
        seen, stacks = self._worlds.observe(), self._stacks
        if stacks.shape[1] == 1:
            return seen
        if self._moved.any():
            # Most steps move all but the restarted worlds, and a slice is quicker than a mask.
            moved: Any = slice(None) if (self._moved | self._restarted).all() else self._moved
            stacks[moved, :-1], stacks[moved, -1] = stacks[moved, 1:], seen[moved]
        stacks[self._restarted] = seen[self._restarted, None]
        self._moved[:] = self._restarted[:] = False
        return stacks.copy()

    def _check_begun(self) -> None:
        if len(self._generators) < len(self._all_worlds):
            raise Error("No episodes are under way. Call reset() first.")

    def _has_arrived(self) -> Mask:
        arrived: Mask = self._worlds.states[:, rules.DISTANCE] == 0
        return arrived

    def _is_over(self) -> Mask:
        return self._has_arrived() | (self._worlds.states[:, rules.STEPS] >= self._max_steps)

    def _restart(self, which: Mask) -> None:
        for index in np.flatnonzero(which).tolist():
            self._begin(index, None)

    def _advance(self, actions: Any, which: Mask) -> None:
        self._rewarded, self._moved = which & ~self._has_arrived(), which.copy()
        self._worlds.step(np.where(self._rewarded, actions, rules.SKIP))

    def _info(self, which: Mask, paid: Mask) -> Info:
        """Return the vector info of the worlds in `which`. Those not in `paid` get rewards of 0."""

        def columns(values: dict[str, Any]) -> Info:
            return values | {f"_{name}": which for name in values}

        states = self._worlds.states
        terms = {
            name: np.where(paid, weight * states[:, field], 0.0)
            for name, (field, weight) in self._terms.items()
        }
        values = {name: states[:, field] * which for name, field in self._columns.items()}
        ended_by = _ENDINGS.take(which * (1 + self._has_arrived()))
        return columns(values | {"reward_terms": columns(terms), "ended_by": ended_by})

    def _result(self, which: Mask) -> tuple[Any, Mask, Mask, Info]:
        info, arrived = self._info(which.copy(), self._rewarded), self._has_arrived()
        rewards = sum((info["reward_terms"][name] for name in self._terms), np.zeros(len(which)))
        return rewards, arrived, self._is_over() ^ arrived, info

    def _final_info(self, which: Mask) -> Info:
        if not which.any():
            return {}
        seen, last = self._observe(), np.full(len(which), None)
        for index in np.flatnonzero(which).tolist():
            last[index] = seen[index]
        ending = {"final_obs": last, "final_info": self._info(which, which)}
        return ending | {f"_{name}": which for name in ending}

    def reset(self, seeds: dict[int, int | None]) -> tuple[Any, Info]:
        if dropped := sorted(self._sent.keys() & seeds.keys()):
            self._step_sent(dropped)  # a step may draw on the generator
        which = ~self._all_worlds
        for index, seed in seeds.items():
            self._begin(index, seed)
            which[index] = True
        return self._observe(), self._info(which, which)

    def _step(self, actions: NDArray[Any], which: Mask) -> Steps:
        self._check_begun()
        results = self.step_with_autoreset(actions, which)
        return self._observe(), *results

    def step(self, actions: NDArray[Any]) -> Steps:
        return self._step(actions, self._all_worlds)

    def send(self, actions: NDArray[Any], indices: list[int]) -> None:
        # A step is too quick to be worth another thread, so it is taken in `recv`.
        self._check_begun()
        self._sent.update(zip(indices, actions.tolist(), strict=True))

    def _step_sent(self, indices: list[int]) -> Steps:
        """Step these worlds with the actions that `send` has stored for them."""
        actions, which = np.zeros(len(self._all_worlds), int), ~self._all_worlds
        actions[indices], which[indices] = list(map(self._sent.pop, indices)), True
        return self._step(actions, which)

    def recv(self, needed: int, most: int | None) -> tuple[list[int], Steps | Exception]:
        indices = sorted(list(self._sent)[:most])
        seen, rewards, terminated, truncated, info = self._step_sent(indices)
        arrays = seen[indices], rewards[indices], terminated[indices], truncated[indices]
        return indices, (*arrays, _rows(info, indices))

    def snapshot(self) -> list[WorldSnapshot]:
        self._check_begun()
        parts = self._worlds.heights, self._worlds.states, self._stacks
        heights, states, stacks = (each.copy() for each in parts)
        return [
            WorldSnapshot(self._identity, heights[at], states[at], stacks[at], *copy.deepcopy(pair))
            for at, pair in sorted(self._generators.items())
        ]

    def restore(self, snapshots: Sequence[WorldSnapshot]) -> tuple[Any, Info]:
        if {each.identity for each in snapshots} != {self._identity}:
            raise Error("The snapshot comes from another game, or one with other settings.")
        for index, each in enumerate(snapshots):
            self._worlds.heights[index], self._worlds.states[index] = each.heights, each.state
            self._stacks[index] = each.stack
            self._generators[index] = copy.deepcopy(each.generator), each.seed
        return self._observe(), self._info(self._all_worlds.copy(), self._all_worlds)

    def apply(self, calls: Sequence[EnvCall]) -> list[Any]:
        # Each world is copied into an environment of its own for the call, and back afterwards.
        for function, arguments in calls:
            if function is setattr and arguments[0] in _SHARED:
                raise Error(
                    f"The worlds of a batch share their {arguments[0]}. To set it for each, give"
                    " workers=1 to make_vec()."
                )
        results = []
        for index, (function, arguments) in enumerate(calls):
            env = self._env(index)
            if index in self._generators:
                self._copy_into(env, index)
            results.append(function(env, *arguments))
            if env.steps is not None:
                machine = cast(VoxelMachine, env.machine)
                self._worlds.heights[index] = machine.heights
                self._worlds.states[index] = machine.state
                self._generators[index] = env.np_random, env.np_random_seed
        return results

    def _copy_into(self, env: GameEnv, index: int) -> None:
        """Put an environment into the state of one of the batch's worlds."""
        heights, state = self._worlds.heights[index], self._worlds.states[index]
        if env.steps is None:
            env.reset(seed=0)
        blank, steps = env.snapshot(), int(state[rules.STEPS])
        task = blank.task._replace(
            machine=dataclasses.replace(
                blank.task.machine, frames=steps, state=(heights, state, ())
            ),
            ended_by=None if state[rules.DISTANCE] else "goal",
        )
        terms = {name: weight * state[field] for name, (field, weight) in self._terms.items()}
        generator, seed = self._generators[index]
        env.restore(
            dataclasses.replace(
                blank, steps=steps, task=task, generator=generator, seed=seed, reward_terms=terms
            )
        )
