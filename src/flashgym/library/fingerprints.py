"""Tell which shipped game a movie resembles, however it has been packed or advertised.

A fingerprint is a sample of checksums: of a game's shapes, pictures and sounds, and of the words in
its scripts. `scripts/fingerprints` makes them.
"""

import functools
import json
import re
import zlib
from pathlib import Path

from flashgym.flash.movie import Movie, read_tags, script_text

FILE = Path(__file__).with_suffix(".json")
_SAMPLE = 48
_MEDIA_TAGS = {2, 6, 14, 20, 21, 22, 32, 35, 36, 83, 87}
_WORD = re.compile(rb"[A-Za-z_]\w{4,}")
_ID_SIZE = 2  # those tags start with a number, which changes when an advert is added
_LEAST_SHARE = 0.25


def checksums(movie: Movie) -> set[int]:
    media = (contents[_ID_SIZE:] for code, contents in read_tags(movie) if code in _MEDIA_TAGS)
    return set(map(zlib.crc32, [*media, *set(_WORD.findall(script_text(movie)))]))


def make_fingerprint(movie: Movie, common: set[int]) -> str:
    """Return a movie's fingerprint, without the checksums that unrelated games have too."""
    return " ".join(f"{each:x}" for each in sorted(checksums(movie) - common)[:_SAMPLE])


@functools.cache
def _fingerprints() -> dict[str, set[int]]:
    known = json.loads(FILE.read_bytes())
    return {game: {int(each, 16) for each in text.split()} for game, text in known.items()}


def find_similar(movie: Movie) -> list[tuple[float, str]]:
    """Return the shipped games that a movie holds much of, each after its share, the best first."""
    own = checksums(movie)
    shares = ((len(own & each) / len(each), game) for game, each in _fingerprints().items())
    return sorted((each for each in shares if each[0] >= _LEAST_SHARE), reverse=True)
