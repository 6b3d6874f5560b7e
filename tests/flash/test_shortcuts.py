"""The patches' quick ways through scripts give what Ruffle's own would."""

import pytest

from support.swf import avm1_movie, avm2_movie

METHODS = """
    static var total = 0;
    var count = 0;
    var share:Float = 0;
    var log = "";
    var next:Main;
    var cells = [0, 0, 0];
    var sums = new flash.Vector<Int>(3);
    function add(amount:Int = 7):Void { count += amount; total++; }
    function nested(i:Int):Int { add(i); add(); cells[i % 3] += count; return count; }
    function rarelyWritten(i:Int):Void { add(1); cells[0]++; sums[1]++; if (i % 50 == 49) log += "x"; }
    function rarelyNull(i:Int):Void { add(1); (i % 50 == 49 ? next : this).add(1); }
    function many():Void { for (_ in 0...500) count++; }
    function long():Int { var sum = 0; for (i in 0...30000) sum += i & 1; return sum; }
    function deep(n:Int):Int { add(1); return n == 0 ? 0 : 1 + deep(n - 1); }
    function whole(x:Int):Int { return x; }
    function length(x:Float, y:Float):Float { share = x; return Math.sqrt(x * x + y * y); }
    function kind(n:Int):Int { return switch n { case 0: 5; case 1: 6; case 2: 7; case 3: 8; default: 9; } }
    function same(a:Sprite, b:Sprite):Bool { return a == b; }
"""


@pytest.mark.parametrize(
    ("loop", "shown", "expected"),
    [
        ("sum += nested(3)", "sum, count, total, cells[0]", [201000, 2000, 400, 201000]),
        (
            "rarelyWritten(i)",
            "count, total, cells[0], sums[1], log.length",
            [200, 200, 200, 200, 4],
        ),
        ("try rarelyNull(i) catch (_:Dynamic) sum++", "sum, count", [4, 396]),
        ("many()", "count", [100_000]),
        ("sum += long()", "sum", [3_000_000]),
        ("sum += deep(i % 20)", "sum, count", [1900, 2100]),
        ("sum += whole(untyped (i - 99.5))", "sum", [sum(int(i - 99.5) for i in range(200))]),
        ("sum += Std.int(length(3 * i, 4 * i))", "sum, share", [5 * 19900, 597]),
        ("sum += kind(i % 5 - 1)", "sum", [40 * (9 + 5 + 6 + 7 + 8)]),
        ("if (same(this, i % 4 == 0 ? this : null)) sum++", "sum", [50]),
    ],
)
def test_a_speculative_call_takes_effect_once(play, loop, shown, expected):
    code = f"var sum = 0; for (i in 0...200) {{ {loop}; }} for (it in ([{shown}]:Array<Dynamic>)) say(it);"
    assert list(map(float, play(avm2_movie(code, METHODS)).traces)) == expected


def test_a_child_among_many_is_found_as_things_stand(play):
    script = """
        def show():
            trace(_root.c7.getDepth() + ' ' + _root.other.getDepth())
        i = 0
        while i < 40:
            _root.createEmptyMovieClip('c' + i, i + 10)
            i += 1
        show(); show()
        _root.createEmptyMovieClip('c7', 1)
        show()
        _root.c7.swapDepths(90)
        show()
        _root.c7._name = 'other'
        show()
        _root.other.removeMovieClip()
        show()
    """
    assert [line.replace("undefined", "-") for line in play(avm1_movie(script)).traces] == [
        *("17 -", "17 -", "1 -", "17 -", "90 17", "90 -")
    ]


@pytest.mark.parametrize(
    ("steps", "length"),
    [
        ("a.length = '3'; a.length = 0", 2),
        ("a.length = '3'; a.length = 1.5", 2),
        ("a.length = None", 2),
        ("a.length = 'x'; a.length = 4294967296", 2),
        ("a.length = 5", 5),
    ],
)
def test_storing_an_element_beyond_an_arrays_length_lengthens_it(play, steps, length):
    script = f"a = [1, 2, 3]; a.length = '3'; {steps}; a[1] = 9; trace(a.length)"
    assert play(avm1_movie(script)).traces == [str(length)]


def test_the_mouse_notices_at_once_what_a_timer_does_without_a_script(play):
    def frame_of_roll_over(timer):
        script = f"""
            frames = 0
            def onEnterFrame(): _root.frames += 1
            def finish(): _root.b.lineTo(0, 70)
            def over(): trace(_root.frames)
            b = _root.createEmptyMovieClip('b', 1)
            b.beginFill(0); b.lineTo(90, 0)
            b.onRollOver = over
            setInterval({timer})
        """
        machine = play(avm1_movie(script))
        machine.point(5, 5)
        machine.advance(10)
        (frame,) = machine.traces
        return frame

    assert frame_of_roll_over("b, 'lineTo', 275, 0, 70") == frame_of_roll_over("finish, 275")
