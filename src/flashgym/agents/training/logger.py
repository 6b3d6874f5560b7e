"""Log a run's episodes and metrics, as CSV and for TensorBoard."""

import collections
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flashgym._util.folders import writing
from flashgym.agents.episodes import Episode
from flashgym.agents.reporting.csv_logs import EPISODES, METRICS, TERM, Columns, CsvLog
from flashgym.agents.training.run import TrainingState
from flashgym.errors import needs_extra
from flashgym.task.manifest import Manifest

with needs_extra("train", "Training"):
    from torch.utils.tensorboard import SummaryWriter

RECENT = 100


def _infer_crashes(columns: Columns, max_steps: int | None) -> Columns:
    """Return the column "crashed" for a run of flashgym 0.1, which lacks it.

    In those runs, only a crash truncates an episode early.
    """
    is_short = columns.get("length", np.zeros(0)) < (max_steps or math.inf)
    return {"crashed": columns.get("truncated", np.zeros(0)) * is_short}


class RunLogger:
    """The writer of a run's `episodes.csv`, `metrics.csv` and TensorBoard events."""

    def __init__(
        self, folder: Path, state: TrainingState, manifest: Manifest, figures: Sequence[str]
    ) -> None:
        self._terms = {name: TERM + " ".join(name.split()) for name in manifest.rewards}
        self._figures = figures
        names = ["episode", "steps", "seconds", "seed", "score", "length", "truncated", "crashed"]
        self._names = [*names, *self._terms.values()]
        self.episodes = CsvLog(
            folder / EPISODES,
            self._names,
            state.episodes,
            lambda columns: _infer_crashes(columns, manifest.options.max_steps),
        )
        self._columns = ["steps", "seconds", "episodes", "recent_score", "recent_length", *figures]
        self.metrics = CsvLog(folder / METRICS, self._columns, state.metrics)
        self._board_folder = folder / "tensorboard"
        with writing(self._board_folder):
            self._board: Any = SummaryWriter(str(self._board_folder), purge_step=state.steps + 1)
        self.recent = {
            name: collections.deque(column[-RECENT:].tolist(), RECENT)
            for name, column in self.episodes.kept.items()
        }
        """The columns of the latest episodes, including any from before the run was resumed."""

    def _recent_mean(self, column: str) -> float:
        return statistics.fmean(self.recent[column] or [math.nan])

    @property
    def recent_score(self) -> float | None:
        """The mean score of the last `RECENT` episodes, or None before the first."""
        return self._recent_mean("score") if self.recent["score"] else None

    def add_episode(self, episode: Episode, steps: int, seconds: float) -> None:
        start = self.episodes.rows + 1, steps, round(seconds, 3), episode.seed, episode.score
        ending = len(episode.actions), int(episode.truncated), int(episode.error is not None)
        row = *start, *ending, *(episode.terms.get(name, 0.0) for name in self._terms)
        self.episodes.add(row)
        for name, value in zip(self._names, row, strict=True):
            self.recent[name].append(value)

    def add_metrics(self, steps: int, seconds: float, figures: dict[str, float]) -> None:
        """Log a row of metrics with the algorithm's statistics `figures`, and flush all logs."""
        recent = map(self._recent_mean, ("score", "length"))
        learned = (figures.get(name, math.nan) for name in self._figures)
        row = steps, round(seconds, 3), self.episodes.rows, *recent, *learned
        self.metrics.add(row)
        shown = dict(zip(self._columns[2:], row[2:], strict=True))
        shown["recent_crashes"] = self._recent_mean("crashed")
        shown |= {TERM + name: self._recent_mean(column) for name, column in self._terms.items()}
        self.episodes.flush()
        self.metrics.flush()
        with writing(self._board_folder):
            for name, value in shown.items():
                if not math.isnan(value):
                    self._board.add_scalar(name, value, steps)
            self._board.flush()

    def close(self) -> None:
        with writing(self._board_folder):
            self._board.close()
