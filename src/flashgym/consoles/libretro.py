"""Drive a libretro core. A core keeps its state in globals, so each game gets its own copy."""

import _ctypes
import ctypes
import shutil
import tempfile
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int16, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flashgym._util.folders import cache_folder
from flashgym._util.pictures import from_words
from flashgym.consoles import elf, libc
from flashgym.consoles.omissions import OMISSIONS
from flashgym.errors import Error
from flashgym.machine import Pixels

_CAN_DUPE, _SYSTEM_FOLDER, _PIXEL_FORMAT, _VARIABLE, _LOG, _SAVE_FOLDER = 3, 9, 10, 15, 27, 31
_MEMORY_MAPS = 36 | 0x10000
_SAVE_RAM, _SYSTEM_RAM, _READ_ONLY = 0, 2, 1
_RGB_555, _XRGB_8888 = 0, 1  # the other pixel format is RGB 565
# As stable-retro sets them, so that its states play alike.
_VARIABLES = {
    b"genesis_plus_gx_bram": b"per game",
    b"genesis_plus_gx_render": b"single field",
    b"genesis_plus_gx_blargg_ntsc_filter": b"disabled",
    b"parallel-n64-gfxplugin": b"angrylion",
}


class _Game(ctypes.Structure):
    """libretro's `retro_game_info`."""

    _fields_ = (("path", c_char_p), ("data", c_char_p), ("size", c_size_t), ("meta", c_char_p))


class _AudioVideo(ctypes.Structure):
    """libretro's `retro_system_av_info`."""

    _fields_ = (("geometry", c_uint * 5), ("fps", ctypes.c_double), ("rate", ctypes.c_double))


class _Descriptor(ctypes.Structure):
    """libretro's `retro_memory_descriptor`."""

    _fields_ = (
        ("flags", ctypes.c_uint64),
        ("pointer", c_void_p),
        *((name, c_size_t) for name in ("offset", "start", "select", "disconnect", "length")),
        ("space", c_char_p),
    )


class _MemoryMap(ctypes.Structure):
    """libretro's `retro_memory_map`."""

    _fields_ = (("descriptors", POINTER(_Descriptor)), ("count", c_uint))


class VideoFrame(NamedTuple):
    """A frame that a core has drawn. `pitch` is the length of a row in bytes."""

    pixels: Any  # an address in the core, or bytes
    width: int
    height: int
    pitch: int


class CoreState(NamedTuple):
    """A core's serialized state, with what that lacks: the picture and the omitted memory."""

    serialized: bytes  # as in a .state file
    frame: VideoFrame
    frame_count: int
    omitted: list[bytes]  # from `serialized`


def _view(pointer: int, size: int) -> memoryview:
    return memoryview((ctypes.c_ubyte * size).from_address(pointer)).cast("B")


def _blocks(maps: _MemoryMap) -> dict[int, memoryview]:
    """Return the writable blocks of a memory map, by address.

    Adjacent pieces are joined, so that a variable may lie across them.
    """
    blocks: list[list[int]] = []
    for each in sorted(maps.descriptors[: maps.count], key=lambda it: it.start):
        # The lowest bit that selects a block gives the size of its window.
        size = min(filter(None, (each.length, each.select & -each.select)), default=0)
        if not (each.pointer and size) or each.flags & _READ_ONLY:
            continue
        start, pointer, length = blocks[-1] if blocks else (0, 0, 0)
        if (start + length, pointer + length) == (each.start, each.pointer + each.offset):
            blocks[-1][2] += size
        else:
            blocks.append([each.start, each.pointer + each.offset, size])
    return {start: _view(pointer, size) for start, pointer, size in blocks}


