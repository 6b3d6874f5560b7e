"""A Keras 3 model learns to balance, by imitating the best of its own episodes."""

import os

import numpy as np

import flashgym

os.environ.setdefault("KERAS_BACKEND", "torch")
import keras

keras.utils.set_random_seed(0)
random = np.random.default_rng(0)
envs = flashgym.make_vec("Flash/JuggleBalance-v0", 64, workers=0, obs="variables", max_steps=150)
model = keras.Sequential([keras.layers.Dense(32, "tanh"), keras.layers.Dense(3)])
model.compile(keras.optimizers.Adam(0.03), keras.losses.SparseCategoricalCrossentropy(True))

for generation in range(8):
    observations, _ = envs.reset(seed=generation * envs.num_envs)
    alive, scores, history = np.ones(envs.num_envs, bool), np.zeros(envs.num_envs), []
    while alive.any():
        inputs = observations[:, 2:]  # the ball's position and velocity, and the tilt
        logits = model.predict_on_batch(inputs)
        actions = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
        history.append((inputs, actions, alive))
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        scores += rewards * alive
        alive = alive & ~(terminated | truncated)
    print(f"score {scores.mean():.1f}")

    inputs, actions, alive = map(np.array, zip(*history, strict=True))
    best = alive & (alive.sum(axis=0) >= np.quantile(alive.sum(axis=0), 0.8))
    model.fit(inputs[best], actions[best], batch_size=1024, epochs=10, verbose=0)
envs.close()
