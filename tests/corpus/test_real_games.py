import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import flashgym
from flashgym.library.importing.importer import import_games
from support.contract import play_randomly, state_of

pytestmark = pytest.mark.corpus
ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]


@pytest.fixture
def multitask(corpus):
    assert import_games(corpus / "multitask.swf")[0].id == "Flash/Multitask-v0"
    with flashgym.make("Flash/Multitask-v0") as env:
        yield env


def play_multitask(env, policy, seed):
    _, info = env.reset(seed=seed)
    total, terminated = 0, False
    while not terminated:
        _, reward, terminated, truncated, info = env.step(policy(info))
        total += reward
        assert not truncated
    (on_screen,) = (
        text
        for path, text in env.machine.variables("_root.menureg").items()
        if path.endswith(".text")
    )
    assert total == info["score"] == int(on_screen)
    return info


def balance(info):
    lean = 0.1 * info["ball_x"] + info["tilt"] + 6 * info["tilt_speed"]
    return 1 if lean > 1 else 2 if lean < -1 else 0


def test_multitask_is_played_into_phase_two_and_lost_there(multitask):
    endings = [play_multitask(multitask, balance, seed) for seed in range(4)]
    assert all(info["score"] > 15 and info["ball_on_paddle"] for info in endings)
    assert len({info["score"] for info in endings}) > 1


def test_multitask_ends_when_the_ball_falls(multitask):
    info = play_multitask(multitask, lambda _: 1, seed=0)
    assert info["score"] < 5 and not info["ball_on_paddle"]


def test_multitask_passes_gymnasiums_checks(multitask):
    check_env(multitask)


def start_pacman(corpus):
    machine = flashgym.load(corpus / "pacman.swf")
    machine.advance(200)
    machine.point(180, 262)
    machine.hold("MouseLeft")
    machine.hold()
    machine.advance(120)
    return machine, "_root.score"


def start_invaders(corpus):
    machine = flashgym.load(corpus / "flx-invaders.swf")
    machine.advance(300)
    return machine, "FlxG.game._state._player.x"


@pytest.mark.parametrize("start", [start_pacman, start_invaders])
def test_a_real_game_responds_and_repeats_whoever_looks(corpus, start):
    (machine, path), (twin, _) = start(corpus), start(corpus)
    before, saved, picture = machine.read(path), machine.snapshot(), machine.screen()
    play_randomly(machine, ARROWS, 40, seed=0, look=lambda: machine.screen((84, 84)))
    play_randomly(twin, ARROWS, 40, seed=0)
    assert machine.read(path) != before
    assert repr(state_of(machine)) == repr(state_of(twin))
    machine.restore(saved)
    assert np.array_equal(machine.screen(), picture) and picture.std() > 10
