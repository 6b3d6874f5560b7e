"""Where flashgym keeps its files, and how it writes them."""

import contextlib
import os
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from flashgym.errors import Error, WriteError

LOCK_NAME = ".lock"
_READER_SECONDS = 10 if sys.platform == "win32" else 0


def _folder_from(variable: str, default: str) -> Path:
    """Return the absolute folder that an environment variable names, or else `default`.

    A relative path is made absolute in the environment too, so that it stays the same folder after
    a change of directory, and in child processes.
    """
    folder = Path(os.environ.get(variable) or default).expanduser()
    if not folder.is_absolute():
        os.environ[variable] = str(folder := folder.absolute())
    return folder


def home_folder() -> Path:
    """Return the folder of the user's own data: imported games and their manifests."""
    return _folder_from("FLASHGYM_HOME", platformdirs.user_data_dir("flashgym"))


def cache_folder() -> Path:
    """Return the cache folder, whose contents can be rebuilt and may be deleted at any time."""
    return _folder_from("FLASHGYM_CACHE", platformdirs.user_cache_dir("flashgym"))


def in_any_case(path: Path) -> Path:
    """Return the file whose path matches `path` ignoring letter case, or else `path` itself.

    This lets folders made on Windows or macOS, which ignore case, work on Linux.
    """
    if os.path.lexists(path) or path.parent == path:
        return path
    folder = in_any_case(path.parent)
    try:
        names = sorted(each for each in os.listdir(folder) if each.lower() == path.name.lower())  # noqa: PTH208
    except (OSError, ValueError):
        return path
    if len(names) > 1 and path.name not in names:
        raise Error(f"{path} could be {' or '.join(names)}. Keep only one of them.")
    return folder / (path.name if len(names) != 1 else names[0])


def named_in(folder: Path, name: str) -> Path:
    """Return the file that a manifest or a scenario names, in any case and with either slash."""
    return in_any_case(folder / name.replace("\\", "/"))


def files_with_suffix(folder: Path, suffix: str) -> list[Path]:
    """Return a folder's files that have this suffix in any letter case, without hidden ones."""
    return sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() == suffix)


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an `OSError` in the block into a `WriteError` that names `path`.

    The system's own error for a full disk names no file.
    """
    try:
        yield
    except OSError as cause:
        raise WriteError(f"{path} cannot be written: {cause.strerror or cause}.") from cause


@contextlib.contextmanager
def locked_folder(folder: Path, refusal: str) -> Iterator[None]:
    """Create a folder if needed, and hold its lock file during the block.

    If another process holds the lock, raise `Error` with the message `refusal`.
    """
    import filelock  # which would slow `import flashgym`

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except filelock.Timeout:
        raise Error(refusal) from None
    with lock:
        yield


def move_into_place(finished: Path, path: Path) -> None:
    """Rename `finished` to `path`, replacing any file there.

    Windows cannot replace an open file, so there this waits for readers to close it.
    """
    deadline = time.monotonic() + _READER_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            finished.replace(path)
            return
        time.sleep(0.05)
    finished.replace(path)


def write_atomically(path: Path, data: bytes | bytearray, is_durable: bool = True) -> None:
    """Write a file so that no reader, and no interruption, ever leaves half of it.

    Without `is_durable` this is quicker, and a power cut may damage the file.
    """
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                if is_durable:
                    file.flush()
                    os.fsync(file.fileno())
            move_into_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)
