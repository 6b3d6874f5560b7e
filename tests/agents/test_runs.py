import itertools
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import flashgym
from flashgym.agents.reporting.csv_logs import read_columns
from flashgym.cli.options import parse_count, parse_pairs
from support.commands import FLASHGYM, command, report
from support.games import SIGNPOST_MANIFEST, WALKER_AVM1
from support.swf import avm1_movie

SMALL = {"envs": 4, "rollout": 16}


def train(game, out, algo="ppo", steps=256, **options):
    settings = {"ppo": SMALL, "dqn": {"envs": 4, "warmup": 50}}.get(algo, {})
    return flashgym.train(game, out, algo, steps=steps, settings=settings, workers=0, **options)


def test_a_run_has_its_figures_and_pictures(game, out):
    result = report(
        "train", game, "--steps", "1k", "--envs", 4, "--set", "rollout=50", "--out", out
    )
    assert (result["steps"], result["episodes"], result["finished"]) == (1000, 48, True)
    episodes, metrics = read_columns(out / "episodes.csv"), read_columns(out / "metrics.csv")
    assert episodes["score"].tolist() == episodes["reward/score"].tolist()
    assert metrics["recent_score"][-1] == pytest.approx(episodes["score"].mean())
    assert len(set(episodes["seed"])) == 48
    assert episodes["seed"].min() >= 2**32
    board = EventAccumulator(str(out / "tensorboard")).Reload()
    assert board.Scalars("reward/score")[-1].value == pytest.approx(result["recent_score"])
    for name in ("scores.png", "reward-terms.png"):
        with Image.open(out / name) as picture:
            assert len(picture.getcolors(1 << 20)) > 20
    assert imageio_ffmpeg.count_frames_and_secs(out / "best.mp4")[0] == 21
    best = report("replay", out / "best.replay", "--game", game)
    assert best["reward"] == episodes["score"].max()
    assert str(out.parent) not in (out / "run.json").read_text("utf-8")

    tested = report("eval", out, "--episodes", 12, "--seed", 5)
    scores = [each["score"] for each in tested["agent"]["episodes"]]
    assert [each["seed"] for each in tested["random"]["episodes"]] == list(range(5, 17))
    interval = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (tested["agent"]["low"], tested["agent"]["high"]) == pytest.approx(interval)
    alone = flashgym.evaluate(out, 2, seed=7, workers=0)
    assert [each.score for each in alone.agent.episodes] == scores[2:4]


@pytest.mark.parametrize("algo", ["ppo", "dqn", "q", "jerk"])
def test_a_seed_gives_one_run_and_a_checkpoint_keeps_all_of_it(algo, game, tmp_path):
    saved = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(game, tmp_path / name, algo, 800 if algo == "q" else 256, seed=seed)
        saved.append(flashgym.Run(tmp_path / name).load_checkpoint("latest"))
    np.testing.assert_equal(saved[0].tensors, saved[1].tensors)
    assert repr(saved[0].tensors) != repr(saved[2].tensors)
    run = flashgym.Run(tmp_path / "a")
    np.testing.assert_equal(run.policy().agent.save(), saved[0].tensors)


def test_a_policy_plays_in_a_plain_loop_as_it_does_in_evaluation(game, out):
    train(game, out)
    run, expected = flashgym.Run(out), flashgym.evaluate(out, 2, greedy=True, workers=0)
    policy = run.policy(greedy=True)
    with run.make_env() as env:
        for episode in expected.agent.episodes:
            observation, _ = env.reset(seed=episode.seed)
            policy.reset()
            for action in episode.actions:
                assert policy(observation) == action
                observation, *_ = env.step(action)


