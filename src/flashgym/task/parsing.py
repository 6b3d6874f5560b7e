"""Read manifests, and turn what is wrong with one into a message that names the key."""

import codecs
import gzip
import os
import tomllib
import zlib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from flashgym.errors import Error
from flashgym.task.manifest import FORMAT, Manifest, Scenario, Table

MAX_MANIFEST_SIZE = 1 << 20
T = TypeVar("T", bound=Table)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_MANIFEST_SIZE + 1)
    except OSError as cause:
        raise Error(f"{path} cannot be read: {cause.strerror}.") from None


def _as_text(data: bytes, source: str) -> str:
    if len(data) > MAX_MANIFEST_SIZE:
        raise Error(f"{source} is larger than the limit of {MAX_MANIFEST_SIZE >> 20} MB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Error(f"{source} is not UTF-8 text. Save it with the encoding UTF-8.") from None


def read_text(path: Path) -> str:
    """A small file that a person has written."""
    return _as_text(read_bytes(path), str(path))


def read_manifest(path: Path) -> Manifest:
    return parse_manifest(read_bytes(path), str(path))


def parse_toml(model: type[T], data: bytes, source: str, newest: int) -> T:
    try:
        table = tomllib.loads(_as_text(data, source))
    except (ValueError, RecursionError) as cause:
        raise Error(f"{source} is not valid TOML: {cause}.") from None
    _check_format(table, source, newest)
    return validate(model, table, source)


def parse_manifest(data: bytes, source: str) -> Manifest:
    manifest = parse_toml(Manifest, data, source, FORMAT)
    tasks: list[Manifest | Scenario] = [manifest, *manifest.scenarios.values()]
    for task in tasks:
        if task.lua or any(each.kind == "script" for each in (task.rewards or {}).values()):
            raise Error(f"{source}: a manifest runs no code. Put Lua in a Gym Retro scenario.")
    return manifest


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
    """Read JSON that flashgym wrote. `what` is its kind, with an article."""
    try:
        table = from_json(data.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        table = None
    if not isinstance(table, dict) or "format" not in table:
        raise Error(f"{source} is not {what}, or is damaged.")
    _check_format(table, source, newest)
    return validate(model, table, source)


def validate(model: type[T], table: Any, source: str) -> T:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}"
            for part in problem["loc"]
            if _is_key(part)
        )
        key = key.lstrip(".")
        if problem["type"] == "value_error":
            message = str(problem["ctx"]["error"])
        elif problem["type"] == "missing":
            message = "is missing"
        else:
            wanted = problem["msg"].removeprefix("Input ").removeprefix("String ")
            if problem["type"] in ("model_type", "dict_type"):
                wanted = "should be a table"
            message = f"{wanted[0].lower()}{wanted[1:]}, not {problem['input']!r:.60}"
        raise Error(
            f"{source}: {f'{key} {message}'.strip()}{'' if message[-1] in '.?' else '.'}"
        ) from None


def _is_key(part: str | int) -> bool:
    """Pydantic also names the member of a union that it tried."""
    return isinstance(part, int) or not (part in ("bool", "int", "float", "str") or "[" in part)
