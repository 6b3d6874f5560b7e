"""Two workers against one, the cost of a reset, and the memory of environments and snapshots.

python benchmarks/scaling.py
"""

import concurrent.futures
import itertools
import multiprocessing
import statistics
import time

import numpy as np
import psutil
from against_browser import SCENES, make_env
from common import hardware, multitask, print_markdown

import flashgym


def megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def worker_rows(num_envs: int) -> list[list[object]]:
    batches = {
        count: flashgym.make_vec(multitask(), num_envs, workers=count) for count in (0, 1, 2)
    }
    actions = np.random.default_rng(0).integers(10, size=(4000 // num_envs, num_envs))
    speeds = {count: [] for count in batches}
    for _, (count, envs) in itertools.product(range(7), batches.items()):
        envs.reset(seed=0)
        started = time.perf_counter()
        for batch in actions:
            envs.step(batch)
        speeds[count].append(4 * actions.size / (time.perf_counter() - started))
    for envs in batches.values():
        envs.close()
    none, one, two = (statistics.median(each) for each in speeds.values())
    return [[num_envs, f"{none:,.0f}", f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}"]]


def memory_for_each_further(name: str) -> float:
    envs, sizes = [], []
    for _ in range(6):
        env, choices = make_env(name)
        envs.append(env)
        for seed in range(3):
            env.reset(seed=seed)
            for key in itertools.islice(
                itertools.cycle(SCENES[name]["keys"]), SCENES[name]["steps"]
            ):
                env.step(choices.index(key))
        sizes.append(megabytes())
    return (sizes[-1] - sizes[0]) / (len(sizes) - 1)


def million_frames() -> None:
    with flashgym.make(multitask()) as env:
        env.reset(seed=0)
        steps, resets, sizes = np.zeros(250_000), [], []
        steps += 0  # touch the pages before memory is measured
        for index, action in enumerate(
            np.random.default_rng(0).integers(10, size=len(steps)).tolist()
        ):
            started = time.perf_counter()
            _, _, terminated, truncated, _ = env.step(action)
            steps[index] = time.perf_counter() - started
            if terminated or truncated:
                started = time.perf_counter()
                env.reset()
                resets.append(time.perf_counter() - started)
            if index % 50_000 == 49_999:
                sizes.append(f"{megabytes():.0f}")
    step, reset = steps.mean(), statistics.mean(resets)
    print(
        f"\nMultitask, random play: a step takes {step * 1e6:.0f} us and a reset"
        f" {reset * 1e6:.0f} us: {reset / step:.1f} steps."
    )
    print(f"Memory after each 200,000 frames, in MB: {', '.join(sizes)}\n")


def many_snapshots(name: str = "pacman", count: int = 10_000) -> None:
    env, _ = make_env(name)
    env.reset(seed=0)
    env.action_space.seed(0)
    snapshots, before, seconds = [], megabytes(), 0
    for _ in range(count):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
        started = time.perf_counter()
        snapshots.append(env.snapshot())
        seconds += time.perf_counter() - started
    size, started = megabytes() - before, time.perf_counter()
    for index in np.random.default_rng(0).integers(count, size=200):
        env.machine.restore(snapshots[index].task.machine)
    print(
        f"{name}, a snapshot after each step: {count:,} take {size:,.0f} MB, and"
        f" {seconds / count * 1e3:.1f} ms each. Restoring a random one takes"
        f" {(time.perf_counter() - started) * 5:.1f} ms.\n"
    )


def main() -> None:
    print(f"Multitask, frames a second with resets, on {hardware()}\n")
    rows = [row for count in (8, 16, 32) for row in worker_rows(count)]
    print_markdown(
        ["Environments", "No workers", "One worker", "Two workers", "Two against one"], rows
    )
    million_frames()
    many_snapshots()
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        sizes = dict(zip(SCENES, fresh.map(memory_for_each_further, SCENES), strict=True))
    sizes["median"] = statistics.median(sizes.values())
    print_markdown(
        ["Game", "MB for each further environment"],
        [[name, f"{size:.0f}"] for name, size in sizes.items()],
    )


if __name__ == "__main__":
    main()
