"""Download the shipped games' files from where they are published, or from a mirror."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import filelock

from flashgym._util.folders import cache_folder, write_atomically, writing
from flashgym._util.progress import Report
from flashgym.errors import Error
from flashgym.flash.files import read_game_file
from flashgym.flash.movie import MAX_FILE_SIZE
from flashgym.library import catalog, store
from flashgym.library.importing.adding import ImportResult, add_game
from flashgym.library.importing.downloads import TemporaryError, download_into, is_url
from flashgym.library.listing import find_listed, list_games
from flashgym.library.suites import suite_games
from flashgym.task.manifest import Manifest

TRIES = 4  # of one address without getting any further
LONGEST_WAIT = 600  # seconds. A host that asks for more is left alone
_FIRST_WAIT = 1


def choose_games(names: Sequence[str], labels: Sequence[str], suite: str | None) -> list[Manifest]:
    """Return the named games, or else all that have a source, that fit the labels and the suite."""
    listed = list_games(everything=True) if names else []
    ids = [find_listed(name, listed).id for name in names]
    for each in ids:
        if each not in catalog.shipped_ids() or not _can_be_had(catalog.shipped_manifest(each)):
            raise Error(
                f"{each} has no public source. Import your own copy with `flashgym games import`."
            )
    allowed = {each.id for each in list_games(labels)} & set(
        suite_games(suite) if suite else catalog.shipped_ids()
    )
    manifests = [
        catalog.shipped_manifest(each)
        for each in dict.fromkeys(ids or catalog.shipped_ids())
        if each in allowed
    ]
    if not (manifests := list(filter(_can_be_had, manifests))):
        raise Error("No game that can be fetched fits all of that.")
    return manifests


def _can_be_had(manifest: Manifest) -> bool:
    return bool(manifest.source.urls) or catalog.is_bundled(manifest)


def _own_file(manifest: Manifest) -> Path | None:
    """Return the original file of a game, if the library has it. An accepted copy is not that."""
    entry = store.by_hash(manifest.game.sha256[0])
    return entry.path if entry and entry.path.is_file() else None


def is_missing(manifest: Manifest) -> bool:
    return not (catalog.is_bundled(manifest) or _own_file(manifest))


class Fetcher:
    """Fetches games one after another, and remembers which hosts must be waited for."""

    def __init__(self, mirror: str | None, keep: Path | None) -> None:
        """Take the only place to fetch from, if any, and a folder to make into a mirror."""
        self._mirror, self._keep = mirror, keep
        self._not_before: dict[str, float] = {}  # by host
        self._given_up: dict[str, str] = {}  # by host, the reason

    def addresses(self, manifest: Manifest) -> list[str]:
        if self._mirror:
            return [f"{self._mirror.strip().rstrip('/')}/files/{manifest.game.sha256[0]}"]
        return manifest.source.urls

    def fetch(self, manifest: Manifest, report: Report) -> ImportResult:
        """Put a game into the library. An `Error` is reported in the result."""
        label = manifest.title
        if catalog.is_bundled(manifest):
            return ImportResult(label, "already there", manifest.id, has_manifest=True)
        try:
            own = _own_file(manifest)
            data = read_game_file(own) if own else self._from_any_address(manifest, report)
            if self._keep:
                write_atomically(self._keep / "files" / manifest.game.sha256[0], data)
            return add_game(label, manifest.game.file, data, None, manifest.game)
        except Error as error:
            return ImportResult(label, "failed", manifest.id, error=f"{manifest.id}: {error}")

    def _from_any_address(self, manifest: Manifest, report: Report) -> bytes:
        sha256, causes = manifest.game.sha256[0], []
        partial = cache_folder() / "downloads" / sha256
        with writing(partial):
            partial.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(partial.with_suffix(".lock")):
            for address in self.addresses(manifest):
                try:
                    return self._from_address(address, partial, report)
                except Error as error:
                    causes.append(str(error))
        raise Error(" ".join(dict.fromkeys(causes)))

    def _from_address(self, address: str, partial: Path, report: Report) -> bytes:
        """Return the file at an address if it has the hash that `partial` is named after."""
        # What an earlier run has left may be wrong, so then there is a second try without it.
        for _ in range(1 + (partial.exists() and partial.stat().st_size > 0)):
            if is_url(address):
                self._download(address, partial, report)
            data = read_game_file(partial if is_url(address) else Path(address).expanduser())
            partial.unlink(missing_ok=True)
            if hashlib.sha256(data).hexdigest() == partial.name:
                return data
        raise Error(f"{address} is not the game's file: it has another hash. It was not kept.")

    def _download(self, url: str, partial: Path, report: Report) -> None:
        host, failures, longest = urlsplit(url).netloc, 0, 0
        while host not in self._given_up:
            if (wait := self._not_before.get(host, 0) - time.monotonic()) > 0:
                report(f"Waiting {wait:.0f} s for {host}", 0)
                time.sleep(wait)
            try:
                with writing(partial), partial.open("ab") as file:
                    download_into(file, url, MAX_FILE_SIZE, lambda share: report("", share))
                return
            except TemporaryError as error:
                size = partial.stat().st_size
                failures, longest = failures + 1 if size <= longest else 0, max(size, longest)
                wait = max(error.wait, _FIRST_WAIT) * 2 ** max(failures - 1, 0)
                self._not_before[host] = time.monotonic() + wait * (failures < TRIES)
                if error.wait > LONGEST_WAIT:
                    self._given_up[host] = (
                        f"{host} limits downloads. Fetch again in {error.wait / 60:.0f} minutes."
                    )
                elif failures >= TRIES or wait > LONGEST_WAIT:
                    if not error.is_about_host:
                        raise
                    self._given_up[host] = f"{error} Fetch again later, or use --mirror."
        raise Error(self._given_up[host])
