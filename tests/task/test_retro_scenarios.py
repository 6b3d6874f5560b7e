"""Gym Retro's scenario files, on a Flash game whose x starts at 40 and follows the arrows."""

import json
import pickle

import pytest

import flashgym

STAY, LEFT, RIGHT = range(3)


@pytest.fixture
def make(game_folder, tmp_path):
    game, envs = game_folder(), []

    def make(scenario, lua=None, **options):
        if lua:
            (tmp_path / "my.lua").write_text(lua, "utf-8-sig")
            scenario = {"scripts": ["my.lua"], "reward": {"script": "lua:pay"}} | scenario
        (tmp_path / "my.json").write_text(json.dumps(scenario))
        envs.append(flashgym.make(game, scenario=str(tmp_path / "my.json"), frameskip=1, **options))
        envs[-1].reset(seed=0)
        return envs[-1]

    yield make
    for env in envs:
        env.close()


WALK = [RIGHT, STAY, LEFT, LEFT]  # x is then 41, 41, 40 and 39
PAYS = {"reward": {"time": {"reward": 1}}}


@pytest.mark.parametrize(
    ("term", "paid"),
    [
        ({"reward": 2}, [2, 0, 0, 0]),
        ({"reward": 2, "penalty": 3}, [2, 0, -3, -3]),
        ({"reward": 1, "measurement": "absolute"}, [41, 41, 40, 39]),
        ({"reward": 5, "op": "zero"}, [0, 5, 0, 0]),
        ({"reward": 5, "op": "nonzero"}, [5, 0, 5, 5]),
        ({"reward": 5, "op": "positive"}, [5, 0, 0, 0]),
        ({"reward": -5, "op": "negative"}, [0, 0, -5, -5]),
        ({"reward": 5, "penalty": 2, "op": "sign"}, [5, 0, -2, -2]),
        ({"reward": 5, "op": "negative-equal", "reference": 1}, [0, 0, 5, 5]),
        *(
            ({"reward": 1, "measurement": "absolute", "op": op, "reference": 40}, paid)
            for op, paid in {
                "equal": [0, 0, 1, 0], "not-equal": [1, 1, 0, 1], "less-than": [0, 0, 0, 1],
                "greater-than": [1, 1, 0, 0], "less-or-equal": [0, 0, 1, 1],
                "greater-or-equal": [1, 1, 1, 0],
            }.items()
        ),
    ],
)  # fmt: skip
def test_a_term_pays_as_documented(make, term, paid):
    env = make({"reward": {"variables": {"x": term}}})
    assert [env.step(action)[1] for action in WALK] == paid


FELL = {"x": {"measurement": "delta", "op": "negative"}}
LATE = {"ticks": {"op": "greater-than", "reference": 3}}


@pytest.mark.parametrize(
    ("done", "steps"),
    [
        ({}, None),
        ({"variables": FELL}, 3),
        ({"variables": {"x": {"measurement": "delta"}}}, 1),
        ({"variables": {"x": {"measurement": "delta", "op": "zero"}}}, 2),
        ({"variables": FELL | LATE, "condition": "all"}, 4),
        ({"nodes": {"a": {"variables": FELL | LATE, "condition": "all"}, "b": {}}}, 4),
        (
            {
                "nodes": {"a": {"variables": FELL | LATE}, "b": {"condition": "all"}},
                "condition": "all",
            },
            3,
        ),
    ],
)
def test_an_ending_comes_as_documented(make, done, steps):
    env = make(PAYS | {"done": done})
    assert next((count for count, each in enumerate(WALK, 1) if env.step(each)[2]), None) == steps


def test_crop_and_actions_apply(make):
    env = make(
        PAYS | {"crop": [40, 0, 9, 9], "actions": [[[], ["ARROWRIGHT"]]]},
        size=(9, 9),
        grayscale=False,
    )
    assert (env.step([0])[0] == env.machine.screen()[:9, 40:49]).all()
    assert env.step([1])[4]["x"] == 41


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"reward": {"variables": {"tick": {"reward": 1}}}}, "Did you mean 'ticks'"),
        ({"done": {"variables": {"x": {"op": "equals"}}}}, "Did you mean 'equal'"),
        ({"done": {"variables": {"x": {"refrence": 1}}}}, "Did you mean 'reference'"),
        ({"done": {"variables": {"x": {"measurement": "change"}}}}, "'absolute' or 'delta'"),
        ({"done": {"condition": "both"}}, "'any' or 'all'"),
        ({"rewad": {}}, "Did you mean 'reward'"),
        ({"reward": {"script": "lua:pay"}}, "listed under scripts"),
        ({"reward": {"script": "lua:pay"}, "scripts": ["my.json"]}, "not a .lua file"),
        (PAYS | {"crop": [500, 0, 0, 0]}, "outside the screen"),
    ],
)
def test_a_mistake_is_an_error(make, scenario, cause):
    with pytest.raises(flashgym.Error, match=cause):
        make(scenario)


