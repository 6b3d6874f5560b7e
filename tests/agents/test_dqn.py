import numpy as np
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from flashgym.agents.agent import EnvSpaces
from flashgym.agents.algorithms.dqn import Dqn, double_targets
from flashgym.agents.algorithms.replay_buffer import ReplayBuffer
from flashgym.agents.episodes import Transitions
from flashgym.agents.settings import DqnSettings

NUMBER = {"variables": spaces.Box(0, 1e9, (1,), np.float32)}


def test_the_online_network_picks_and_the_target_network_values():
    online = torch.tensor([[1.0, 5, 2], [9, 0, 0], [0, 0, 1]])
    target = torch.tensor([[70.0, 10, 30], [20, 80, 0], [5, 5, 5]])
    rewards, discounts = torch.tensor([1.0, 2, 3]), torch.tensor([0.5, 0.25, 0])
    assert double_targets(rewards, discounts, online, target).tolist() == [6, 7, 3]


def test_the_dueling_head_adds_centred_advantages_to_the_value():
    interface = EnvSpaces(NUMBER, spaces.Discrete(3))
    network = Dqn(interface, 0, DqnSettings(frame_stack=1), "cpu").network
    with torch.no_grad():
        for layer, bias in ((network.value, [10.0]), (network.advantage, [1.0, 2, 6])):
            layer.weight.zero_()
            layer.bias.copy_(torch.tensor(bias))
        assert network({"variables": torch.ones(2, 1, 1)}).tolist() == [[8, 9, 13]] * 2


@given(st.integers(1, 4), st.integers(1, 5), st.integers(30, 700), st.integers(0, 99))
def test_the_buffer_gives_back_what_whole_transitions_would(depth, lookahead, steps, seed):
    """Each frame is a number of its own, so it says which transition a sample is."""
    random, count = np.random.default_rng(seed), 3
    settings = DqnSettings(
        envs=count, frame_stack=depth, lookahead=lookahead, buffer=1000, discount=0.5
    )
    memory, frames = ReplayBuffer(NUMBER, settings), iter(range(10**6))
    stacks, episodes, known = [[next(frames)] * depth for _ in range(count)], [[], [], []], {}

    def seen(stacks):
        return {"variables": np.array(stacks, np.float32)[..., None]}

    for _ in range(steps):
        choices, rewards = random.integers(5, size=count), random.integers(9, size=count)
        terminated, truncated = random.random((2, count)) < 0.1
        after = [[*stack[1:], next(frames)] for stack in stacks]
        ages = np.array([len(each) for each in episodes])
        memory.add(
            seen(stacks), ages, choices, Transitions(seen(after), rewards, terminated, truncated)
        )
        for env in range(count):
            known[stacks[env][-1]] = stacks[env], choices[env], episodes[env], ages[env]
            episodes[env].append((rewards[env], after[env], terminated[env]))
            stacks[env] = after[env]
            if terminated[env] or truncated[env]:
                stacks[env], episodes[env] = [next(frames)] * depth, []

    batch = memory.sample(200, random)
    for index, stack in enumerate(batch.observations["variables"][..., 0].tolist()):
        true_stack, choice, episode, age = known[stack[-1]]
        ahead = episode[age : age + lookahead]
        assert (stack, batch.choices[index]) == (true_stack, choice)
        assert batch.rewards[index] == sum(0.5**k * each[0] for k, each in enumerate(ahead))
        assert batch.later["variables"][index, :, 0].tolist() == ahead[-1][1]
        assert batch.discounts[index] == (0 if ahead[-1][2] else 0.5 ** len(ahead))


def test_each_frame_is_stored_once():
    pixels = {"pixels": spaces.Box(0, 255, (84, 84, 1), np.uint8)}
    memory = ReplayBuffer(pixels, DqnSettings(envs=4, buffer=1000, frame_stack=4))
    assert memory.frames["pixels"].nbytes == 1000 * 84 * 84
