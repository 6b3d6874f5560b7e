"""A batch of worlds, and how each gets its terrain and its goal from a seed."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from flashgym._util.graphics import skia
from flashgym.errors import Error
from flashgym.voxel import rules

# The Perlin noise of each terrain: its amplitude in blocks, and its frequency per square.
_TERRAINS = {"flat": (0, 0.06), "hills": (9, 0.06), "mountains": (23, 0.07)}
_OCTAVES = 2


@dataclass(frozen=True)
class Landscape:
    """The settings from which worlds are generated."""

    terrain: str
    map_size: int  # with the wall
    roughness: float
    view_radius: int
    move_reward_scale: float
    heights: list[list[int]] | None = field(default=None)  # the user's own, without the wall


class Worlds:
    """A batch of voxel worlds, as one array of heights and one of states."""

    def __init__(self, landscape: Landscape, count: int) -> None:
        self.landscape = landscape
        inside = np.array(landscape.heights or np.zeros((landscape.map_size - 2,) * 2), np.int16)
        self._map = np.pad(inside, 1, constant_values=rules.WALL)
        self.heights = np.repeat(self._map[None], count, axis=0)
        self.states = np.zeros((count, len(rules.FIELDS)))
        self._start = self._map.shape[1] // 2, self._map.shape[0] // 2
        self._goals = np.sort(rules.reachable(self._map, *self._start)[1:])
        if not len(self._goals):
            raise Error("No square can be reached from the middle of the heightmap: it is a pit.")
        height, self._frequency = _TERRAINS[landscape.terrain]
        self._height = 0 if landscape.heights else height * landscape.roughness
        self._noise = np.zeros((*inside.shape, 4), np.float32)
        self._canvas = skia.Canvas(self._noise, skia.kRGBA_F32_ColorType, skia.kPremul_AlphaType)
        self._paint = skia.Paint(BlendMode=skia.BlendMode.kSrc)

    def _perlin_noise(self, seed: int, shift: bytes) -> NDArray[np.float32]:
        """Return Perlin noise over the map, moved by the two bytes of `shift`.

        The noise is zero on its grid, so the grid must not lie in the same place each time.
        """
        frequency, canvas = self._frequency, self._canvas
        self._paint.setShader(
            skia.PerlinNoiseShader.MakeFractalNoise(frequency, frequency, _OCTAVES, seed)
        )
        canvas.resetMatrix()
        canvas.translate(-shift[0], -shift[1])
        canvas.drawPaint(self._paint)
        return self._noise[..., 3]

    def begin(self, world: int, seed: int) -> None:
        """Generate one world's terrain and goal from a seed, and put the agent in the middle."""
        chance = hashlib.sha256(b"%d" % seed).digest()
        heights, state = self.heights[world], self.states[world]
        map_seed, (x, y) = int.from_bytes(chance[:3]), self._start  # Skia takes it as a float32
        if self._height:
            waves = self._perlin_noise(map_seed, chance[4:6])
            heights[1:-1, 1:-1] = np.rint(2 * self._height * waves - self._height)
            rules.carve_passes(heights, x, y)
        else:
            heights[:] = self._map
        goal = self._goals[int.from_bytes(chance[8:16]) % len(self._goals)]
        goal_y, goal_x = divmod(int(goal), heights.shape[1])
        state[:] = 0
        state[: rules.STEPS] = x, y, 0, goal_x, goal_y, abs(goal_x - x) + abs(goal_y - y)
        state[rules.MAP_SEED] = map_seed

    def step(self, actions: NDArray[np.int64]) -> None:
        rules.step(self.heights, self.states, actions, self.landscape.move_reward_scale)

    def observe(self) -> NDArray[np.float32]:
        seen: NDArray[np.float32] = rules.observe(
            self.heights, self.states, self.landscape.view_radius
        )
        return seen
