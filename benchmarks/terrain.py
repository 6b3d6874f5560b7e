"""The voxel worlds against CartPole under random play, with resets, on one core, in turns."""

import statistics
import time

import gymnasium
import numpy as np

import flashgym  # noqa: F401

ROUNDS, BATCH = 5, 1024


def single(name: str) -> float:
    env = gymnasium.make(name)
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=50_000).tolist()
    started = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.perf_counter() - started)


def batch(name: str) -> float:
    is_ours = name.startswith("Voxel")
    envs = gymnasium.make_vec(name, BATCH, "vector_entry_point" if is_ours else "sync")
    envs.reset(seed=0)
    # Long enough for every world to be cut off and made anew twice.
    shape = 1002 if is_ours else 100, BATCH
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=shape)
    started = time.perf_counter()
    for each in actions:
        envs.step(each)
    return actions.size / (time.perf_counter() - started)


def main() -> None:
    names = ["CartPole-v1", "Voxel/Flat-v0", "Voxel/Hills-v0", "Voxel/Mountains-v0"]
    for measure in (single, batch):
        rounds = [[measure(name) for name in names] for _ in range(ROUNDS)]
        rates = [statistics.median(each) for each in zip(*rounds, strict=True)]
        for name, rate in zip(names, rates, strict=True):
            print(f"{measure.__name__:7} {name:20} {rate:12,.0f} steps/s {rate / rates[0]:6.2f}x")


if __name__ == "__main__":
    main()
