"""The rules of movement and observation, over a batch of worlds. One world is a batch of one.

`heights[world, y, x]` includes the wall around the map, and `states[world]` has the FIELDS.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

ACTIONS = ("Forward", "Left", "Right", "Jump")
FORWARD, LEFT, RIGHT, JUMP, WAIT, SKIP = range(6)  # a skipped world stays as it is
FIELDS = (
    "x",
    "y",
    "turns",  # to the right, from north
    "goal_x",
    "goal_y",
    "distance",  # to the goal, along the two axes
    "steps",
    "cost",  # of all actions so far
    "effort",  # the last action's reward
    "approach",  # and the reward for coming nearer by it
    "map_seed",
)
X, Y, TURNS, GOAL_X, GOAL_Y, DISTANCE, STEPS, COST, EFFORT, APPROACH, MAP_SEED = range(len(FIELDS))
EAST, SOUTH = (0, 1, 0, -1), (-1, 0, 1, 0)  # of a step ahead, by heading
WALL = 30_000
HIGHEST_SEEN = 8  # blocks, up or down; a wall looks so high
Heights = NDArray[np.int16]
States = NDArray[np.float64]


def compiled(function: Any) -> Any:
    return numba.njit(cache=True)(function)


@compiled
def move(heights: Heights, x: int, y: int, heading: int, action: int) -> tuple[int, int, int, int]:
    """Return the place after an action, the turn that it makes, and its cost."""
    if action in (FORWARD, JUMP):
        ahead_x, ahead_y = x + EAST[heading], y + SOUTH[heading]
        if heights[ahead_y, ahead_x] - heights[y, x] <= (1 if action == JUMP else 0):
            x, y = ahead_x, ahead_y
    return x, y, int(action == RIGHT) - int(action == LEFT), 2 if action == JUMP else 1


@compiled
def step(heights: Heights, states: States, actions: NDArray[np.int64], scale: float) -> None:
    """Apply one action to each world, in place. `scale` is the reward per square of approach."""
    for world in range(len(states)):
        state = states[world]
        if actions[world] == SKIP:
            continue
        x, y, turn, cost = move(
            heights[world], int(state[X]), int(state[Y]), int(state[TURNS]) % 4, actions[world]
        )
        distance = abs(state[GOAL_X] - x) + abs(state[GOAL_Y] - y)
        state[EFFORT], state[APPROACH] = -cost, scale * (state[DISTANCE] - distance)
        state[X], state[Y], state[DISTANCE] = x, y, distance
        state[TURNS] += turn
        state[STEPS] += 1
        state[COST] += cost


def observation_names(radius: int) -> list[str]:
    """Return the name of each number in an observation."""
    reach = range(-radius, radius + 1)
    rows = (f"height[{-behind},{right}]" for behind in reach for right in reach)
    return ["goal_ahead", "goal_right", *rows]


@compiled
def _clip_height(rise: int) -> int:
    return max(min(rise, HIGHEST_SEEN), -HIGHEST_SEEN)


@compiled
def observe(heights: Heights, states: States, radius: int) -> NDArray[np.float32]:
    """Return each world's observation: the offset to the goal, then the heights around the agent.

    Both are as the agent faces. The furthest row ahead comes first, each row runs from left to
    right, and heights are relative to the block underfoot.
    """
    side = 2 * radius + 1
    seen = np.empty((len(states), 2 + side**2), np.float32)
    rows, columns = heights.shape[1:]
    for world in range(len(states)):
        state, source = states[world], heights[world]
        x, y, heading = int(state[X]), int(state[Y]), int(state[TURNS]) % 4
        east, south = EAST[heading], SOUTH[heading]
        to_east, to_south = state[GOAL_X] - x, state[GOAL_Y] - y
        seen[world, 0] = to_east * east + to_south * south
        seen[world, 1] = to_south * east - to_east * south
        out, here = seen[world, 2:], np.int32(source[y, x])
        if radius <= x < columns - radius and radius <= y < rows - radius:  # the usual, quick case
            flat, back, across = source.reshape(-1), -south * columns - east, east * columns - south
            corner = y * columns + x - radius * (back + across)
            for row in range(side):
                first = corner + row * back
                for column in range(side):
                    rise = flat[np.uint64(first + column * across)] - here
                    out[np.uint64(row * side + column)] = _clip_height(rise)
            continue
        for row in range(side):
            for column in range(side):
                ahead, right = radius - row, column - radius
                there_x = min(max(x + ahead * east - right * south, 0), columns - 1)
                there_y = min(max(y + ahead * south + right * east, 0), rows - 1)
                out[row * side + column] = _clip_height(source[there_y, there_x] - here)
    return seen


@compiled
def all_moves(heights: Heights) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Return the target node and the cost of each action from each node (square and heading)."""
    rows, columns = heights.shape
    targets = np.zeros((4 * heights.size, len(ACTIONS)), np.int32)
    costs = np.ones(targets.shape)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            for heading in range(4):
                node = 4 * (y * columns + x) + heading
                for action in range(len(ACTIONS)):
                    next_x, next_y, turn, costs[node, action] = move(heights, x, y, heading, action)
                    targets[node, action] = 4 * (next_y * columns + next_x) + (heading + turn) % 4
    return targets, costs


@compiled
def reachable(heights: Heights, x: int, y: int) -> NDArray[np.int64]:
    """Return the flat indices of the squares that can be reached from (x, y), itself first."""
    columns = heights.shape[1]
    found, is_found = np.empty(heights.size, np.int64), np.zeros(heights.size, np.bool_)
    found[0], done, count = y * columns + x, 0, 1
    is_found[found[0]] = True
    while done < count:
        row, column = found[done] // columns, found[done] % columns
        done += 1
        for heading in range(4):
            next_x, next_y, _, _ = move(heights, column, row, heading, JUMP)
            square = next_y * columns + next_x
            if not is_found[square]:
                is_found[square], found[count] = True, square
                count += 1
    return found[:count]


@compiled
def carve_passes(heights: Heights, x: int, y: int) -> None:
    """Change as few blocks as it takes for every square to have a way to and from this one."""
    flat, columns = heights.reshape(-1), heights.shape[1]
    joined, is_joined = np.empty(flat.size, np.int64), flat == WALL
    cliffs = np.empty((4 * flat.size, 2), np.int64)
    joined[0], done, count, next_cliff, cliff_count = y * columns + x, 0, 1, 0, 0
    is_joined[joined[0]] = True
    while done < count or next_cliff < cliff_count:
        if done == count:  # stuck: turn the nearest cliff that cuts land off into a step
            here, there = cliffs[next_cliff]
            next_cliff += 1
            if not is_joined[there]:
                flat[there] = max(min(flat[there], flat[here] + 1), flat[here] - 1)
                is_joined[there], joined[count] = True, there
                count += 1
            continue
        here = joined[done]
        done += 1
        for there in (here - columns, here + 1, here + columns, here - 1):
            if is_joined[there]:
                continue
            if abs(flat[there] - flat[here]) <= 1:
                is_joined[there], joined[count] = True, there
                count += 1
            else:
                cliffs[cliff_count, 0], cliffs[cliff_count, 1] = here, there
                cliff_count += 1
