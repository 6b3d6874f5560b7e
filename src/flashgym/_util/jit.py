"""Compilation with Numba, cached so that an edit is never missed."""

import functools
import gc
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

from flashgym._util.caches import code_digest, mark_used, remove_unused
from flashgym._util.folders import cache_folder

Compilable = TypeVar("Compilable", bound=Callable[..., Any])
_IMPORT = re.compile(r"^from (flashgym[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def jit(**options: Any) -> Callable[[Compilable], Compilable]:
    """Return a decorator like `numba.njit(cache=True, **options)`.

    Numba notices an edit only in the function's own file, though it also compiles in the functions
    and constants of other files. So here the cache's folder is named after all of those.
    """

    def decorate(function: Compilable) -> Compilable:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_folder_for(function.__module__, usual))
        try:
            return cast(Compilable, numba.njit(cache=True, **options)(function))
        finally:
            numba.config.CACHE_DIR = usual

    return decorate


@functools.cache
def load_numba() -> None:
    """Do what Numba would at its first call, but without looking for garbage meanwhile.

    It makes so many lasting objects that the collector would take a fifth of the time.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        cpu_target.target_context.refresh()
    finally:
        if was_collecting:
            gc.enable()


@functools.cache
def _folder_for(module: str, users_choice: str) -> Path:
    """Return Numba's cache folder for a module, named by a hash of its code and its imports'."""
    files, pending = set[Path](), [module]
    while pending:
        file = getattr(sys.modules.get(pending.pop()), "__file__", None)
        if file and (path := Path(file)) not in files:
            files.add(path)
            pending += _imports_of(path)
    folder = Path(users_choice or cache_folder(), f"flashgym-numba-{code_digest(files)}")
    mark_used(folder)
    remove_unused(folder.parent, "flashgym-numba-*")
    return folder


@functools.cache
def _imports_of(path: Path) -> list[str]:
    """Return the flashgym modules that a file may import. A name after `import` may be one too."""
    return [
        module
        for package, names in _IMPORT.findall(path.read_text("utf-8"))
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names)))
    ]
