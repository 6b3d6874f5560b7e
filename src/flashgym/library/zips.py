"""What a zip says of its game: the main movie and, from Flashpoint, its address, title and tags.

Flashpoint keeps a game's files as `content/HOST/PATH`. A curation has its details beside that.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote, unquote, urljoin, urlsplit

from flashgym._util.parsing import as_text
from flashgym.errors import Error
from flashgym.flash.embeds import find_embed, is_page_name
from flashgym.flash.files import Archive, is_movie_name, spellings, without_query
from flashgym.flash.package import loader_in
from flashgym.flash.parts import References, outermost_movies, words_in
from flashgym.task.manifest import FORMAT

Tables: TypeAlias = dict[str, Any]
"""Some of a manifest, as TOML gives it."""

CONTENT = "content/"
DETAILS_NAMES = ("meta.yaml", "meta.yml", "meta.txt")
_SITE = re.compile(r"((?:[^/]+/)?)content/(?:[\w-]+(?:\.[\w-]+)+|localflash)/", re.IGNORECASE)
_ADDRESS = re.compile(r'"(https?://[^"]+)"|(https?://.+)', re.IGNORECASE)
_OLD_LINE = re.compile(r"(?<![^\r\n])(\w[\w ]*):[ \t]*([^\r\n]*)")


def plain_manifest(file: str, tables: Tables) -> Tables:
    """Return the manifest of a game that has no task, with what else is known of it."""
    game, flash = {"file": file, **tables.get("game", {})}, tables.get("flash", {})
    return {"format": FORMAT} | tables | {"game": game, "flash": flash | {"answer_services": True}}


def flashpoint_folders(names: Iterable[str]) -> list[str]:
    """Return the folders of these paths that are Flashpoint's games: "" or "name/"."""
    return sorted({site[1] for name in filter(is_movie_name, names) if (site := _SITE.match(name))})


def describe_zip_file(path: Path) -> Tables:
    return describe_zip(Archive(path, str(path))) if path.suffix.lower() == ".zip" else {}


def describe_zip(archive: Archive, details: Mapping[str, Any] | None = None) -> Tables:
    """Return what a manifest must say for a zip to play, which is nothing for a plain one.

    `details` are those of a curation, by their keys in lower case, if the zip does not hold them.
    """
    if len(folders := flashpoint_folders(archive.names())) == 1:
        return _describe_curation(
            archive, folders[0], details or _read_details(archive, folders[0])
        )
    loader, by_name = loader_in(archive), outermost_movies(archive.movies())
    is_overruled = loader and len(by_name) == 1 and by_name != [loader.name]
    return {"game": {"movie": loader.name}} if loader and is_overruled else {}


def _read_details(archive: Archive, folder: str) -> dict[str, Any]:
    import yaml  # which would slow every other game's start

    if not (
        name := next(filter(None, (archive.find(folder + each) for each in DETAILS_NAMES)), None)
    ):
        return {}
    text = as_text(archive.read(name), name)
    try:
        # The older format only looks like YAML: a title may hold a colon.
        is_old = name.lower().endswith(".txt")
        table = dict(_OLD_LINE.findall(text)) if is_old else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as cause:
        raise Error(f"{name} is not valid YAML: {' '.join(str(cause).split())}.") from None
    if not isinstance(table, dict):
        raise Error(f"{name} should have lines such as `Title: Pong`.")
    return {key.strip().lower(): value for key, value in table.items()}


def launch_address(command: str) -> str | None:
    """Return the address in a launch command, which may also have quotes and options."""
    found = _ADDRESS.search(command)
    return (found[1] or found[2]).strip() if found else None


def path_of(address: str) -> str:
    """Return where Flashpoint keeps an address's file, as `HOST/PATH`."""
    parts = urlsplit(address)
    path = posixpath.normpath("/" + unquote(parts.path).replace("\\", "/").lstrip("/"))
    return f"{parts.hostname}{path}".rstrip("/") + "/index.html" * ((parts.path or "/")[-1] == "/")


def _find(archive: Archive, root: str, address: str) -> str:
    query = urlsplit(address).query
    for name in spellings(path_of(address)):
        if found := archive.find(root + name, query):
            return found
    raise Error(f"The game starts from {address}, but {root}{path_of(address)} is missing.")


def _largest_game(archive: Archive, root: str) -> str:
    """Return the movie that is the largest together with all that it loads."""
    names = [name for name in archive.names() if name.lower().startswith(root.lower())]
    references = References(names, lambda name: words_in(archive.read(name)))

    def size(movie: str) -> int:
        return sum(map(archive.size, filter(is_movie_name, references.parts_of(movie) | {movie})))

    return max(filter(is_movie_name, names), key=size)


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    parts = (part.strip() for item in items if isinstance(item, str) for part in item.split(";"))
    return list(filter(None, parts))


def _describe_curation(archive: Archive, folder: str, details: Mapping[str, Any]) -> Tables:
    root, flashvars = folder + CONTENT, {}
    try:
        if address := launch_address(";".join(_texts(details.get("launch command")))):
            movie = _find(archive, root, address)
            if is_page_name(without_query(movie)) and (embed := find_embed(archive.read(movie))):
                address, flashvars = urljoin(address, embed.address), embed.flashvars
                movie = _find(archive, root, address)
        else:
            movie = _largest_game(archive, root)
            address = f"http://{quote(without_query(movie)[len(root) :])}"
    except ValueError:
        raise Error(f"The launch command's address {address} is not valid.") from None
    flash = {"url": re.sub(r"\s", "%20", address), "flashvars": flashvars}
    tags = _texts(details.get("tags") or details.get("genres") or details.get("genre"))
    tables: Tables = {
        "title": "; ".join(_texts(details.get("title"))),
        "labels": ["flashpoint", *("-".join(tag.lower().split()) for tag in tags)],
        "game": {"movie": movie},
        "flash": flash,
    }
    authors = ", ".join(_texts(details.get("developer")))
    return tables | ({"source": {"author": authors}} if authors else {})
