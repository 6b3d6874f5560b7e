"""The training loop: it enforces a run's budget, and writes its logs, checkpoints and plots."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from flashgym._util.progress import Report
from flashgym.agents.agent import Agent
from flashgym.agents.episodes import Episode
from flashgym.agents.reporting import plots
from flashgym.agents.reporting.csv_logs import EPISODES, TERM, Columns, read_columns
from flashgym.agents.reporting.visits import Visits
from flashgym.agents.training.logger import RECENT, RunLogger
from flashgym.agents.training.run import Checkpoint, Run, TrainingState
from flashgym.env.crashes import check_crashes, describe_crashes, too_many_crashes
from flashgym.errors import Error
from flashgym.play.videos import save_episode_video

_METRICS_SECONDS = 2
_PLOT_GROWTH = 1.25


class EpisodeSource(Protocol):
    """The source of a run's episodes and step count: an `EpisodeCollector`, or a cluster."""

    steps: int
    progress: float
    finished: list[Episode]
    visits: Visits


@dataclass(frozen=True)
class TrainingResult:
    """What `train` returns: how far a run has come."""

    folder: str
    steps: int
    episodes: int
    seconds: float
    recent_score: float | None  # the mean of the last 100 episodes
    best_episode_score: float | None
    finished: bool  # False if it was interrupted
    warning: str | None
    crashes: int  # episodes in which the game crashed


class TrainingInterrupted(KeyboardInterrupt):
    """The interruption that `train` raises after saving its run. `result` says how far it came."""

    def __init__(self, result: TrainingResult) -> None:
        super().__init__(f"The run is saved in {result.folder}, and can be resumed.")
        self.result = result


@contextlib.contextmanager
def _interruptions() -> Iterator[threading.Event]:
    """Yield an event that SIGINT and SIGTERM set, in place of stopping the process.

    A second Ctrl-C acts as usual, but a second SIGTERM does not: schedulers send one both to a
    process and to its group.
    """
    asked, previous = threading.Event(), dict[int, Any]()

    def on_signal(number: int, _: object) -> None:
        asked.set()
        if number == signal.SIGINT:
            signal.signal(number, previous[number])

    if threading.current_thread() is threading.main_thread():
        previous |= {
            each: signal.signal(each, on_signal) for each in (signal.SIGINT, signal.SIGTERM)
        }
    try:
        yield asked
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def save_best_episode(run: Run, checkpoint: Checkpoint) -> None:
    """Replay a checkpoint's best episode, and save it as `best.mp4` and `best.replay`."""
    with run.make_env(record=True) as env:
        env.reset(seed=checkpoint.state.best_episode_seed)
        save_episode_video(env, env.act, checkpoint.best_actions, run.folder / "best.mp4")
        env.replay().save(run.folder / "best.replay")


