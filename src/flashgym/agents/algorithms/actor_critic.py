"""Stable-Baselines3's PPO and A2C."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv

from flashgym.agents.agent import Agent, EnvSpaces, Tensors
from flashgym.agents.algorithms import networks
from flashgym.agents.algorithms.reward_scale import RewardScale
from flashgym.agents.episodes import EpisodeCollector, Observations
from flashgym.agents.settings import ActorCriticSettings, PpoSettings

LARGEST_REWARD = 10  # after scaling; unclipped, an agent's first reward would be huge


def stacked_space(interface: EnvSpaces, depth: int) -> spaces.Dict:
    """Return the observation space with `depth` frames stacked in each part."""
    return spaces.Dict(
        {name: batch_space(part, depth) for name, part in interface.observations.items()}
    )


class _Features(networks.Encoder):
    """The encoder, with the constructor that Stable-Baselines3 expects of a feature extractor."""

    def __init__(self, _: spaces.Dict, **arguments: Any) -> None:
        super().__init__(**arguments)


def _policy_options(interface: EnvSpaces, settings: ActorCriticSettings, device: str) -> Any:
    return {
        "features_extractor_class": _Features,
        "features_extractor_kwargs": dict(interface=interface, settings=settings, device=device),  # noqa: C408
        "net_arch": [],
        "normalize_images": False,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }


class CollectorVecEnv(VecEnv):
    """An `EpisodeCollector` as a Stable-Baselines3 `VecEnv`, with scaled and clipped rewards."""

    def __init__(
        self,
        collector: EpisodeCollector,
        observed: spaces.Dict,
        actions: spaces.Space[Any],
        scale: RewardScale,
    ) -> None:
        self._collector, self._scale = collector, scale
        super().__init__(collector.count, observed, actions)

    def reset(self) -> Observations:
        return self._collector.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        step = self._collector.step(self._actions)
        self._scale.observe(step)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for index in np.flatnonzero(step.truncated & ~step.terminated).tolist():
            last = {name: part[index] for name, part in step.observations.items()}
            infos[index] = {"TimeLimit.truncated": True, "terminal_observation": last}
        rewards = np.clip(step.rewards / self._scale.value, -LARGEST_REWARD, LARGEST_REWARD)
        over = step.terminated | step.truncated
        return self._collector.observations, rewards.astype(np.float32), over, infos

    def close(self) -> None:
        """Do nothing, since the collector's owner closes it."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [{"render_mode": None}[attr_name]] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def set_attr(self, *_: Any, **__: Any) -> None:
        raise AttributeError("A collector's environments cannot be reached.")

    env_method: Any = set_attr


class ActorCritic(Agent):
    """The PPO or A2C agent, depending on the type of its settings."""

    statistics = ("value_loss", "entropy_loss", "explained_variance", "learning_rate")

    def __init__(
        self, interface: EnvSpaces, seed: int, settings: ActorCriticSettings, device: str
    ) -> None:
        super().__init__(interface, seed)
        self._settings, self._device = settings, device
        self._observed = stacked_space(interface, settings.frame_stack)
        self.scale = RewardScale(settings)
        self.policy: Any = MultiInputActorCriticPolicy(
            self._observed,
            interface.actions,
            lambda _: settings.learning_rate,
            **_policy_options(interface, settings, device),
        ).to(device)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        torch.manual_seed(seed)

    def _model(self, collector: EpisodeCollector) -> PPO | A2C:
        settings = self._settings
        shared: dict[str, Any] = {
            "policy": lambda *_, **__: self.policy,
            "env": CollectorVecEnv(collector, self._observed, self.interface.actions, self.scale),
            "learning_rate": lambda _: networks.learning_rate(settings, collector.progress),
            "n_steps": settings.rollout,
            "gamma": settings.discount,
            "gae_lambda": settings.gae_lambda,
            "ent_coef": settings.entropy,
            "seed": int(self.random.integers(2**32)),
            "device": self._device,
        }
        if not isinstance(settings, PpoSettings):
            return A2C(**shared, use_rms_prop=False, normalize_advantage=True)
        # The largest batch that divides a rollout evenly.
        size = settings.rollout * collector.count
        fitting = [each for each in range(2, settings.batch + 1) if size % each == 0]
        batch = fitting[-1] if fitting else size
        return PPO(**shared, batch_size=batch, n_epochs=settings.epochs, clip_range=settings.clip)

    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        networks.keep_freed_memory()
        model, encoder = self._model(collector), self.policy.features_extractor
        model.set_logger(Logger(None, []))
        encoder.observe(collector.observations)
        all_cores = _LearningThreads(networks.learning_threads(self._settings))
        while True:
            model.learn(1, all_cores, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
            torch.set_num_threads(1)
            # Update the input statistics only now, so the rollout and the update use the same ones.
            encoder.observe(model.rollout_buffer.observations)
            yield {name: model.logger.name_to_value[f"train/{name}"] for name in self.statistics}

    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        with torch.no_grad():
            distribution = self.policy.get_distribution(
                networks.as_tensors(observations, self._device)
            )
            actions: NDArray[Any] = distribution.get_actions(greedy).cpu().numpy()
        return actions

    def save(self) -> Tensors:
        return networks.save_network(self.policy, self.policy.optimizer) | self.scale.save()

    def load(self, tensors: Tensors) -> None:
        networks.load_network(self.policy, self.policy.optimizer, tensors)
        self.scale.load(tensors)


class _LearningThreads(BaseCallback):
    """A callback that raises torch's thread count for the update after each rollout."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        self._threads = threads

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        torch.set_num_threads(self._threads)
