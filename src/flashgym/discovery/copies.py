"""Recognise other copies of the shipped games, and accept those that play alike."""

import hashlib
import itertools
import tempfile
import warnings
from pathlib import Path

from flashgym.env.replay.format import Replay
from flashgym.env.replay.playback import Divergence, Playback
from flashgym.errors import CompatibilityWarning, Error
from flashgym.flash.movie import Movie, wrapped_movies
from flashgym.library import catalog
from flashgym.library.fingerprints import find_similar
from flashgym.library.games import FoundGame
from flashgym.library.importing.likeness import Likeness


def recognise(movie: Movie, file: bytes) -> Likeness | None:
    """Return how a movie, or one inside it, compares with the nearest shipped game; or None."""
    nearest = None
    for each, data in itertools.chain([(movie, file)], wrapped_movies(movie)):
        if known := catalog.ids_for_hashes(hashlib.sha256(data).hexdigest()):
            return Likeness(known[0], data, None)
        for _, game_id in find_similar(each):
            likeness = Likeness(game_id, data, find_difference(game_id, data))
            if not likeness.difference:
                return likeness
            nearest = nearest or likeness
    return nearest


def find_difference(game_id: str, file: bytes) -> str | None:
    """Play a task's recorded episodes on a file. Return how one goes wrong, or None if none does.

    Each step's variables are checked, and the rewards and endings follow from those.
    """
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", CompatibilityWarning)
        (path := Path(folder, "game.swf")).write_bytes(file)
        for replay in map(Replay.load, catalog.replay_paths(game_id)):
            game = FoundGame(game_id, replay.manifest, path, stands_for=replay.sha256)
            try:
                with game.start(seed=0) as machine:
                    Playback(replay, machine).finish()
            except Divergence as divergence:
                return f"the recorded play goes otherwise at step {divergence.step}"
            except Error:
                return "the task does not run on it"
    return None
