"""Lua scripts, run by stable-retro and by flashgym on the same cartridge."""

import contextlib
import json
import warnings

import pytest

import flashgym
from support.cartridges import mega_drive_walker
from support.extras import need_stable_retro

need_stable_retro()
with warnings.catch_warnings(action="ignore"):
    import stable_retro

RAM = 0xFF0000
TYPES = ["|u1", "|i1", ">u2", "<i2", ">u3", ">d2", ">n3", "><u4", ">i8"]
VARIABLES = {
    "x": {"address": RAM + 1, "type": "|u1"},
    "continue": {"address": RAM + 8, "type": "|u1"},
    "player 1": {"address": RAM + 9, "type": "|u1"},
    "masked": {"address": RAM + 10, "type": ">u2", "mask": 0x0FF0},
    **{f"v{at}": {"address": RAM + 16 + 8 * at, "type": each} for at, each in enumerate(TYPES)},
}
OUR_NAMES = {"continue": "continue_", "player 1": "player_1"}
BOTH = {"reward": {"script": "lua:pay"}, "done": {"script": "lua:over"}}
NEVER = "function pay() return 0 end function over() return false end\n"
IN_TURN = "local values = {%s} local function value() return values[scenario.frame] end\n"

CASES = {
    "timestep": "function pay() return scenario.timestep + 100 * scenario.frame end",
    "the clock cannot be set": "function pay() scenario.frame = 0 return scenario.frame end",
    "rewards of any type": IN_TURN % "nil, true, false, -2.5, '7', {}, pay" + "pay = value",
    "no reward": "function pay() end",
    "0 is not the end": IN_TURN % "0, nil, false, 'yes', {}, 0.5" + "over = value",
    "writing what does not fit": IN_TURN % "2.9, -1, -2.9, 300, 70000, true, nil, -12345, 2^40"
    + "function pay() for at = 0, 8 do data['v' .. at] = value() end return data.v0 end",
    "writing through a mask": "function pay() data.masked = 0x1234 return data.masked end",
    "names that we change": """function pay()
        data.continue, data['player 1'] = data.continue + 1, data.x
        return data.continue + data['player 1'] end""",
    "addresses": """function pay()
        data[0xFF0008] = 7
        return data[0xFF0001] + 100 * data['16711681'] + data[0xFF0001 + 0.5] + data[0xFF0008] end""",
    "variables of its own": """data.count, data.later = 0, nil
        function pay()
          data.count, data.is_odd = data.count + 1, data.count % 2 == 1
          return data.later == nil and data.is_odd and data.count end""",
    "pcall": """function pay()
        local fine, fault = pcall(error, { code = 3 })
        local _, a, b = pcall(function(n) return n, 2 * n end, 10)
        local _, said = xpcall(function() error(1000, 0) end, function(n) return n + 1 end)
        local in_ram = pcall(function() return data[5] end)
        return not (fine or in_ram) and fault.code + a + b + said end""",
    "metatables": """local Counter = { __call = function(self) self.n = self.n + 1 return self.n end }
        local count = setmetatable({}, Counter)
        Counter.__index = { n = 5 }
        function string.twice(text) return text .. text end
        function pay()
          rawset(_G, 'seen', rawequal(getmetatable(count), Counter))
          return rawget(_G, 'seen') and count() + #_VERSION:twice() end""",
}
SCENARIOS = {
    "names without lua:": (
        {"reward": {"script": "pay"}, "done": {"script": "over"}},
        "function pay() return data.x end function over() return data.x > 45 end",
    ),
    "a script that only loads": (
        {"reward": {"variables": {"x": {"reward": 1, "measurement": "absolute"}}}},
        "data.x = 9 data.level = 2",
    ),
    "a script writes what a term pays for": (
        {"reward": {"variables": {"continue": {"reward": 1}}}, "done": {"script": "over"}},
        "function over() data.continue = data.continue + data.x % 3 + 1 end",
    ),
} | {name: (BOTH, lua) for name, lua in CASES.items()}


@contextlib.contextmanager
def reference(folder):
    """What RetroEnv does, without its search for an integration by name."""
    # A process has one emulator at a time, so a failed test's frames must not keep it.
    held, data = [stable_retro.RetroEmulator(str(folder / "rom.md"))], stable_retro.data.GameData()
    try:
        held[0].configure_data(data)
        held[0].step()
        assert data.load(str(folder / "data.json"), str(folder / "scenario.json"))
        data.reset()
        data.update_ram()
        held[0].set_button_mask([0] * 7 + [1], 0)

        def step():
            held[0].step()
            data.update_ram()
            ram = [data.memory.extract(RAM + at, "|u1") for at in range(96)]
            return data.current_reward(), data.is_done(), data.lookup_all(), ram

        yield step
    finally:
        held.clear()


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_script_does_what_it_does_in_stable_retro(name, tmp_path):
    scenario, lua = SCENARIOS[name]
    (tmp_path / "rom.md").write_bytes(mega_drive_walker())
    (tmp_path / "data.json").write_text(json.dumps({"info": VARIABLES}))
    (tmp_path / "scenario.json").write_text(json.dumps(scenario | {"scripts": ["my.lua"]}))
    (tmp_path / "my.lua").write_text(NEVER + lua)
    options = {"frameskip": 1, "idle_frames": 0, "obs": "variables"}
    with reference(tmp_path) as step, flashgym.make(tmp_path, **options) as env:
        env.reset()
        for count in range(10):
            env.restore(env.snapshot())
            *theirs, their_info, ram = step()
            _, *ours, _, info = env.step([0] * 7 + [1] + [0] * 4)
            assert ours == theirs, count
            assert [env.machine.read(hex(RAM + at)) for at in range(96)] == ram, count
            # stable-retro shows a variable that is nil as 0.
            assert {key: info.get(OUR_NAMES.get(key, key), 0) for key in their_info} == their_info
            if theirs[1]:
                break
