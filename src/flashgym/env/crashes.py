"""The rules for when a game's crashes cause a warning, and when they void a score."""

from flashgym.errors import GameCrash


def too_many_crashes(crashed: int, episodes: int) -> bool:
    """Return whether at least half of the episodes crashed.

    A score then says more about the crashes than about the player.
    """
    return crashed > 0 and 2 * crashed >= episodes


def describe_crashes(crashed: int, episodes: int, what: str, cause: str | None) -> str | None:
    """Return a sentence on how many episodes crashed, or None if none did. `what` names them."""
    count = f"The game crashed in {crashed:,} of {episodes:,} {what}."
    return f"{count} {cause or ''}".rstrip() if crashed else None


def check_crashes(crashed: int, episodes: int, what: str, cause: str | None) -> None:
    """Raise `GameCrash` if so many crashed that their score means nothing."""
    if too_many_crashes(crashed, episodes):
        raise GameCrash(f"There is no score. {describe_crashes(crashed, episodes, what, cause)}")
