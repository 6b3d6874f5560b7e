"""The SWF container: unpacking a movie, and what its header says."""

import contextlib
import lzma
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from flashgym.errors import Error

MAX_FILE_SIZE = 256 << 20
MAX_UNPACKED_SIZE = 256 << 20
MAX_STAGE_SIDE = 8192
SIGNATURES = (b"FWS", b"CWS", b"ZWS")
_END, _SHOW_FRAME, _FILE_ATTRIBUTES = 0, 1, 69
_BINARY_DATA, _MOST_WRAPPED = 87, 16
_SCRIPT_TAGS = {7, 12, 26, 34, 39, 59, 70, 72, 82}  # with buttons, placed clips and sprites
_LZMA_PIECE = 1 << 16
_USES_AVM2 = 0x08
_END_SIZE = 3  # the zeros that end a movie: a byte of ShowFrame, and the End tag


@dataclass(frozen=True)
class Movie:
    """An unpacked SWF file, with the facts from its header."""

    data: bytes = field(repr=False)  # uncompressed, with a true length field
    packed_size: int
    version: int
    size: tuple[int, int]
    frame_rate: float
    is_avm2: bool


def parse_movie(file: bytes, name: str) -> Movie:
    """Check an SWF file and unpack it. `name` is for messages."""
    try:
        body = _unpack(file)
        size, header_size = _stage_size(body)
        rate, frame_count = struct.unpack_from("<HH", body, header_size)
        stated_end = int.from_bytes(file[4:8], "little") - 8
        is_avm2, end = _check_tags(body, header_size + 4, frame_count, stated_end)
    except Error as cause:
        raise Error(f"{name} {cause}") from None
    except (struct.error, IndexError):
        raise Error(f"{name} is cut off within its header. Download it again.") from None
    except (zlib.error, lzma.LZMAError) as cause:
        raise Error(
            f"{name} is damaged: it does not unpack ({cause}). Download it again."
        ) from None
    data = b"FWS" + file[3:4] + struct.pack("<I", 8 + end) + body[:end]
    return Movie(data, len(file), file[3], size, rate / 256, is_avm2)


def _unpack(file: bytes) -> bytes:
    """Return the uncompressed body of an SWF file: all that follows its first eight bytes."""
    if not file:
        raise Error("is empty. Download it again.")
    if file[:3] not in SIGNATURES:
        if file.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise Error(
                "is a web page, not a Flash movie. Download the .swf file that the page shows."
            )
        if file.startswith(b"7z\xbc\xaf"):
            raise Error("is a 7z archive. Unpack it, and name the folder.")
        raise Error("is not a Flash movie: it does not start with FWS, CWS or ZWS.")
    # The header's length field is often a little off in real games, so it is not used.
    if file[:3] == b"CWS":
        # Without the zlib framing, since a wrong checksum does not stop Flash either.
        body = zlib.decompressobj(-15).decompress(file[10:], MAX_UNPACKED_SIZE + 1)
    elif file[:3] == b"ZWS":
        body = _unpack_lzma(file)
    else:
        body = file[8:]
    if len(body) > MAX_UNPACKED_SIZE:
        raise Error(f"unpacks to more than the limit of {MAX_UNPACKED_SIZE >> 20} MB.")
    return body


def _unpack_lzma(file: bytes) -> bytes:
    """Return the uncompressed body of an LZMA-packed SWF file.

    The stream need not mark its own end, so what follows it may look like damage. An error loses
    the piece that was being unpacked, so that piece is done again, byte by byte.
    """
    stream, body = file[12:17] + b"\xff" * 8 + file[17:], bytearray()
    for piece in (_LZMA_PIECE, 1):
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_ALONE, memlimit=2 * MAX_UNPACKED_SIZE)
        body = bytearray(decompressor.decompress(stream, len(body) or 1))
        with contextlib.suppress(lzma.LZMAError):
            while not (
                decompressor.eof or decompressor.needs_input or len(body) > MAX_UNPACKED_SIZE
            ):
                body += decompressor.decompress(b"", piece)
            break
    return bytes(body)


