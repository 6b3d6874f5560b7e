"""Reach into a loaded library: the functions that it imports, and the variables that it keeps.

Only ELF files are read, which are those of Linux. In any other, nothing is found.
"""

import ctypes
import functools
import mmap
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

_ELF_64 = b"\x7fELF\x02\x01"  # and little-endian
_SECTION = struct.Struct("<4xI16xQQI20x")  # type, start, size, linked section
_SYMBOL = struct.Struct("<IB3xQQ")  # name, type, offset, size
_RELOCATION = struct.Struct("<Q4xI8x")  # offset, symbol
_SYMTAB, _RELA, _OBJECT = 2, 4, 1


class _Tables(NamedTuple):
    """The imported functions and the variables of an ELF library."""

    imports: list[tuple[str, int]]  # a name, and the offset where the loader puts its address
    variables: dict[tuple[str, int], list[int]]  # offsets, by name and size


@functools.cache
def _read_tables(library: Path) -> _Tables:
    tables = _Tables([], {})
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[: len(_ELF_64)] != _ELF_64:
            return tables
        table, count = struct.unpack_from("<40xQ12xH", data)
        sections = list(_SECTION.iter_unpack(data[table : table + count * _SECTION.size]))

        def entries(section: int, layout: struct.Struct) -> Iterator[tuple[int, ...]]:
            _, start, size, _ = sections[section]
            return layout.iter_unpack(data[start : start + size])

        def text(section: int, offset: int) -> str:
            start = sections[section][1] + offset
            return data[start : data.find(b"\0", start)].decode()

        for section, (kind, _, _, link) in enumerate(sections):
            if kind == _SYMTAB:
                for name, info, offset, size in entries(section, _SYMBOL):
                    if info & 15 == _OBJECT:
                        tables.variables.setdefault((text(link, name), size), []).append(offset)
            elif kind == _RELA:
                symbols = list(entries(link, _SYMBOL))
                for offset, symbol in entries(section, _RELOCATION):
                    if symbol:
                        tables.imports.append((text(sections[link][3], symbols[symbol][0]), offset))
    return tables


def _base(loaded: ctypes.CDLL) -> int:
    # A handle points to the loader's `link_map`, which starts with the library's address.
    return ctypes.c_size_t.from_address(loaded._handle).value


def rebind(loaded: ctypes.CDLL, library: Path, functions: Mapping[str, Any]) -> None:
    """Make `loaded`, a copy of `library`, call these ctypes functions in place of those named."""
    for name, offset in _read_tables(library).imports:
        if name in functions:
            slot = _base(loaded) + offset
            page = ctypes.c_void_p(slot - slot % mmap.PAGESIZE)
            ctypes.CDLL(None).mprotect(page, mmap.PAGESIZE, mmap.PROT_READ | mmap.PROT_WRITE)
            function = ctypes.cast(functions[name], ctypes.c_void_p)
            ctypes.c_void_p.from_address(slot).value = function.value


def find_variables(loaded: ctypes.CDLL, library: Path, name: str, size: int) -> list[int]:
    """Return the addresses of the variables with this name and size. Statics may share a name."""
    return [_base(loaded) + each for each in _read_tables(library).variables.get((name, size), ())]
