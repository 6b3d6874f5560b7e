"""The demo: tabular Q-learning learns to balance a ball on a paddle, in seconds."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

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
from flashgym.errors import Error
from flashgym.library.games import find_game
from flashgym.machine import Pixels

TRAINING_STEPS = 100_000
TEST_SEEDS = range(1000, 1010)


class _Lesson(NamedTuple):
    """What is learnt in a game: the options of its task, and the bins of its variables."""

    name: str
    options: dict[str, Any]
    edges: dict[str, tuple[float, ...]]

    @property
    def settings(self) -> TabularSettings:
        return TabularSettings(variables=list(self.edges))


_LESSONS = {
    "Flash/JuggleBalance-v0": _Lesson(
        "Juggle",
        {"obs": "variables"},
        {
            "ball_position": (-0.6, -0.3, 0, 0.3, 0.6),
            "ball_velocity": (-0.6, -0.25, 0, 0.25, 0.6),
            "tilt": (-0.6, -0.3, 0, 0.3, 0.6),
        },
    ),
    "Flash/Multitask-v0": _Lesson(
        "Multitask",
        {
            "obs": "variables",
            "actions": {"discrete": [[], "ArrowLeft", "ArrowRight"]},
            "max_steps": 120,
        },
        {
            "ball_x": (-50, -20, 0, 20, 50),
            "tilt": (-15, -5, 0, 5, 15),
            "tilt_speed": (-0.5, 0, 0.5),
        },
    ),
}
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


def _mean_score(agent: Agent, game: str, lesson: _Lesson) -> float:
    episodes = play_seeds(agent, game, lesson.options, lesson.settings, TEST_SEEDS)
    return float(np.mean([each.score for each in episodes]))


def _save_gif(agent: Agent, game: str, lesson: _Lesson, frameskip: int, path: Path) -> None:
    """Save a GIF of the agent playing the first test seed."""
    # More pictures than decisions, so that the ball moves smoothly.
    options: Any = lesson.options | {"obs": "both", "frameskip": _GIF_FRAMESKIP, "max_steps": None}
    with make(game, **options, size=_GIF_SIZE, grayscale=False) as env:
        seen, _ = env.reset(seed=TEST_SEEDS[0])
        frames: list[Pixels] = [seen["pixels"]]
        rate, terminated = env.metadata["render_fps"], False
        while not terminated and len(frames) < _GIF_SECONDS * rate:
            (action,) = agent.act({"variables": seen["variables"][None, None]}, np.zeros(1, int))
            for _ in range(frameskip // _GIF_FRAMESKIP):
                seen, _, terminated, _, _ = env.step(action)
                frames.append(seen["pixels"])
    save_video(frames, rate, path)


def run_demo(name: str, folder: Path, seed: int, report: Report) -> DemoResult:
    """Train the demo's agent on a game, and save its GIF and learning curve in `folder`."""
    if not (lesson := _LESSONS.get(game := find_game(name).name)):
        raise Error(f"The demo plays {' or '.join(_LESSONS)}. For others, use `flashgym train`.")
    gif, curve = folder / f"{lesson.name.lower()}.gif", folder / "learning-curve.png"
    report(f"Starting {lesson.name}", 0)
    with make(game, **lesson.options) as env:
        interface, options, rate = spaces_of(env), env.options, env.machine.frame_rate
    before = _mean_score(RandomAgent(interface, seed), game, lesson)

    agent = TabularAgent(interface, seed, lesson.settings)
    agent.edges = list(lesson.edges.values())
    with open_collector(
        game, lesson.options, lesson.settings, training_seeds(seed), workers=0
    ) as collector:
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
    after = _mean_score(agent, game, lesson)

    report("Drawing the pictures", 0.9)
    _save_gif(agent, game, lesson, options.frameskip, gif)
    save_learning_curve(scores, before, f"Tabular Q-learning on {lesson.name}'s first phase", curve)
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
