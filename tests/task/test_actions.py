import numpy as np
import pytest
from gymnasium import spaces

import flashgym

CHOICES = [[], "a", ["B", "MouseLeft"]]


@pytest.mark.parametrize(
    ("actions", "space", "action", "held", "pointer"),
    [
        ({"discrete": CHOICES}, spaces.Discrete(3), 1, {"A"}, None),
        ({"discrete": CHOICES}, spaces.Discrete(3), np.array([1]), {"A"}, None),
        (
            {"multi_discrete": [CHOICES, [[], "C"]]},
            spaces.MultiDiscrete([3, 2]),
            [1, 1],
            {"A", "C"},
            None,
        ),
        (
            {"multi_binary": ["A", "B", "C"]},
            spaces.MultiBinary(3),
            np.array([True, False, True]),
            {"A", "C"},
            None,
        ),
        ({"mouse": {"grid": [4, 2]}}, spaces.Discrete(8), 3, set(), (37.5, 60)),
        (
            {"discrete": CHOICES, "mouse": {"grid": [2, 1], "region": [10, 20, 40, 10]}},
            spaces.Discrete(6),
            5,
            {"B", "MouseLeft"},
            (40, 25),
        ),
        (
            {"multi_binary": ["A"], "mouse": {"grid": [4, 2]}},
            spaces.MultiDiscrete([2, 4, 2]),
            (1, 0, 1),
            {"A"},
            (12.5, 60),
        ),
        (
            {"multi_binary": ["A", "B"], "mouse": {"continuous": True}},
            spaces.Box(-1, 1, (4,)),
            [0.5, -7, -0.1, 0.1],
            {"B"},
            (75, 0),
        ),
    ],
)
def test_spaces(game_folder, actions, space, action, held, pointer):
    with flashgym.make(game_folder(), actions=actions) as env:
        assert env.action_space == space
        env.reset()
        env.step(action)
        assert (env.machine.held, env.machine.pointer) == (held, pointer)
        assert env.machine.read("mouse") == pytest.approx(pointer[0] if pointer else 0, abs=0.5)


@pytest.mark.parametrize("action", [3, -1, 1.5, "1", None, [0, 1], float("nan"), 10**30, [[], [1]]])
def test_an_action_outside_the_space_is_refused_and_changes_nothing(game_folder, action):
    with flashgym.make(game_folder()) as env:
        env.reset()
        with pytest.raises(flashgym.Error, match=r"not in this game's action space, Discrete\(3\)"):
            env.step(action)
        assert env.step(0)[4]["ticks"] == 4
