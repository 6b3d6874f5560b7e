"""A planner that finds the cheapest route to the goal, as a baseline for agents."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from flashgym.errors import Error
from flashgym.voxel import rules


def cheapest_actions(heights: rules.Heights, state: NDArray[np.float64]) -> list[int]:
    """Return the cheapest sequence of actions from `state` to the goal, by Dijkstra's algorithm."""
    # A node is a square and a heading, and has one edge for each action.
    targets, costs = rules.all_moves(heights)
    edges = len(rules.ACTIONS)
    starts = np.arange(0, targets.size + 1, edges, dtype=np.int32)
    graph = csr_array((costs.ravel(), targets.ravel(), starts), (len(targets),) * 2)
    x, y, turns, goal_x, goal_y = state[: rules.DISTANCE].astype(int)
    first = 4 * (y * heights.shape[1] + x) + turns % 4
    totals, before = dijkstra(graph, indices=first, return_predecessors=True)
    goal = 4 * (goal_y * heights.shape[1] + goal_x)
    node, actions = goal + totals[goal : goal + 4].argmin(), []
    if np.isinf(totals[node]):
        raise Error("The goal cannot be reached from here.")
    while node != first:
        ways = np.where(targets[before[node]] == node, costs[before[node]], np.inf)
        node = before[node]
        actions.append(int(ways.argmin()))
    return actions[::-1]
