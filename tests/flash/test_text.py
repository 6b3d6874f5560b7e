"""Text in device fonts, in any script."""

import numpy as np
import pytest

import flashgym
from flashgym.flash import fonts
from support.swf import avm1_movie, avm2_movie

TEXTS = ["汉字游戏", "ゲーム開始", "게임", "เริ่มเกม", "ابدأ اللعبة", "משחק", "Игра", "★♥"]


def showing(text):
    script = "_root.createTextField('field', 1, 0, 0, 200, 40)\nfield.text = %r"
    return avm1_movie(script % text, size=(200, 40))


def ink(machine):
    """Which columns of the picture have any."""
    return np.flatnonzero((machine.screen() < 128).any(axis=(0, 2)))


@pytest.mark.parametrize("text", TEXTS)
def test_text_is_drawn_as_wide_as_it_measures(play, text):
    machine = play(showing(text))
    assert machine.read("field.text") == text and machine.problems == []
    assert 15 < machine.read("field.textWidth") == pytest.approx(np.ptp(ink(machine)), abs=5)


def test_letters_survive_a_restore_into_another_machine(play):
    movie = avm2_movie("""
        var field = new TextField(), letter = 0x4E00;
        addChild(field);
        each(() -> field.text = untyped __global__["String"].fromCharCode(letter += 512));
    """)
    first, second = play(movie, frames=5), play(movie)
    second.restore(first.snapshot())
    for machine in first, second:
        machine.advance(3)
    assert len(ink(first)) > 5 and np.array_equal(first.screen(), second.screen())


def test_arabic_is_joined_and_runs_from_the_right(play):
    # The same word, as games that did the work themselves hold it.
    typed, arranged = play(showing("لعبة 12")), play(showing("12 \ufe94\ufe92\ufecc\ufedf"))
    assert np.array_equal(typed.screen(), arranged.screen())


def test_a_letter_that_no_font_has_is_reported(play):
    assert play(showing("a\u1200\u200b")).problems == [
        "The game shows the letter U+1200, which no font has."
    ]


def test_without_the_extra_the_warning_names_it(play, monkeypatch):
    monkeypatch.setattr(fonts, "are_installed", lambda: False)
    monkeypatch.setattr(fonts, "font_with", fonts.font_with.__wrapped__)
    with pytest.warns(flashgym.CompatibilityWarning, match=r"flashgym\[fonts\]"):
        assert not len(ink(play(showing("汉"))))
