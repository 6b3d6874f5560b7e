import gzip
import json
import pickle
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

import flashgym
from flashgym.env.replay.playback import Divergence, Playback
from flashgym.env.replay.states import start_game_of
from flashgym.library.importing.importer import import_games
from flashgym.task.actions import Controls
from support.commands import command, report
from support.games import WALKER_AVM1, WALKER_MANIFEST, crashing_walker
from support.swf import avm1_movie


def record(game, steps=20, **options):
    with flashgym.make(game, record=True, **options) as env:
        env.reset(seed=3)
        env.action_space.seed(3)
        reward = sum(env.step(env.action_space.sample())[1] for _ in range(steps))
        return env.replay(), reward, env.machine.screen()


def verify(replay, game=None):
    with start_game_of(replay, game) as machine:
        playback = Playback(replay, machine)
        playback.finish()
        return playback.reward, machine.screen()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sticky": 0.5, "frameskip": 3},
        {"actions": {"mouse": {"continuous": True}}},
        {"reward_weights": {"progress": 2}},
    ],
)
def test_a_saved_replay_gives_the_same_episode(game_folder, tmp_path, options):
    folder = game_folder()
    replay, reward, picture = record(folder, **options)
    replay.save(tmp_path / "a.replay")
    assert str(tmp_path).encode() not in gzip.decompress((tmp_path / "a.replay").read_bytes())
    again, last = verify(flashgym.Replay.load(tmp_path / "a.replay"), folder)
    assert again == reward and np.array_equal(last, picture)


def test_a_recording_goes_back_with_a_snapshot(game_folder):
    with flashgym.make(folder := game_folder(), record=True) as env:
        env.reset(seed=0)
        env.step(2)
        saved = pickle.dumps(env.snapshot())
        env.step(1)
        env.restore(pickle.loads(saved))
        env.step(2)
        assert verify(env.replay(), folder)[0] == 8


@pytest.mark.parametrize(("path", "step"), [("x", 4), ("mouse2", 6)])
def test_a_divergence_names_its_step(game_folder, path, step):
    folder = game_folder(movie=avm1_movie("mouse2 = 0" + WALKER_AVM1))
    with flashgym.make(folder, record=True) as env:
        env.reset(seed=0)
        for done in range(6):
            if done == 3:
                env.machine.write(path, 7)
            env.step(0)
        edited = env.replay().model_copy(update={"calls": []})
    with pytest.raises(Divergence, match=f"step {step} of 6") as caught:
        verify(edited, folder)
    assert caught.value.step == step


def saved_episodes(folder, game):
    replays = map(flashgym.Replay.load, folder.iterdir())
    return sorted((each.steps, verify(each, game)[0]) for each in replays)


@pytest.mark.parametrize(
    "act",
    [
        lambda machine: (machine.hold("ArrowRight"), machine.advance(frames=np.int64(3))),
        lambda machine: (machine.point(np.float32(5), 6.5), machine.run_frame()),
        lambda machine: (machine.write("x", 7), machine.write("mouse", float("nan")), machine.reseed(5)),
        lambda machine: (machine.point(1, 2), machine.leave(), machine.type("é")),
    ],
)  # fmt: skip
def test_what_is_done_to_the_machine_is_in_the_replay(game_folder, tmp_path, act):
    with flashgym.make(folder := game_folder(), record=tmp_path / "out") as env:
        assert isinstance(env.machine, flashgym.Machine)
        env.reset(seed=0)
        act(env.machine)
        reward = env.step(1)[1]
        saved = env.snapshot()
        env.machine.advance(9)
        env.restore(saved)
        act(env.machine)
        reward += env.step(1)[1]
        act(env.machine)
        picture = env.machine.screen()
        with pytest.raises(flashgym.Error, match="environment's own snapshot"):
            env.machine.restore(env.machine.snapshot())
    (replay,) = map(flashgym.Replay.load, (tmp_path / "out").iterdir())
    assert verify(replay, folder)[0] == reward
    assert np.array_equal(verify(replay, folder)[1], picture)
    assert verify(replay.until(1), folder)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "one that does not"),
        ({"record": True, "frameskip": 2}, "differs in frameskip"),
        ({"record": True, "score_each": "step"}, "differs in score_each"),
    ],
)
def test_a_snapshot_that_no_replay_could_follow_is_refused(game_folder, tmp_path, options, cause):
    folder = game_folder()
    with (
        flashgym.make(folder, **options) as other,
        flashgym.make(folder, record=tmp_path / "out") as env,
    ):
        other.reset(seed=0), other.step(1), env.reset(seed=0), env.step(2)
        with pytest.raises(flashgym.Error, match=cause):
            env.restore(other.snapshot())
        env.step(2)
    assert saved_episodes(tmp_path / "out", folder) == [(2, 8)]


