"""The patches' quick ways through scripts give what Ruffle's own would."""

import pytest

from flashgym.flash.engine.layout import control
from support.swf import avm1_movie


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


def test_a_handler_is_found_wherever_and_whenever_it_is_defined(play):
    script = """
        def tick(): trace(this._name)
        def later(): _root.b.onEnterFrame = tick
        for_all = {}
        for_all.__proto__ = MovieClip.prototype
        _root.createEmptyMovieClip('b', 1)
        _root.createEmptyMovieClip('c', 2).__proto__ = for_all
        _root.createEmptyMovieClip('a', 3).onEnterFrame = later
        for_all.onEnterFrame = tick
    """
    assert play(avm1_movie(script), frames=2).traces == ["c", "b"]


@pytest.mark.parametrize(
    ("owner", "name", "is_button"),
    [
        ("b", "onPress", True),
        ("b", "onpress", False),
        ("b", "onData", False),
        ("own", "onReleaseOutside", True),
        ("Object.prototype", "onDragOut", True),
    ],
)
def test_a_clip_becomes_a_button_by_any_handler_that_it_inherits(play, owner, name, is_button):
    script = f"""
        def nothing(): pass
        own = {{}}
        own.__proto__ = MovieClip.prototype
        b = _root.createEmptyMovieClip('b', 1)
        b.__proto__ = own
        b.beginFill(0); b.lineTo(90, 0); b.lineTo(0, 70); b.endFill()
        _root.createEmptyMovieClip('above', 2)
        def onMouseDown(): {owner}.{name} = nothing
    """
    machine = play(avm1_movie(script))
    machine.point(5, 5)
    machine.advance(1)
    assert machine.under_pointer() is None
    machine.hold("MouseLeft")
    machine.hold()
    machine.point(6, 6)
    machine.advance(1)
    assert bool(machine.under_pointer()) == is_button


def test_a_flood_of_warnings_stays_in_the_engine_and_hides_no_problem(play):
    script = """
        def onEnterFrame():
            i = 0
            while i < 500:
                _root.quiet.start()
                i += 1
            if _root.go: System.showSettings()
        go = 0
        quiet = {}
        Sound.call(quiet)
        quiet.__proto__ = Sound.prototype
    """
    machine, lines = play(avm1_movie(script)), []
    functions = machine._instance.host_functions
    functions["log4"] = lambda *given, log=functions["log4"]: lines.append(log(*given))
    machine.advance(10)
    assert len(lines) == control.MAX_WARNINGS
    machine.write("go", 1)
    machine.advance(1)
    assert "showSettings" in str(machine.problems)
