import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def scores(name, *arguments):
    output = subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)
    return [float(each) for each in re.findall(r"score (\S+)", output)]


def test_the_plain_loop_plays_five_short_games():
    played = scores("gymnasium_loop.py")
    assert len(played) == 5
    assert 0 < sum(played) < 40


def test_stable_baselines_takes_an_unwrapped_environment():
    assert len(scores("stable_baselines_ppo.py", "256")) == 1


def test_the_keras_model_learns():
    first, *_, last = scores("keras_model.py")
    assert last > 2 * first


def test_the_planner_survives_into_phase_two():
    assert scores("snapshot_planner.py") == [20]
