"""Stable-Baselines3 on an environment with no wrappers. Usage: python THIS [STEPS]"""

import sys

from stable_baselines3 import PPO

import flashgym

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
with flashgym.make("Flash/JuggleBalance-v0") as env:
    model = PPO("CnnPolicy", env, n_steps=256, n_epochs=4, seed=0).learn(steps)

    observation, _ = env.reset(seed=0)
    score, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(model.predict(observation)[0])
        score, over = score + reward, terminated or truncated
    print(f"score {score:g}")
