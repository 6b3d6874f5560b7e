"""Game repositories: an index and files named by their hashes, which any web server can hold."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from flashgym.errors import Error, suggest
from flashgym.flash.movie import MAX_FILE_SIZE
from flashgym.flash.package import read_game_file
from flashgym.folders import write_atomically
from flashgym.library import catalog, store
from flashgym.library.downloads import download
from flashgym.library.importing import Outcome, add_game, start_files
from flashgym.library.listing import list_games
from flashgym.progress import Report
from flashgym.task.manifest import Count, GameId, Sha256, Table
from flashgym.task.parsing import MAX_MANIFEST_SIZE, parse_manifest, parse_stored, read_manifest

FORMAT = 1
INDEX = "index.json"
MAX_INDEX_SIZE = 64 << 20


class Offer(Table):
    id: GameId
    title: str
    labels: list[str]
    sha256: Sha256
    manifest_sha256: Sha256 | None
    files: dict[str, Sha256] = {}  # noqa: RUF012 (those of the manifest's starts)


class Index(Table):
    format: Count
    games: list[Offer]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def publish(folder: Path, labels: Sequence[str], report: Report) -> list[Offer]:
    def put(data: bytes) -> str:
        if not (path := folder / "files" / _hash(data)).exists():
            write_atomically(path, data)
        return path.name

    if (index := folder / INDEX).exists():
        _parse_index(index.read_bytes(), str(index))  # or it is not ours to replace
    # A cartridge is seldom the user's to pass on.
    movies = {entry.sha256 for entry in store.entries() if not entry.sha1}
    games = [
        each for each in list_games(labels) if each.status == "imported" and each.sha256 in movies
    ]
    offers = []
    if not games:
        raise Error("There are no games to publish. Run `flashgym games import` first.")
    for done, game in enumerate(games):
        report(f"Publishing {game.id}", done / len(games))
        entry = store.by_hash(game.sha256 or "")
        assert entry
        manifest = (
            catalog.manifest_path(game.id)
            if game.id in catalog.shipped_ids()
            else entry.manifest_path
        )
        has_manifest = game.made_by not in (None, "broken")
        names = start_files(read_manifest(manifest)) if has_manifest else []
        offers.append(
            Offer(
                id=game.id,
                title=game.title,
                labels=game.labels,
                sha256=put(read_game_file(entry.path)),
                manifest_sha256=put(manifest.read_bytes()) if has_manifest else None,
                files={name: put(read_game_file(manifest.parent / name)) for name in names},
            )
        )
    write_atomically(index, Index(format=FORMAT, games=offers).model_dump_json(indent=1).encode())
    return offers


def _parse_index(data: bytes, source: str) -> Index:
    return parse_stored(Index, data, source, "the index of a game repository", FORMAT)


class Remote:
    def __init__(self, url: str) -> None:
        self._url = url.strip().removesuffix(INDEX).rstrip("/")
        index = f"{self._url}/{INDEX}"
        self.offers = _parse_index(download(index, MAX_INDEX_SIZE), index).games

    def choose(self, ids: Sequence[str], labels: Sequence[str]) -> list[Offer]:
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

    def pull(self, offer: Offer) -> Outcome:
        try:
            entry, manifest, files = store.by_hash(offer.sha256), None, {}
            is_there = entry is not None and entry.path.is_file()
            if offer.manifest_sha256 and not (entry and entry.manifest_path.exists()):
                manifest = self._file(offer.manifest_sha256, MAX_MANIFEST_SIZE)
                for file in start_files(parse_manifest(manifest, "Its manifest")):
                    if file not in offer.files:
                        raise Error(f"The repository lacks {file}, which the manifest starts from.")
                    files[file] = self._file(offer.files[file], MAX_FILE_SIZE)
            data = (
                read_game_file(entry.path)
                if entry and is_there
                else self._file(offer.sha256, MAX_FILE_SIZE)
            )
            name = offer.id.partition("/")[2].rpartition("-v")[0]
            return add_game(offer.id, f"{name}.swf", data, manifest, files=files)
        except Error as error:
            return Outcome(offer.id, "failed", error=f"{offer.id}: {error}")

    def _file(self, sha256: str, limit: int) -> bytes:
        url = f"{self._url}/files/{sha256}"
        if _hash(data := download(url, limit)) != sha256:
            raise Error(f"{url} does not have the hash that the index gives. It was not kept.")
        return data
