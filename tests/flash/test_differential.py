"""A movie plays alike with the speed patches and without them."""

import os
import random

import pytest

import flashgym
from support.avm1_programs import avm1_program
from support.avm2_programs import avm2_program
from support.swf import avm1_movie, avm2_movie

PROGRAMS = int(os.environ.get("FLASHGYM_PROGRAMS", "200"))  # of each kind
BATCHES = 4
KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Space", "Enter", "MouseLeft"]


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Call a function on a new machine with only the required patches, and on one with all."""

    def run(game, play):
        if isinstance(game, bytes):
            (tmp_path / "game.swf").write_bytes(game)
            game = tmp_path / "game.swf"
        results = []
        for switch in "01":
            monkeypatch.setenv("FLASHGYM_SPEED_PATCHES", switch)
            with flashgym.load(game) as machine:
                results.append(play(machine))
        return results

    return run


def everything_after_two_frames(machine):
    machine.advance(2)
    return machine.traces, repr(machine.variables()), machine.problems


@pytest.mark.parametrize("batch", range(BATCHES))
def test_generated_actionscript_1(both_ways, batch):
    for seed in range(batch, PROGRAMS, BATCHES):
        plain, fast = both_ways(avm1_program(seed), everything_after_two_frames)
        assert plain[0].count("done") == 2, seed
        assert fast == plain, seed


@pytest.mark.parametrize("batch", range(BATCHES))
def test_generated_actionscript_3(both_ways, batch):
    for seed in range(batch, PROGRAMS, BATCHES):
        plain, fast = both_ways(avm2_program(seed), everything_after_two_frames)
        assert len(plain[0]) > 150 and "VerifyError" not in str(plain[0]), seed
        assert fast == plain, seed


def test_pixels_are_blended_alike(both_ways):
    code = """
        function noisy(seed, transparent) { var it = new BitmapData(23, 9, transparent); it.noise(seed, 0, 255, 15); return it; }
        for (i in 0...200) {
            var source = noisy(i, i % 5 > 0), target = i % 7 == 0 ? source : noisy(-i, i % 3 > 0);
            var any = () -> Std.int(Math.random() * 30) - 4;
            target.copyPixels(source, new Rectangle(any() / 2, any() / 4, any(), any()), new Point(any() / 2, any() / 4), null, null, i % 4 > 0);
            say(target.getVector(target.rect));
        }
    """
    plain, fast = both_ways(avm2_movie(code), everything_after_two_frames)
    assert fast == plain and len(set(plain[0])) > 190


def test_a_button_that_moves_away_under_the_mouse_is_noticed_alike(both_ways):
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

    plain, fast = both_ways(avm1_movie(script), play)
    assert fast == plain and "over" in plain


def test_a_script_that_waits_for_the_clock_waits_as_long(both_ways):
    script = """
        def onEnterFrame():
            count = 0
            end = getTimer() + 3
            while getTimer() < end: count += 1
            trace(count)
    """
    plain, fast = both_ways(avm1_movie(script), lambda it: it.advance(150) or it.traces)
    assert fast == plain and len(plain) > 100


def test_the_switch_changes_the_engine_and_keeps_its_snapshots_apart(both_ways, play):
    movie = avm1_movie("x = 1")
    plain, fast = both_ways(movie, lambda it: (it.engine, it.snapshot()))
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
def test_real_games(both_ways, corpus, batch):
    games = sorted(corpus.glob("*.swf"))[batch::BATCHES]
    outcomes = ((game, *both_ways(game, play_at_random)) for game in games)
    assert games and [game.name for game, plain, fast in outcomes if fast != plain] == []
