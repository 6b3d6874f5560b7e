"""Paths such as `_root.enemies[2].x` and `root["odd name"]`."""

import functools
import json
import re

from flashgym.errors import Error

MAX_PATH_LENGTH = 1000
_PLAIN_NAME = r'[^\s.\[\]"]+'
_STEP = re.compile(rf'\.({_PLAIN_NAME})|\[\s*([0-9]+)\s*\]|\[\s*("(?:[^"\\]|\\.)*")\s*\]')


def parse_path(path: str) -> tuple[str, ...]:
    """Split a path into its names. An index becomes a name of digits."""
    if not isinstance(path, str) or len(path) > MAX_PATH_LENGTH:
        raise Error(f"A variable's path must be a text of at most {MAX_PATH_LENGTH} characters.")
    text = path.strip() if path.lstrip().startswith("[") else "." + path.strip()
    names, position = [], 0
    while step := _STEP.match(text, position):
        plain, index, quoted = step.groups()
        try:
            names.append(plain or (str(int(index)) if index else json.loads(quoted, strict=False)))
        except ValueError:
            break
        position = step.end()
    if position < len(text):
        raise Error(
            f"{path!r} is not a variable's path."
            ' Write it as in _root.enemies[2].x, with odd names in quotes: _root["high score"].'
        )
    return tuple(names)


def extend_path(path: str, name: str) -> str:
    """Return a path with one more name, as an index, after a dot or in quotes."""
    if re.fullmatch("0|[1-9][0-9]*", name):
        return f"{path}[{name}]"
    if re.fullmatch(_PLAIN_NAME, name):
        return f"{path}.{name}" if path else name
    return f"{path}[{json.dumps(name)}]"


def format_path(names: tuple[str, ...]) -> str:
    return functools.reduce(extend_path, names, "")
