"""Measure how fast a game runs as an environment, and where its time goes."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from flashgym._util.progress import Report
from flashgym.env.game_env import GameEnv, make
from flashgym.library.games import GameName

_WARM_UP_STEPS = 20
_REPEATS = 9


@dataclass(frozen=True)
class Benchmark:
    """A game's measured speed, latencies and memory use as an environment."""

    game: str
    steps: int
    frames_per_second: float
    times_real_time: float
    step_us: dict[str, float]
    """The parts of a step, in microseconds: logic, drawing, variables and environment."""
    first_start_ms: float
    start_ms: float
    reset_ms: float
    snapshot_ms: float
    restore_ms: float
    memory_mb: float


class _Stopwatch:
    """A running total of the time spent in chosen methods."""

    def __init__(self) -> None:
        self.seconds, self._is_running = 0.0, False

    def time(self, owner: object, method: str) -> None:
        """Replace a method of `owner` with a wrapper that adds its running time to `seconds`."""
        original = getattr(owner, method)

        def timed(*arguments: Any) -> Any:
            if self._is_running:  # one timed method has called another
                return original(*arguments)
            self._is_running, started = True, time.perf_counter()
            result = original(*arguments)
            self.seconds += time.perf_counter() - started
            self._is_running = False
            return result

        setattr(owner, method, timed)


def _milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _play(
    env: GameEnv, actions: list[Any], steps: int, seconds: float, watches: list[_Stopwatch]
) -> tuple[int, int, float, float]:
    """Step until `steps` or `seconds` is reached. Return steps, frames, game time and real time.

    Resets count neither in the real time nor on any stopwatch.
    """
    done = frames = 0
    played = spent = 0.0
    is_over = True
    while done < steps and spent < seconds:
        if is_over:
            readings = [watch.seconds for watch in watches]
            env.reset(seed=done)
            for watch, reading in zip(watches, readings, strict=True):
                watch.seconds = reading
        before, started = env.machine.frames, time.perf_counter()
        _, _, terminated, truncated, _ = env.step(actions[done % len(actions)])
        spent += time.perf_counter() - started
        passed, is_over = env.machine.frames - before, terminated or truncated
        done, frames = done + 1, frames + passed
        played += passed / env.machine.frame_rate
    return done, frames, played, spent


def run_benchmark(game: GameName, seconds: float, report: Report, **options: Any) -> Benchmark:
    """Measure random play for `seconds`, then repeat it with the parts of each step timed."""
    envs: list[GameEnv] = []

    def start() -> None:
        envs.append(make(game, **options))
        envs[-1].reset(seed=0)

    try:
        report("Starting", 0)
        first_start = _milliseconds(start)
        envs[0].action_space.seed(0)
        actions = [envs[0].action_space.sample() for _ in range(997)]
        _play(envs[0], actions, _WARM_UP_STEPS, seconds, [])
        # The second environment shows what one more costs.
        memory_before = psutil.Process().memory_info().rss
        next_start = _milliseconds(start)
        env = envs[1]
        report("Playing", 0.1)
        steps, frames, played, spent = _play(env, actions, 10**12, seconds, [])
        memory = psutil.Process().memory_info().rss - memory_before

        saved = env.snapshot()
        snapshot, restore, reset = (
            statistics.median(_milliseconds(action) for _ in range(_REPEATS))
            for action in (env.snapshot, lambda: env.restore(saved), env.reset)
        )

        report("Timing the parts of a step", 0.55)
        parts = {"logic": _Stopwatch(), "drawing": _Stopwatch(), "variables": _Stopwatch()}
        for method in ("run_frame", "advance", "advance_unseen", "hold", "point"):
            parts["logic"].time(env.machine, method)
        parts["drawing"].time(env.machine, "screen")
        for readings in {env.task.readings, env.task.frame_readings}:
            parts["variables"].time(readings, "update")
        *_, with_stopwatches = _play(env, actions, steps, float("inf"), list(parts.values()))
    finally:
        for each in envs:
            each.close()
    shares = {name: watch.seconds / with_stopwatches for name, watch in parts.items()}
    shares["environment"] = 1 - sum(shares.values())
    step_us = {name: share * spent / steps * 1e6 for name, share in shares.items()}
    return Benchmark(
        env.name,
        steps,
        frames / spent,
        played / spent,
        step_us,
        first_start,
        next_start,
        reset,
        snapshot,
        restore,
        memory / 1e6,
    )
