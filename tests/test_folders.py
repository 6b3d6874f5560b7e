import contextlib
import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import flashgym
from flashgym._util import folders


@pytest.mark.parametrize(("seconds", "content"), [(10, b"new"), (0, b"old")])
def test_replacing_waits_for_a_reader_that_windows_would_heed(
    tmp_path, monkeypatch, seconds, content
):
    (path := tmp_path / "checkpoint").write_bytes(b"old")
    refusals, replace = iter([PermissionError] * 3), Path.replace

    def replace_unless_open(source, target):
        if refusal := next(refusals, None):
            raise refusal
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(folders, "_READER_SECONDS", seconds)
    with contextlib.nullcontext() if seconds else pytest.raises(OSError, match="checkpoint"):
        folders.write_atomically(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


def test_a_full_disk_names_the_file_and_keeps_what_was_there(tmp_path, monkeypatch):
    def fill_up(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "checkpoint").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(flashgym.Error, match="checkpoint cannot be written: No space left"):
        folders.write_atomically(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_relative_folders_stay_put_in_another_directory_and_process(tmp_path):
    module = folders.__name__
    child = f"import {module} as it; print(it.home_folder()); print(it.cache_folder())"
    parent = f"import flashgym, os, subprocess, sys; os.chdir('..'); subprocess.run([sys.executable, '-c', {child!r}])"
    environment = os.environ | {"FLASHGYM_HOME": "a", "FLASHGYM_CACHE": "b"}
    said = subprocess.check_output(
        [sys.executable, "-c", parent], cwd=tmp_path, env=environment, text=True
    )
    assert said.splitlines() == [str(tmp_path / "a"), str(tmp_path / "b")]
