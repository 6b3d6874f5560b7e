import pytest

import flashgym
from support.swf import avm1_movie

# A loading screen, a menu that wants a click and then a key, and a game that pauses at 10.
GAME = avm1_movie("""
scene = "loading"; ticks = 0; score = 0; paused = False
def onMouseDown():
    if _xmouse == 30: scene = "ready"
def down():
    if Key.getCode() == 13:
        if scene == "ready":
            scene = "playing"; level = random(1000000)
    if Key.getCode() == 80: paused = False
Key.addListener({"onKeyDown": down}); Mouse.addListener({"onMouseDown": onMouseDown})
def onEnterFrame():
    ticks += 1; right = Key.isDown(39)
    if ticks == 25: scene = "menu"
    if scene == "playing":
        if paused == False:
            score += 1; luck = random(1000000)
            if score == 10: paused = True
""")
MANIFEST = """
[game]
file = "game.swf"
[variables]
scene = { path = "_root.scene", type = "text" }
score = "_root.score"
paused = "_root.paused"
level = "_root.level"
luck = "_root.luck"
[actions]
discrete = [[], "ArrowRight"]
[rewards.score]
of = "score"
[start]
script = [{ until = "scene == 'menu'", within = %d }, { click = [30, 5] }, %s { key = "enter" }]
[states.late]
script = [{ wait = 30 }, { click = [30, 5] }, { key = "Enter" }, { write = { "_root.score" = 500 } }]
[[prompts]]
when = "paused"
script = [{ key = "%s" }]
within = 20
"""


@pytest.fixture
def make(game_folder):
    def make(within=50, seed_step="", prompt_key="P", **options):
        return flashgym.make(
            game_folder(MANIFEST % (within, seed_step, prompt_key), GAME), **options
        )

    return make


def test_the_start_script_reaches_play(make):
    _, info = make().reset()
    assert (info["scene"], info["score"]) == ("playing", 3)


def test_a_named_state_has_its_own_script(make):
    assert make(state="late").reset()[1]["score"] == 500
    with pytest.raises(flashgym.Error, match="no state 'lat'. Did you mean 'late'"):
        make(state="lat")


def test_a_wait_that_runs_out_says_what_it_saw(make):
    with pytest.raises(flashgym.Error, match="waited 5 frames.*scene is 'loading'"):
        make(within=5).reset()


@pytest.mark.parametrize(("seed_step", "levels"), [("", 1), ("{ seed = true },", 3)])
def test_only_what_follows_the_seed_varies(make, seed_step, levels):
    env, seen = make(seed_step=seed_step), []
    for seed in range(3):
        env.reset(seed=seed)
        seen.append(env.step(0)[4])
    assert len({info["level"] for info in seen}) == levels
    assert len({info["luck"] for info in seen}) == 3


def test_the_seed_can_go_into_a_games_own_generator(make):
    env, written = make(seed_step='{ seed = "_root.ticks" },'), set()
    for seed in (0, 1, 0):
        env.reset(seed=seed)
        written.add(env.machine.read("ticks"))
    assert len(written) == 2


def test_a_prompt_is_answered_and_no_reward_is_lost(make):
    env = make()
    total = env.reset()[1]["score"]
    for _ in range(6):
        _, reward, _, _, info = env.step(1)
        total += reward
        assert not info["paused"]
    assert total == info["score"] > 24
    assert env.machine.read("right")


def test_a_prompt_that_stays_is_an_error_until_reset(make):
    env = make(prompt_key="Z")
    env.reset()
    env.step(0)
    with pytest.raises(flashgym.Error, match="'paused' is still there after 20 frames"):
        env.step(0)
    with pytest.raises(flashgym.Error, match="Call reset"):
        env.step(0)
    assert env.reset()[1]["score"] == 3


def test_an_unknown_key_is_named_at_once(make):
    with pytest.raises(flashgym.Error, match=r"prompts\[0\].script\[0\].key.*'Spce'.*'Space'"):
        make(prompt_key="Spce")
