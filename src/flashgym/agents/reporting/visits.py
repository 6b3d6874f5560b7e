"""Count and draw the squares that a run has visited, for a reward term with `plot = true`."""

import collections
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flashgym.env.game_env import Info
from flashgym.task.manifest import Manifest

_MOST_AREAS = 24


class Visits:
    """A count of the steps spent on each square of a game's map."""

    def __init__(self, manifest: Manifest | None) -> None:
        terms = manifest.rewards.values() if manifest else ()
        self._formulas = next((each.of for each in terms if each.plot), [])
        self._expressions = [manifest.expression(text) for text in self._formulas if manifest]
        self._names = sorted(set().union(*(each.names for each in self._expressions)))
        self.counts: collections.Counter[tuple[float, ...]] = collections.Counter()

    def record(self, info: Info) -> None:
        """Count each environment's current square, from a vector environment's `info`."""
        if self._names and all(name in info for name in self._names):
            known = info[f"_{self._names[0]}"]  # a game that has crashed has no position
            for row in zip(*(info[name][known].tolist() for name in self._names), strict=True):
                values = dict(zip(self._names, row, strict=True))
                self.counts[tuple(each(values) for each in self._expressions)] += 1

    def save(self) -> NDArray[np.float64]:
        """Return a row for each square: its coordinates, then its count."""
        return np.array([(*place, count) for place, count in self.counts.items()], float)

    def load(self, rows: NDArray[np.float64]) -> None:
        """Add the counts in rows that `save` returned."""
        self.counts.update({tuple(row[:-1]): int(row[-1]) for row in rows.tolist()})

    def draw(self, path: Path) -> None:
        """Save a heat map of each of the largest areas.

        The reward term's last two formulas are x and y. Those before them identify the area.
        """
        from matplotlib.collections import PolyCollection
        from matplotlib.colors import LogNorm

        from flashgym.agents.reporting.plots import new_figure, save_figure

        areas: dict[tuple[float, ...], list[Any]] = {}
        for place, count in self.counts.items():
            areas.setdefault(place[:-2], []).append((*place[-2:], count))
        if not areas:
            return
        largest = sorted(areas, key=lambda area: -len(areas[area]))[:_MOST_AREAS]
        figure = new_figure(len(largest), 3, (7, 6) if len(largest) == 1 else (3.8, 3.4))
        scale, corners = LogNorm(1, max(self.counts.values()) + 1), [(0, 0), (1, 0), (1, 1), (0, 1)]
        for axes, area in zip(figure.axes, largest, strict=True):
            rows = np.array(areas[area])
            squares = PolyCollection(
                list(rows[:, None, :2] + corners), array=rows[:, 2], norm=scale
            )
            axes.add_collection(squares)
            axes.autoscale_view()
            axes.invert_yaxis()
            axes.set_aspect("equal", "datalim")
            names = (
                f"{name} {value:.10g}" for name, value in zip(self._formulas, area, strict=False)
            )
            axes.set_title(", ".join(names), parse_math=False, fontsize="medium")
        figure.colorbar(squares, ax=figure.axes, label="Steps spent there", shrink=0.6)
        figure.suptitle(f"{len(self.counts):,} squares visited")
        save_figure(figure, path)
