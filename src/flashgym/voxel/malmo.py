"""A world as a mission for Project Malmo."""

import itertools
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from flashgym.errors import Error
from flashgym.voxel import rules

_NAMESPACE = "http://ProjectMalmo.microsoft.com"
_LOWEST, _HIGHEST = 4, 250  # the levels that the ground may take, of Minecraft's 256
_WALL_HEIGHT = 3


def _add(parent: ElementTree.Element, path: str, **attributes: object) -> ElementTree.Element:
    """Append nested elements along `path`, and return the innermost, which gets the attributes."""
    for tag in path.split("/"):
        parent = ElementTree.SubElement(parent, tag)
    parent.attrib = {name: str(value) for name, value in attributes.items()}
    return parent


def mission(heights: rules.Heights, state: NDArray[np.float64], radius: int, max_steps: int) -> str:
    """Return a world as a Malmo mission's XML. The map's y is Minecraft's z."""
    is_wall = heights == rules.WALL
    tops = heights - heights[~is_wall].min() + _LOWEST
    if (highest := tops[~is_wall].max()) > _HIGHEST:
        raise Error(
            f"Minecraft has room for {_HIGHEST - _LOWEST} blocks from the lowest to the highest."
        )
    x, z, turns, goal_x, goal_z = map(int, state[: rules.DISTANCE])

    root = ElementTree.Element("Mission", xmlns=_NAMESPACE)
    _add(root, "About/Summary").text = "Cross the terrain to the red block."
    server = _add(root, "ServerSection")
    time = _add(server, "ServerInitialConditions/Time")
    _add(time, "StartTime").text, _add(time, "AllowPassageOfTime").text = "6000", "false"
    handlers = _add(server, "ServerHandlers")
    _add(handlers, "FlatWorldGenerator", generatorString="3;7;1;", forceReset="true")
    drawing = _add(handlers, "DrawingDecorator")
    for row, levels in enumerate(np.where(is_wall, highest + _WALL_HEIGHT, tops).tolist()):
        for top, run in itertools.groupby(range(len(levels)), levels.__getitem__):
            columns, kind = list(run), "stone" if top > highest else "grass"
            ends = {"x1": columns[0], "x2": columns[-1], "z1": row, "z2": row}
            _add(drawing, "DrawCuboid", **ends, y1=1, y2=top, type=kind)
    _add(drawing, "DrawBlock", x=goal_x, y=tops[goal_z, goal_x], z=goal_z, type="redstone_block")
    _add(handlers, "ServerQuitWhenAnyAgentFinishes")

    agent = _add(root, "AgentSection", mode="Creative")  # where no drop hurts
    _add(agent, "Name").text = "Walker"
    place = {"x": x + 0.5, "y": tops[z, x] + 1, "z": z + 0.5}
    _add(agent, "AgentStart/Placement", **place, yaw=(180 + 90 * turns) % 360, pitch=30)
    handlers = _add(agent, "AgentHandlers")
    _add(handlers, "ObservationFromFullStats")
    grid = _add(handlers, "ObservationFromGrid/Grid", name="around")
    for corner, sign in (("min", -1), ("max", 1)):
        _add(grid, corner, x=sign * radius, y=sign * rules.HIGHEST_SEEN, z=sign * radius)
    _add(handlers, "RewardForSendingCommand", reward=-1)
    allowed = _add(
        _add(handlers, "DiscreteMovementCommands", autoFall="true"),
        "ModifierList",
        type="allow-list",
    )
    for command in ("move", "turn", "jumpmove"):
        _add(allowed, "command").text = command
    _add(handlers, "AgentQuitFromTouchingBlockType/Block", type="redstone_block")
    _add(handlers, "AgentQuitFromReachingCommandQuota", total=max_steps)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"
