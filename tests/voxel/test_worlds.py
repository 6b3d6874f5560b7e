import os
from xml.etree import ElementTree

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

import flashgym
from flashgym.voxel import drawing, rules
from support.commands import report
from support.contract import MachineContract

FORWARD, LEFT, RIGHT, JUMP = range(4)


class TestContract(MachineContract):
    counter, position, chance = "steps", "turns", "map_seed"
    buttons = ("Left", "Right")

    @pytest.fixture
    def game(self):
        return "Voxel/Mountains-v0"


@pytest.fixture
def world(tmp_path):
    """On a heightmap, in its middle and facing north, with the goal where it is put."""

    def make(heights, goal=(1, 1), **options):
        np.save(tmp_path / "map.npy", heights)
        env = flashgym.make("Voxel/Flat-v0", heightmap=tmp_path / "map.npy", **options)
        env.reset(seed=0)
        env.machine.write("goal_x", goal[0])
        env.machine.write("goal_y", goal[1])
        return env

    return make


@pytest.mark.parametrize(
    ("rise", "action", "reward"),
    [(0, FORWARD, 4), (1, FORWARD, -1), (-9, FORWARD, 4), (0, JUMP, 3), (1, JUMP, 3), (2, JUMP, -2), (-9, JUMP, 3)],
)  # fmt: skip
def test_walking_cannot_climb_a_jump_climbs_one_and_anything_can_drop(world, rise, action, reward):
    env = world([[0, rise, 0], [0, 0, 0], [0, 0, 0]])
    assert env.step(action)[1] == reward
    assert env.machine.read("y") == (1 if reward > 0 else 2)


def test_rewards_walls_and_endings(world):
    env = world(np.zeros((3, 3)), move_reward_scale=10, max_steps=9)
    course = [
        (RIGHT, -1),
        (FORWARD, -11),
        (JUMP, -2),
        (LEFT, -1),
        (FORWARD, 9),
        (LEFT, -1),
        (JUMP, 8),
    ]
    assert [env.step(action)[1:4] for action, _ in course] == [
        (paid, False, False) for _, paid in course
    ]
    saved = env.snapshot()
    assert env.step(FORWARD)[1:4] == (9, True, False)
    env.restore(saved)
    assert [env.step(LEFT)[2:4] for _ in range(2)] == [(False, False), (False, True)]


def test_the_view_turns_with_the_agent(world):
    heights = np.array([[1, 2, 3], [4, 5, 6], [7, 8, 30]])
    env = world(heights, goal=(3, 1), view_radius=2)
    around = np.pad(np.minimum(heights - 5, 8), 1, constant_values=8)
    for turns, offset in enumerate([[1, 1], [1, -1], [-1, -1], [-1, 1]]):
        seen = env.observe()
        assert seen[:2].tolist() == offset
        assert seen[2:].reshape(5, 5).tolist() == np.rot90(around, turns).tolist()
        env.step(RIGHT)


def test_goals_are_spread_evenly_over_a_51_by_51_map():
    envs = flashgym.make_vec("Voxel/Flat-v0", 4000)
    offsets, info = envs.reset(seed=0)
    assert (offsets[:, :2].min(), offsets[:, :2].max(), info["distance"].min()) == (-24, 24, 1)
    assert info["distance"].mean() == pytest.approx(24.5, abs=0.5)
    assert flashgym.load("Voxel/Flat-v0").heights.shape == (51, 51)


def least_cost(heights, x, y, goal):
    """By value iteration over the rules as the manual gives them."""
    costs = np.full((4, *heights.shape), np.inf)
    costs[:, goal[1], goal[0]] = 0
    while True:
        better = np.minimum(costs, 1 + np.minimum(np.roll(costs, 1, 0), np.roll(costs, -1, 0)))
        for heading, shift in enumerate([(1, 0), (0, -1), (-1, 0), (0, 1)]):
            rise = np.roll(heights, shift, (0, 1)).astype(int) - heights
            price = np.select([rise <= 0, rise == 1], [1, 2], np.inf)
            better[heading] = np.minimum(
                better[heading], price + np.roll(costs[heading], shift, (0, 1))
            )
        if np.array_equal(better, costs):
            return costs[0, y, x]
        costs = better


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("Flat", {}),
        ("Hills", {}),
        ("Mountains", {}),
        ("Mountains", {"roughness": 5, "map_size": 20}),
    ],
)
def test_the_planners_way_is_the_cheapest_and_gets_there(game, options):
    env, detours = flashgym.make(game, **options), 0
    for seed in range(25):
        distance = env.reset(seed=seed)[1]["distance"]
        machine, read = env.machine, lambda *names: [int(env.machine.read(each)) for each in names]
        inside = (len(machine.heights) - 2) ** 2
        for corner in ((1, 1), read("x", "y")):  # there is no pit, and no peak out of reach
            assert len(rules.reachable(machine.heights, *corner)) == inside
        least = least_cost(machine.heights, *read("x", "y"), read("goal_x", "goal_y"))
        steps = [env.step(action) for action in machine.cheapest_actions()]
        assert [step[2] for step in steps] == [False] * (len(steps) - 1) + [True]
        assert sum(step[1] for step in steps) == 5 * distance - least
        detours += len(machine.path) - 1 > distance
    assert options or (detours > 5) == (game == "Mountains")


