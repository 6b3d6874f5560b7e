"""The plain Gymnasium loop: random play."""

import gymnasium

env = gymnasium.make("flashgym:Flash/Juggle-v0")
env.action_space.seed(0)
for seed in range(5):
    observation, info = env.reset(seed=seed)
    score, over = 0.0, False
    while not over:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        score, over = score + reward, terminated or truncated
    print(f"score {score:g}")
env.close()
