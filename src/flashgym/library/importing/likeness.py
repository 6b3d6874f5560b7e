"""The manifests of files that resemble a shipped game."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from flashgym._util.folders import write_atomically
from flashgym.flash.movie import Movie
from flashgym.library import catalog, index, store

DRAFT_NAME = "draft.toml"


class Likeness(NamedTuple):
    """The shipped game that a movie resembles."""

    id: str
    file: bytes  # the movie that does, which may have been inside the one given
    difference: str | None  # None if it plays alike


Recogniser: TypeAlias = Callable[[Movie, bytes], Likeness | None]


def _adapted_manifest(game_id: str, sha256: str, heading: str) -> bytes:
    """Return the text of a shipped manifest for another file, without its id and source."""
    text = catalog.manifest_path(game_id).read_text("utf-8")
    text = re.sub(r"(?ms)^id = .*?\n|^\[source\]\n.*?\n\n", "", text)
    text = re.sub(r"(?m)^sha256 = .*", f'sha256 = "{sha256}"', text)
    return f"# {heading}\n{text}".encode()


def manifest_of_copy(game_id: str, sha256: str) -> bytes:
    """Return the manifest of an accepted copy that cannot have the shipped task's id."""
    return _adapted_manifest(game_id, sha256, f"This file plays as that of {game_id} does.")


def offer_draft(imported_id: str, likeness: Likeness) -> str:
    """Put the manifest of the game that an import resembles beside it, and say so."""
    entry = store.by_id(imported_id)
    assert entry
    verdict = f"It resembles {likeness.id}, but {likeness.difference}."
    if not (path := entry.folder / DRAFT_NAME).exists():
        write_atomically(path, _adapted_manifest(likeness.id, entry.sha256, verdict))
    return f"{verdict} To try its task, correct {path} and rename it to {index.MANIFEST_NAME}."
