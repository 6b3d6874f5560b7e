"""A start's file, carried in a manifest so that replays and runs need no other file."""

import base64
import gzip
import io
import zlib
from pathlib import Path

from flashgym._util.folders import named_in
from flashgym.errors import Error
from flashgym.task.manifest import Start

SUFFIX, REPLAY_SUFFIX, SAVE_SUFFIX = ".state", ".replay", ".sol"
MAX_SIZE = 64 << 20
_GZIP = b"\x1f\x8b"


def with_state_read(start: Start, folder: Path) -> Start:
    """Return a start with the contents of its file embedded, gzipped and in base64.

    Gym Retro's files are gzipped already, and PyBoy's are not.
    """
    if not start.files:
        return start
    suffixes = {Path(name).suffix.lower() for name in start.files}
    if not (
        suffixes == {SAVE_SUFFIX} or (len(start.files) == 1 and suffixes < {SUFFIX, REPLAY_SUFFIX})
    ):
        raise Error(
            f"A start's file is a {SUFFIX}, a {REPLAY_SUFFIX}, or one or more {SAVE_SUFFIX},"
            f" which {' and '.join(start.files)} is not."
        )
    data = b"".join(_read(named_in(folder, name)) for name in start.files)
    packed = data if data.startswith(_GZIP) else gzip.compress(data, 6, mtime=0)
    text = base64.b64encode(packed).decode()
    if suffixes == {REPLAY_SUFFIX}:
        return Start(script=start.script, replay=text)
    return Start(script=start.script, saved=text)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_SIZE + 1)
    except OSError as cause:
        raise Error(f"{path} cannot be read: {cause.strerror}.") from None


def unpack_state(saved: str) -> bytes:
    """Return the bytes of a state or a replay that `with_state_read` has embedded."""
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(base64.b64decode(saved))).read(MAX_SIZE + 1)
    except (OSError, EOFError, ValueError, zlib.error):
        raise Error("The saved state is damaged or cut off.") from None
    if len(data) > MAX_SIZE:
        raise Error(f"The saved state is larger than the limit of {MAX_SIZE >> 20} MB.")
    return data