def _stage_size(body: bytes) -> tuple[tuple[int, int], int]:
    """Read the rectangle that the movie starts with; also return the bytes that it takes."""
    bits = body[0] >> 3
    length = (5 + 4 * bits + 7) // 8
    packed = int.from_bytes(struct.unpack_from(f"{length}s", body)[0]) >> (
        8 * length - 5 - 4 * bits
    )
    fields = [packed >> (bits * place) & ((1 << bits) - 1) for place in (3, 2, 1, 0)]
    left, right, top, bottom = (each - (each * 2 & 1 << bits) for each in fields)
    width, height = round((right - left) / 20), round((bottom - top) / 20)
    if min(width, height) < 1:
        raise Error(
            f"has a {width}x{height} stage, so it shows nothing. It is part of a game at most."
        )
    if max(width, height) > MAX_STAGE_SIDE:
        raise Error(f"has a {width}x{height} stage; the limit is {MAX_STAGE_SIDE} pixels a side.")
    return (width, height), length


def _tags(body: bytes, position: int) -> Iterator[tuple[int, int, int]]:
    """Yield the code, start and end of each tag that is whole."""
    while position + 2 <= len(body):
        code, length = divmod(int.from_bytes(body[position : position + 2], "little"), 64)
        position += 2
        if length == 63:
            length = int.from_bytes(body[position : position + 4], "little")
            position += 4
        if position + length > len(body):
            return
        yield code, position, position + length
        position += length


def read_tags(movie: Movie) -> Iterator[tuple[int, bytes]]:
    """Yield the code and the contents of each tag on a movie's main timeline."""
    _, header_size = _stage_size(movie.data[8:32])
    for code, start, end in _tags(movie.data, 8 + header_size + 4):
        yield code, movie.data[start:end]


def wrapped_movies(movie: Movie) -> Iterator[tuple[Movie, bytes]]:
    """Yield the movies, with their files, that a portal's wrapper carries as data, at any depth."""
    waiting, room, tries = [movie], MAX_UNPACKED_SIZE, _MOST_WRAPPED
    while waiting:
        for code, contents in read_tags(waiting.pop(0)):
            if code == _BINARY_DATA and (file := contents[6:])[:3] in SIGNATURES:
                if room < 0 or (tries := tries - 1) < 0:
                    return
                with contextlib.suppress(Error):
                    waiting.append(inner := parse_movie(file, ""))
                    room -= len(inner.data)
                    yield inner, file


def script_text(movie: Movie) -> bytes:
    """Return the tags of a movie that can hold scripts, and so its strings, joined together."""
    return b"\0".join(contents for code, contents in read_tags(movie) if code in _SCRIPT_TAGS)


def all_script_text(movie: Movie) -> bytes:
    """Return `script_text` of a movie and of those that it wraps."""
    return b"\0".join(
        [script_text(movie), *(script_text(each) for each, _ in wrapped_movies(movie))]
    )


def _check_tags(body: bytes, position: int, frame_count: int, stated_end: int) -> tuple[bool, int]:
    """Return whether the movie uses AVM2, and where it ends."""
    is_avm2, frames, previous, early_end = False, 0, None, None
    # A download that was given its full size at the start, and then cut off, ends in zeros. These
    # look like End tags.
    written = len(body.rstrip(b"\0"))
    for code, start, end in _tags(body, position):
        if code == _FILE_ATTRIBUTES and start <= position + 6:
            is_avm2 = any(flags & _USES_AVM2 for flags in body[start:end][:1])
        frames += code == _SHOW_FRAME
        if code == _END and frames >= frame_count:
            return is_avm2, end
        is_padding = written <= end < stated_end <= len(body)
        is_placed_well = previous == _SHOW_FRAME or (end == stated_end and previous != _END)
        if code == _END and is_placed_well and not is_padding:
            early_end = end  # the movie is whole, and its header counts too many frames
        previous = code
    # Its last tag may claim too much, in a file that has all the bytes that its header promises.
    is_whole = len(body) == stated_end <= written + _END_SIZE
    if frames < frame_count and not (early_end or is_whole):
        raise Error(f"is cut off after {frames} of its {frame_count} frames. Download it again.")
    return is_avm2, early_end if early_end and frames < frame_count else len(body)
