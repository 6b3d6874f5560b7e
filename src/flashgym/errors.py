"""The errors that users see."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class Error(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class VariableError(Error):
    """A path names no variable, at least for now."""


class WriteError(Error, OSError):
    """A file cannot be written. The message names it."""


class GameCrash(Error):
    """The game cannot go on. Restoring a snapshot, or resetting the environment, revives it."""


class CompatibilityWarning(UserWarning):
    """The game needs something that it does not get, and may play wrongly."""


class ScenarioWarning(UserWarning):
    """A scenario does not do what its author probably meant."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known names nearest to a mistyped one."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    near = difflib.get_close_matches(name.lower(), by_lower_case, n=3, cutoff=0.5)
    if near:
        return f"Did you mean {' or '.join(repr(by_lower_case[match]) for match in near)}?"
    choices = list(by_lower_case.values())
    if not choices:
        return "There is nothing to choose from."
    more = f" and {len(choices) - 12} more" if len(choices) > 12 else ""
    return f"Choose from {', '.join(choices[:12])}{more}."


@contextlib.contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Goes around the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as cause:
        raise Error(f'{what} needs {cause.name}. Run: pip install "flashgym[{extra}]"') from None
