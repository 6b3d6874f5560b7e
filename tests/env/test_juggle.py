import shutil
import subprocess
from pathlib import Path

import pytest

import flashgym
from flashgym.library import catalog

IDLE = 0


def expert(info):
    lean = 0.7 * info["ball_position"] + info["ball_velocity"] + info["tilt"]
    arrow, paddle = info["arrow_y"], info["paddle_y"]
    goes_up = arrow > 48 or arrow > max(paddle, -48)
    sinking = info["flyer_y"] + 12 * info["flyer_speed"] - info["gap_y"]
    return [
        1 if lean > 0.12 else 2 if lean < -0.12 else IDLE,
        (1 if goes_up else 2) if abs(arrow - paddle) < 36 else IDLE,
        1 if sinking > 10 else 2 if sinking < -30 else IDLE,
        int(-56 < info["hole_x"] < -4),
    ]


def play(neglected=None):
    with flashgym.make("Flash/Juggle-v0", scenario="chords", obs="variables", max_steps=900) as env:
        _, info = env.reset(seed=0)
        total, over = 0, False
        while not over:
            action = [
                IDLE if game == neglected else choice for game, choice in enumerate(expert(info))
            ]
            _, reward, terminated, truncated, info = env.step(action)
            total, over = total + reward, terminated or truncated
        assert total == info["score"] == int(env.machine.read("root[0].scoreText.text"))
        return info, terminated


def test_all_four_games_can_be_kept_going_for_a_point_a_second():
    info, terminated = play()
    assert (info["score"], info["phase"], terminated) == (120, 4, False)


@pytest.mark.parametrize("neglected", range(4))
def test_neglecting_any_game_ends_it_in_that_phase(neglected):
    info, terminated = play(neglected)
    assert terminated and info["phase"] == neglected + 1


def test_the_shipped_movie_is_what_its_source_builds(tmp_path):
    if not subprocess.check_output(["haxe", "--version"], text=True).startswith("4.2."):
        pytest.skip("other versions of Haxe give other bytes")
    source = shutil.copytree(
        Path(__file__).parents[2] / "games" / "juggle", tmp_path / "games" / "juggle"
    )
    subprocess.run(["haxe", "build.hxml"], cwd=source, check=True)
    assert (
        next(tmp_path.rglob("juggle.swf")).read_bytes()
        == (catalog.FOLDER / "juggle.swf").read_bytes()
    )
