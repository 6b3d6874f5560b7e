"""Find the main movie among a game's files, by which of them names which."""

import collections
import contextlib
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from flashgym.errors import Error
from flashgym.flash.files import is_movie_name, normalised, spellings, without_query
from flashgym.flash.movie import MAX_FILE_SIZE, SIGNATURES, all_script_text, parse_movie

_MAIN_NAMES = ("main", "game", "index")
_LISTS = (".xml", ".txt", ".json", ".html", ".htm", ".php", ".cfg", ".ini")  # which name others
_WORD = re.compile(rb"[-\w.%() \x80-\xff]{2,80}/?")
_SUFFIX = re.compile(r"\.(?:swf|xml|txt|json|html?|php|mp3|flv|png|jpe?g|gif)")
_NUMBER = re.compile(r"\d+$")


class MainMovie(NamedTuple):
    """A movie, and the other files that it loads, directly or through them."""

    name: str
    parts: set[str]


def _depth(name: str) -> int:
    return name.count("/")


def outermost_movies(movies: list[str]) -> list[str]:
    """Return the movies that lie in the fewest folders.

    If they share a folder, and just one is named main, game or index, only that one is returned.
    """
    depth = min(map(_depth, movies), default=0)
    outermost = [name for name in movies if _depth(name) == depth]
    # Not by the name of their zip or folder: a game must not change when that is renamed.
    named = [name for name in outermost if has_main_name(name)]
    is_one_folder = len(set(map(posixpath.dirname, outermost))) == 1
    return named if len(named) == 1 and is_one_folder else outermost


def has_main_name(name: str) -> bool:
    """Return whether a file is called main, game or index, which says nothing of its game."""
    return _stem(name) in _MAIN_NAMES


def _stem(name: str) -> str:
    return PurePosixPath(normalised(without_query(name))).stem


def words_in(data: bytes) -> set[str]:
    """Return what may be names of files or folders in a movie's scripts, or in a text."""
    if data[:3] in SIGNATURES:
        try:
            data = all_script_text(parse_movie(data, ""))
        except Error:
            return set()
    words = set()
    for raw in set(_WORD.findall(data)):
        with contextlib.suppress(UnicodeError):
            # ActionScript 3 does not mark where a string ends, so the next may follow a suffix.
            word = unquote(raw.decode()).strip()
            pieces = [word, *(word[: each.end()] for each in _SUFFIX.finditer(word.lower()))]
            words |= {normalised(each) for piece in pieces for each in spellings(piece)}
    return words


class References:
    """Which of some files name which. `words_of` reads one, as `words_in` does."""

    def __init__(self, names: Iterable[str], words_of: Callable[[str], set[str]]) -> None:
        self._words_of = words_of
        self._by_word = collections.defaultdict[str, set[str]](set)
        self._by_prefix = collections.defaultdict[str, set[str]](set)
        self._named: dict[str, set[str]] = {}
        for name in names:
            folder, file = posixpath.split(normalised(without_query(name)))
            self._by_word[file].add(name)
            self._by_word[posixpath.basename(folder) + "/"].add(name)
            if _NUMBER.search(stem := _stem(name)):
                self._by_prefix[_NUMBER.sub("", stem)].add(name)

    def named_by(self, name: str) -> set[str]:
        if name not in self._named:
            is_read = is_movie_name(name) or without_query(name).lower().endswith(_LISTS)
            words = self._words_of(name) if is_read else set()
            found = set[str]()
            for word in words & self._by_word.keys():
                # A folder's name counts only for a file that lies further out.
                is_file = not word.endswith("/")
                found |= {
                    each for each in self._by_word[word] if is_file or _depth(each) > _depth(name)
                }
            if ".swf" in words:  # it builds names, such as "level" + number + ".swf"
                series = (self._by_prefix[word] for word in words & self._by_prefix.keys())
                found.update(*(each for each in series if len(each) > 1 and name not in each))
            self._named[name] = found - {name}
        return self._named[name]

    def parts_of(self, movie: str) -> set[str]:
        """Return the files that a movie leads to. It is among them if one leads back to it."""
        reached, waiting = set[str](), [movie]
        while waiting:
            waiting += (new := self.named_by(waiting.pop()) - reached)
            reached |= new
        return reached


def find_main_movie(
    sizes: Mapping[str, int], words_of: Callable[[str], set[str]]
) -> MainMovie | None:
    """Return the movie that loads most of the other movies among these files, or None.

    It must reach half of them at least. Fewer may be chance, in a collection of games.
    """
    movies = list(filter(is_movie_name, sizes))
    if len(movies) < 2 or sum(sizes[each] for each in movies) > MAX_FILE_SIZE:
        return None
    references, depth = References(sizes, words_of), min(map(_depth, movies))
    parts = {each: references.parts_of(each) for each in movies if _depth(each) == depth}
    counts = {each: sum(map(is_movie_name, found - {each})) for each, found in parts.items()}
    most = max(counts.values())
    if 2 * most < len(movies) - 1:
        # Scripts may be encrypted, so a lone main.swf is taken to load what lies below it.
        lone, *others = parts
        return MainMovie(lone, set(movies) - {lone}) if has_main_name(lone) and not others else None
    # Movies that lead to each other in a circle are equal, but for their names.
    best = outermost_movies([each for each in counts if counts[each] == most])
    return MainMovie(best[0], parts[best[0]]) if len(best) == 1 else None