def test_the_picture_shows_the_terrain_agent_goal_and_path():
    env = flashgym.make("Hills", obs="both", grayscale=False, render_mode="rgb_array")
    check_env(env, skip_render_check=True)
    env.reset(seed=1)
    for action in env.machine.cheapest_actions()[:-6]:
        env.step(action)
    picture, read = env.render(), env.machine.read
    for color, (x, y) in {
        drawing.AGENT: (read("x"), read("y")), drawing.GOAL: (read("goal_x"), read("goal_y")), drawing.PATH: env.machine.path[1],
    }.items():  # fmt: skip
        assert tuple(picture[int(y) * 8 + 3, int(x) * 8 + 3]) == color
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 20


def test_a_png_gives_the_same_map_however_it_was_saved(tmp_path):
    heights = np.arange(20).reshape(4, 5) % 17
    grey = Image.fromarray(np.rint(heights * 255 / 16).astype(np.uint8))
    deep = Image.fromarray(np.rint(heights * 65535 / 16).astype(np.uint16))
    # Built by hand, since `quantize` may merge shades. Index 0 is white, so no index is its shade.
    paletted = Image.fromarray((16 - heights).astype(np.uint8))
    paletted.putpalette(np.rint(np.arange(16, -1, -1) * 255 / 16).astype(np.uint8).repeat(3))
    for image in (grey, grey.convert("RGB"), grey.convert("RGBA"), paletted, deep):
        image.save(tmp_path / "Map.PNG")
        env = flashgym.make("Hills", heightmap=str(tmp_path / "Map.PNG"), record=True)
        assert env.machine.heights[1:-1, 1:-1].tolist() == heights.tolist()
    env.reset(seed=0)
    env.step(JUMP)
    env.replay().save(tmp_path / "a.replay")
    (tmp_path / "Map.PNG").unlink()
    assert report("replay", tmp_path / "a.replay")["steps"] == 1


def test_on_a_heightmap_only_reachable_squares_are_goals(world):
    env = world([[0, 9, 0], [0, 0, 9], [9, 9, 9]])
    goals = set()
    for seed in range(30):
        env.reset(seed=seed)
        goals.add((env.machine.read("goal_x"), env.machine.read("goal_y")))
    assert goals == {(1, 1), (1, 2)}


@pytest.mark.parametrize(
    ("heights", "cause"),
    [
        (np.zeros(9), "two sides"),
        (np.zeros((2, 600)), "2 to 512"),
        ([[0, 1], [np.nan, 0]], "finite"),
        ([["a", "b"], ["c", "d"]], "of numbers"),
        (np.array([[print, 1], [1, 1]], object), "of numbers"),
        ([[9, 9, 9], [9, 0, 9], [9, 9, 9]], "pit"),
    ],
)
def test_a_bad_heightmap_is_explained(world, heights, cause):
    with pytest.raises(flashgym.Error, match=cause):
        world(heights)


def test_the_options_are_checked():
    for game, options, cause in [
        ("Hills", {"map_size": 9999}, "map_size"),
        ("Hills", {"heightmap": "nowhere.png"}, "No such file"),
        ("Juggle", {"roughness": 2}, "Voxel games only"),
    ]:
        with pytest.raises(flashgym.Error, match=cause):
            flashgym.make(game, **options)


def test_a_mission_builds_the_same_map(tmp_path):
    report(
        "games",
        "export",
        "Mountains",
        "--seed",
        3,
        "-o",
        "map_size=21",
        "--out",
        tmp_path / "m.xml",
    )
    env = flashgym.make("Mountains", map_size=21)
    env.reset(seed=3)
    mission, tops, read = (
        ElementTree.parse(tmp_path / "m.xml"),
        np.zeros((21, 21), int),
        env.machine.read,
    )
    for each in mission.iterfind(".//{*}DrawCuboid"):
        x1, x2, z, top = (int(each.get(name)) for name in ("x1", "x2", "z1", "y2"))
        tops[z, x1 : x2 + 1] = top
    assert np.ptp((tops - env.machine.heights)[1:-1, 1:-1]) == 0
    assert tops[0].min() > tops[1:-1, 1:-1].max() + 1
    start, goal = (mission.find(f".//{{*}}{tag}").attrib for tag in ("Placement", "DrawBlock"))
    assert [float(start[axis]) for axis in ("x", "y", "z", "yaw")] == [
        10.5,
        tops[10, 10] + 1,
        10.5,
        180,
    ]
    x, y, z = (int(goal[axis]) for axis in "xyz")
    assert (x, z, y) == (read("goal_x"), read("goal_y"), tops[z, x])


@pytest.mark.corpus
@pytest.mark.parametrize("game", ["Flat", "Mountains"])
def test_a_mission_is_valid_by_malmos_schema(game):
    import xmlschema

    if not (folder := os.environ.get("MALMO_XSD_PATH")):
        pytest.skip("MALMO_XSD_PATH names no folder with Malmo's schemas")
    schema, mission = (
        xmlschema.XMLSchema(f"{folder}/Mission.xsd", allow="local"),
        flashgym.load(game).malmo_mission(),
    )
    schema.validate(mission)
    assert not schema.is_valid(mission.replace("jumpmove", "fly"))