def test_going_back_to_an_earlier_episode_saves_the_present_one(game_folder, tmp_path):
    with flashgym.make(folder := game_folder(), record=tmp_path / "out") as env:
        env.reset(seed=0), env.step(2)
        saved = env.snapshot()
        env.reset(seed=0), env.step(1), env.step(1)
        for _ in range(3):  # going back within an episode leaves no file
            env.restore(saved), env.step(2), env.step(2)
    assert saved_episodes(tmp_path / "out", folder) == [(1, 4), (2, -8), (3, 12)]


def test_an_episode_that_goes_on_after_truncation_is_one_file(game_folder, tmp_path):
    with flashgym.make(folder := game_folder(), record=tmp_path / "out", max_steps=2) as env:
        env.reset(seed=0)
        for _ in range(5):
            env.step(1)
        assert saved_episodes(tmp_path / "out", folder) == [(2, -8)]
    assert saved_episodes(tmp_path / "out", folder) == [(5, -20)]


def test_a_crash_outside_a_step_does_not_lose_the_episode(game_folder, tmp_path):
    folder = game_folder(movie=crashing_walker())
    with flashgym.make(folder, record=tmp_path / "out") as env:
        env.reset(seed=0), env.step(2)
        with pytest.raises(flashgym.GameCrash):
            env.machine.advance(9)
        env.reset(seed=0)
    assert saved_episodes(tmp_path / "out", folder) == [(1, 4)]


def test_a_replay_says_how_it_differs_from_the_task_that_it_names(tmp_path, game_folder):
    def differences(replay, *arguments):
        replay.save(tmp_path / "a.replay")
        return report("replay", tmp_path / "a.replay", *arguments)["differences"]

    assert differences(record("Flash/Juggle-v0", size=(9, 9))[0]) == []
    heavier = record("Flash/Juggle-v0", reward_weights={"score": 100}, max_steps=None)[0]
    assert differences(heavier) == [
        "options.max_steps is none, not 2250",
        "rewards.score.weight is 100, not 1",
    ]
    assert command("replay", tmp_path / "a.replay").stdout.startswith(
        "A variant of Flash/Juggle-v0"
    )
    with flashgym.make("Flash/Juggle-v0", record=True) as env:
        env.reset(seed=0)
        env.machine.write("Juggle.score", 800)
        env.control([Controls(frozenset("Q"))] * 4)
        assert differences(env.replay()) == [
            "it presses Q, which no action does",
            "it calls the machine's write() between steps",
        ]
    folder = game_folder('id = "Flash/Juggle-v0"\n' + WALKER_MANIFEST)
    assert differences(record(folder)[0], "--game", folder)[0] == "it is of another file"
    folder = game_folder()
    assert differences(record(folder)[0], "--game", folder) == []


@pytest.mark.parametrize("workers", [0, 2])
def test_every_episode_of_a_vector_environment_is_saved(game_folder, tmp_path, workers):
    envs = flashgym.make_vec(
        folder := game_folder(), 2, workers=workers, record=tmp_path / "out", max_steps=3
    )
    envs.reset(seed=0)
    for _ in range(5):
        envs.step([1, 2])
    envs.close()
    assert saved_episodes(tmp_path / "out", folder) == [
        (1, -4),
        (1, 4),
        (3, -12),
        (3, 12),
    ]


