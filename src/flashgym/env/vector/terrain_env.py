"""The vector environment that steps thousands of voxel worlds in one call."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from flashgym.env.game_env import GameEnv, Info, draw_game_seed
from flashgym.env.vector.arguments import Steps, check_snapshots, reset_seeds
from flashgym.errors import Error
from flashgym.library.machines import landscape_of
from flashgym.task.actions import check_actions
from flashgym.voxel import rules
from flashgym.voxel.worlds import Worlds


@dataclass(frozen=True)
class WorldSnapshot:
    identity: str
    heights: rules.Heights
    state: rules.States
    stack: NDArray[np.float32]
    generator: np.random.Generator


class TerrainVectorEnv(VectorEnv[Any, Any, Any]):
    """It gives what `count` copies of `env` would."""

    def __init__(self, env: GameEnv, count: int, mode: AutoresetMode, depth: int) -> None:
        self.num_envs, self._mode, manifest = count, mode, env.manifest
        self.metadata = {"render_modes": [], "autoreset_mode": mode}
        seen = env.observation_space
        self.single_observation_space = batch_space(seen, depth) if depth > 1 else seen
        self._stacks = np.zeros((count, depth, *(seen.shape or ())), np.float32)
        self.single_action_space = env.action_space
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(env.action_space, count)
        self._worlds = Worlds(landscape_of(manifest), count)
        self._identity = f"{env.machine.identity} {depth}"
        self._max_steps = env.options.max_steps or np.inf
        self._columns = {name: rules.FIELDS.index(name) for name in manifest.variables}
        self._terms = {
            name: (rules.FIELDS.index(term.of[0]), term.weight)
            for name, term in manifest.rewards.items()
        }
        self._generators: dict[int, np.random.Generator] = {}

    def _begin(self, index: int, seed: int | None) -> None:
        if seed is not None or index not in self._generators:
            self._generators[index] = seeding.np_random(seed)[0]
        self._worlds.begin(index, draw_game_seed(self._generators[index]))

    def _observe(self, new: NDArray[np.bool_], has_stepped: bool) -> NDArray[np.float32]:
        """The `new` episodes have their first observation over and over."""
        seen, stacks = self._worlds.observe(), self._stacks
        if stacks.shape[1] == 1:
            return seen
        if has_stepped:
            stacks[:, :-1], stacks[:, -1] = stacks[:, 1:], seen
        stacks[new] = seen[new, None]
        return stacks.copy()

    def _endings(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        if self.closed or len(self._generators) < self.num_envs:
            raise Error("No episodes are under way. Call reset() first, and before close().")
        states = self._worlds.states
        terminated = states[:, rules.DISTANCE] == 0
        return terminated, ~terminated & (states[:, rules.STEPS] >= self._max_steps)

    def _info(self, which: NDArray[np.bool_], paid: NDArray[np.bool_] | bool = True) -> Info:
        def columns(values: dict[str, Any]) -> Info:
            return values | {f"_{name}": which for name in values}

        states = self._worlds.states
        terms = {
            name: weight * states[:, field] * paid for name, (field, weight) in self._terms.items()
        }
        values = {name: states[:, field] * which for name, field in self._columns.items()}
        info = columns(values | {"reward_terms": columns(terms)})
        if (ended := which & (states[:, rules.DISTANCE] == 0)).any():
            info |= {
                "ended_by": np.array([None, "goal"])[ended.astype(int)],
                "_ended_by": ended,
            }
        return info

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        which = np.zeros(self.num_envs, bool)
        seeds = reset_seeds(self.num_envs, seed, options)
        super().reset(seed=seeds.get(0))  # wrappers draw on this generator
        for index, each in seeds.items():
            self._begin(index, each)
            which[index] = True
        return self._observe(which, False), self._info(which, which)

    def step(self, actions: Any) -> Steps:
        chosen = check_actions(self.single_action_space, actions, self.num_envs)
        arrived, cut_off = self._endings()
        skips = arrived | cut_off if self._mode is AutoresetMode.NEXT_STEP else arrived
        self._worlds.step(np.where(skips, rules.SKIP, chosen))
        if self._mode is AutoresetMode.NEXT_STEP:
            for index in np.flatnonzero(skips).tolist():
                self._begin(index, None)
        everyone = np.ones(self.num_envs, bool)
        (terminated, truncated), info = self._endings(), self._info(everyone, ~skips)
        rewards = sum((info["reward_terms"][name] for name in self._terms), np.zeros(self.num_envs))
        seen = self._observe(skips & (self._mode is AutoresetMode.NEXT_STEP), True)
        if self._mode is AutoresetMode.SAME_STEP and (over := terminated | truncated).any():
            last = np.full(self.num_envs, None)
            ending = {"final_obs": last, "final_info": self._info(over, over)}
            for index in np.flatnonzero(over).tolist():
                last[index] = seen[index]
                self._begin(index, None)
            info = self._info(everyone) | ending | {"_final_obs": over, "_final_info": over}
            seen = self._observe(over, False)
        return seen, rewards, terminated, truncated, info

    def snapshot(self) -> list[WorldSnapshot]:
        self._endings()
        parts = self._worlds.heights, self._worlds.states, self._stacks
        heights, states, stacks = (each.copy() for each in parts)
        return [
            WorldSnapshot(
                self._identity,
                heights[index],
                states[index],
                stacks[index],
                copy.deepcopy(generator),
            )
            for index, generator in sorted(self._generators.items())
        ]

    def restore(self, snapshots: Sequence[WorldSnapshot]) -> tuple[Any, Info]:
        """Takes what `snapshot` returned, or any list of its items: one for each environment."""
        check_snapshots(snapshots, WorldSnapshot, self.num_envs)
        if {each.identity for each in snapshots} != {self._identity}:
            raise Error("The snapshot comes from another game, or one with other settings.")
        for index, each in enumerate(snapshots):
            self._worlds.heights[index], self._worlds.states[index] = each.heights, each.state
            self._stacks[index], self._generators[index] = each.stack, copy.deepcopy(each.generator)
        everyone = np.ones(self.num_envs, bool)
        return self._observe(~everyone, False), self._info(everyone)
