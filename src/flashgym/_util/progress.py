"""How long work tells of its progress."""

from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[str, float], None]
"""It is given what is going on, and the share of the work that is done."""


def no_report(message: str, share: float) -> None:
    """The report for callers who want none."""
