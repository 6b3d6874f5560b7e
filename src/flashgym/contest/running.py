"""Run an agent through a contest on this machine, and verify entries."""

import contextlib
import itertools
import math
import statistics
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from flashgym._util.progress import Report
from flashgym.contest.agent_process import AgentExit, play_level
from flashgym.contest.entry import FORMAT, Attempt, Entry, level_scores
from flashgym.contest.level import LevelEnv
from flashgym.contest.referee import Referee
from flashgym.contest.rules import Contest, Level
from flashgym.errors import Error, GameCrash
from flashgym.play.videos import save_episode_video


class EntryRefused(Error):
    """The error for an entry that fails verification."""


@dataclass(frozen=True)
class VerifiedEntry:
    """The scores that an entry earned when it was replayed."""

    contest: str
    agent: str
    score: float
    levels: dict[str, float]
    crashes: int  # episodes in which the game crashed
    warning: str | None


def schedule(contest: Contest, split: str = "test") -> list[tuple[Level, int]]:
    """Return every pair of level and seed in a split, in the order of play."""
    return list(itertools.product(contest.levels(split), contest.rules.seeds))


def run_contest(
    contest: Contest,
    agent: Path,
    split: str,
    patience: float,
    report: Report,
    played: Collection[Attempt] = (),
) -> Iterator[tuple[Attempt, AgentExit]]:
    """Run an agent on each level and seed not yet `played`, and yield its attempt and exit.

    Each gets a new process, so nothing is carried from one to the next.
    """
    parts, budget = schedule(contest, split), contest.rules.budget
    if not parts:
        raise Error(f"{contest.id} has no levels to {split} on.")
    for level in contest.levels(split):  # a missing game is better found now than in an hour
        with contextlib.closing(LevelEnv(contest, level, 0)) as level_env:
            level_env.begin(0)
    for done, (level, seed) in enumerate(parts):
        if any((each.level, each.seed) == (level.name, seed) for each in played):
            continue
        with contextlib.closing(Referee(contest, level, seed)) as referee:
            label = f"{level.name}, seed {seed}"

            def answer(request: bytes, done: int = done, label: str = label) -> bytes:
                if referee.steps % 100 == 0:
                    report(label, (done + referee.steps / budget.steps) / len(parts))
                return referee.answer(request)

            ending = play_level(agent, referee.describe(), answer, patience)
            yield referee.finish(ending.outcome), ending


def warn_of_crashes(attempt: Attempt) -> str | None:
    """Return `Attempt.describe_crashes`, with the level and seed in front of its message."""
    label = f"{attempt.level}, seed {attempt.seed}"
    try:
        return (warning := attempt.describe_crashes()) and f"{label}: {warning}"
    except GameCrash as crash:
        raise GameCrash(f"{label}: {crash}") from None


def make_entry(contest: Contest, agent: str, attempts: list[Attempt]) -> Entry:
    return Entry(
        format=FORMAT,
        contest=contest.id,
        rules=contest.digest,
        agent=agent[:200],
        score=statistics.fmean(level_scores(attempts).values()),
        attempts=attempts,
    )


def _check_score(what: str, claimed: float, earned: float) -> None:
    if not math.isclose(claimed, earned, rel_tol=1e-9, abs_tol=1e-6):
        raise Error(f"{what} claims {claimed:.10g}, but earns {earned:.10g}")


def _replay_attempt(referee: Referee, claimed: Attempt) -> Attempt:
    """Replay an attempt's actions, and return the result. Raise `Error` if it differs."""
    actions = iter(referee.unpack_actions(claimed))
    for number, episode in enumerate(claimed.episodes, 1):
        referee.reset()
        for left in reversed(range(episode.steps)):
            if any(referee.step(next(actions))[1:]) and left:
                raise Error(f"episode {number} ends {left} steps early, so its inputs were changed")
    earned = referee.finish(claimed.outcome)
    for number, (said, done) in enumerate(zip(claimed.episodes, earned.episodes, strict=True), 1):
        if said.checksum != done.checksum:
            raise Error(
                f"episode {number} does not play as it was recorded: its inputs were changed, or"
                " the game is another version"
            )
        _check_score(f"episode {number}", said.score, done.score)
    _check_score("it", claimed.score, earned.score)
    return earned


def verify(entry: Entry, contest: Contest, report: Report) -> VerifiedEntry:
    """Replay an entry, and return its scores.

    Raise `EntryRefused` if its claims do not hold. Only the actions are taken from the entry: the
    games and the seeds are the contest's.
    """
    if entry.rules != contest.digest:
        raise EntryRefused(f"The entry was made under other rules than those of {contest.id}.")
    parts, earned = schedule(contest), []
    if [(each.level, each.seed) for each in entry.attempts] != [
        (it.name, seed) for it, seed in parts
    ]:
        raise EntryRefused(
            f"The entry does not have each test level and seed of {contest.id}, once."
        )
    for done, ((level, seed), claimed) in enumerate(zip(parts, entry.attempts, strict=True)):
        report(f"Replaying {level.name}, seed {seed}", done / len(parts))
        with contextlib.closing(Referee(contest, level, seed)) as referee:
            try:
                earned.append(_replay_attempt(referee, claimed))
            except Error as cause:
                raise EntryRefused(
                    f"{level.name}, seed {seed}: {str(cause).rstrip('.')}."
                ) from None
    score = make_entry(contest, entry.agent, earned).score
    try:
        _check_score("The entry", entry.score, score)
    except Error as cause:
        raise EntryRefused(f"{cause}.") from None
    warning = " ".join(filter(None, map(warn_of_crashes, earned))) or None
    crashes = sum(each.crashes for each in earned)
    return VerifiedEntry(contest.id, entry.agent, score, level_scores(earned), crashes, warning)


def save_best_video(contest: Contest, attempts: list[Attempt], video: Path) -> None:
    """Save a video of the best episode on a test level, if there is one."""
    levels = {each.name: each for each in contest.levels()}
    episodes = [
        (episode.score, number, attempt)
        for attempt in attempts
        if attempt.level in levels
        for number, episode in enumerate(attempt.episodes)
    ]
    if not episodes:
        return
    _, number, attempt = max(episodes, key=lambda each: each[0])
    with contextlib.closing(Referee(contest, levels[attempt.level], attempt.seed)) as referee:
        first = sum(each.steps for each in attempt.episodes[:number])
        actions = referee.unpack_actions(attempt)[first : first + attempt.episodes[number].steps]
        referee.level_env.begin(number)
        save_episode_video(referee.level_env.env, referee.level_env.act, actions, video)
