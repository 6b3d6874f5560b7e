import pytest

from support.swf import avm1_movie, avm2_movie, silent_sound


def test_avm1_timers_follow_the_frames(play):
    machine = play(
        avm1_movie("""
            calls = 0; began = new(Date).getTime()
            def count(): calls += 1
            def onEnterFrame():
                timer = getTimer(); date = new(Date).getTime() - began
            setInterval(count, 200)
        """),
        frames=41,
    )
    assert [machine.read(name) for name in ("timer", "date", "calls")] == [2050, 2000, 10]


def test_avm2_timers_follow_the_frames(play):
    movie = avm2_movie(
        """
        var began = Date.now().getTime(), interval = new Timer(200);
        interval.addEventListener(TimerEvent.TIMER, _ -> calls++);
        interval.start();
        each(() -> { timer = Lib.getTimer(); date = Date.now().getTime() - began; });
        """,
        "static var calls = 0; static var timer = 0; static var date = 0.0;",
    )
    machine = play(movie, frames=41)
    assert [machine.read(f"Main.{name}") for name in ("timer", "date", "calls")] == [2050, 2000, 10]


@pytest.mark.parametrize("rate", [1, 7.3, 60, 500])
def test_a_game_that_changes_its_rate_still_gets_one_frame_at_a_time(play, rate):
    movie = avm2_movie(
        "each(() -> { ticks++; timer = Lib.getTimer(); stage.frameRate = rate; });",
        "static var ticks = 0; static var timer = 0; static var rate = 20.0;",
    )
    machine = play(movie, frames=2)
    machine.write("Main.rate", rate)
    machine.advance()
    ticks, timer = machine.read("Main.ticks"), machine.read("Main.timer")
    machine.advance(100)
    assert machine.frame_rate == rate
    assert machine.read("Main.ticks") == ticks + 100
    assert machine.read("Main.timer") - timer == pytest.approx(100_000 / rate, abs=1)


def test_a_rate_of_zero_plays_at_twelve(play):
    machine = play(avm1_movie("def onEnterFrame(): timer = getTimer()", rate=0), frames=12)
    assert machine.read("timer") == 1000


@pytest.mark.parametrize("clock", ["getTimer()", "new(Date).getTime()"])
def test_avm1_busy_waits_end_and_time_never_runs_backwards(play, clock):
    movie = avm1_movie(f"""
        began = {clock}
        while {clock} < began + 300: pass
        def onEnterFrame(): waited = {clock} - began
    """)
    assert play(movie, frames=2).read("waited") == 350


def test_avm2_busy_waits_end(play):
    movie = avm2_movie(
        "var began = Lib.getTimer(); while (Lib.getTimer() < began + 300) {} say(Lib.getTimer() - began);"
    )
    assert play(movie).traces == ["300"]


def test_asking_the_time_often_does_not_move_it(play):
    movie = avm1_movie("""
        began = getTimer(); i = 0
        while i < 2000:
            i += 1; passed = getTimer() - began
    """)
    assert play(movie).read("passed") == 0


def test_the_date_varies_with_the_seed_but_never_jumps(play):
    movie = avm1_movie("def onEnterFrame(): date = new(Date).getTime()")
    machine = play(movie, frames=2, seed=1)
    date = machine.read("date")
    assert play(movie, frames=2, seed=2).read("date") != date
    machine.reseed(2)
    machine.advance()
    assert machine.read("date") == date + 50


@pytest.mark.parametrize(("start", "ends_at"), [("0, 1", 550), ("0, 3", 1550), ("0.2, 1", 350)])
def test_a_sound_lasts_its_length(play, start, ends_at):
    movie = avm1_movie(
        f"""
        def done(): trace(getTimer())
        sound = new(Sound); sound.attachSound("beep"); sound.onSoundComplete = done
        sound.start({start})
        """,
        tags=silent_sound("beep", 0.49),
    )
    machine = play(movie, frames=5)
    assert machine.read("sound.position") == (400 if start.startswith("0.2") else 200)
    machine.advance(40)
    assert machine.traces == [str(ends_at)]


def test_stopped_sounds_never_complete_and_free_their_channels(play):
    movie = avm1_movie(
        """
        def done(): trace(getTimer())
        sound = new(Sound); sound.attachSound("beep"); sound.onSoundComplete = done
        i = 0
        while i < 200:
            i += 1; sound.start(0, 1000); sound.stop()
        sound.start()
        """,
        tags=silent_sound("beep", 0.49),
    )
    assert play(movie, frames=40).traces == ["550"]
