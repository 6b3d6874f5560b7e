"""A planner that learns nothing: it tries futures from a snapshot, and follows the longest."""

import numpy as np

import flashgym

HORIZON, TRIES = 16, 30
random = np.random.default_rng(0)


def steps_survived(env: flashgym.GameEnv, plan: np.ndarray) -> int:
    start = env.snapshot()
    steps = next((step for step, action in enumerate(plan) if env.act(action)[1]), len(plan))
    env.restore(start)
    return steps


with flashgym.make("Flash/Juggle-v0", max_steps=150) as env:
    env.reset(seed=0)
    plan, score, over = np.zeros(HORIZON, int), 0.0, False
    while not over:
        survived = steps_survived(env, plan)
        for _ in range(TRIES):
            if survived == HORIZON:
                break
            other = plan.copy()
            start = random.integers(survived + 1)
            other[start : start + random.integers(1, 5)] = random.integers(env.action_space.n)
            if (steps := steps_survived(env, other)) >= survived:
                plan, survived = other, steps
        _, reward, terminated, truncated, _ = env.step(plan[0])
        plan, score, over = np.append(plan[1:], 0), score + reward, terminated or truncated
    print(f"score {score:g}")
