"""The patches' quick ways through scripts give what Ruffle's own would."""

import pytest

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
