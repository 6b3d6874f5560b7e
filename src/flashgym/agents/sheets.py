"""A run's CSV files."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from flashgym.errors import Error
from flashgym.folders import write_atomically

EPISODES, METRICS = "episodes.csv", "metrics.csv"
TERM = "reward/"  # so no column starts with a user's text, which a spreadsheet might run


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
