"""Learn to balance in Juggle, in seconds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flashgym.agents.reports import save_learning_curve
from flashgym.agents.tabular import Settings, TabularAgent
from flashgym.env.game_env import GameEnv, Info, make
from flashgym.env.video import save_video
from flashgym.machine import Pixels

GAME = "Flash/JuggleBalance-v0"
TRAINING_STEPS = 100_000
TEST_SEEDS = range(1000, 1010)
_EDGES = {
    "ball_position": (-0.6, -0.3, 0, 0.3, 0.6),
    "ball_velocity": (-0.6, -0.25, 0, 0.25, 0.6),
    "tilt": (-0.6, -0.3, 0, 0.3, 0.6),
}
_GIF_SIZE, _GIF_FRAMESKIP, _GIF_SECONDS = (336, 336), 2, 15


@dataclass(frozen=True)
class DemoResult:
    score_before: float
    score_after: float
    best_possible: float
    episodes: int
    frames: int
    seconds: float
    times_real_time: float
    gif: str
    curve: str


def _mean_score(env: GameEnv, policy: Callable[[Info], int]) -> float:
    total = 0.0
    for seed in TEST_SEEDS:
        _, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            _, reward, terminated, truncated, info = env.step(policy(info))
            total += reward
    return total / len(TEST_SEEDS)


def _film(agent: TabularAgent, frameskip: int, path: Path) -> None:
    # More pictures than decisions, so that the ball moves smoothly.
    with make(GAME, frameskip=_GIF_FRAMESKIP, size=_GIF_SIZE, grayscale=False) as env:
        picture, info = env.reset(seed=TEST_SEEDS[0])
        frames: list[Pixels] = [picture]
        rate, terminated = env.metadata["render_fps"], False
        while not terminated and len(frames) < _GIF_SECONDS * rate:
            action = agent.choose(info)
            for _ in range(frameskip // _GIF_FRAMESKIP):
                picture, _, terminated, _, info = env.step(action)
                frames.append(picture)
    save_video(frames, rate, path)


def run_demo(folder: Path, seed: int, report: Callable[[str, float], None]) -> DemoResult:
    """`report` is told what is going on, and what share of the work is done."""
    gif, curve = folder / "juggle.gif", folder / "learning-curve.png"
    report("Starting Juggle (the first time, this compiles the engine)", 0)
    with make(GAME, obs="variables") as env:
        assert isinstance(env, GameEnv)
        actions, options, rate = len(env.actions.groups[0]), env.options, env.machine.frame_rate
        random = np.random.default_rng(seed)
        before = _mean_score(env, lambda _: int(random.integers(actions)))

        agent = TabularAgent(_EDGES, actions, Settings(), seed)
        env.reset(seed=seed)
        scores: list[float] = []
        steps, started = 0, time.perf_counter()
        while steps < TRAINING_STEPS:
            score, length = agent.learn_episode(env, steps / TRAINING_STEPS)
            scores.append(score)
            steps += length
            report(
                f"Learning: episode {len(scores)}, recent score {np.mean(scores[-10:]):.0f}",
                0.9 * steps / TRAINING_STEPS,
            )
        seconds = time.perf_counter() - started
        after = _mean_score(env, agent.choose)

    report("Drawing the pictures", 0.9)
    _film(agent, options.frameskip, gif)
    save_learning_curve(scores, before, "Tabular Q-learning on Juggle's first phase", curve)
    report("Done", 1)
    frames = steps * options.frameskip
    best = (options.max_steps or 0) * options.frameskip / rate
    return DemoResult(
        before,
        after,
        best,
        len(scores),
        frames,
        seconds,
        frames / rate / seconds,
        str(gif),
        str(curve),
    )
