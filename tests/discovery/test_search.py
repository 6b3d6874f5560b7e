import flashgym
from support.commands import command, report
from support.swf import avm1_movie

MOVIE = avm1_movie("""
up = 0; down = 50; same = 3; label = "Score: 0"; flag = False
def onEnterFrame():
    up += 2; down -= 1; label = "Score: " + up * 1000; flag = up > 5
""")


def test_each_test_keeps_what_it_should(play):
    machine = play(MOVIE)
    tests = {
        lambda search: search.rose(): {"up", "label", "flag"},
        lambda search: search.rose(by=6): {"up"},
        lambda search: search.fell(): {"down"},
        lambda search: search.equal(6000): {"label"},
        lambda search: search.equal("Score: 6000"): {"label"},
        lambda search: search.changed().equal(True): {"flag"},
        lambda search: search.unchanged().equal(3): {"same"},
    }
    searches = {test: flashgym.Search(machine) for test in tests}
    machine.advance(3)
    for test, names in tests.items():
        assert set(test(searches[test]).candidates) == {f"_root.{name}" for name in names}


def test_commands_search_a_game_or_a_replay(game_folder, tmp_path):
    folder = game_folder()
    typed = "key ArrowRight 5\nROSE 5\n\nwait 3\nunchanged\n= 45\n"
    assert set(report("search", folder, input=typed)["variables"]) == {"_root.x"}
    with flashgym.make(folder, record=True) as env:
        env.reset()
        for action in (1, 1, 0):
            env.step(action)
        env.replay().save(file := tmp_path / "a.replay")
    found = report("search", file, "at 2", "fell 8", "at 3", "=32", "--game", folder)
    assert found["variables"]["_root.x"] == 32
    assert "should be: click X Y" in command("search", folder, "click 3", status=1).stderr
    assert "Did you mean 'rose'" in command("search", folder, "roze", status=1).stderr
