"""A run's figures, as CSV and for TensorBoard."""

import collections
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flashgym.agents.arena import Episode
from flashgym.agents.run import Standing
from flashgym.agents.sheets import EPISODES, METRICS, TERM, Sheet
from flashgym.errors import needs_extra

with needs_extra("train", "Training"):
    from torch.utils.tensorboard import SummaryWriter

RECENT = 100


class Journal:
    def __init__(
        self, folder: Path, standing: Standing, terms: Sequence[str], figures: Sequence[str]
    ) -> None:
        self._terms, self._figures = terms, figures
        columns = ["episode", "steps", "seconds", "seed", "score", "length", "truncated"]
        columns += [TERM + " ".join(name.split()) for name in terms]
        self.episodes = Sheet(folder / EPISODES, columns, standing.episodes)
        self._columns = ["steps", "seconds", "episodes", "recent_score", "recent_length", *figures]
        self.metrics = Sheet(folder / METRICS, self._columns, standing.metrics)
        self._board: Any = SummaryWriter(str(folder / "tensorboard"), purge_step=standing.steps + 1)
        self._recent: collections.deque[Episode] = collections.deque(maxlen=RECENT)

    def _recently(self, values: Iterable[float]) -> float:
        return statistics.fmean(values) if self._recent else float("nan")

    @property
    def recent_score(self) -> float | None:
        return self._recently(each.score for each in self._recent) if self._recent else None

    def add_episode(self, episode: Episode, steps: int, seconds: float) -> None:
        self._recent.append(episode)
        start = self.episodes.rows + 1, steps, seconds, episode.seed, episode.score
        terms = (episode.terms.get(name, 0.0) for name in self._terms)
        self.episodes.add((*start, len(episode.actions), int(episode.truncated), *terms))

    def add_metrics(self, steps: int, seconds: float, figures: dict[str, float]) -> None:
        score = self._recently(each.score for each in self._recent)
        length = self._recently(len(each.actions) for each in self._recent)
        learned = (figures.get(name, float("nan")) for name in self._figures)
        row = steps, seconds, self.episodes.rows, score, length, *learned
        self.metrics.add(row)
        shown = dict(zip(self._columns[2:], row[2:], strict=True)) | {
            TERM + name: self._recently(each.terms.get(name, 0.0) for each in self._recent)
            for name in self._terms
        }
        for name, value in shown.items():
            if not np.isnan(value):
                self._board.add_scalar(name, value, steps)
        for each in (self.episodes, self.metrics, self._board):
            each.flush()

    def close(self) -> None:
        for each in (self.episodes, self.metrics, self._board):
            each.close()
