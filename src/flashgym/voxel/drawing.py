"""The top-down picture of a voxel world."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from flashgym.voxel import rules

_LOW_TO_HIGH = np.array(
    [(46, 104, 70), (104, 158, 84), (190, 182, 120), (158, 128, 102), (240, 240, 236)]
)
_LEAST_RANGE = 12  # of heights that the colours span, so that flat land is not all snow
_WALL, _CLIFF = (48, 48, 56), (40, 28, 24)
PATH, AGENT, GOAL = (255, 236, 120), (30, 90, 255), (230, 30, 40)


def square_size(heights: rules.Heights) -> int:
    """Return the side of one map square, in pixels."""
    return max(1, min(16, 408 // max(heights.shape)))


def draw_terrain(heights: rules.Heights) -> Image.Image:
    """Draw the map coloured by height, lit from the north-west, with a line along each cliff."""
    source, side = np.pad(heights[1:-1, 1:-1], 1, "edge").astype(float), square_size(heights)
    levels = (source - source.min()) / max(np.ptp(source), _LEAST_RANGE)
    stops = np.linspace(0, 1, len(_LOW_TO_HIGH))
    colors = np.dstack([np.interp(0.15 + 0.85 * levels, stops, each) for each in _LOW_TO_HIGH.T])
    south, east = (np.diff(source, axis=axis, prepend=source.take([0], axis)) for axis in (0, 1))
    colors *= 1 + 0.08 * np.clip(south + east, -3, 3)[..., None]
    is_wall = heights == rules.WALL
    colors[is_wall], south[is_wall], east[is_wall] = _WALL, 0, 0
    pixels = colors.clip(0, 255).astype(np.uint8).repeat(side, axis=0).repeat(side, axis=1)
    if side > 2:
        pixels[::side][np.abs(south).repeat(side, axis=1) > 1] = _CLIFF
        pixels[:, ::side][np.abs(east).repeat(side, axis=0) > 1] = _CLIFF
    return Image.fromarray(pixels)


def draw_path(
    terrain: Image.Image, side: int, state: NDArray[np.float64], path: Sequence[tuple[int, int]]
) -> Image.Image:
    """Return a copy of the terrain's picture with the path, the goal and the agent drawn on it."""

    def middle(x: float, y: float) -> tuple[float, float]:
        return (x + 0.5) * side - 0.5, (y + 0.5) * side - 0.5

    image = terrain.copy()
    pen, radius = ImageDraw.Draw(image), max(side, 4)
    pen.line([middle(*square) for square in path], PATH, max(side // 3, 1), "curve")
    x, y, turns, goal_x, goal_y = state[: rules.DISTANCE].tolist()
    pen.regular_polygon((*middle(goal_x, goal_y), radius), 4, 45, GOAL, "white")
    x, y = middle(x, y)
    east, south = (radius * each[int(turns) % 4] for each in (rules.EAST, rules.SOUTH))
    corners = ((1.2, 0), (-0.8, 0.9), (-0.3, 0), (-0.8, -0.9))
    arrow = [
        (x + ahead * east - right * south, y + ahead * south + right * east)
        for ahead, right in corners
    ]
    pen.polygon(arrow, AGENT, "white")
    return image
