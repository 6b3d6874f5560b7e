import threading
import time

import numpy as np
import pytest

import flashgym
from support.games import WALKER_MANIFEST
from support.swf import avm1_movie

# The walker runs at 20 frames a second. Its scene shows a variable to the tests.
SCENES = "[scenes]\n" + "".join(f'"{x}" = "x == {x}"\n' for x in range(30, 60))


def test_a_callback_finds_its_way_through_the_scenes():
    seen = []

    def on_frame(state, frame_count, scene, controls):
        seen.append(
            (frame_count, scene, state.shape, state.dtype, 0 <= state.min() < state.max() <= 1)
        )
        if scene == "menu" and frame_count == 3:
            controls.send_key("enter")
        if scene == "over":
            controls.stop()

    assert flashgym.Game(
        "juggle", fps=None, frame_callback=on_frame, grayscale=True, normalized=True
    ).wait(60)
    counts, scenes, *rest = zip(*seen, strict=True)
    assert counts == tuple(range(len(seen)))
    assert scenes == ("menu",) * 4 + ("playing",) * (len(seen) - 5) + ("over",)
    assert [set(each) for each in rest] == [{(84, 84, 1)}, {np.dtype(np.float32)}, {True}]


@pytest.mark.parametrize(("duration", "frames"), [(0, 1), (0.1, 2), (0.25, 5)])
def test_a_key_is_held_for_its_duration_in_the_games_time(game_folder, duration, frames):
    with flashgym.Game(game_folder(WALKER_MANIFEST + SCENES), fps=None) as game:
        assert game.next_frame().state.shape == (84, 84, 3)
        game.controls.send_key("Right", duration=duration)
        assert [game.next_frame().scene for _ in range(8)][-1] == str(40 + frames)
        game.controls.restart()
        assert game.next_frame().scene == "40"
    with pytest.raises(flashgym.Error, match="stopped"):
        game.next_frame()


def test_every_click_arrives_in_stage_pixels(game_folder):
    movie = avm1_movie('x = 0\ndef down(): x += _xmouse\nMouse.addListener({"onMouseDown": down})')
    with flashgym.Game(game_folder(WALKER_MANIFEST + SCENES, movie), fps=None) as game:
        assert game.next_frame().scene is None
        for x in (10, 12):
            game.controls.send_mouse("Left", (x, 5))
        game.next_frame()
        game.controls.send_mouse("left", (20, 5))
        assert game.next_frame().scene == "42"


@pytest.mark.parametrize(("fps", "frames_each"), [(5, 4), (20, 1), (100, 1)])
def test_pacing_keeps_the_game_in_real_time_and_never_runs_early(game_folder, fps, frames_each):
    folder = game_folder(WALKER_MANIFEST + SCENES.replace("x ==", "ticks + 31 =="))
    started = time.monotonic()
    with flashgym.Game(folder, fps=fps) as game:
        frames = []
        reader = threading.Thread(target=lambda: frames.extend(game.next_frame() for _ in range(3)))
        reader.start()
        reader.join()
    assert (
        len(frames) == 3 and time.monotonic() - started >= frames[-1].frame_count / fps >= 2 / fps
    )
    expected = [30 + frames_each * (frame.frame_count + 1) for frame in frames]
    assert [frame.scene for frame in frames] == [str(x) if x < 60 else None for x in expected]


def test_what_the_callback_raises_reaches_whoever_waits():
    def on_frame(state, frame_count, scene, controls):
        while not game_is_awaited.is_set():
            time.sleep(0.01)
        controls.send_key("Entr")

    game_is_awaited = threading.Event()
    game = flashgym.Game("Flash/Juggle-v0", frame_callback=on_frame)
    threading.Timer(0.3, game_is_awaited.set).start()
    with pytest.raises(flashgym.Error, match="Did you mean 'Enter'"):
        game.wait()


@pytest.mark.parametrize(
    "options", [{"fps": 0}, {"fps": "10"}, {"frame_callback": 3}, {"size": (0, 0)}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(flashgym.Error, match=next(iter(options))):
        flashgym.Game("Flash/Juggle-v0", **options)
