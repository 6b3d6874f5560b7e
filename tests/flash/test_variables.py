import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import flashgym
from flashgym.flash.variables.paths import format_path, parse_path
from support.swf import avm1_movie, avm2_movie

AVM1 = """
score = 12; ratio = 0.5; name = "Zoë 猫"; alive = True; nothing = None
grid = [[1, 2], [3, 4]]; hero = {"lives": 3, "high score": 9}; hero.self = hero
_global.level = 4
createEmptyMovieClip("ship", 1); ship._x = 12.5; ship.fuel = 7; pilot = {"ship": ship}
createTextField("label", 2, 0, 0, 80, 20); label.text = "Score: 5"
looks = 0
def secret():
    _root.looks += 1
    return random(1000000) * 0 + 42
hero.addProperty("guarded", secret, None)
def onEnterFrame(): luck = random(1000000)
"""
AVM2 = (
    """
    name = "game"; instance = this; enemies = [new arcade.Enemy(5), new arcade.Enemy(6)];
    for (each in [1.5, 2.5]) speeds.push(each);
    sparse[5000] = 8;
    label = new TextField(); label.name = "caption"; label.text = "Score: 5"; addChild(label);
    box(0, 12.5, 0, 5, 5);
    each(() -> luck = Std.random(1000000));
    """,
    """
    static var instance:Main; static var looks = 0; static var luck = 0; static var title = "Zoë 猫";
    private var score = 12; var ratio = 0.5; var alive = true; var target = 77; var label:TextField;
    var enemies:Array<arcade.Enemy>; var speeds = new flash.Vector<Float>(); var sparse:Array<Int> = [];
    var bag:Dynamic = {gold: 9};
    @:getter(guarded) function secret():Int { looks++; Math.random(); return 42; }
    """,
)
ENEMY = """package arcade;
class Enemy { static var made = 0; var health:Int; public function new(h) { health = h; made++; } }"""


@pytest.fixture
def avm1(play):
    return play(avm1_movie(AVM1))


@pytest.fixture
def avm2(play):
    return play(avm2_movie(*AVM2, modules=(("arcade/Enemy.hx", ENEMY),)))


def test_avm1_reads(avm1):
    expected = {
        "_root.score": 12, "score": 12, "_level0.ratio": 0.5, "_root.name": "Zoë 猫", "_root.alive": True,
        "_root.nothing": None, "_root.grid[1][0]": 3, "_root.grid.1.0": 3, "_root.grid.length": 2,
        "_root.grid": [[1, 2], [3, 4]], '_root.hero["high score"]': 9, "_root.hero.self.lives": 3,
        "_root.hero": {"lives": 3, "high score": 9}, "_global.level": 4, "_root.ship._x": 12.5,
        "_root.pilot.ship.fuel": 7, "_root.ship._parent.score": 12, "_root.label.text": "Score: 5",
    }  # fmt: skip
    assert {path: avm1.read(path) for path in expected} == expected


def test_avm2_reads(avm2):
    expected = {
        "Main.instance.score": 12, "root.game.score": 12, "root[0].ratio": 0.5, "game.alive": True,
        "Main.title": "Zoë 猫", "Main.instance.target": 77, "Main.instance.enemies[1].health": 6,
        "Main.instance.enemies.length": 2, "Main.instance.speeds[1]": 2.5, "Main.instance.speeds": [1.5, 2.5],
        "Main.instance.sparse[5000]": 8, "Main.instance.bag.gold": 9, "arcade.Enemy.made": 2, "Enemy.made": 2,
        "Main.instance.label.text": "Score: 5", "root.game.caption.text": "Score: 5", "root.game[1].x": 12.5,
        "stage.stageWidth": 100, "Main.instance.enemies[0]": {"health": 5},
    }  # fmt: skip
    assert {path: avm2.read(path) for path in expected} == expected


@pytest.mark.parametrize(
    ("vm", "paths"),
    [
        (
            "avm1",
            [
                "_root.score",
                "_root.grid[1][0]",
                '_root.hero["high score"]',
                "_global.level",
                "_root.label.text",
                "_root.ship._x",
            ],
        ),
        (
            "avm2",
            [
                "Main.instance.score",
                "Main.instance.enemies[1].health",
                "arcade.Enemy.made",
                "Main.instance.label.text",
            ],
        ),
    ],
)
def test_whatever_is_listed_can_be_read(request, vm, paths):
    machine = request.getfixturevalue(vm)
    listed = machine.variables()
    assert {path: machine.read(path) for path in listed} == listed
    assert all(machine.read(path) in listed.values() for path in paths)
    owner = paths[1].rpartition("[")[0]
    assert machine.variables(owner) and all(
        path.startswith(owner) for path in machine.variables(owner)
    )


