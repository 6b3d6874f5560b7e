"""The window, on a virtual display."""

import json
import os
import subprocess
import sys
import time

import pytest
from PIL import ImageGrab

import flashgym
from support.commands import FLASHGYM, command, report
from support.games import input_logger, logged

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")


@pytest.fixture
def display(monkeypatch):
    # Without -noreset it restarts whenever xdotool leaves, and turns the game away meanwhile.
    arguments = "Xvfb -displayfd 1 -screen 0 500x400x24 -nolisten tcp -noreset".split()  # noqa: SIM905
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield
        server.terminate()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def shows_the_player():
    colors = ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).convert("RGB").getcolors(1 << 20)
    return any(color == (255, 0, 0) and count > 1000 for count, color in colors)


def test_a_person_plays_and_is_recorded(display, game_folder, tmp_path):
    folder, out = game_folder(), tmp_path / "out"
    arguments = [*FLASHGYM, "play", folder, "--record", out, "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as game:
        try:
            wait_for(shows_the_player)
            subprocess.run(["xdotool", "mousemove", "250", "200", "keydown", "Right"], check=True)
            (file,) = wait_for(lambda: list(out.glob("*.replay")))
            subprocess.run(["xdotool", "keyup", "Right", "key", "F4"], check=True)
            episodes = json.loads(game.communicate(timeout=60)[0])
        finally:
            game.kill()
    assert [(each["reward"], each["replay"]) for each in episodes] == [(30, str(file))]
    assert report("replay", file, "--game", folder)["ended_by"] == "arrived"
    assert flashgym.Replay.load(file).inputs[-1][1:] == (["ArrowRight"], (50, 40))


def test_an_agent_is_shown(display, game_folder):
    script = f"""
import flashgym
env = flashgym.make({str(game_folder())!r}, render_mode="human")
env.reset()
while True: env.step(0)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as agent:
        try:
            wait_for(shows_the_player)
        finally:
            agent.kill()


def test_no_display_is_a_clear_error(game_folder, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "window cannot be opened" in command("play", game_folder(), status=1).stderr


def test_the_pad_the_wheel_and_function_keys_reach_the_game(display, game_folder, tmp_path):
    folder, out = game_folder(*input_logger()), tmp_path / "out"
    with subprocess.Popen(
        [*FLASHGYM, "play", folder, "--record", out], stdout=subprocess.DEVNULL
    ) as game:
        try:
            wait_for(shows_the_player)
            keys = "key KP_Add key KP_Up key Prior key F1 click --repeat 3 --delay 0 4 click 3"
            script = f"mousemove 250 200 {keys} keydown shift key F5 sleep 1 keyup shift key q"
            subprocess.run(
                ["xdotool", *script.replace(" key ", " sleep 0.3 key ").split()], check=True
            )
            (file,) = wait_for(lambda: list(out.glob("*.replay")))
        finally:
            game.kill()
    assert {each.rstrip("+") for each in logged(file, folder)} == {
        "107",
        "104",
        "33",
        "112",
        "menu",
        "116",
        "81",
        "wheel3",
    }