class Core:
    """A private copy of a libretro core, with a cartridge loaded."""

    def __init__(self, library: Path, data: bytes, suffix: str) -> None:
        self.buttons = 0
        """A bit mask of the buttons that are down on the first pad."""
        self.frame = VideoFrame(bytes(4), 1, 1, 4)
        self.frame_rate, self._frame_count = 60.0, 0
        self._format, self._mapped = 0, dict[int, memoryview]()
        # Whatever the core saves goes here too, and not beside the user's cartridge.
        cache_folder().mkdir(parents=True, exist_ok=True)  # /tmp may not allow programs
        self._folder = tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True)
        self._folder_name = self._folder.name.encode()
        (rom := Path(self._folder.name, f"rom{suffix}")).write_bytes(data)
        self._core: Any = ctypes.CDLL(shutil.copy(library, self._folder.name))
        core = self._core
        self._libc = libc.replacements(lambda: self._frame_count / self.frame_rate)
        elf.rebind(core, library, self._libc)
        core.retro_get_memory_data.restype = c_void_p
        core.retro_get_memory_size.restype = core.retro_serialize_size.restype = c_size_t
        for function in (core.retro_load_game, core.retro_serialize, core.retro_unserialize):
            function.restype = c_bool
        # Where nothing is wanted, the core calls a harmless function of its own: Python is slow.
        self._no_op = ctypes.cast(core.retro_api_version, c_void_p)
        self._callbacks = {
            "environment": CFUNCTYPE(c_bool, c_uint, c_void_p)(self._on_environment),
            "video_refresh": CFUNCTYPE(None, c_void_p, c_uint, c_uint, c_size_t)(
                self._on_video_refresh
            ),
            "input_state": CFUNCTYPE(c_int16, c_uint, c_uint, c_uint, c_uint)(self._on_input_state),
            "audio_sample_batch": CFUNCTYPE(c_size_t, c_void_p, c_size_t)(lambda _, count: count),
            "audio_sample": self._no_op,
            "input_poll": self._no_op,
        }
        for name, callback in self._callbacks.items():
            getattr(core, f"retro_set_{name}")(callback)
        core.retro_init()
        self._game = _Game(bytes(rom), data, len(data), None)
        self._is_loaded = core.retro_load_game(ctypes.byref(self._game))
        if not self._is_loaded:
            self.close()
            raise Error(f"The emulator {library.stem} cannot play this cartridge.")
        # Open files can be deleted on most systems, and then a killed process leaves nothing.
        self._folder.cleanup()
        core.retro_get_system_av_info(ctypes.byref(info := _AudioVideo()))
        self.frame_rate = info.fps
        # Several cores omit the cartridge's own RAM, and once running count only what is in use.
        self._omitted = [self._region(_SAVE_RAM)] + [
            _view(address, size)[part]
            for name, size, part in OMISSIONS.get(library.stem, ())
            for address in elf.find_variables(core, library, name, size)
        ]
        self.layout = tuple(map(len, self._omitted))
        """The sizes of the omitted memory. Cores with equal layouts can share states."""
        self.run = core.retro_run

    def _on_environment(self, request: int, data: int) -> bool:
        """Answer a core's environment request, and return whether it is supported."""
        if request == _PIXEL_FORMAT:
            self._format = c_uint.from_address(data).value
        elif request == _VARIABLE:
            variable = (c_char_p * 2).from_address(data)
            if variable[0] not in _VARIABLES:
                return False
            variable[1] = _VARIABLES[variable[0] or b""]
        elif request in (_SYSTEM_FOLDER, _SAVE_FOLDER):
            c_char_p.from_address(data).value = self._folder_name
        elif request == _CAN_DUPE:
            c_bool.from_address(data).value = True
        elif request == _LOG:
            c_void_p.from_address(data).value = self._no_op.value
        elif request == _MEMORY_MAPS:
            self._mapped = _blocks(_MemoryMap.from_address(data))
        else:
            return False
        return True

    def _on_video_refresh(self, pixels: int | None, width: int, height: int, pitch: int) -> None:
        self._frame_count += 1
        if pixels:  # or it is the same as the last
            self.frame = VideoFrame(pixels, width, height, pitch)

    def _on_input_state(self, port: int, device: int, index: int, button: int) -> int:
        return 0 if port else self.buttons >> button & 1

    def memory(self, base: int) -> dict[int, memoryview]:
        """Return the blocks of RAM by address. Without a memory map there is one, at `base`."""
        ram = self._region(_SYSTEM_RAM)
        return self._mapped or ({base: ram} if ram else {})

    def _region(self, kind: int) -> memoryview:
        pointer = self._core.retro_get_memory_data(kind)
        size = self._core.retro_get_memory_size(kind)
        return _view(pointer, size) if pointer and size else memoryview(bytearray())

    def _pixels(self) -> Any:
        pixels, _, height, pitch = self.frame
        return _view(pixels, height * pitch) if isinstance(pixels, int) else pixels

    def image(self) -> Pixels:
        _, width, height, _ = self.frame
        rows = np.frombuffer(self._pixels(), np.uint8).reshape(height, -1)
        if self._format == _XRGB_8888:
            return rows[:, : 4 * width].reshape(height, width, 4)[..., 2::-1]
        return from_words(rows.view(np.uint16), width, 5 if self._format == _RGB_555 else 6)

    def save(self) -> CoreState:
        size = self._core.retro_serialize_size()
        self._core.retro_serialize(state := ctypes.create_string_buffer(size), c_size_t(size))
        frame = self.frame._replace(pixels=bytes(self._pixels()))
        return CoreState(state.raw, frame, self._frame_count, list(map(bytes, self._omitted)))

    def restore(self, state: CoreState) -> None:
        self.frame, self._frame_count = state.frame, state.frame_count
        self.load(state.serialized)
        for view, saved in zip(self._omitted, state.omitted, strict=True):
            view[:] = saved

    def load(self, state: bytes) -> bool:
        """Load a serialized state, and return whether the core accepted it."""
        # Cores trust a state's length, and would read past the end of one that is cut off.
        padded = state.ljust(self._core.retro_serialize_size(), b"\0")
        return bool(self._core.retro_unserialize(padded, c_size_t(len(state))))

    def close(self) -> None:
        if self._is_loaded:
            self._core.retro_unload_game()
        self._core.retro_deinit()
        unload: Any = getattr(_ctypes, "dlclose", None) or vars(_ctypes)["FreeLibrary"]
        unload(self._core._handle)
        shutil.rmtree(self._folder.name, ignore_errors=True)