def test_a_state_starts_where_its_replay_stops_and_can_be_recorded_from(game_folder, tmp_path):
    game_id = import_games(game_folder())[0].id
    with flashgym.make(game_id, record=True) as env:
        env.reset(seed=0)
        for _ in range(8):
            env.step(2)
        env.replay().save(file := tmp_path / "a.replay")
    assert "over at step 8" in command("replay", file, "--save-state", "end", status=1).stderr
    command("replay", file, "--until", 5, "--save-state", "near")
    assert (
        "already" in command("replay", file, "--until", 4, "--save-state", "near", status=1).stderr
    )
    with flashgym.make(game_id, state="near") as env, flashgym.make(game_id) as plain:
        assert (env.reset(seed=0)[1]["x"], plain.reset()[1]["x"]) == (60, 40)
        first = env.step(0)[4]
        env.reset(seed=1)
        assert first["x"] == 60 and env.step(0)[4]["luck"] != first["luck"]
    replay, reward, _ = record(game_id, steps=2, state="near")
    assert verify(replay)[0] == reward
    with pytest.raises(flashgym.Error, match="Did you mean 'near'"):
        flashgym.make(game_id, state="naer")
    with pytest.raises(flashgym.Error, match="another game"):
        flashgym.make("Flash/Juggle-v0", state=file)


def test_videos_have_every_frame_at_the_size_asked_for(game_folder, tmp_path):
    folder = game_folder()
    record(folder, steps=5)[0].save(file := tmp_path / "a.replay")
    assert "games import" in command("replay", file, status=1).stderr
    for name in ("-a.gif", "a b.MP4"):
        result = report(
            "replay", file, "--game", folder, f"--out={name}", "--size", "51x40", cwd=tmp_path
        )
    assert result["steps"] == 5
    with Image.open(tmp_path / "-a.gif") as gif:
        assert (gif.size, gif.n_frames, gif.convert("RGB").getpixel((50, 39))) == (
            (51, 40),
            21,
            (255,) * 3,
        )
    assert imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "a b.MP4"))[0] == 21


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a replay"),
        (b"text", "not a replay"),
        (gzip.compress(b'{"format": 1}')[:-9], "damaged"),
        (gzip.compress(b"[" * 9999), "not a replay"),
        (gzip.compress(b'{"format": 1}'), "name is missing"),
        (gzip.compress(json.dumps({"format": 99}).encode()), "newer flashgym"),
    ],
)
def test_a_bad_replay_is_refused(tmp_path, data, cause):
    (tmp_path / "a.replay").write_bytes(data)
    with pytest.raises(flashgym.Error, match=cause):
        flashgym.Replay.load(tmp_path / "a.replay")


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("golden").glob("*.replay")), ids=lambda path: path.stem
)
def test_released_games_play_as_they_always_have(path):
    golden = flashgym.Replay.load(path)
    with flashgym.make(golden.name, record=True) as env:
        today = golden.model_copy(update={"manifest": env.manifest})
    assert verify(today)[0] == verify(golden)[0] == int(path.stem.rpartition("-")[2])


def test_a_region_of_the_screen_can_end_an_episode(game_folder):
    with flashgym.make(folder := game_folder(), frameskip=1) as env:
        env.reset(seed=0)
        for _ in range(10):
            env.step(2)
        region = flashgym.Search(env.machine).region(50, 3, 9, 5)
    manifest = WALKER_MANIFEST.replace("[start]", f"there = {region}\n[start]").replace(
        "x >= 70", "there"
    )
    (folder / "game.toml").write_text(manifest)
    with flashgym.make(folder, frameskip=1) as env:
        env.reset(seed=0)
        assert [env.step(2)[2] for _ in range(10)] == [False] * 9 + [True]
