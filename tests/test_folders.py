import contextlib
from pathlib import Path

import pytest

from flashgym import folders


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
    with contextlib.nullcontext() if seconds else pytest.raises(PermissionError):
        folders.write_atomically(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]
