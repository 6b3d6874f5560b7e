import base64
import signal
import subprocess
import sys
import zlib

import numpy as np
import pytest

import flashgym
import flashgym.contest
from flashgym.contest import running
from flashgym.contest.agent_process import BUILT_IN
from flashgym.contest.entry import Entry
from flashgym.contest.level import LevelEnv
from flashgym.contest.referee import Referee
from flashgym.contest.rules import find_contest
from support.commands import command, report
from support.contests import RULES, RUNNER, RUNNERS_SCORE, write_contest
from support.extras import need_stable_retro

STAY, LEFT, RIGHT = range(3)


def quiet(*_):
    pass


@pytest.fixture
def contest(tmp_path):
    return find_contest(write_contest(tmp_path))


def play(contest, agent, patience=20):
    if isinstance(agent, str):
        (path := contest.path.with_name("agent.py")).write_text(agent)
        agent = path
    return zip(*running.run_contest(contest, agent, "test", patience, quiet), strict=True)


def test_only_a_steps_first_frame_sticks_a_quarter_of_the_time_and_never_at_the_start(contest):
    level, moves = LevelEnv(contest, contest.levels("train")[0], seed=0), []
    for episode in range(100):
        level.begin(episode)
        moves.append([level.act(action)[0] for action in [RIGHT, LEFT] * 5])
    moves = np.abs(moves)
    assert (set(moves[:, 0]), set(moves[:, 1:].flat)) == ({4}, {2, 4})
    assert (moves[:, 1:] == 2).mean() == pytest.approx(0.25, abs=0.05)


def test_progress_pays_9000_stops_at_0_and_finishing_early_pays_more(contest):
    level = LevelEnv(contest, contest.levels()[0], seed=0)
    level.begin(0)
    assert level.act(LEFT)[0] == 0
    level.begin(0)
    steps = [level.act(RIGHT) for _ in range(5)]
    assert [each[0] for each in steps] == pytest.approx([1800] * 4 + [1800 + 500])
    assert [each[1] for each in steps] == [False] * 4 + [True]


def test_every_episode_counts_and_stopping_early_does_not_pay(contest):
    referee = Referee(contest, contest.levels()[0], 1)
    for steps in (5, 0, 1, 4):  # finished, not begun, given up, and cut short
        referee.reset()
        for _ in range(steps):
            referee.step(RIGHT)
    attempt = referee.finish("returned")
    assert [each.steps for each in attempt.episodes] == [5, 1, 4]
    assert attempt.score == pytest.approx((RUNNERS_SCORE + 1800) / 2 * 10 / 60)


def test_stopping_early_does_not_shrink_a_loss(tmp_path):
    rules = RULES.replace('progress = "x"\ngoal = 60', "")
    contest = find_contest(write_contest(tmp_path / "losing", rules))
    referee = Referee(contest, contest.levels()[0], 1)
    referee.reset()
    lost = sum(referee.step(LEFT)[0] for _ in range(6))
    assert referee.finish("returned").score == pytest.approx(10 * lost)
    assert lost < 0


def test_an_agent_that_never_starts_leaves_no_entry_in_the_way(contest, tmp_path):
    (tmp_path / "typo.py").write_text("import nunpy")
    said = command("contest", "run", contest.path, "typo.py", cwd=tmp_path, status=1).stderr
    assert "No module named 'nunpy'" in said and "no entry" in said
    assert not list(tmp_path.glob("*.entry"))


def test_run_and_verify_from_the_command_line(contest, tmp_path):
    result = report("contest", "run", contest.path, "runner.py", cwd=tmp_path)
    assert result["score"] == pytest.approx(RUNNERS_SCORE)
    assert [each["outcome"] for each in result["attempts"]] == ["spent"] * 2
    arguments = ["contest", "verify", result["entry"], "--contest", contest.path]
    assert report(*arguments, "--video", "a.mp4", cwd=tmp_path)["levels"] == {
        "walker": result["score"]
    }
    assert (tmp_path / "a.mp4").stat().st_size > 1000
    assert (
        "exists already"
        in command("contest", "run", contest.path, "runner.py", cwd=tmp_path, status=1).stderr
    )


def test_a_changed_entry_is_refused_with_the_reason(contest, tmp_path):
    attempts, _ = play(contest, BUILT_IN["random"])
    entry = running.make_entry(contest, "random", list(attempts))
    assert running.verify(entry, contest, quiet).score == entry.score
    first, second = attempts
    actions = np.frombuffer(zlib.decompress(base64.b64decode(first.actions)), "<i4")

    def with_first(**changes):
        return {"attempts": [first.model_copy(update=changes), second]}

    def with_actions(new):
        return with_first(
            actions=base64.b64encode(zlib.compress(new.astype("<i4").tobytes())).decode()
        )

    richer = [first.episodes[0].model_copy(update={"score": 9999}), *first.episodes[1:]]
    for changes, reason in [
        ({"score": entry.score + 1}, "The entry claims"),
        (with_first(score=9999), "seed 1: it claims 9999"),
        (with_first(episodes=richer), "episode 1 claims 9999"),
        (with_actions(np.r_[actions[:-1], (actions[-1] + 1) % 3]), "inputs were changed"),
        (with_actions(np.full(60, RIGHT)), "ends 5 steps early"),
        (with_actions(np.full(60, 7)), "action space"),
        (with_actions(np.zeros(10**7)), "not those of 60 steps"),
        (with_first(episodes=first.episodes * 2), "the budget is 60"),
        ({"attempts": [first, first]}, "each test level and seed"),
        ({"rules": "0"}, "other rules"),
    ]:
        entry.model_copy(update=changes).save(tmp_path / "x.entry")
        with pytest.raises(running.EntryRefused, match=reason):
            running.verify(Entry.load(tmp_path / "x.entry"), contest, quiet)


