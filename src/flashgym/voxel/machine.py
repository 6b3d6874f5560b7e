"""The machine for one world. A frame is one action."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from flashgym._util.pictures import scaled
from flashgym.errors import Error, VariableError
from flashgym.machine import Absent, Machine, Pixels, Size, Value, check_number, check_whole_number
from flashgym.voxel import drawing, malmo, rules
from flashgym.voxel.worlds import Landscape, Worlds

_ACTIONS = {frozenset([name]): np.array([index]) for index, name in enumerate(rules.ACTIONS)}
_WAIT = np.array([rules.WAIT])  # for no button, or several


class VoxelMachine(Machine):
    """The machine for one voxel world. Each frame carries out the action whose button is held."""

    buttons = rules.ACTIONS
    default_actions = {"discrete": list(rules.ACTIONS)}
    frame_rate = 4.0  # about Minecraft's walking pace
    engine = "voxel-1"

    def __init__(self, landscape: Landscape, seed: int) -> None:
        super().__init__()
        self.identity = self.sha256 = hashlib.sha256(repr(landscape).encode()).hexdigest()
        self._worlds = Worlds(landscape, 1)
        self.heights, self.state = self._worlds.heights[0], self._worlds.states[0]
        self._side = drawing.square_size(self.heights)
        self.size = self._side * self.heights.shape[1], self._side * self.heights.shape[0]
        self._terrain: Image.Image | None = None
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Generate a new world from the seed. Nothing else in a world is random."""
        self.check_open()
        self._worlds.begin(0, check_whole_number("seed", seed, minimum=0))
        self._terrain, self.path = None, list[tuple[int, int]]()
        self._sync_with_state()

    def _sync_with_state(self) -> None:
        """Cache the state's values for reading, and extend the path if the agent has moved."""
        self._values = values = self.state.tolist()
        square = int(values[rules.X]), int(values[rules.Y])
        if not self.path or self.path[-1] != square:
            self.path.append(square)

    def run_frame(self) -> None:
        self.check_open()
        self._worlds.step(_ACTIONS.get(self.held, _WAIT))
        self._sync_with_state()
        self.frames += 1

    def features(self) -> NDArray[np.float32]:
        seen: NDArray[np.float32] = self._worlds.observe()[0]
        return seen

    def cheapest_actions(self) -> list[int]:
        """Return the cheapest sequence of actions from the current state to the goal."""
        from flashgym.voxel.planner import cheapest_actions

        return cheapest_actions(self.heights, self.state)

    def malmo_mission(self, max_steps: int = 500) -> str:
        """Return this map and goal as a mission's XML for Project Malmo."""
        radius = self._worlds.landscape.view_radius
        return malmo.mission(self.heights, self.state, radius, max_steps)

    def _draw(self, size: Size, grayscale: bool) -> Pixels:
        self.check_open()
        self._terrain = self._terrain or drawing.draw_terrain(self.heights)
        image = drawing.draw_path(self._terrain, self._side, self.state, self.path)
        return scaled(np.array(image), size, grayscale)

    def _field(self, path: object) -> int:
        self.check_open()
        if path not in rules.FIELDS:
            raise VariableError(self.explain_absence(str(path)))
        return rules.FIELDS.index(path)

    def watch(self, paths: Sequence[str]) -> Callable[[], list[Value | Absent]]:
        fields = list(map(self._field, paths))

        def read_all() -> list[Value | Absent]:
            self.check_open()
            return list(map(self._values.__getitem__, fields))

        return read_all

    def write(self, path: str, value: Value) -> None:
        field, number, state = self._field(path), check_number(path, value), self.state
        rows, columns = self.heights.shape
        sides = {rules.X: columns, rules.GOAL_X: columns, rules.Y: rows, rules.GOAL_Y: rows}
        allowed = range(1, sides[field] - 1) if field in sides else range(-(2**31), 2**31)
        if number % 1 or int(number) not in allowed:
            raise Error(
                f"{path} holds whole numbers from {allowed[0]} to {allowed[-1]}, not {value}."
            )
        state[field] = number
        state[rules.DISTANCE] = abs(
            state[[rules.GOAL_X, rules.GOAL_Y]] - state[: rules.TURNS]
        ).sum()
        self._sync_with_state()

    def variables(self, under: str | None = None) -> dict[str, Value]:
        return {path: self.read(path) for path in ([under] if under else rules.FIELDS)}

    def _save(self) -> Any:
        self.check_open()
        return self.heights.copy(), self.state.copy(), tuple(self.path)

    def _load(self, state: Any) -> None:
        self.check_open()
        self.heights[:], self.state[:], path = state
        self._terrain, self.path = None, list(path)
        self._sync_with_state()
