"""Keys for what is cached, and the removal of entries that are no longer used."""

import functools
import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from flashgym._util.interrupts import suppress_os_errors

DAY = 24 * 3600
UNUSED_SECONDS = 30 * DAY

_STRING = r'''"""(?s:\\.|[^\\])*?"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*' '''.strip()
_PYTHON = re.compile(rf"({_STRING})|#.*")
_WAT = re.compile(r'("[^"]*")|;;.*')


def without_comments(source: str, suffix: str) -> str:
    """Return Python (".py") or WebAssembly text (".wat") without comments or empty lines.

    Docstrings are removed too. Unlike `ast` and `tokenize`, this is quick and gives the same result
    on every version of Python.
    """
    kept, line, depth = list[str](), "", 0
    parts = iter((_PYTHON if suffix == ".py" else _WAT).split(source))
    for code in parts:
        depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        *finished, line = (line + code).split("\n") if "\n" in code else [line + code]
        kept += finished
        string = next(parts, None) or ""
        is_docstring = string.startswith('"""') and not (depth or line.strip())
        line += "" if is_docstring else string.replace("\n", "\\n")
    return "\n".join(filter(None, map(str.rstrip, [*kept, line])))


@functools.cache
def _code(path: Path) -> bytes:
    return without_comments(path.read_text("utf-8"), path.suffix).encode()


def code_digest(paths: Iterable[Path], *facts: object) -> str:
    """Return 12 hexadecimal digits that change with the code in these files, and with the facts."""
    digest = hashlib.sha256(repr(facts).encode())
    for path in sorted(paths, key=Path.as_posix):
        digest.update(b"\0%s\0%s" % (path.name.encode(), _code(path)))
    return digest.hexdigest()[:12]


def mark_used(entry: Path) -> None:
    """Update a cache entry's times, so that `remove_unused` keeps it."""
    with suppress_os_errors():
        os.utime(entry)


def remove_unused(folder: Path, pattern: str, seconds: float = UNUSED_SECONDS) -> None:
    """Delete the entries that match the pattern and have not been used for `seconds`.

    Other installations of flashgym share the cache, so an entry's name cannot show that it is
    stale.
    """
    with suppress_os_errors():
        for entry in folder.glob(pattern):
            with suppress_os_errors():
                status = entry.stat()
                if time.time() - max(status.st_atime, status.st_mtime) > seconds:
                    (shutil.rmtree if entry.is_dir() else os.remove)(entry)
