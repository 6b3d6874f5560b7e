"""The ways in which drawing could change a game, each tried with and without an observer."""

import pytest

from support.swf import avm1_movie, avm2_movie


@pytest.fixture(params=["unseen", "watched"])
def run(request, play):
    def run(movie, frames):
        machine = play(movie, frames=0)
        for _ in range(frames):
            machine.advance()
            if request.param == "watched":
                machine.screen()
        return machine.traces

    return run


def test_the_render_event_comes_after_every_invalidating_frame(run):
    movie = avm2_movie("""
        var ticks = 0;
        addEventListener(Event.RENDER, _ -> say(ticks));
        each(() -> if (++ticks % 2 == 0) stage.invalidate());
    """)
    assert run(movie, 8) == ["2", "4", "6"]


def test_a_scroll_rectangle_takes_effect_at_the_end_of_its_frame(run):
    movie = avm2_movie("""
        var clip = box(0, 0, 0, 50, 50), report = () -> say(clip.localToGlobal(new Point(0, 0)).x);
        clip.scrollRect = new Rectangle(7, 0, 10, 10);
        report();
        each(report);
    """)
    assert run(movie, 2) == ["0", "-7"]


def test_an_avm1_scroll_rectangle_does_too(run):
    movie = avm1_movie("""
        createEmptyMovieClip("clip", 1).scrollRect = new(flash.geom.Rectangle, 7, 0, 10, 10)
        def onEnterFrame():
            point = {"x": 0, "y": 0}; clip.localToGlobal(point); trace(point.x)
    """)
    assert run(movie, 2) == ["-7"]


@pytest.mark.parametrize(("placing", "width"), [("addChild(field);", "4"), ("", "100")])
def test_a_text_field_shrinks_at_the_end_of_a_frame_on_stage(run, placing, width):
    movie = avm2_movie(f"""
        var field = new TextField();
        field.autoSize = TextFieldAutoSize.LEFT;
        {placing}
        each(() -> {{ field.wordWrap = true; say(field.width); }});
    """)
    assert run(movie, 2) == [width]


def test_dictionary_order_and_collections_do_not_depend_on_looking(play):
    movie = avm2_movie("""
        var ticks = 0, orphans = 0, field = new TextField();
        addChild(field);
        each(() -> {
            var table = new Dictionary();
            for (i in 0...12) untyped table[{index: i}] = i;
            for (i in 0...1500) [i];
            new Sprite().addEventListener(Event.ENTER_FRAME, _ -> orphans++);
            graphics.clear();
            for (i in 0...++ticks % 9) { graphics.beginFill(i); graphics.drawCircle(i, i, 5); }
            field.text = Std.string(ticks * 7919);
            say(orphans + " " + untyped __keys__(table).map(key -> key.index));
        });
    """)
    watched, unseen = play(movie), play(movie)
    for _ in range(200):
        watched.screen()
        watched.read("root[0][0].text")
        watched.advance()
    unseen.advance(200)
    assert watched.traces == unseen.traces
    assert int(unseen.traces[-1].split()[0]) < 200 * 199 / 2, "no orphan was ever collected"
