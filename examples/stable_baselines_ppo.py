"""Stable-Baselines3 on flashgym's vector environment. Usage: python THIS [STEPS]"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from flashgym.adapters.sb3 import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
envs = make_vec_env("Flash/JuggleBalance-v0", n_envs=4, seed=0)
model = PPO("CnnPolicy", envs, n_steps=64, n_epochs=4, seed=0).learn(steps)
score, _ = evaluate_policy(model, envs, n_eval_episodes=4, deterministic=False)
print(f"score {score:g}")
envs.close()