@pytest.mark.parametrize(
    ("body", "outcome", "shown"),
    [
        ("env.step(1 / 0)", "crashed", 'agent.py", line 4, in run\n    env.step(1 / 0)'),
        ("env.step(9)", "crashed", "not in this game's action space"),
        ("env.unwrapped.snapshot()", "crashed", "no attribute 'snapshot'"),
        ("os._exit(7)", "crashed", "status 7"),
        ("while True: pass", "hung", "line 4, in run"),
        ("return", "returned", ""),
    ],
)
def test_a_level_ends_cleanly_whatever_the_agent_does(tmp_path, body, outcome, shown):
    contest = find_contest(write_contest(tmp_path, RULES.replace("[1, 2]", "[1]")))
    agent = f"import os\ndef run(env):\n    env.reset(); assert env.step(2)[4] == {{}}\n    {body}"
    (attempt,), (ending,) = play(contest, agent, patience=4 if outcome == "hung" else 20)
    assert (attempt.outcome, attempt.score) == (outcome, pytest.approx(1800 / 60))
    assert shown in ending.traceback
    assert "runpy" not in ending.traceback


def test_time_runs_out(tmp_path):
    rules = RULES.replace("[1, 2]", "[1]").replace("minutes = 1", "minutes = 0.02")
    agent = "import time\ndef run(env):\n    while True: env.reset(); time.sleep(0.1)"
    (attempt,), _ = play(find_contest(write_contest(tmp_path, rules)), agent)
    assert (attempt.outcome, attempt.score) == ("out of time", 0)


def test_jerk_and_ppo_beat_random_play(tmp_path):
    rules = RULES.replace("[1, 2]", "[1]").replace("steps = 60", "steps = 2500")
    contest = find_contest(write_contest(tmp_path, rules))
    scores = {name: next(play(contest, path, 60))[0].score for name, path in BUILT_IN.items()}
    assert min(scores["jerk"], scores["ppo"]) > 1.5 * scores["random"]


def test_the_first_agent_runs_unchanged_on_its_own(tmp_path, home):
    write_contest(home / "contests").rename(home / "contests/bundled.toml")
    command("contest", "init", cwd=tmp_path)
    assert "spent" in subprocess.check_output([sys.executable, "agent.py"], cwd=tmp_path, text=True)
    assert report("contest", "run", "bundled", "agent.py", "--train", cwd=tmp_path)["entry"] is None


def test_the_shipped_contests():
    listed = {each["name"]: (each["train"], each["test"]) for each in report("contest", "list")}
    assert listed == {"bundled": (1, 2), "flash": (7, 3), "sonic": (47, 11)}
    assert flashgym.contest.make("bundled", "Juggle chords").reset()[0].shape == (56, 56, 1)
    need_stable_retro()
    with pytest.raises(flashgym.Error, match="SonicTheHedgehog-Genesis-v0 needs the file"):
        flashgym.contest.make("sonic")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("goal = 60", "", "both progress and goal"),
        ('progress = "x"', 'progress = "y"', "progress of walker.*not listed"),
        ("goal = 60", "goal = 5", "over before it starts"),
        ("[1, 2]", "[1, 1]", "twice"),
        ("minutes", "minuts", "Did you mean 'minutes'"),
    ],
)
def test_a_mistake_in_the_rules_is_named(tmp_path, old, new, cause):
    with pytest.raises(flashgym.Error, match=cause):
        list(
            play(
                find_contest(write_contest(tmp_path, RULES.replace(old, new))), "def run(env): pass"
            )
        )


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_interrupted_run_keeps_its_finished_levels_and_goes_on(contest, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, pathlib, signal\n"
        "log = pathlib.Path('log'); log.write_text((log.read_text() if log.exists() else '') + 'x')\n"
        "if log.read_text() == 'xx': os.kill(os.getppid(), signal.SIGINT)\n" + RUNNER
    )
    arguments = "contest", "run", contest.path, "slow.py"
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    said = command(*arguments, cwd=tmp_path, status=130, **interruptible).stderr
    assert "The same command goes on" in said

    (tmp_path / "helper.py").write_text("")
    assert "agent's code was changed" in command(*arguments, cwd=tmp_path, status=1).stderr
    (tmp_path / "helper.py").unlink()
    manifest = (tmp_path / "walker/game.toml").read_text()
    (tmp_path / "walker/game.toml").write_text(manifest.replace("70", "55"))
    assert "other rules" in command(*arguments, "--resume", cwd=tmp_path, status=1).stderr
    (tmp_path / "walker/game.toml").write_text(manifest)

    result = report(*arguments, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "xxx"
    assert [each.name for each in tmp_path.glob("*.entry*")] == [result["entry"]]
    entry = Entry.load(tmp_path / result["entry"])
    assert running.verify(entry, contest, quiet).score == pytest.approx(RUNNERS_SCORE)
