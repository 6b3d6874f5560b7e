"""Read small text, TOML and JSON files, with limits on their size and checks of their version."""

import codecs
import gzip
import os
import tomllib
import zlib
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from flashgym._util.schema import T, validate
from flashgym.errors import Error

MAX_TEXT_SIZE = 1 << 20


def read_bytes(path: Path) -> bytes:
    """Read a small file, up to one byte past the size limit so that an excess can be detected."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_TEXT_SIZE + 1)
    except OSError as cause:
        raise Error(f"{path} cannot be read: {cause.strerror}.") from None


def as_text(data: bytes, source: str) -> str:
    if len(data) > MAX_TEXT_SIZE:
        raise Error(f"{source} is larger than the limit of {MAX_TEXT_SIZE >> 20} MB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Error(f"{source} is not UTF-8 text. Save it with the encoding UTF-8.") from None


def read_text(path: Path) -> str:
    """Read a small UTF-8 file that a user has written."""
    return as_text(read_bytes(path), str(path))


def parse_toml(model: type[T], data: bytes, source: str, newest: int) -> T:
    """Parse TOML into `model`. `source` is for messages; `newest` is the latest known format."""
    try:
        table = tomllib.loads(as_text(data, source))
    except (ValueError, RecursionError) as cause:
        raise Error(f"{source} is not valid TOML: {cause}.") from None
    _check_format(table, source, newest)
    return validate(model, table, source)


def _check_format(table: dict[str, Any], source: str, newest: int) -> None:
    version = table.get("format")
    if isinstance(version, int) and version > newest:
        raise Error(
            f"{source} has format {version}, from a newer flashgym: this one reads up to {newest}."
            f" Upgrade flashgym."
        )


def read_packed(path: str | os.PathLike[str], label: str, what: str, limit: int) -> bytes:
    """Unpack a gzipped file that flashgym wrote. `what` is its kind, with an article."""
    try:
        with gzip.open(path) as file:
            data = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Error(f"{label} is not {what}, or is damaged.") from None
    except OSError as cause:
        raise Error(f"{label} cannot be read: {cause.strerror}.") from None
    if len(data) > limit:
        raise Error(f"{label} unpacks to more than the limit of {limit >> 20} MB.")
    return data


def parse_stored(model: type[T], data: bytes, source: str, what: str, newest: int) -> T:
    """Parse JSON that flashgym wrote into `model`. `what` is its kind, with an article."""
    try:
        table = from_json(data.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        table = None
    if not isinstance(table, dict) or "format" not in table:
        raise Error(f"{source} is not {what}, or is damaged.")
    _check_format(table, source, newest)
    return validate(model, table, source)
