"""The Flash games of a Flashpoint installation: its database, its zips and its tree of sites."""

import contextlib
import functools
import os
import posixpath
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from flashgym.errors import Error
from flashgym.flash.files import Folder, read_game_file
from flashgym.flash.parts import References, words_in
from flashgym.library.importing.packing import pack_files
from flashgym.library.side_files import files_below
from flashgym.library.zips import CONTENT, launch_address, path_of

DATABASE = "Data/flashpoint.sqlite"
_ZIPS, _SITES = "Data/Games", "Legacy/htdocs"


class InstalledGame(NamedTuple):
    """A game whose files are there: its details as a curation has them, and a reader of its zip."""

    details: dict[str, Any]
    read: Callable[[], bytes]


def _rows(root: Path) -> list[dict[str, Any]]:
    """Return each game's row, with the columns of its zip's row where those say more."""
    # As immutable, since the launcher's database must not get a journal or a lock of ours.
    address = (root / DATABASE).absolute().as_uri() + "?immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            database.row_factory = sqlite3.Row
            zips = {row["id"]: dict(row) for row in database.execute("SELECT * FROM game_data")}
            games = map(dict, database.execute("SELECT * FROM game WHERE library = 'arcade'"))
            rows = []
            for game in filter(_is_flash, games):
                data = zips.get(game["activeDataId"], {})
                command = data.get("launchCommand") or game["launchCommand"] or ""
                row = {key: game[key] for key in ("title", "developer")}
                rows.append(
                    row
                    | {"tags": game["tagsStr"], "launch command": command, "zip": data.get("path")}
                )
            return rows
    except (sqlite3.Error, LookupError) as cause:
        raise Error(
            f"{root / DATABASE} is not a database of Flashpoint 10 or later: {cause}."
        ) from None


def _is_flash(game: dict[str, Any]) -> bool:
    platforms = game.get("platformsStr") or game.get("platform") or ""
    return "Flash" in map(str.strip, platforms.split(";"))


def installed_games(root: Path) -> Iterator[InstalledGame]:
    """Yield the Flash games that an installation has downloaded."""
    zips, sites, rows = Folder(root / _ZIPS), Folder(root / _SITES), _rows(root)
    for row in rows:
        with contextlib.suppress(ValueError):
            row["start"] = path_of(launch_address(row["launch command"]) or "")
    # How many games each folder holds, with those below it.
    crowds = Counter(each for row in rows for each in Path(row.get("start", "").lower()).parents)
    for row in rows:
        if row["zip"] and (name := zips.find(row["zip"])):
            yield InstalledGame(row, functools.partial(zips.read, name))
        elif start := sites.find(row.get("start", "")):
            is_alone = crowds[Path(start.lower()).parent] == 1
            yield InstalledGame(row, functools.partial(_pack_site, root / _SITES, start, is_alone))


def _pack_site(sites: Path, start: str, is_alone: bool) -> bytes:
    """Return a zip of a game in the shared tree: its folder, or only the files that it names."""
    folder = posixpath.dirname(start)
    if is_alone:
        return pack_files(sites, files_below(sites / folder), CONTENT)
    names = [
        f"{folder}/{each.name}"
        for each in os.scandir(sites / folder)
        if each.is_file(follow_symlinks=False)
    ]
    parts = References(names, lambda name: words_in(read_game_file(sites / name))).parts_of(start)
    return pack_files(sites, (sites / name for name in {start, *parts}), CONTENT)
