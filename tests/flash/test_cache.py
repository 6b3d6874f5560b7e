"""The compiled engine's cache, and the names of builds."""

import concurrent.futures
import os
import platform
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import wasmtime
from wasmtime import _ffi

import flashgym
from flashgym._util.caches import DAY
from flashgym.flash.engine.cache import load_module
from flashgym.flash.engine.module import compiler_digest

SEVEN = '(module (func (export "f") (result i32) (i32.const 7)))'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLASHGYM_CACHE", str(tmp_path / "cache"))
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


def compilations():
    """Load and run a small module. Return how often it had to be compiled."""
    engine, compiled = wasmtime.Engine(), []
    module = load_module(engine, "key", lambda: compiled.append(1) or wasmtime.wat2wasm(SEVEN))
    with wasmtime.Store(engine) as store:
        assert wasmtime.Instance(store, module, []).exports(store)["f"](store) == 7
    return len(compiled)


def test_a_module_is_compiled_once_in_a_race(cache):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: compilations(), range(4))) == 1


def test_a_damaged_module_is_compiled_again(cache):
    compilations()
    (path,) = cache.glob("*.cwasm")
    whole, chance = path.read_bytes(), random.Random(0)
    places = [chance.randrange(len(whole)) for _ in range(20)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in [b"", whole[:-1], bytes(len(whole)), *flipped]:
        path.unlink()
        path.write_bytes(damaged)
        assert [compilations(), compilations()] == [1, 0]


def test_only_what_is_long_unused_is_removed(cache):
    compilations()
    days = {  # since it was read, and since it was written
        "ruffle-key.cwasm": (90, 90),
        "ruffle-old.cwasm": (31, 90),
        "ruffle-old.lock": (90, 90),
        "ruffle-other.cwasm": (2, 90),
        ".old.partial": (2, 2),
        ".new.partial": (0, 0),
        "unknown": (90, 90),
    }
    for name, ages in days.items():
        (cache / name).touch()
        os.utime(cache / name, tuple(time.time() - age * DAY for age in ages))
    assert compilations() == 0
    gone = [name for name in days if not (cache / name).exists()]
    assert gone == ["ruffle-old.cwasm", "ruffle-old.lock", ".old.partial"]


def test_the_key_covers_the_settings_and_the_processor():
    def digest(change=lambda _: None):
        change(config := wasmtime.Config())
        return compiler_digest(config)

    assert digest() == digest()
    assert digest() != digest(lambda it: _ffi.wasmtime_config_memory_reservation_set(it.ptr(), 0))
    if platform.machine() == "x86_64":
        older = b"has_avx2", b"false"
        assert digest() != digest(
            lambda it: _ffi.wasmtime_config_cranelift_flag_set(it.ptr(), *older)
        )


NAMES = """
from flashgym.flash import machine
from flashgym.flash.engine import cache, module
cache.load_module = lambda engine, key, binary: key
print(machine.engine_build(), module.load_engine(module.chosen_patches())[1])
"""


def test_the_names_of_a_build_follow_its_code_and_not_its_comments(tmp_path):
    copy = tmp_path / "flashgym"
    shutil.copytree(Path(flashgym.__file__).parent, copy, ignore=shutil.ignore_patterns("*.wasm"))

    def names_after(additions):
        for pattern, text in additions.items():
            with next(copy.glob(f"flash/**/{pattern}")).open("a", encoding="utf-8") as file:
                file.write(text)
        return subprocess.check_output([sys.executable, "-c", NAMES], cwd=tmp_path).split()

    build, key = names_after({})
    remarks = {"clock.wat": ";; Why.\n", "patcher.py": '# Why.\n"""What."""\n'}
    assert names_after(remarks) == [build, key]
    second_build, second_key = names_after({"document.py": "MAX_STORAGE = 1\n"})
    assert (second_build == build, second_key == key) == (False, True)
    assert names_after({"wasm.py": "FUNCTION_NAMES = 2\n"})[1] != key
