"""A run's figures, as CSV and for TensorBoard."""

import collections
import csv
import itertools
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashgym.agents.arena import Episode
from flashgym.agents.run import Standing
from flashgym.errors import Error, needs_extra
from flashgym.folders import write_atomically

with needs_extra("train", "Training"):
    from torch.utils.tensorboard import SummaryWriter

EPISODES, METRICS = "episodes.csv", "metrics.csv"
TERM = "reward/"  # so no column starts with a user's text, which a spreadsheet might run
RECENT = 100


def read_columns(path: Path) -> dict[str, NDArray[np.float64]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            header = next(csv.reader(file))
            # The last line is unfinished if the run was killed, or is still going.
            lines = [line for line in file if line.endswith("\n")]
            rows = (
                np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.zeros((0, len(header)))
            )
            return dict(zip(header, rows.T, strict=True))
        except (StopIteration, ValueError):
            raise Error(
                f"{path} is no longer as flashgym wrote it: numbers, with commas between them."
                " Put the original back, or move this one away."
            ) from None


class Sheet:
    """A CSV file that goes on after so many rows. Any later ones are from a run that was lost."""

    def __init__(self, path: Path, header: Sequence[str], rows: int) -> None:
        kept = b""
        if rows and path.exists():
            if list(read_columns(path)) != list(header):
                raise Error(f"The columns of {path} have changed. Put it back, or move it away.")
            with path.open("rb") as file:
                kept = b"".join(itertools.islice(file, 1 + rows))
        write_atomically(path, kept + b"\n" * (kept[-1:] not in b"\n"))
        self.rows = rows
        self._file = path.open("a", encoding="utf-8", newline="")
        self._writer = csv.writer(self._file, lineterminator="\n")
        if not kept:
            self._writer.writerow(header)
        self.flush, self.close = self._file.flush, self._file.close

    def add(self, row: Iterable[float]) -> None:
        self._writer.writerow(each if isinstance(each, int) else f"{each:.7g}" for each in row)
        self.rows += 1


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
