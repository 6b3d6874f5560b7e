"""A game's crashes are counted wherever a score is given, and void it if they decide it."""

import pytest

import flashgym
from flashgym.agents.reporting.csv_logs import read_columns
from flashgym.contest import running
from flashgym.contest.rules import find_contest
from flashgym.web.play_sessions import ContestSession
from support.commands import command, report
from support.contests import RULES, write_contest
from support.games import crashing_walker

ALWAYS, SOMETIMES = crashing_walker(), crashing_walker("(ticks == 6) * (luck % 5 == 0)")


def train(game, out, steps):
    return flashgym.train(game, out, "q", steps=steps, max_steps=4, workers=0)


def test_training_and_evaluation_fail_on_a_game_that_always_crashes(game_folder, tmp_path):
    game, out = game_folder(movie=ALWAYS), tmp_path / "run"
    said = command("train", game, "--algo", "q", "--out", out, "--workers", 0, status=1)
    assert not said.stdout
    assert "crashed in 100 of 100 recent episodes" in said.stderr and "recursion" in said.stderr
    assert read_columns(out / "episodes.csv")["crashed"].all()
    with pytest.raises(flashgym.GameCrash, match="3 of 3 episodes of the agent.*seed 0.*recursion"):
        flashgym.evaluate(out, 3, workers=0)
    with pytest.raises(flashgym.GameCrash, match="8 of 8"):
        flashgym.train(game, tmp_path / "short", "jerk", steps=16, workers=0)


def test_training_and_evaluation_count_a_few_crashes(game_folder, tmp_path):
    result = train(game_folder(movie=SOMETIMES), out := tmp_path / "run", 400)
    episodes = read_columns(out / "episodes.csv")
    assert episodes["crashed"].tolist() == (episodes["length"] == 2).tolist()
    assert result.crashes == episodes["crashed"].sum() > 0
    assert f"crashed in {result.crashes} of {result.episodes} episodes" in result.warning

    tested = flashgym.evaluate(out, 20, workers=0)
    errors = [each.error for each in tested.agent.episodes if len(each.actions) == 2]
    assert tested.agent.crashes == len(errors) > 0 and all(errors)
    said = command("eval", out, "--episodes", 20, "--workers", 0)
    assert "crashed episodes" in said.stdout and f"warning: {tested.warning}" in said.stderr

    # A released run has no such column, and gets it when it is resumed.
    rows = [line.split(",") for line in (out / "episodes.csv").read_text().splitlines()]
    (out / "episodes.csv").write_text("".join(",".join(row[:7] + row[8:]) + "\n" for row in rows))
    assert flashgym.train(None, out, resume=True, steps=600, workers=0).crashes >= result.crashes
    again = read_columns(out / "episodes.csv")["crashed"]
    assert again[: result.episodes].tolist() == episodes["crashed"].tolist()


def contest_on(folder, movie):
    path = write_contest(
        folder, RULES.replace("[1, 2]", "[1]").replace("steps = 60", "steps = 150")
    )
    (folder / "walker/game.swf").write_bytes(movie)
    return path


def test_a_contest_fails_on_a_game_that_always_crashes(tmp_path, serve, home):
    path = contest_on(home / "contests", ALWAYS)
    said = command("contest", "run", path, "random", cwd=tmp_path, status=1)
    assert "walker, seed 1: There is no score. The game crashed in 75 of 75" in said.stderr
    assert not said.stdout and not list(tmp_path.glob("*.entry*"))

    contest, runner = find_contest(path), path.with_name("runner.py")
    ((attempt, _),) = running.run_contest(contest, runner, "test", 20, lambda *_: None)
    silent = [each.model_copy(update={"error": None}) for each in attempt.episodes]
    entry = running.make_entry(contest, "a", [attempt.model_copy(update={"episodes": silent})])
    with pytest.raises(flashgym.Error, match="There is no score"):
        running.verify(entry, contest, lambda *_: None)

    server = serve()
    said = command(
        "contest", "run", "walk", runner, "--server", server.url, "--entrant", "a", status=1
    )
    assert "There is no score" in said.stderr
    assert server.request("/api/entries/1")["status"] == "refused"


def test_a_contest_counts_a_few_crashes(tmp_path, serve, home):
    runner = contest_on(home / "contests", SOMETIMES).with_name("runner.py")
    result = report("contest", "run", "walk", runner, cwd=tmp_path)
    (crashes,) = (each["crashes"] for each in result["attempts"])
    assert crashes > 0
    entry = report(
        "contest",
        "submit",
        result["entry"],
        "--server",
        serve().url,
        "--entrant",
        "a",
        cwd=tmp_path,
    )
    assert entry["status"] == "verified"
    assert f"The game crashed in {crashes} of" in entry["reason"]


def test_a_person_plays_a_level_again_after_a_crash(tmp_path):
    stage = ContestSession(find_contest(contest_on(tmp_path, ALWAYS)))
    stage.play([], None, 9)
    assert (stage.status()["left"], stage.scores) == (1, {})
    stage.command("next", {})
    assert (stage.status()["level"], stage.ending) == ("walker", "")
    stage.close()
