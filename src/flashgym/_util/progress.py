"""The callback through which long operations report their progress."""

from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[str, float], None]
"""A callback that takes a status message, and the fraction of the work that is done."""


def no_report(message: str, share: float) -> None:
    """Ignore a progress report."""
