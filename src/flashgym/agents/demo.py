"""The demo: tabular Q-learning learns to balance Juggle's ball, in seconds."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from flashgym._util.progress import Report
from flashgym.agents.agent import Agent, RandomAgent, play_seeds
from flashgym.agents.algorithms.tabular import TabularAgent
from flashgym.agents.episodes import open_collector, training_seeds
from flashgym.agents.reporting.plots import save_learning_curve
from flashgym.agents.settings import TabularSettings
from flashgym.agents.training.config import spaces_of
from flashgym.display.video import save_video
from flashgym.env.game_env import make
from flashgym.machine import Pixels

GAME = "Flash/JuggleBalance-v0"
TRAINING_STEPS = 100_000
TEST_SEEDS = range(1000, 1010)
_OPTIONS: dict[str, Any] = {"obs": "variables"}
_EDGES = {
    "ball_position": (-0.6, -0.3, 0, 0.3, 0.6),
    "ball_velocity": (-0.6, -0.25, 0, 0.25, 0.6),
    "tilt": (-0.6, -0.3, 0, 0.3, 0.6),
}
_SETTINGS = TabularSettings(variables=list(_EDGES))
_GIF_SIZE, _GIF_FRAMESKIP, _GIF_SECONDS = (336, 336), 2, 15


@dataclass(frozen=True)
class DemoResult:
    """The demo's scores and speed, and the paths of its pictures."""

    score_before: float
    score_after: float
    best_possible: float
    episodes: int
    frames: int
    seconds: float
    times_real_time: float
    gif: str
    curve: str


def _mean_score(agent: Agent) -> float:
    episodes = play_seeds(agent, GAME, _OPTIONS, _SETTINGS, TEST_SEEDS)
    return float(np.mean([each.score for each in episodes]))


def _save_gif(agent: Agent, frameskip: int, path: Path) -> None:
    """Save a GIF of the agent playing the first test seed."""
    # More pictures than decisions, so that the ball moves smoothly.
    with make(GAME, obs="both", frameskip=_GIF_FRAMESKIP, size=_GIF_SIZE, grayscale=False) as env:
        seen, _ = env.reset(seed=TEST_SEEDS[0])
        frames: list[Pixels] = [seen["pixels"]]
        rate, terminated = env.metadata["render_fps"], False
        while not terminated and len(frames) < _GIF_SECONDS * rate:
            (action,) = agent.act({"variables": seen["variables"][None, None]}, np.zeros(1, int))
            for _ in range(frameskip // _GIF_FRAMESKIP):
                seen, _, terminated, _, _ = env.step(action)
                frames.append(seen["pixels"])
    save_video(frames, rate, path)


def run_demo(folder: Path, seed: int, report: Report) -> DemoResult:
    """Train the demo's agent, and save its GIF and learning curve in `folder`."""
    gif, curve = folder / "juggle.gif", folder / "learning-curve.png"
    report("Starting Juggle", 0)
    with make(GAME, **_OPTIONS) as env:
        interface, options, rate = spaces_of(env), env.options, env.machine.frame_rate
    before = _mean_score(RandomAgent(interface, seed))

    agent = TabularAgent(interface, seed, _SETTINGS)
    agent.edges = list(_EDGES.values())
    with open_collector(GAME, _OPTIONS, _SETTINGS, training_seeds(seed), workers=0) as collector:
        rounds, started = agent.learn(collector), time.perf_counter()
        while collector.steps < TRAINING_STEPS:
            for _ in range(100):
                next(rounds)
            collector.progress = collector.steps / TRAINING_STEPS
            scores = [each.score for each in collector.finished]
            report(
                f"Learning: episode {len(scores)}, recent score {np.mean(scores[-10:]):.0f}",
                0.9 * collector.progress,
            )
        seconds, steps = time.perf_counter() - started, collector.steps
    after = _mean_score(agent)

    report("Drawing the pictures", 0.9)
    _save_gif(agent, options.frameskip, gif)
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
