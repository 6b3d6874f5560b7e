"""Games as users have them on disk, and files that are no games."""

import lzma
import random
import struct
import zipfile
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flashgym
from flashgym.flash.movie import MAX_UNPACKED_SIZE
from flashgym.library.importing.importer import import_games
from support.files import zipped
from support.swf import avm1_movie, tag

MOVIE = avm1_movie("answer = 42", "stop()")
READER = avm1_movie("data = new(LoadVars)\ndata.load('Data/Level.txt')", "stop()")


def deflated(movie):
    return b"C" + movie[1:8] + zlib.compress(movie[8:])


def lzma_packed(movie):
    packed = lzma.compress(movie[8:], lzma.FORMAT_ALONE)
    return b"ZWS\x0d" + movie[4:8] + struct.pack("<I", len(packed) - 13) + packed[:5] + packed[13:]


def with_length(movie, change):
    return movie[:4] + struct.pack("<I", len(movie) + change) + movie[8:]


def with_frame_count(movie, count):
    return movie[:21] + struct.pack("<H", count) + movie[23:]


LONG_MOVIE = avm1_movie("answer = 42", "stop()", tags=tag(87, random.Random(0).randbytes(200_000)))
PROJECTOR = (
    b"MZ" + bytes(500) + deflated(MOVIE) + struct.pack("<II", 0xFA123456, len(deflated(MOVIE)))
)
GOOD = {
    "plain.swf": MOVIE,
    "deflated.SWF": deflated(MOVIE),
    "lzma.Swf": lzma_packed(MOVIE),
    "no extension": MOVIE,
    "jeu d'été 1.swf": MOVIE,
    "trailing.swf": MOVIE + b"<!-- served by -->",
    "deflated trailing.swf": deflated(MOVIE) + bytes(99),
    "short length.swf": with_length(MOVIE, -8),
    "long length.swf": deflated(with_length(MOVIE, 100)),
    "many frames.swf": with_frame_count(MOVIE, 9),
    "many frames trailing.swf": with_frame_count(MOVIE, 9) + b"<!-- served by -->",
    "many frames and zeros.swf": with_frame_count(MOVIE, 9) + bytes(99),
    "many frames wrong length.swf": with_length(with_frame_count(MOVIE, 9), 5) + b"\r\n" * 9,
    "last tag too long.swf": MOVIE[:-4] + b"\x3e\x03ab",
    "lzma short length.swf": lzma_packed(with_length(MOVIE, -40)),
    "lzma long length.swf": lzma_packed(with_length(MOVIE, 40)) + b"<!-- served by -->",
    "lzma without end mark.swf": lzma_packed(with_length(LONG_MOVIE, -150_000) + bytes(range(30)))[
        :-12
    ]
    + b"\xff" * 999,
    "projector.exe": PROJECTOR,
    "signed.exe": PROJECTOR + bytes(3000),
    "one.zip": zipped({"a/b.SWF": MOVIE, "a/parts/c.swf": b"", "__MACOSX/a/._b.swf": b""}),
    "named.zip": zipped({"ad.swf": b"", "Main.swf": MOVIE}),
}
BAD = {
    "is empty": b"",
    "is a web page": b"\xef\xbb\xbf\n<!DOCTYPE html>",
    "is not a Flash movie": b"GIF89a",
    "cut off within its header": MOVIE[:12],
    "cut off after 1 of its 2 frames": MOVIE[:-8],
    "cut off after 1 of": MOVIE[:-8].ljust(len(MOVIE), b"\0"),
    "cut off after 0 of": lzma_packed(LONG_MOVIE)[:99_999],
    "cut off": deflated(avm1_movie(*[f"a = {n}" for n in range(999)]))[:900],
    "does not unpack": deflated(MOVIE)[:10] + b"\xff" * 40,
    "0x0 stage": avm1_movie("", size=(0, 0)),
    "limit is 8192": avm1_movie("", size=(9000, 10)),
    "not a Flash projector": b"MZ" + bytes(99),
    "damaged or cut-off zip": zipped({"a.swf": MOVIE})[:-30],
    "no .swf file": zipped({"a.txt": b""}),
    "several movies": zipped({"a.swf": MOVIE, "b.swf": MOVIE}),
    "unusual method": zipped({"a.swf": MOVIE}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("name", GOOD)
def test_a_file_plays_and_imports(tmp_path, name):
    (tmp_path / name).write_bytes(GOOD[name])
    for game in (tmp_path / name, import_games(tmp_path / name)[0].id):
        with flashgym.load(game) as machine:
            machine.advance(2)
            assert machine.read("answer") == 42


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "game.swf").write_bytes(BAD[cause])
    with pytest.raises(flashgym.Error, match=cause):
        flashgym.load(tmp_path / "game.swf")


def test_files_past_the_limits_are_refused(tmp_path):
    with (tmp_path / "large.swf").open("wb") as file:
        file.truncate(257 << 20)
    packer = zlib.compressobj()
    megabyte = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    (tmp_path / "bomb.swf").write_bytes(b"CWS\x08\0\0\0\0" + megabyte + megabyte[2:] * 20_000)
    for name in ("large.swf", "bomb.swf"):
        with pytest.raises(flashgym.Error, match=f"limit of {MAX_UNPACKED_SIZE >> 20} MB"):
            flashgym.load(tmp_path / name)


def test_a_zip_brings_its_side_files_into_the_library(tmp_path):
    (tmp_path / "g.zip").write_bytes(zipped({"x/g.swf": READER, "x/data/level.TXT": "size=7"}))
    game_id = import_games(tmp_path / "g.zip")[0].id
    (tmp_path / "g.zip").unlink()
    with flashgym.load(game_id) as machine:
        machine.advance(3)
        assert machine.read("data.size") == "7"


def test_a_manifest_picks_the_movie_of_a_zip(tmp_path):
    (tmp_path / "g.zip").write_bytes(zipped({"a.swf": READER, "b.swf": MOVIE}))
    (tmp_path / "game.toml").write_text('[game]\nfile = "g.zip"\nmovie = "B.swf"')
    with flashgym.load(tmp_path) as machine:
        machine.advance(1)
        assert machine.read("answer") == 42


@pytest.mark.filterwarnings("ignore::flashgym.CompatibilityWarning")
@settings(max_examples=150)
@given(
    st.sampled_from(sorted(GOOD)),
    st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.binary(max_size=3)), max_size=4),
)
def test_a_damaged_file_plays_or_is_refused(tmp_path, name, changes):
    data = bytearray(GOOD[name])
    for place, new in changes:
        start = int(place * len(data))
        data[start : start + (len(new) or len(data))] = new
    (tmp_path / "game").write_bytes(data)
    try:
        with flashgym.load(tmp_path / "game") as machine:
            machine.advance(2)
            assert machine.screen((8, 8)).shape == (8, 8, 3)
    except flashgym.Error as error:
        assert str(error).endswith((".", "?"))
