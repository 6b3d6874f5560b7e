"""When crashes of a game are worth a warning, and when they void a score."""

from flashgym.errors import GameCrash


def crashes_decide(crashed: int, episodes: int) -> bool:
    """From half of the episodes on, a score says more about the crashes than about the player."""
    return crashed > 0 and 2 * crashed >= episodes


def describe_crashes(crashed: int, episodes: int, what: str, cause: str | None) -> str | None:
    """A sentence on how many crashed, if any did. `what` names the episodes."""
    count = f"The game crashed in {crashed:,} of {episodes:,} {what}."
    return f"{count} {cause or ''}".rstrip() if crashed else None


def check_crashes(crashed: int, episodes: int, what: str, cause: str | None) -> None:
    """Raise `GameCrash` if so many crashed that their score means nothing."""
    if crashes_decide(crashed, episodes):
        raise GameCrash(f"There is no score. {describe_crashes(crashed, episodes, what, cause)}")
