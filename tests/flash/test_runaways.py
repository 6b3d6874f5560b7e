"""A game that runs away is stopped with its cause, and a restore revives it."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import flashgym
from flashgym.flash.compiler import cache, linking
from flashgym.flash.drawing import painter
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


@pytest.mark.skipif(sys.platform != "linux", reason="other systems size threads' stacks alike")
def test_recursion_on_a_thread_is_survived_where_stacks_are_unlimited(tmp_path):
    (tmp_path / "a.swf").write_bytes(avm2_movie("f();", "function f():Int { return f() + 1; }"))
    code = "import flashgym; flashgym.Game('a.swf', fps=30).next_frame()"
    shell = ["sh", "-c", 'ulimit -s unlimited; exec "$0" -c "$1"', sys.executable, code]
    done = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "it recurses" in done.stderr) == (1, True)


def test_a_picture_that_takes_too_long_is_given_up(play, monkeypatch):
    machine = play(avm2_movie("for (i in 0...1000) box(i, 0, 0, 100, 80).alpha = 0.5;"))
    machine.screen((2, 2))
    monkeypatch.setattr(painter, "watchdog", SimpleNamespace(TIME_LIMIT=0.01))
    with pytest.raises(flashgym.GameCrash, match="cannot be drawn within"):
        machine.screen((2000, 2000))


@pytest.mark.parametrize(("megabytes", "status"), [(1, "flushed"), (17, "refused")])
def test_shared_objects_have_a_limit(play, megabytes, status):
    code = f"""
        var kept = SharedObject.getLocal("a"), bytes = new ByteArray();
        bytes.length = {megabytes} << 20;
        kept.data.bytes = bytes;
        try say(kept.flush()) catch (_:Dynamic) say("refused");
    """
    assert play(avm2_movie(code)).traces == [status]


def test_layers_without_end_are_not_drawn(play):
    code = "var into:Sprite = this; for (_ in 0...90) { into = box(0, 0, 0, 100, 80, into); into.blendMode = BlendMode.LAYER; }"
    with pytest.raises(flashgym.GameCrash, match="layers take over"):
        play(avm2_movie(code)).screen((2000, 2000))


def test_the_time_that_compiling_takes_is_not_the_games(play, monkeypatch, tmp_path):
    def slowly(method, name):
        if not waited:
            waited.append(deadline := time.process_time() + 3.2)
            while time.process_time() < deadline:
                pass
        return translate(method, name)

    waited, translate = [], cache.translate
    monkeypatch.setattr(watchdog, "TIME_LIMIT", 1)
    monkeypatch.setattr(cache, "translate", slowly)
    monkeypatch.setattr(linking, "cache_folder", lambda: tmp_path)
    code = "var sum = 0; for (i in 0...100000) sum += i & 1; say(sum);"
    assert play(avm2_movie(code)).traces == ["50000"] and waited
