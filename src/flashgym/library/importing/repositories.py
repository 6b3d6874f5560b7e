"""Game repositories: an index and files named by their hashes, which any web server can hold."""

import dataclasses
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from flashgym._util.folders import write_atomically
from flashgym._util.parsing import MAX_TEXT_SIZE, parse_stored
from flashgym._util.progress import Report
from flashgym._util.schema import Count, Schema, Sha256
from flashgym.errors import Error, suggest
from flashgym.flash.files import read_game_file
from flashgym.flash.movie import MAX_FILE_SIZE
from flashgym.library import store
from flashgym.library.importing.adding import ImportResult, add_game
from flashgym.library.importing.downloads import download
from flashgym.library.importing.importer import start_files
from flashgym.library.index import MANIFEST_NAME
from flashgym.library.listing import list_games
from flashgym.library.side_files import MAX_COUNT, keep_loadable, read_side_files
from flashgym.task.manifest import GameId
from flashgym.task.manifest_files import parse_manifest, read_manifest

FORMAT = 2
INDEX = "index.json"
MAX_INDEX_SIZE = 64 << 20
# No part of it starts with a dot, so it cannot lead out of its folder.
SideFileName = Annotated[str, StringConstraints(pattern=r"^([^./\\:\x00][^/\\:\x00]*(/|$))+$")]


class RepositoryGame(Schema):
    """One game in a repository's index, with the hashes of its files."""

    id: GameId
    title: str
    labels: list[str]
    sha256: Sha256
    manifest_sha256: Sha256 | None
    files: dict[str, Sha256] = {}
    side_files: dict[SideFileName, Sha256] = {}


class RepositoryIndex(Schema):
    """The contents of a repository's `index.json`."""

    format: Count
    games: list[RepositoryGame]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def publish(
    folder: Path, labels: Sequence[str], report: Report
) -> tuple[list[RepositoryGame], dict[str, list[str]]]:
    """Write the imported Flash games that have these labels into `folder`, as a repository.

    Return the published games, and by game id the side files that were left out. A game's folder
    may hold its owner's notes, so only files that the game may load are published.
    """

    def put(data: bytes) -> str:
        if not (path := folder / "files" / _hash(data)).exists():
            write_atomically(path, data)
        return path.name

    if (index := folder / INDEX).exists():
        _parse_index(index.read_bytes(), str(index))  # or it is not ours to replace
    # Users seldom have the right to distribute a cartridge.
    movies = {entry.sha256 for entry in store.entries() if not entry.sha1}
    games = [
        each for each in list_games(labels) if each.status == "imported" and each.sha256 in movies
    ]
    offers, left_out = [], {}
    if not games:
        raise Error("There are no games to publish. Run `flashgym games import` first.")
    for done, game in enumerate(games):
        report(f"Publishing {game.id}", done / len(games))
        entry = store.by_hash(game.sha256 or "", game.id)
        assert entry
        manifest, data = (
            dataclasses.replace(entry, id=game.id).manifest_path,
            read_game_file(entry.path),
        )
        has_manifest = game.made_by not in (None, "broken")
        names = start_files(read_manifest(manifest)) if has_manifest else []
        text = manifest.read_bytes() if has_manifest else b""
        beside = read_side_files(entry.path) if entry.path.parent != entry.folder else {}
        side_files = keep_loadable(beside, [data, text])
        if others := sorted(beside.keys() - side_files.keys()):
            left_out[game.id] = others
        offers.append(
            RepositoryGame(
                id=game.id,
                title=game.title,
                labels=game.labels,
                sha256=put(data),
                manifest_sha256=put(text) if has_manifest else None,
                files={name: put(read_game_file(manifest.parent / name)) for name in names},
                side_files={name: put(each) for name, each in side_files.items()},
            )
        )
    write_atomically(
        index, RepositoryIndex(format=FORMAT, games=offers).model_dump_json(indent=1).encode()
    )
    return offers, left_out


def _parse_index(data: bytes, source: str) -> RepositoryIndex:
    return parse_stored(RepositoryIndex, data, source, "the index of a game repository", FORMAT)


class Repository:
    """A game repository on a web server. `offers` lists its games."""

    def __init__(self, url: str) -> None:
        self._url = url.strip().removesuffix(INDEX).rstrip("/")
        index = f"{self._url}/{INDEX}"
        self.offers = _parse_index(download(index, MAX_INDEX_SIZE), index).games

    def choose(self, ids: Sequence[str], labels: Sequence[str]) -> list[RepositoryGame]:
        """Return the games with these ids, or all if none is given, that have all the labels."""
        by_id = {offer.id.lower(): offer for offer in self.offers}
        for name in ids:
            if name.lower() not in by_id:
                known = (offer.id for offer in self.offers)
                raise Error(f"{self._url} has no game {name!r}. {suggest(name, known)}")
        named = [by_id[name.lower()] for name in ids] or self.offers
        return [
            each
            for each in named
            if set(map(str.lower, labels)) <= set(map(str.lower, each.labels))
        ]

    def pull(self, offer: RepositoryGame) -> ImportResult:
        """Download a game and import it. An `Error` is reported in the result."""
        try:
            entry = store.by_hash(offer.sha256, offer.id)

            def get(sha256: str, path: str, limit: int = MAX_FILE_SIZE) -> bytes:
                """Return a file from `path` in the library if its hash matches, or download it."""
                own = (
                    entry
                    and (entry.folder / path).is_file()
                    and read_game_file(entry.folder / path)
                )
                return own if own and _hash(own) == sha256 else self._download(sha256, limit)

            manifest, files, side_files, room = None, {}, {}, MAX_FILE_SIZE
            if offer.manifest_sha256:
                manifest = get(offer.manifest_sha256, MANIFEST_NAME, MAX_TEXT_SIZE)
                for file in start_files(parse_manifest(manifest, "Its manifest")):
                    if file not in offer.files:
                        raise Error(f"The repository lacks {file}, which the manifest starts from.")
                    files[file] = get(offer.files[file], file)
            for file, sha256 in offer.side_files.items():
                side_files[file] = get(sha256, f"{store.SIDE_FILES}/{file}")
                if (room := room - len(side_files[file])) < 0 or len(side_files) > MAX_COUNT:
                    raise Error("It has more side files than a game may.")
            name, data = (
                offer.id.partition("/")[2].rpartition("-v")[0],
                get(offer.sha256, "game.swf"),
            )
            return add_game(offer.id, f"{name}.swf", data, manifest, None, files, side_files)
        except Error as error:
            return ImportResult(offer.id, "failed", error=f"{offer.id}: {error}")

    def _download(self, sha256: str, limit: int) -> bytes:
        url = f"{self._url}/files/{sha256}"
        if _hash(data := download(url, limit)) != sha256:
            raise Error(f"{url} does not have the hash that the index gives. It was not kept.")
        return data
