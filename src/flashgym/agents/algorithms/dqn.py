"""DQN with double Q-learning and a dueling head."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from flashgym.agents.agent import Agent, EnvSpaces, Tensors, list_actions
from flashgym.agents.algorithms import networks
from flashgym.agents.algorithms.replay_buffer import Minibatch, ReplayBuffer
from flashgym.agents.algorithms.reward_scale import RewardScale
from flashgym.agents.episodes import EpisodeCollector, Observations
from flashgym.agents.settings import DqnSettings

_TEST_EPSILON = 0.01  # a greedy agent can push against a wall for ever
_STEPS_A_ROUND = 256
_LARGEST_GRADIENT = 10


class DuelingNetwork(nn.Module):
    """A Q-network that adds a state's value to each action's advantage."""

    def __init__(self, encoder: networks.Encoder, choices: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.value = nn.Linear(encoder.features_dim, 1)
        self.advantage = nn.Linear(encoder.features_dim, choices)

    def forward(self, observations: Mapping[str, Tensor]) -> Tensor:
        features = self.encoder(observations)
        advantages: Tensor = self.advantage(features)
        values: Tensor = self.value(features)
        return values + advantages - advantages.mean(dim=1, keepdim=True)


def double_targets(rewards: Tensor, discounts: Tensor, online: Tensor, target: Tensor) -> Tensor:
    """Return the targets of double Q-learning, from both networks' values of the next state.

    The online network picks the action and the target network values it, so that errors do not add
    up.
    """
    return rewards + discounts * target.gather(1, online.argmax(1, keepdim=True)).squeeze(1)


class Dqn(Agent):
    """The DQN agent, with a replay buffer and n-step targets."""

    statistics = ("loss", "value", "epsilon", "learning_rate")

    def __init__(self, interface: EnvSpaces, seed: int, settings: DqnSettings, device: str) -> None:
        super().__init__(interface, seed)
        torch.manual_seed(seed)
        self._settings, self._device = settings, device
        self._actions = list_actions(interface.actions, "dqn")
        self._scale = RewardScale(settings)
        encoder = networks.Encoder(interface, settings, device)
        self.network = DuelingNetwork(encoder, len(self._actions)).to(device)
        self._optimizer = torch.optim.Adam(self.network.parameters(), eps=1e-5, fused=True)

    def _choose(self, observations: Observations, epsilon: float) -> NDArray[np.int_]:
        """Return an epsilon-greedy action index for each environment."""
        with torch.no_grad():
            values = self.network(networks.as_tensors(observations, self._device))
        explores = self.random.random(len(values)) < epsilon
        chance = self.random.integers(len(self._actions), size=len(values))
        return np.where(explores, chance, values.argmax(1).cpu().numpy())

    def act(
        self, observations: Observations, ages: NDArray[np.int_], greedy: bool = False
    ) -> NDArray[Any]:
        return self._actions[self._choose(observations, 0 if greedy else _TEST_EPSILON)]

    def _update(self, batch: Minibatch, target: DuelingNetwork) -> tuple[Tensor, Tensor]:
        """Take one gradient step. Return the loss and the mean Q-value."""
        now, later = (
            networks.as_tensors(each, self._device) for each in (batch.observations, batch.later)
        )
        choices, rewards, discounts = (
            torch.as_tensor(each, device=self._device)
            for each in (batch.choices, batch.rewards / self._scale.value, batch.discounts)
        )
        with torch.no_grad():
            targets = double_targets(rewards, discounts, self.network(later), target(later))
        values = self.network(now).gather(1, choices[:, None]).squeeze(1)
        loss: Any = nn.functional.smooth_l1_loss(values, targets)
        self._optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT, foreach=True)
        self._optimizer.step()
        return loss.detach(), values.detach().mean() * self._scale.value

    def learn(self, collector: EpisodeCollector) -> Iterator[dict[str, float]]:
        networks.keep_freed_memory()
        settings, target = self._settings, copy.deepcopy(self.network)
        buffer = ReplayBuffer(self.interface.observations, settings)
        # A resumed run has lost its buffer, and so warms up again.
        warm_at, updates, owed = collector.steps + settings.warmup, 0, 0.0
        loss = value = torch.zeros(())
        while True:
            rate = networks.learning_rate(settings, collector.progress)
            self._optimizer.param_groups[0]["lr"] = rate
            torch.set_num_threads(1)
            # Stepping and learning take turns, each on all the cores, in stretches that are long
            # enough to be worth the change.
            for _ in range(max(_STEPS_A_ROUND // collector.count, 1) if collector.count > 1 else 1):
                epsilon = np.interp(
                    collector.steps,
                    (0, settings.epsilon_steps),
                    (settings.first_epsilon, settings.last_epsilon),
                )
                seen, ages = collector.observations, collector.ages.copy()
                choices = self._choose(seen, epsilon)
                outcome = collector.step(self._actions[choices])
                buffer.add(seen, ages, choices, outcome)
                self._scale.observe(outcome)
                if collector.steps >= warm_at and buffer.is_ready:
                    owed += collector.count / settings.steps_an_update
            torch.set_num_threads(networks.learning_threads(settings))
            while owed >= 1:
                if updates % settings.target_interval == 0:
                    # Update the input statistics only here, so both networks share them.
                    self.network.encoder.observe(buffer.sample(255, self.random).observations)
                    target.load_state_dict(self.network.state_dict())
                loss, value = self._update(buffer.sample(settings.batch, self.random), target)
                updates, owed = updates + 1, owed - 1
            yield dict(
                zip(self.statistics, (loss.item(), value.item(), float(epsilon), rate), strict=True)
            )

    def save(self) -> Tensors:
        return networks.save_network(self.network, self._optimizer) | self._scale.save()

    def load(self, tensors: Tensors) -> None:
        networks.load_network(self.network, self._optimizer, tensors)
        self._scale.load(tensors)