def test_a_scenario_that_can_never_pay_says_so(make):
    with pytest.warns(flashgym.ScenarioWarning, match="can never pay"):
        make({"reward": {"variables": {"x": {}}}})
    with pytest.warns(flashgym.ScenarioWarning, match="never applies"):
        make({"reward": {"time": {"reward": 1, "penalty": 1}}})


REMEMBERING = """
local calls, seen = 0, { [data.x] = true }
trail = { list = {} }
trail.again = trail
local function count() calls = calls + 1 return calls end
function pay()
  local new = not seen[data.x]
  seen[data.x], data.frame, maybe = true, scenario.frame, new or nil
  table.insert(trail.again.list, { data.x, false })
  return (new and 1000 or 0) + 10 * count() + #trail.list + math.random()
end
"""


def test_all_that_a_script_remembers_is_in_the_snapshot_and_its_own(make):
    env, other = make({}, REMEMBERING), make({}, REMEMBERING, reward_weights={"script": 2})
    assert int(env.step(RIGHT)[1]) == 1022 == int(other.step(RIGHT)[1] / 2)
    saved = pickle.dumps(env.snapshot())
    later = [env.step(action)[1] for action in WALK]
    assert list(map(int, later)) == [1033, 44, 55, 66]
    for each in (env, make({}, REMEMBERING)):
        assert each.restore(pickle.loads(saved))[1]["frame"] == 1
        assert [each.step(action)[1] for action in WALK] == later
    env.reset()
    assert int(env.step(RIGHT)[1]) == 1022


CLASSES = """
local Slow, Quick = { __index = { step = 1 } }, { __index = { step = 100 } }
local walker = setmetatable({ place = 0 }, Slow)
local function hang() while true do end end
trap = setmetatable({}, { __index = hang, __newindex = hang, __tostring = hang, __eq = hang })
keyed = { [trap] = 1, other = 2 }
by_table = {}
for index = 1, 20 do by_table[index] = {} end
pays = { [by_table[1]] = function() return 0.25 end,
         [by_table[2]] = function() return 0.5 end }
if data.x > 40 then function a_late_one() end end
data.x = data.x - 10
function pay()
  if scenario.frame == 1 then
    setmetatable(walker, Quick)
    made = setmetatable({}, { __index = walker })
  end
  walker.place = walker.place + walker.step
  return made and made.place + pays[by_table[1]]()
end
setmetatable(_G, { __newindex = rawset })
"""


def test_a_snapshot_holds_metatables_and_restoring_it_repeats_no_write(make):
    env = make({}, CLASSES)
    env.machine.write("x", 50)
    assert env.step(STAY)[1] == 101.25
    saved = pickle.dumps(env.snapshot())
    for each in (env, make({}, CLASSES)) * 3:
        assert each.restore(pickle.loads(saved))[1]["x"] == 50
        assert [each.step(STAY)[1] for _ in range(2)] == [201.25, 301.25]


def test_a_script_writes_variables_and_ends_the_episode(make):
    lua = "function pay() data.x = data.x + 5 return 0 end function over() return data.x > 52 end"
    env = make({"done": {"script": "lua:over"}}, lua)
    assert [env.step(STAY)[2] for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *((f"return {name}.x", f"global '{name}'") for name in ["os", "io", "debug", "python", "coroutine"]),
        *((f"return {name}('')", f"global '{name}'") for name in ["require", "loadstring", "getfenv", "newproxy"]),
        ("return ('a'):find('a')", "method 'find'"),
        ("while true do end", "runs for too long"),
        ("while true do pcall(function() while true do end end) end", "runs for too long"),
        ("xpcall(function() while true do end end, function() while true do end end)", "too long"),
        ("xpcall(error, function() while true do end end)", "runs for too long"),
        ("local function dive() pcall(dive) while true do end end dive()", "stack overflow"),
        ("error(setmetatable({}, { __tostring = function() while true do end end }))", "a table"),
        ("pcall(string.rep, 'x', 1e9)", "memory|needs over"),
        ("getmetatable('').__index = nil", "a boolean value"),
        ("setmetatable(data, {})", "protected metatable"),
        ("setmetatable({}, { __mode = 'k' })", "remove __mode"),
        ("return data.scor == 0", "my.lua:1: data.scor has not been set"),
        ("return scenario.frames", "has frame and timestep"),
        ("pcall(function() data.x = {} end)", "sets data.x to a table"),
        ("return #string.rep('x', 1e9)", "memory|needs over"),
        ("return data.scor + 1", "variables are: x, ticks, luck"),
        ("return 0/0", "not a number"),
        ("return (", "my.lua:1"),
        ("end pay = nil do", "no function 'pay'"),
    ],
)  # fmt: skip
def test_a_script_stays_in_its_sandbox(make, body, cause):
    with pytest.raises(flashgym.Error, match=cause):
        make({}, f"function pay() {body} end")


def test_a_manifest_cannot_hold_a_script(game_folder):
    with pytest.raises(flashgym.Error, match="runs no code"):
        flashgym.make(game_folder('[game]\nfile = "game.swf"\n[lua.sources]\na = ""'))
