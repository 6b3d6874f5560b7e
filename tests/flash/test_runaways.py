"""A game that runs away is stopped with its cause, and a restore revives it."""

import pytest

import flashgym
from flashgym.flash.engine import watchdog
from support.swf import avm1_movie, avm2_movie


def avm1(script):
    return avm1_movie(
        "go = 0", "if go:\n" + "".join(f"  {line}\n" for line in script), "_root.gotoAndPlay(2)"
    )


def avm2(code, members=""):
    return avm2_movie(f"each(() -> if (go > 0) {{ {code} }});", f"static var go = 0; {members}")


RUNAWAYS = {
    "avm1 loop": (lambda: avm1(["while 1:", "  a = 1"]), "endless loop"),
    "avm2 loop": (lambda: avm2("while (go > 0) {}"), "endless loop"),
    "avm1 recursion": (lambda: avm1(["def f():", "  f()", "f()"]), "recursion"),
    "avm2 recursion": (lambda: avm2("f();", "function f():Int { return f() + 1; }"), "recurses"),
    "avm1 memory": (
        lambda: avm1(["s = 'x'", "all = []", "while 1:", "  s = s + s", "  all.push(s)"]),
        "MB of memory",
    ),
    "avm2 memory": (
        lambda: avm2("var all = []; while (true) all.push(new BitmapData(2000, 2000));"),
        "MB of memory",
    ),
    "engine loop": (
        lambda: avm2("~/(a+)+b/.match(StringTools.rpad('', 'a', 60));"),
        "more than 1 seconds",
    ),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_stopped(play, monkeypatch, name):
    if name == "engine loop":
        monkeypatch.setattr(watchdog, "TIME_LIMIT", 1)
    movie, cause = RUNAWAYS[name]
    machine, switch = play(movie(), frames=2), "go" if "avm1" in name else "Main.go"
    before = machine.snapshot()
    machine.write(switch, 1)
    with pytest.raises(flashgym.GameCrash, match=cause):
        machine.advance(3)
    with pytest.raises(flashgym.GameCrash, match="Reset it"):
        machine.advance(1)
    machine.restore(before)
    machine.advance(3)
    assert machine.read(switch) == 0


def test_layers_without_end_are_not_drawn(play):
    code = "var into:Sprite = this; for (_ in 0...90) { into = box(0, 0, 0, 100, 80, into); into.blendMode = BlendMode.LAYER; }"
    with pytest.raises(flashgym.GameCrash, match="layers take over"):
        play(avm2_movie(code)).screen((2000, 2000))
