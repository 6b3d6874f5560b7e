"""The vector environment as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.wrappers.vector import DictInfoToList
from numpy.typing import NDArray

from flashgym.env.keywords import EnvOptions, with_keywords
from flashgym.env.vector.vector_env import GameVectorEnv, call_or_get
from flashgym.errors import needs_extra
from flashgym.library.games import GameName

with needs_extra("train", "A VecEnv"):
    from stable_baselines3.common.vec_env import VecEnv, VecMonitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices


class GameVecEnv(VecEnv):
    """A `GameVectorEnv` that resets in the same step, behind Stable-Baselines3's interface."""

    def __init__(self, envs: GameVectorEnv) -> None:
        self._envs = envs
        self._listed: Any = DictInfoToList(envs)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        seeds: Any = self._seeds
        observations, self.reset_infos = self._listed.reset(seed=seeds, options=self._options[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, infos = self._listed.step(self._actions)
        dones = terminated | truncated
        for index in np.flatnonzero(dones).tolist():
            info = self.reset_infos[index] = infos[index]
            infos[index] = info.pop("final_info") | {"terminal_observation": info.pop("final_obs")}
        for info, is_cut in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = is_cut
        return observations, rewards.astype(np.float32), dones, infos

    def _apply(self, indices: VecEnvIndices, function: Any, *arguments: Any) -> list[Any]:
        return self._envs.apply(function, *arguments, env_ids=list(self._get_indices(indices)))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._apply(indices, getattr, attr_name)

    def has_attr(self, attr_name: str) -> bool:
        return all(self._apply(None, hasattr, attr_name))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._apply(indices, setattr, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        return self._apply(indices, call_or_get, method_name, arguments, keywords)

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self._envs.call("render")

    def close(self) -> None:
        self._envs.close()


@with_keywords(EnvOptions)
def make_vec_env(
    game: GameName | Sequence[GameName],
    n_envs: int | None = None,
    *,
    seed: int | None = None,
    workers: int | None = None,
    **options: Unpack[EnvOptions],
) -> VecEnv:
    """Make a Stable-Baselines3 `VecEnv` that reports each episode's score and length.

    Args:
        game: A game, or a list of games, as for `make_vec`.
        n_envs: The number of environments. By default there is one for each game.
        seed: The seed of the first environment's first reset. The others get the ones after it.
        workers: The number of processes, as for `make_vec`.
        **options: The options of `make`. To stack frames, wrap the result in `VecFrameStack`.

    Raises:
        Error: As for `make_vec`.
    """
    envs = GameVectorEnv(
        game, n_envs, workers=workers, autoreset_mode="same_step", frame_stack=1, **options
    )
    adapter = GameVecEnv(envs)
    if seed is not None:
        adapter.seed(seed)
    return VecMonitor(adapter)