@pytest.mark.parametrize("politely", [False] if sys.platform == "win32" else [True, False])
def test_a_stopped_run_is_resumed(politely, game, out):
    arguments = ["train", game, "--algo", "q", "--out", out, "--checkpoint-seconds", "0.3"]
    with subprocess.Popen([*FLASHGYM, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            while not (out / "scores.png").exists() and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(flashgym.Error, match="Another process is training"):
                flashgym.train(None, out, resume=True)
        finally:
            process.send_signal(signal.SIGINT) if politely else process.kill()
        said = process.communicate()[0]
    before = flashgym.Run(out).load_checkpoint("latest").state
    kept = read_columns(out / "episodes.csv")["seed"][: before.episodes]
    if politely:
        assert (process.returncode, "--resume" in said) == (130, True)
        assert len(kept) == len(read_columns(out / "episodes.csv")["seed"])
    with (out / "episodes.csv").open("a") as file:
        file.write("1,2,3,4,5,6,0,8\n9,1")  # from after the checkpoint

    result = flashgym.train(None, out, resume=True, steps=before.steps + 400, workers=0)
    episodes = read_columns(out / "episodes.csv")
    assert (result.steps, result.finished) == (before.steps + 400, True)
    assert result.seconds > before.seconds
    assert episodes["episode"].tolist() == list(range(1, before.episodes + 17))
    assert episodes["seed"][: len(kept)].tolist() == kept.tolist()
    assert len(set(episodes["seed"])) == result.episodes


def test_a_resumed_network_goes_on_from_its_weights_and_moments(game, out):
    train(game, out)
    train(game, out, steps=320, resume=True)
    tensors = flashgym.Run(out).load_checkpoint("latest").tensors
    assert tensors["optimizer/0/step"] == 5 * 3  # rollouts, and epochs of one batch


def test_nothing_is_overwritten_and_a_run_does_not_change(game, out):
    train(game, out, "q")
    with pytest.raises(flashgym.Error, match="holds a run"):
        train(game, out, "q")
    with pytest.raises(flashgym.Error, match="not an empty folder"):
        train(game, game, "q", resume=True)
    for change in ({"algo": "jerk"}, {"seed": 3}, {"frameskip": 2}, {"settings": {"bins": 3}}):
        with pytest.raises(flashgym.Error, match="Only the budget can change"):
            flashgym.train(game, out, resume=True, **change)
    config = json.loads((out / "run.json").read_text("utf-8"))
    del config["settings"]["optimism"]  # as if it were newer than the run
    (out / "run.json").write_text(json.dumps(config), "utf-8")
    assert flashgym.train(game, out, "Q", seed=0, resume=True).steps >= 256


def test_a_run_keeps_its_manifest_and_its_start_state_and_can_move(game, out, tmp_path):
    with flashgym.make(game, record=True) as env:
        env.reset(seed=0)
        for _ in range(15):
            env.step(0)
        env.replay().save(tmp_path / "late.replay")
    train(game, out, "q", state=tmp_path / "late.replay")
    (tmp_path / "late.replay").unlink()
    (game / "game.toml").write_text(SIGNPOST_MANIFEST.replace("> 20", "> 50"))
    assert flashgym.evaluate(out, 2, workers=0).agent.steps == 5
    assert flashgym.evaluate(out, 2, game=game, workers=0).agent.steps == 50

    moved = shutil.move(out, tmp_path / "far" / "away")
    with pytest.raises(flashgym.Error, match="needs the file game.swf.*--game"):
        flashgym.evaluate(moved, 2)
    assert flashgym.evaluate(moved, 2, game=game / "game.swf", workers=0).agent.steps == 5


def test_a_mismatch_is_one_line(game, out, game_folder):
    train(game, out)
    swapped = SIGNPOST_MANIFEST.replace('"ArrowLeft", "ArrowRight"', '"ArrowRight", "ArrowLeft"')
    (game / "game.toml").write_text(swapped)
    assert command("eval", out, "-o", "size=[20, 10]", status=1).stderr == (
        f"error: The agent was trained with the observations 16x12 grey pixels, and"
        f" ../{game.name} here has 20x10 grey pixels.\n"
    )
    with pytest.raises(flashgym.Error, match=r"nothing, ArrowLeft, ArrowRight.*ArrowRight, ArrowL"):
        flashgym.evaluate(out, game=game)
    shutil.copy(game_folder() / "game.swf", game)
    with pytest.raises(flashgym.Error, match="trained on a file with the SHA-256"):
        flashgym.evaluate(out)


class Bomb:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_damaged_and_foreign_files_are_refused_and_never_run(game, out, tmp_path):
    train(game, out)
    config, latest = (out / "run.json").read_text("utf-8"), out / "checkpoints/latest.safetensors"
    for old, new, message in [
        ('"format": 1', '"format": 2', "Upgrade flashgym"),
        ('"small"', '"large"', "does not fit the ppo agent"),
        ('"options": {', '"options": {"record": "anywhere",', "cannot take the option record"),
        ('"seed"', "seed", "damaged"),
    ]:
        (out / "run.json").write_text(config.replace(old, new, 1), "utf-8")
        with pytest.raises(flashgym.Error, match=message):
            flashgym.evaluate(out, game=game)
    (out / "run.json").write_text(json.dumps(json.loads(config)), "utf-8-sig", newline="\r\n")
    for data in (latest.read_bytes()[:-9], b"", pickle.dumps(Bomb(tmp_path / "boom"))):
        latest.write_bytes(data)
        with pytest.raises(flashgym.Error, match="not a checkpoint"):
            flashgym.evaluate(out)
    assert not (tmp_path / "boom").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algo": "dqm"}, "Did you mean 'dqn'"),
        ({"preset": "paper"}, "ppo has no preset 'paper'"),
        ({"settings": {"learning_rat": 1}}, "Did you mean 'learning_rate'"),
        ({"settings": {"discount": 2}}, "discount should be less than or equal to 1"),
        ({"algo": "q", "settings": {"variables": "sid"}}, "Did you mean 'side'"),
        ({"algo": "q", "obs": "pixels"}, "learns from variables"),
        ({"algo": "dqn", "actions": {"mouse": {"continuous": True}}}, "continuous"),
        ({"algo": "dqn", "actions": {"mouse": {"grid": [99, 99]}}}, "9,801"),
        ({"algo": "dqn", "settings": {"buffer": 10**12}}, "smaller buffer"),
        ({"algo": "dqn", "ray": "local"}, "Ray trains with ppo"),
        ({"algo": "jerk", "settings": {"jump": "Spade"}}, "Did you mean 'Space'"),
        ({"settings": {"envs": 1, "rollout": 1}}, "two steps"),
        ({"minutes": 0}, "minutes should be greater than 0"),
        ({"seed": -1}, "seed should be"),
        ({"device": "abacus"}, "cannot use the device"),
        ({"reward_function": max}, "kept as data"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_run(arguments, message, game, out):
    with pytest.raises(flashgym.Error, match=message):
        flashgym.train(game, out, workers=0, **arguments)
    assert not (out / "run.json").exists()


def test_the_names_of_terms_stay_text(game_folder, game, out):
    (game / "game.toml").write_text(
        SIGNPOST_MANIFEST.replace("rewards.score", 'rewards."=$\\\\x$,\\"\\n"')
    )
    train(game, out, "q")
    train(game, out, "q", steps=4000, resume=True)
    assert list(read_columns(out / "episodes.csv"))[-1] == 'reward/=$\\x$,"'


def test_numbers_and_pairs_as_people_type_them():
    for text in ("2000000", "2,000,000", "2_000_000", "2e6", " 2M", "2000k", "2.0e6"):
        assert parse_count("--steps", text) == 2_000_000
    for text in ("2.000", "1,5", "many", "1.5", "inf", "nan", "1e999999"):
        with pytest.raises(flashgym.Error, match="whole number"):
            parse_count("--steps", text)
    pairs = ["Max-Steps = 5", "grayscale=False", "obs=both", "reward_weights.Life=-1.5"]
    assert parse_pairs("-o", pairs) == {
        "max_steps": 5, "grayscale": False, "obs": "both", "reward_weights": {"Life": -1.5}
    }  # fmt: skip


def test_the_recent_score_and_the_best_checkpoint_reach_back_before_a_resume(game, out):
    train(game, out, "q", steps=800)
    assert flashgym.Run(out).load_checkpoint("best").state.best_recent_score is None
    train(game, out, "q", steps=2400, resume=True)
    result = train(game, out, "q", steps=2720, resume=True)
    scores = read_columns(out / "episodes.csv")["score"]
    assert len(scores) == 136
    assert result.recent_score == pytest.approx(scores[-100:].mean())
    best = flashgym.Run(out).load_checkpoint("best").state
    assert best.best_recent_score == pytest.approx(max(scores[20:120].mean(), scores[-100:].mean()))


def test_large_scores_keep_their_digits(game, out):
    train(game, out, "q", reward_weights={"score": 123_456_789})
    scores = read_columns(out / "episodes.csv")["score"]
    assert scores.any() and not (scores % 123_456_789).any()


def test_none_lifts_a_limit_in_training_too(game, out):
    command(
        "train",
        game,
        "--algo",
        "q",
        "--steps",
        80,
        "--out",
        out,
        "-o",
        "max_steps=None",
        "-o",
        "size=none",
    )
    options = flashgym.Run(out).config.manifest.options
    assert (options.max_steps, options.size) == (None, (100, 80))
    assert flashgym.evaluate(out, 2, max_steps=3, workers=0).agent.steps == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_schedulers_signals_to_every_process_lose_nothing(game, out):
    arguments = ["train", game, "--algo", "q", "--out", out, "--workers", "2", "--json"]
    with subprocess.Popen(
        [*FLASHGYM, *arguments], stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        metrics = out / "metrics.csv"
        while (
            not (metrics.exists() and metrics.read_text().count("\n") > 1)
            and process.poll() is None
        ):
            time.sleep(0.05)
        process.terminate()
        time.sleep(0.002)
        os.killpg(process.pid, signal.SIGTERM)
        said = process.communicate()[0]
    assert process.returncode == 130
    assert json.loads(said)["steps"] == flashgym.Run(out).load_checkpoint("latest").state.steps > 0


def test_an_interruption_saves_the_run_and_stops_the_script(game, out):
    rounds = itertools.count()

    def interrupt(*_):
        if next(rounds) == 2:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="can be resumed") as caught:
        train(game, out, "q", steps=10**9, report=interrupt, checkpoint_seconds=0)
    assert caught.value.result.steps == flashgym.Run(out).load_checkpoint("latest").state.steps


def test_an_error_in_a_game_keeps_what_was_learned(game_folder, out):
    movie = avm1_movie(WALKER_AVM1 + "    if ticks > 30: x = None")
    with pytest.raises(flashgym.VariableError):
        train(game_folder(movie=movie), out)
    assert flashgym.Run(out).load_checkpoint("latest").state.steps == 7 * 4
