"""RLlib's PPO, with environment runners across a cluster.

It trains the same network as the PPO on one machine, so its runs are resumed and evaluated alike.
"""

import contextlib
import dataclasses
import logging
import tempfile
import uuid
import warnings
from collections.abc import Iterator
from typing import Any
from unittest import mock

import gymnasium
import numpy as np
import torch
from gymnasium import spaces

from flashgym.agents.agent import Agent, EnvSpaces
from flashgym.agents.algorithms import networks
from flashgym.agents.algorithms.actor_critic import LARGEST_REWARD, ActorCritic, stacked_space
from flashgym.agents.algorithms.reward_scale import RewardScale
from flashgym.agents.episodes import Episode, open_collector, training_seeds
from flashgym.agents.reporting.visits import Visits
from flashgym.agents.settings import PpoSettings
from flashgym.agents.training.config import RunConfig
from flashgym.agents.training.run import Run
from flashgym.agents.training.trainer import EpisodeSource
from flashgym.cluster import connection
from flashgym.cluster.games import PackagedGame
from flashgym.errors import Error, needs_extra

with needs_extra("ray", "Training on a cluster"):
    from ray import cloudpickle
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core import DEFAULT_MODULE_ID, Columns
    from ray.rllib.core.distribution.torch.torch_distribution import TorchMultiCategorical
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule

_SAMPLING_SECONDS = 600


@dataclasses.dataclass
class ClusterEpisodes:
    """The `EpisodeSource` of a cluster: the steps, episodes and visits of all its runners."""

    visits: Visits
    steps: int = 0
    progress: float = 0.0
    finished: list[Episode] = dataclasses.field(default_factory=list)


def _as_choices(space: spaces.Space[Any]) -> spaces.Space[Any]:
    """Convert a MultiBinary space to MultiDiscrete, since RLlib has no distribution for it."""
    is_binary = isinstance(space, spaces.MultiBinary)
    return spaces.MultiDiscrete(np.full(space.shape or (), 2)) if is_binary else space


class RunnerEnv(gymnasium.Env[Any, Any]):
    """An `EpisodeCollector` of one environment, as the Gymnasium environment that RLlib takes."""

    def __init__(self, given: Any) -> None:
        config, interface = given["config"], given["interface"]
        settings = config.algo_settings.model_copy(update={"envs": 1})
        self.observation_space = stacked_space(interface, settings.frame_stack)
        self.action_space = _as_choices(interface.actions)
        # A runner that is started again must not play its seeds again.
        seeds = training_seeds(config.seed, uuid.uuid4().int)
        self._stack = contextlib.ExitStack()
        self._collector = self._stack.enter_context(
            open_collector(
                cloudpickle.loads(given["game"]).open(),
                {"state": config.after},
                settings,
                seeds,
                workers=0,
            )
        )
        self._scale = RewardScale(settings)
        self._scale.load(given["scale"])
        self._common_scale: float | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if self._collector.ages.any():
            self._collector.restart(np.ones(1, bool))
        return {name: part[0] for name, part in self._collector.observations.items()}, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._collector.step(np.asarray(action)[None])
        self._scale.observe(step)
        reward = step.rewards.item() / (self._common_scale or self._scale.value)
        reward = min(max(reward, -LARGEST_REWARD), LARGEST_REWARD)
        seen = {name: part[0] for name, part in step.observations.items()}
        return seen, reward, step.terminated.item(), step.truncated.item(), {}

    def take_results(self) -> tuple[int, list[Episode], Any, Any]:
        """Return the new steps, the new episodes, the reward statistics and the new visits.

        New means since the last call.
        """
        collector = self._collector
        done, collector.steps, collector.finished = (collector.steps, collector.finished), 0, []
        visits = collector.visits.save()
        collector.visits.counts.clear()
        return *done, self._scale.save(), visits

    def set_reward_scale(self, value: float) -> None:
        """Set the reward scale that all runners share.

        The network cannot tell environments apart, so scales of their own would be noise.
        """
        self._common_scale = value

    def close(self) -> None:
        self._stack.close()


class PolicyModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """The `ActorCritic` agent's network, as an RLlib module."""

    def setup(self) -> None:
        given: Any = self.model_config
        config: RunConfig = given["config"]
        interface: EnvSpaces = given["interface"]
        agent = config.make_agent(interface, "cpu")
        assert isinstance(agent, ActorCritic)
        self.policy, self._actions = agent.policy, interface.actions
        if isinstance(choices := _as_choices(self._actions), spaces.MultiDiscrete):
            self.action_dist_cls = TorchMultiCategorical.get_partial_dist_cls(
                input_lens=choices.nvec.tolist()
            )

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        features = self.policy.features_extractor(batch[Columns.OBS])
        inputs = self.policy.action_net(features)
        if isinstance(self._actions, spaces.Box):
            inputs = torch.cat([inputs, self.policy.log_std.expand_as(inputs)], dim=1)
        elif isinstance(self._actions, spaces.MultiBinary):
            inputs = torch.stack([torch.zeros_like(inputs), inputs], dim=2).flatten(1)
        return {Columns.ACTION_DIST_INPUTS: inputs}

    def _forward_train(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        self.latest = batch[Columns.OBS]
        # RLlib pads each episode with a step, whose advantage is arbitrary, and standardizes with
        # those counted in. With short episodes they would drown the real ones.
        advantages = batch[Columns.ADVANTAGES]
        if len(real := advantages[batch[Columns.LOSS_MASK]]) > 1:
            batch[Columns.ADVANTAGES] = (advantages - real.mean()) / (real.std() + 1e-8)
        return self._forward(batch)

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        if embeddings is None:
            embeddings = self.policy.features_extractor(batch[Columns.OBS])
        return self.policy.value_net(embeddings).squeeze(1)


def _configure(run: Run, agent: ActorCritic, runners: int) -> Any:
    """Return RLlib's `PPOConfig` for a run."""
    config, settings = run.config, run.config.algo_settings
    assert isinstance(settings, PpoSettings)
    shared = {"config": config, "interface": agent.interface}
    each = max(settings.envs // runners, 1)
    size = settings.rollout * each * runners
    # Pickled by hand, the game's files stay in the store for runners that are started again.
    package = cloudpickle.dumps(PackagedGame.of(run.find_game()))  # type: ignore[no-untyped-call]
    ppo: Any = PPOConfig()
    return (
        ppo.environment(
            RunnerEnv,
            env_config=shared | {"game": package, "scale": agent.scale.save()},
            observation_space=stacked_space(agent.interface, settings.frame_stack),
            action_space=_as_choices(agent.interface.actions),
            disable_env_checking=True,
        )
        .env_runners(
            num_env_runners=runners,
            num_envs_per_env_runner=each,
            rollout_fragment_length=settings.rollout,
            sample_timeout_s=_SAMPLING_SECONDS,
        )
        .learners(num_gpus_per_learner=int(agent.policy.device.type == "cuda"))
        .fault_tolerance(restart_failed_env_runners=True)
        .rl_module(rl_module_spec=RLModuleSpec(PolicyModule, model_config=shared))
        .training(
            gamma=settings.discount,
            lambda_=settings.gae_lambda,
            lr=settings.learning_rate,
            train_batch_size_per_learner=size,
            minibatch_size=min(settings.batch, size),
            num_epochs=settings.epochs,
            clip_param=settings.clip,
            entropy_coeff=settings.entropy,
            use_kl_loss=False,
            vf_loss_coeff=0.5,
            vf_clip_param=float("inf"),
            grad_clip=0.5,
        )
        .debugging(log_level="ERROR", log_sys_usage=False)
    )


def _gather(runners: Any, scale: RewardScale, source: ClusterEpisodes) -> None:
    """Collect the runners' episodes into `source`, and give them their mean reward scale."""

    def call_each(*arguments: object) -> list[Any]:
        answers = runners.foreach_env_runner(
            lambda runner: runner.env.unwrapped.call(*arguments), local_env_runner=False
        )
        return [each for some in answers for each in some]

    scales = []
    for steps, finished, saved_scale, visits in call_each("take_results"):
        source.visits.load(visits)
        source.steps += steps
        source.finished += finished
        scales.append(saved_scale)
    if scales:  # empty if every runner has just died
        scale.load({name: np.mean([each[name] for each in scales], axis=0) for name in scales[0]})
        call_each("set_reward_scale", scale.value)


def _rounds(
    algorithm: Any, agent: ActorCritic, run: Run, source: ClusterEpisodes
) -> Iterator[dict[str, float]]:
    """Run RLlib's training iterations for ever, and yield the statistics of each."""
    settings, runners = run.config.algo_settings, algorithm.env_runner_group
    assert isinstance(settings, PpoSettings)
    # The learner lives in this process. From here on its network is the agent's.
    (learner,) = (each.get() for each in algorithm.learner_group.foreach_learner(lambda it: it))
    module, tensors = learner.module[DEFAULT_MODULE_ID], agent.save()
    agent.policy, agent.policy.optimizer = module.policy, learner.get_optimizer()
    agent.load(tensors)
    networks.keep_freed_memory()
    torch.set_num_threads(networks.learning_threads(settings))
    while True:
        rate = networks.learning_rate(settings, source.progress)
        agent.policy.optimizer.param_groups[0]["lr"] = rate
        runners.sync_weights(
            from_worker_or_learner_group=algorithm.learner_group, inference_only=True
        )
        result = algorithm.train()
        if not runners.num_healthy_remote_env_runners():
            raise Error("Every runner on the cluster has died. Go on with --resume.")
        agent.policy.features_extractor.observe(getattr(module, "latest", {}))
        _gather(runners, agent.scale, source)
        learned = result.get("learners", {}).get(DEFAULT_MODULE_ID, {})
        figures = (learned.get(key, np.nan) for key in ("vf_loss", "entropy", "vf_explained_var"))
        loss, entropy, explained = map(float, figures)
        yield dict(zip(agent.statistics, (loss, -entropy, explained, rate), strict=True))


@contextlib.contextmanager
def learning_on_ray(
    run: Run, agent: Agent, address: str, runners: int | None
) -> Iterator[tuple[EpisodeSource, Iterator[dict[str, float]]]]:
    """Start PPO on a cluster, and yield the `source` and `rounds` that `Trainer.train` takes."""
    assert isinstance(agent, ActorCritic)
    with (
        connection.connected(address),
        warnings.catch_warnings(action="ignore"),
        tempfile.TemporaryDirectory() as scratch,
    ):
        logging.getLogger("ray.rllib").setLevel(logging.ERROR)
        config = _configure(run, agent, min(runners or connection.cores(), connection.cores()))
        # Otherwise each run would leave an empty folder in the user's home.
        with mock.patch("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", scratch):
            algorithm = config.build_algo()
        try:
            yield (
                (source := ClusterEpisodes(Visits(run.config.manifest))),
                _rounds(algorithm, agent, run, source),
            )
        finally:
            algorithm.stop()
