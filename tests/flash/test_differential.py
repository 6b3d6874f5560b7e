"""A movie plays alike without the speed patches, with them, and whatever has been compiled."""

import os
import random

import pytest

import flashgym
from flashgym.flash.compiler import linking
from support.avm1_programs import avm1_program
from support.avm2_programs import avm2_program
from support.swf import avm1_movie, avm2_movie

# Of ActionScript 1. There are a third as many of ActionScript 3.
PROGRAMS = int(os.environ.get("FLASHGYM_PROGRAMS", "100"))
BATCHES = 4
KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Space", "Enter", "MouseLeft"]


@pytest.fixture
def in_each_way(tmp_path, monkeypatch):
    """Call a function on new machines: one with only the required patches, and then one for each
    number of runs after which a method is compiled."""

    def run(game, play, compile_after=("never",)):
        if isinstance(game, bytes):
            (tmp_path / "game.swf").write_bytes(game)
            game = tmp_path / "game.swf"
        results = []
        for runs in (None, *compile_after):
            with monkeypatch.context() as patch:
                patch.setenv("FLASHGYM_SPEED_PATCHES", "0" if runs is None else "1")
                patch.setenv("FLASHGYM_COMPILE_AFTER", runs or "never")
                patch.setattr(linking, "cache_folder", lambda runs=runs: tmp_path / str(runs))
                with flashgym.load(game) as machine:
                    results.append(play(machine))
        return results

    return run


def everything_after_two_frames(machine):
    machine.advance(2)
    return machine.traces, repr(machine.variables()), machine.problems


@pytest.mark.parametrize("batch", range(BATCHES))
def test_generated_actionscript_1(in_each_way, batch):
    for seed in range(batch, PROGRAMS, BATCHES):
        plain, fast = in_each_way(avm1_program(seed), everything_after_two_frames)
        assert plain[0].count("done") == 2, seed
        assert fast == plain, seed


@pytest.mark.parametrize("batch", range(BATCHES))
def test_generated_actionscript_3(in_each_way, batch):
    for seed in range(batch, PROGRAMS // 3, BATCHES):
        ways = "never", "0", "1"
        plain, *others = in_each_way(avm2_program(seed), everything_after_two_frames, ways)
        assert len(plain[0]) > 150 and "VerifyError" not in str(plain[0]), seed
        for runs, other in zip(ways, others, strict=True):
            assert other == plain, (seed, runs)


def test_pixels_are_blended_alike(in_each_way):
    code = """
        var any = (limit:Int) -> Std.int(Math.random() * limit);
        var area = () -> new Rectangle(any(30) - 4, any(8) - 2, any(70), any(12));
        function patchy(seed, transparent) {
            var it = new BitmapData(57, 9, transparent);
            it.noise(seed, 0, 255, 15);
            for (color in [0, 0xFF102030, 0x80406080]) it.fillRect(any(9) == 0 ? it.rect : area(), color);
            return it;
        }
        for (i in 0...200) {
            var source = patchy(i, i % 5 > 0), target = i % 7 == 0 ? source : patchy(-i, i % 3 > 0);
            target.copyPixels(source, area(), new Point(any(15) - 2, any(6) - 1), null, null, i % 4 > 0);
            if (i % 2 == 0) target.colorTransform(area(), new ColorTransform(0.5, 2, 1, any(3) / 2, any(50), 0, -9, any(9)));
            say(target.getVector(target.rect));
        }
    """
    plain, fast = in_each_way(avm2_movie(code), everything_after_two_frames)
    assert fast == plain and len(set(plain[0])) > 190


def test_idle_clips_wake_alike(in_each_way):
    code = """
        var clips = [for (i in 0...60) new flash.display.MovieClip()];
        var any = () -> clips[Std.int(Math.random() * clips.length)];
        for (i in 0...50) if (i % 25 == 0) addChild(clips[i]) else clips[i - 1].addChild(clips[i]);
        each(() -> {
            var clip = any(), number = clips.indexOf(clip);
            clip.addFrameScript(0, () -> { say(number); any().gotoAndStop(1); clip.gotoAndPlay(1); });
            any().play();
            say([for (it in clips) it.isPlaying ? 1 : 0].join(""));
        });
    """
    plain, fast = in_each_way(avm2_movie(code), lambda it: it.advance(60) or it.traces)
    assert fast == plain and sum(len(line) < 3 for line in plain) > 20


def test_a_button_that_moves_away_under_the_mouse_is_noticed_alike(in_each_way):
    script = """
        def over():
            trace('over')
            this._visible = False
        def out(): trace('out')
        def onEnterFrame():
            trace('frame')
            _root.b._visible = random(3) > 0
        b = _root.createEmptyMovieClip('b', 1)
        b.beginFill(0); b.lineTo(90, 0); b.lineTo(0, 70); b.endFill()
        b.onRollOver = over; b.onRollOut = out
    """

    def play(machine):
        machine.point(5, 5)
        machine.advance(30)
        return machine.traces

    plain, fast = in_each_way(avm1_movie(script), play)
    assert fast == plain and "over" in plain


def test_a_script_that_waits_for_the_clock_waits_as_long(in_each_way):
    script = """
        def onEnterFrame():
            count = 0
            end = getTimer() + 3
            while getTimer() < end: count += 1
            trace(count)
    """
    plain, fast = in_each_way(avm1_movie(script), lambda it: it.advance(150) or it.traces)
    assert fast == plain and len(plain) > 100


def test_the_switch_changes_the_engine_and_keeps_its_snapshots_apart(in_each_way, play):
    movie = avm1_movie("x = 1")
    plain, fast = in_each_way(movie, lambda it: (it.engine, it.snapshot()))
    assert plain[0] == fast[0]
    machine = play(movie)
    machine.restore(fast[1])
    with pytest.raises(flashgym.Error, match="other settings"):
        machine.restore(plain[1])


def test_a_bad_switch_is_named(play, monkeypatch):
    monkeypatch.setenv("FLASHGYM_SPEED_PATCHES", "no")
    with pytest.raises(flashgym.Error, match="FLASHGYM_SPEED_PATCHES is 'no'"):
        play(avm1_movie("x = 1"))


def play_at_random(machine):
    chance, seen = random.Random(0), []
    for step in range(150):
        machine.point(*(chance.uniform(0.2, 0.8) * side for side in machine.size))
        machine.hold(*chance.sample(KEYS, 3))
        machine.advance(4)
        if step % 50 == 49:
            seen.append((repr(machine.variables()), machine.screen().tobytes(), machine.traces))
    return seen


@pytest.mark.corpus
@pytest.mark.filterwarnings("ignore::flashgym.CompatibilityWarning")
@pytest.mark.parametrize("batch", range(BATCHES))
def test_real_games(in_each_way, corpus, batch):
    games = sorted(corpus.glob("*.swf"))[batch::BATCHES]
    outcomes = ((game, in_each_way(game, play_at_random, ["20"])) for game in games)
    assert games and [game.name for game, (plain, fast) in outcomes if fast != plain] == []
