"""Find the site or the player's version that a stalled game wants."""

import contextlib
import time
from typing import Any

from flashgym.discovery.menus import MenuSearch
from flashgym.discovery.trials import Trials
from flashgym.errors import GameCrash
from flashgym.library.games import FoundGame

_MORE_SCREENS = 2  # than before, to count as getting further


def _explore(game: FoundGame, seconds: float) -> tuple[float, int, list[dict[str, Any]]]:
    """Search a game's menus. Return the confidence of play, the screens seen, and its remedies."""
    with contextlib.suppress(GameCrash), game.start(seed=0) as machine:
        trials = Trials(machine)
        trials.look()  # the first picture in a process loads the drawing code
        trials.deadline = time.process_time() + seconds
        search = MenuSearch(trials)
        return search.run().in_play, search.screens, machine.remedies()
    return 0, 0, []


def find_remedy(game: FoundGame, seconds: float) -> dict[str, Any]:
    """Return the change to a game's `[flash]` with which it gets furthest, or else no change.

    Each is given `seconds` at most. A game that is stalled takes far less.
    """
    in_play, screens, remedies = _explore(game, seconds)
    best, most = {}, (in_play, screens + _MORE_SCREENS - 1)
    for remedy in remedies:
        if (progress := _explore(game.with_flash(remedy), seconds)[:2]) > most:
            best, most = remedy, progress
        if most[0] > in_play:
            break
    return best
