"""A contest's agent. `run` is called once for each level and seed, in a new process.

flashgym contest run bundled THIS_FILE   # as the contest does
python THIS_FILE                         # on a training level, in this process
"""

import contextlib
from typing import Any

import gymnasium

import flashgym.contest


def run(env: gymnasium.Env[Any, Any]) -> None:
    """Play until `step` or `reset` raises BudgetSpent. Every episode counts."""
    env.action_space.seed(0)
    while True:
        _observation, _ = env.reset()
        is_over = False
        while not is_over:
            action = env.action_space.sample()
            _observation, _reward, terminated, truncated, _ = env.step(action)
            is_over = terminated or truncated


if __name__ == "__main__":
    with contextlib.suppress(flashgym.contest.BudgetSpent):
        run(flashgym.contest.make("bundled"))
    print("The budget is spent.")
