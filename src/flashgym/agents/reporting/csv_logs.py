"""Read and write a training run's CSV logs."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from flashgym._util.folders import write_atomically, writing
from flashgym.errors import Error

EPISODES, METRICS = "episodes.csv", "metrics.csv"
TERM = "reward/"  # so no column starts with a user's text, which a spreadsheet might run
Columns: TypeAlias = dict[str, NDArray[np.float64]]


def read_columns(path: Path, rows: int | None = None) -> Columns:
    """Return a CSV log's columns by name, from its first `rows` rows or by default all."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            header = next(csv.reader(file))
            # The last line is unfinished if the run was killed, or is still going.
            lines = [line for line in itertools.islice(file, rows) if line.endswith("\n")]
            table = (
                np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.zeros((0, len(header)))
            )
            return dict(zip(header, table.T, strict=True))
        except (StopIteration, ValueError):
            raise Error(
                f"{path} is no longer as flashgym wrote it: numbers, with commas between them."
                " Put the original back, or move this one away."
            ) from None


def _format(rows: Iterable[Iterable[Any]]) -> str:
    """Return rows as CSV text. Numbers keep 16 digits, which is enough for any seed."""
    text = io.StringIO()
    cells = ([each if isinstance(each, str) else f"{each:.16g}" for each in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


class CsvLog:
    """A CSV file that is appended to, after keeping its first `rows` rows.

    Any later rows were written after the last checkpoint, and are dropped. `upgrade` returns the
    columns that a file from an earlier release lacks.
    """

    def __init__(
        self,
        path: Path,
        header: Sequence[str],
        rows: int,
        upgrade: Callable[[Columns], Columns] = lambda _: {},
    ) -> None:
        self._path, self.rows = path, rows
        self.kept: Columns = dict.fromkeys(header, np.zeros(0))
        """The columns of the rows that were kept from the existing file."""
        if rows and path.exists():
            columns = read_columns(path, rows)
            self.kept = upgrade(columns) | columns
            if self.kept.keys() != set(header):
                raise Error(f"The columns of {path} have changed. Put it back, or move it away.")
        earlier = zip(*(self.kept[name].tolist() for name in header), strict=True)
        write_atomically(path, _format(itertools.chain([header], earlier)).encode())
        self._unwritten: list[Sequence[float]] = []

    def add(self, row: Sequence[float]) -> None:
        self._unwritten.append(row)
        self.rows += 1

    def flush(self) -> None:
        rows, self._unwritten = self._unwritten, []
        with writing(self._path), self._path.open("a", encoding="utf-8", newline="") as file:
            file.write(_format(rows))