@pytest.mark.parametrize(
    ("vm", "changes"),
    [
        ("avm1", {"score": 2.5, "name": "猫", "alive": False, "grid[0][1]": 9, "ship._x": 30, "label.text": "x", "ratio": None}),
        ("avm2", {"game.score": -3, "game.ratio": 2, "Main.title": "猫", "game.alive": False, "game.speeds[0]": 0.25,
                  "game.bag.gold": "none", "game[1].x": 30, "game.caption.text": "x", "game.sparse[5000]": 1}),
    ],
)  # fmt: skip
def test_writes_last_through_a_collection(request, vm, changes):
    machine = request.getfixturevalue(vm)
    for path, value in changes.items():
        machine.write(path, value)
    machine.tidy()
    machine.advance(2)
    assert {path: machine.read(path) for path in changes} == changes


def test_avm2_writes_keep_to_the_declared_type(avm2):
    avm2.write("game.score", 7.9)
    assert avm2.read("game.score") == 7
    with pytest.raises(flashgym.VariableError, match="read-only, or of another type"):
        avm2.write("game.label", 3)
    with pytest.raises(flashgym.Error, match="Only a number"):
        avm2.write("game.score", [1])


@pytest.mark.parametrize(
    ("vm", "guarded", "owner"),
    [("avm1", "hero.guarded", "_root"), ("avm2", "game.guarded", "Main")],
)
def test_a_getter_with_side_effects_leaves_no_mark(request, vm, guarded, owner):
    machine = request.getfixturevalue(vm)
    saved = machine.snapshot()
    machine.advance()
    luck = machine.read(f"{owner}.luck")
    machine.restore(saved)
    assert [machine.read(guarded) for _ in range(3)] == [42] * 3
    machine.variables()
    machine.advance()
    assert (machine.read(f"{owner}.looks"), machine.read(f"{owner}.luck")) == (0, luck)


@pytest.mark.parametrize("version", [4, 5, 6, 7, 8, 10])
def test_every_avm1_version_is_readable_and_old_ones_ignore_case(play, version):
    machine = play(avm1_movie("Score = 1", "Score = Score + 1; stop()", version=version))
    machine.write("_root.Score", 10)
    machine.advance()
    assert machine.variables()["_root.Score"] == 11
    with (
        contextlib.nullcontext()
        if version <= 6
        else pytest.raises(flashgym.VariableError, match="'Score'")
    ):
        assert machine.read("_root.score") == 11


@pytest.mark.parametrize(
    ("vm", "path", "message"),
    [
        ("avm1", "_root.hero.livs", "_root.hero has no 'livs'. Did you mean 'lives'"),
        ("avm1", "_root.grid[7]", "has no '7'"),
        ("avm1", "_root.nothing.x", "_root.nothing is None at the moment"),
        ("avm2", "Enemi.made", "'Enemy'"),
        ("avm2", "Main.instance.enemies[2].health", "has no '2'"),
        ("avm2", "Main.instance.score.x", "is 12 at the moment"),
    ],
)
def test_a_missing_variable_is_explained(request, vm, path, message):
    with pytest.raises(flashgym.VariableError, match=message):
        request.getfixturevalue(vm).read(path)


@pytest.mark.parametrize("movie", [lambda: avm1_movie("x = 1"), lambda: avm2_movie("")])
def test_reading_before_the_first_frame_says_so(play, movie):
    with pytest.raises(flashgym.VariableError, match="advance"):
        play(movie(), frames=0).read("_root.x")


def test_a_watch_follows_objects_that_are_replaced_freed_and_restored(play):
    movie = avm2_movie(
        """each(() -> {
            ticks++;
            state = ticks % 3 == 0 ? null : {list: [for (i in 0...ticks % 5 + 1) {value: ticks}]};
            if (state != null && ticks % 2 == 0) for (i in 0...20) Reflect.setField(state, 'more$i', i);
        });""",
        "static var ticks = 0; static var state:Dynamic;",
    )
    machine = play(movie)
    watch, saved = machine.watch(["Main.ticks", "Main.state.list[0].value"]), machine.snapshot()
    for frame in range(60):
        machine.advance()
        if frame % 7 == 0:
            machine.tidy()
        if frame == 31:
            machine.restore(saved)
        ticks, value = watch()
        assert value == (ticks if ticks % 3 else flashgym.machine.ABSENT)


@given(st.lists(st.text(max_size=8), min_size=1, max_size=5))
def test_any_names_survive_being_written_as_a_path(names):
    assert parse_path(format_path(tuple(names))) == tuple(names)


@given(st.text(alphabet='a1.[]"\\ _é\0\n', max_size=12))
def test_any_text_is_a_path_or_a_clear_error(text):
    try:
        names = parse_path(text)
    except flashgym.Error as error:
        assert "is not a variable's path" in str(error)
    else:
        assert parse_path(format_path(names)) == names
