import contextlib
import json
import socket
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import flashgym
from flashgym.display.vnc import VncScreen
from flashgym.flash.browser.input import BUTTONS
from support.commands import FLASHGYM, command, report


def vncdo(port, script, password=None):
    login = ["-p", password] if password else []
    arguments = ["-s", f"127.0.0.1::{port}", "-t", "30", *login, *script.split()]
    return subprocess.run(
        [sys.executable, "-m", "vncdotool.command", *arguments], capture_output=True
    ).returncode


@pytest.mark.parametrize("password", [None, "secret"])
def test_a_vnc_client_sees_and_plays_the_game(game_folder, tmp_path, password):
    game, login = game_folder(), ["--password", password] if password else []
    arguments = ["play", game, "--vnc", "0", "--record", tmp_path, "--json", *login]
    with subprocess.Popen(
        [*FLASHGYM, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            port = int(server.stderr.readline().split()[-1])
            with socket.create_connection(("127.0.0.1", port)) as browser:
                browser.sendall(b"GET / HTTP/1")
                assert browser.makefile("rb").read() == b"RFB 003.008\n"
            if password:
                vncdo(port, f"capture {tmp_path}/no.png", "wrong")
                assert not (tmp_path / "no.png").exists()
            script = (
                f"move 5 33 keydown right pause 3 keyup right capture {tmp_path}/end.png key f4"
            )
            assert vncdo(port, script, password) == 0
            (episode,) = json.loads(server.communicate(timeout=30)[0])
        finally:
            server.kill()
    assert episode["reward"] == 30
    assert report("replay", episode["replay"], "--game", game)["ended_by"] == "arrived"
    with flashgym.make(game, state=None) as env, Image.open(tmp_path / "end.png") as seen:
        assert seen.size == env.machine.size
        red = np.argwhere((np.array(seen.convert("RGB")) == [255, 0, 0]).all(axis=2))
        assert red.min(axis=0).tolist() == [33, 70]


def test_a_client_may_ask_for_a_palette_and_paste_a_book(capsys):
    screen = VncScreen("", (2, 1), ["A"], "127.0.0.1", 0, None)
    port = int(capsys.readouterr().err.split()[-1])
    with contextlib.closing(screen), socket.create_connection(("127.0.0.1", port), 30) as client:
        client.sendall(b"RFB 003.008\n\1\1")
        screen.show(np.array([[[255, 0, 0], [0, 255, 255]]], np.uint8), 1000)
        client.sendall(struct.pack(">B3xI", 6, 3 << 20) + b"\7" * (3 << 20))
        client.sendall(struct.pack(">4xBB14x", 8, 8) + struct.pack(">BxHHHH", 3, 0, 0, 2, 1))
        with client.makefile("rb") as answers:
            answers.read(12 + 2 + 4 + 24)
            assert answers.read(6) == struct.pack(">BxHH", 1, 0, 256)
            palette = np.frombuffer(answers.read(256 * 6), ">u2").reshape(256, 3)
            assert palette[list(answers.read(18)[16:])].tolist() == [
                [65535, 0, 0],
                [0, 65535, 65535],
            ]


def test_beyond_loopback_a_password_is_needed(game_folder):
    arguments = ["play", game_folder(), "--vnc", 0, "--host", "0.0.0.0"]
    assert "needs --password" in command(*arguments, status=1).stderr
    assert "up to 8" in command(*arguments, "--password", "much too long", status=1).stderr


def test_every_key_and_the_wheel_arrive(capsys):
    screen = VncScreen("", (2, 1), BUTTONS, "127.0.0.1", 0, None)
    port = int(capsys.readouterr().err.split()[-1])

    def after(*messages):
        """Send them, and a move of the mouse by which their arrival is known."""
        place = (screen.pointer or (0, 0))[0] + 1
        client.sendall(b"".join(messages) + struct.pack(">BBHH", 5, 0, int(place), 0))
        with screen.changed:
            assert screen.changed.wait_for(lambda: screen.pointer == (place, 0), 30)
        return sorted(screen.read_controls().buttons)

    def key(symbol, is_down):
        return struct.pack(">B?2xI", 4, is_down, symbol)

    keys = {
        0xFF50: ["Home"], 0xFF57: ["End"], 0xFF55: ["PageUp"], 0xFFBE: ["F1"], 0xFFB8: ["Numpad8"],
        0xFFAB: ["NumpadAdd"], ord("!"): ["1", "Shift"], 0xFE20: ["Shift", "Tab"], ord("-"): ["-"],
    }  # fmt: skip
    with contextlib.closing(screen), socket.create_connection(("127.0.0.1", port), 30) as client:
        client.sendall(b"RFB 003.008\n\1\1")
        for symbol, buttons in keys.items():
            assert (after(key(symbol, True)), after(key(symbol, False))) == (buttons, [])
        after(key(ord("!"), True))
        assert after(key(ord("1"), False)) == []  # Shift went up first
        assert (
            after(key(0xFFE1, True), key(0xFFC1, True)) == ["F4", "Shift"] and not screen.is_closing
        )
        after(key(0xFFE1, False), key(0xFFC1, False))
        notch = struct.pack(">BB4xBB4x", 5, 16, 5, 0)
        assert [after(notch, notch), after(), after(), after()] == [
            ["WheelDown"],
            [],
            ["WheelDown"],
            [],
        ]