class Trainer:
    """The training loop of one run, from its start or from the checkpoint `start`.

    `began` is the `time.monotonic()` at which the user asked to train, so that starting up counts
    against the budget.
    """

    def __init__(self, run: Run, agent: Agent, start: Checkpoint | None, began: float) -> None:
        self._run, self._agent = run, agent
        self.state = start.state if start else TrainingState()
        self._best_actions = start.best_actions if start else np.zeros(0)
        self._visits = Visits(run.config.manifest)
        self._visits.load(start.visits if start else np.zeros(0))
        self._plotted_at = 0.0
        self._zero = began - self.state.seconds

    def _update(self, **changes: Any) -> None:
        self.state = self.state.model_copy(update=changes)

    def _take_episodes(self, source: EpisodeSource, logger: RunLogger, seconds: float) -> None:
        """Move the source's finished episodes into the log, and keep track of the best."""
        for episode in source.finished:
            logger.add_episode(episode, source.steps, seconds)
            if episode.error:
                self._update(last_crash=f"With the seed {episode.seed}: {episode.error}")
            best = self.state.best_episode_score
            if best is None or episode.score > best:
                self._update(best_episode_score=episode.score, best_episode_seed=episode.seed)
                self._best_actions = episode.actions
        source.finished.clear()

    def _save(self, logger: RunLogger) -> None:
        """Write the checkpoint "latest", and "best" if the recent score is the best so far."""
        self._update(episodes=logger.episodes.rows, metrics=logger.metrics.rows)
        names, best = ["latest"], self.state.best_recent_score
        if (recent := logger.recent_score) is not None:
            self._update(recent_score=recent)
            # A few lucky episodes at the start must not set a mark that a full hundred never beat.
            is_full = len(logger.recent["score"]) == RECENT
            if best is None or (is_full and recent >= best):
                self._update(best_recent_score=recent if is_full else None)
                names.insert(0, "best")
        checkpoint = Checkpoint(
            self.state, self._agent.save(), self._best_actions, self._visits.save()
        )
        for name in names:
            self._run.save_checkpoint(name, checkpoint)
        # Plot less and less often, since each time there are more episodes to read.
        if self.state.seconds >= _PLOT_GROWTH * self._plotted_at:
            self._plotted_at = self.state.seconds
            self._plot()

    def _plot(self) -> Columns:
        """Redraw the run's plots, and return the columns of its episode log."""
        folder, config = self._run.folder, self._run.config
        columns = read_columns(folder / EPISODES)
        terms = {name[len(TERM) :]: each for name, each in columns.items() if name.startswith(TERM)}
        title = f"{config.algo.upper()} on {config.manifest.title or config.game}"
        plots.save_learning_curve(columns["score"], None, title, folder / "scores.png")
        plots.save_trends(columns["steps"], terms, folder / "reward-terms.png")
        self._visits.draw(folder / "visits.png")
        return columns

    def train(
        self,
        source: EpisodeSource,
        rounds: Iterator[dict[str, float]],
        interval: float,
        report: Report,
    ) -> None:
        """Train until the budget is spent, a signal arrives, or the game crashes too often.

        Each item of `rounds` is one round of learning, and holds its statistics. `interval` is the
        seconds between checkpoints.
        """
        config = self._run.config
        source.steps, source.visits = self.state.steps, self._visits
        self._run.save_config()
        source.progress = config.budget.share_spent(source.steps, self.state.seconds)
        logger = RunLogger(self._run.folder, self.state, config.manifest, self._agent.statistics)
        # Short episodes end first, so crashes are judged only when every environment has had time.
        judged_from = logger.episodes.rows + max(RECENT, 2 * config.algo_settings.envs)
        with contextlib.closing(logger), _interruptions() as asked:
            noted_at, saved_at, stops = 0.0, time.monotonic() - self._zero, False
            while not stops:
                learned, failure = {}, None
                try:
                    learned = next(rounds)
                except Error as error:  # such as a worker's death; what was learned is still good
                    failure = error
                seconds = time.monotonic() - self._zero
                source.progress = config.budget.share_spent(source.steps, seconds)
                is_crashing = bool(source.finished) and logger.episodes.rows >= judged_from
                self._take_episodes(source, logger, seconds)
                is_crashing = is_crashing and too_many_crashes(
                    sum(logger.recent["crashed"]), RECENT
                )
                stops = source.progress >= 1 or asked.is_set() or is_crashing or bool(failure)
                saves = stops or seconds - saved_at >= interval
                if saves or seconds - noted_at >= _METRICS_SECONDS:
                    self._update(steps=source.steps, seconds=seconds)
                    logger.add_metrics(source.steps, seconds, learned)
                    score, noted_at = logger.recent_score, seconds
                    recent = "no episode yet" if score is None else f"recent score {score:.4g}"
                    rate = f"{source.steps / seconds:,.0f} a second"
                    report(f"{source.steps:,} steps, {rate}, {recent}", source.progress)
                if saves:
                    self._save(logger)
                    saved_at = time.monotonic() - self._zero
            # A request to terminate reaches the workers too, and their end is then no failure.
            if failure and not asked.is_set():
                raise failure

    def finish(self) -> TrainingResult:
        """Save the final plots and the best episode's video, and return the run's result.

        Raise `GameCrash` if the game crashed in half of the recent episodes, or more.
        """
        run, state, crashes = self._run, self.state, 0
        warning: str | None = (
            "No episode has ended yet. Train for longer, or set a lower max_steps."
        )
        if state.episodes:
            columns = self._plot()
            crashed, cause = columns.get("crashed", np.zeros(0)), state.last_crash
            recent, crashes = crashed[-RECENT:], int(crashed.sum())
            check_crashes(int(recent.sum()), len(recent), "recent episodes", cause)
            warning = describe_crashes(crashes, len(crashed), "episodes", cause)
            if not any(each.any() for name, each in columns.items() if name.startswith(TERM)):
                cause = warning or "Check that the scenario pays for what this agent can do."
                warning = (
                    f"There was no reward at all in {state.episodes:,} episodes, so nothing was"
                    f" learned. {cause}"
                )
            save_best_episode(run, run.load_checkpoint("latest"))
        return TrainingResult(
            str(run.folder),
            state.steps,
            state.episodes,
            state.seconds,
            state.recent_score,
            state.best_episode_score,
            run.config.budget.share_spent(state.steps, state.seconds) >= 1,
            warning,
            crashes,
        )
