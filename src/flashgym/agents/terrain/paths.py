"""Measure and plot how an agent crosses terrain, compared with the cheapest path."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flashgym.agents.episodes import Episode
from flashgym.agents.reporting import plots
from flashgym.agents.reporting.csv_logs import TERM
from flashgym.env.game_env import GameEnv
from flashgym.voxel import drawing
from flashgym.voxel.machine import VoxelMachine

_MAPS = 6


@dataclass(frozen=True)
class PathMetrics:
    """How far a player's episodes got, and at what cost compared with the cheapest paths."""

    reached: float  # the share of the goals
    covered: float  # the mean share of the distance
    cost_ratio: float | None  # the cost over the least possible, summed over the goals reached


class CheapestPath(NamedTuple):
    """An episode's initial distance to the goal, and the moves and cost of its cheapest path."""

    distance: float
    moves: int
    cost: float


def _follow(env: GameEnv, seed: int, actions: Sequence[int] | None) -> VoxelMachine:
    """Play `actions` from a seed, and return the machine.

    With None, follow the cheapest path, however long it is.
    """
    machine = env.machine
    assert isinstance(machine, VoxelMachine)
    env.reset(seed=seed)
    for action in machine.cheapest_actions() if actions is None else ():
        machine.hold(machine.buttons[action])
        machine.advance()
    for action in () if actions is None else actions:
        env.act(action)
    return machine


def cheapest_paths(env: GameEnv, episodes: Sequence[Episode]) -> list[CheapestPath]:
    ways = []
    for episode in episodes:
        distance = env.reset(seed=episode.seed)[1]["distance"]
        end: Any = _follow(env, episode.seed, None).variables()
        ways.append(CheapestPath(distance, int(end["steps"]), end["cost"]))
    return ways


def _column(episodes: Sequence[Episode], name: str) -> Any:
    return np.array([each.variables[name] for each in episodes])


def measure(episodes: Sequence[Episode], best: Sequence[CheapestPath]) -> PathMetrics:
    """Compare episodes with `best`, the cheapest path of each."""
    distances, _, least = np.transpose(best)
    left, costs = _column(episodes, "distance"), _column(episodes, "cost")
    reached = left == 0
    ratio = float(costs[reached].sum() / least[reached].sum()) if reached.any() else None
    return PathMetrics(float(reached.mean()), float((1 - left / distances).mean()), ratio)


def plot_costs(
    episodes: Sequence[Episode], best: Sequence[CheapestPath], pace: float, path: Path
) -> None:
    """Plot the episodes' moves, time and cost against the optimum, and the distance covered.

    `pace` is in units of cost a second.
    """
    distances, fewest, least = np.transpose(best)
    left, costs = _column(episodes, "distance"), _column(episodes, "cost")
    moves, reached = np.array([len(each.actions) for each in episodes]), left == 0
    figure = plots.new_figure(4, 2, (5, 3.6))
    panels = [
        (distances, moves, fewest, "Distance to the goal", "Moves"),
        (distances, costs / pace, least / pace, "Distance to the goal", "Seconds of game time"),
        (least, costs, least, "Least possible cost", "Cost"),
    ]
    for axes, (across, theirs, optimal, xlabel, ylabel) in zip(figure.axes, panels, strict=False):
        axes.plot(
            across[reached], theirs[reached], ".", color=plots.DARK, markersize=4, label="agent"
        )
        axes.plot(
            across, optimal, "_", color=plots.RED, alpha=0.4, markersize=4, label="cheapest way"
        )
        axes.set(xlabel=xlabel, ylabel=ylabel)
    figure.axes[0].legend(frameon=False)
    covered = 100 * (1 - left / distances)
    figure.axes[3].hist(covered.clip(0), np.linspace(0, 100, 21), color=plots.DARK)
    figure.axes[3].set(xlabel="Per cent of the distance covered", ylabel="Episodes")
    figure.suptitle(f"{reached.sum():,} of {len(reached):,} goals reached")
    plots.save_figure(figure, path)


def plot_paths(env: GameEnv, episodes: Sequence[Episode], path: Path) -> None:
    """Draw the agent's path and the cheapest on maps of the first episodes and one failure."""
    failed = [each for each in episodes[_MAPS:] if each.variables["distance"]][:1]
    shown = [*episodes[: _MAPS - len(failed)], *failed]
    figure = plots.new_figure(len(shown), 3, (4, 4.2))
    for axes, episode in zip(figure.axes, shown, strict=True):
        costs = []
        for actions, label, style in (
            (None, "cheapest way", {"color": "white", "linewidth": 4}),
            (episode.actions.tolist(), "agent", {"color": "#1040e0", "linewidth": 1.6}),
        ):
            machine = _follow(env, episode.seed, actions)
            axes.plot(*np.transpose(machine.path), label=label, **style)
            costs.append(machine.read("cost"))
        rows, columns = machine.heights.shape
        axes.imshow(
            drawing.draw_terrain(machine.heights), extent=(-0.5, columns - 0.5, rows - 0.5, -0.5)
        )
        axes.plot(*machine.path[0], "o", color="#1040e0", markeredgecolor="white")
        goal = machine.read("goal_x"), machine.read("goal_y")
        axes.plot(*goal, "*", color="red", markeredgecolor="white", markersize=14)
        outcome = "failed" if episode.variables["distance"] else f"cost {costs[1]:g}"
        axes.set_title(f"Seed {episode.seed}: {outcome}, least {costs[0]:g}", fontsize="medium")
        axes.set_axis_off()
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=2, facecolor="#a9c39a")
    plots.save_figure(figure, path)


def plot_training(columns: dict[str, Any], path: Path) -> None:
    """Plot the rewards and the goals reached over training, from the episode log's columns."""
    series = {
        "Distance reward": columns.get(f"{TERM}distance"),
        "Total reward": columns["score"],
        "Goal reached": 1 - columns["truncated"],
    }
    known = {name: values for name, values in series.items() if values is not None}
    plots.save_trends(columns["steps"], known, path)
