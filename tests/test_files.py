"""The atomic writer that every part of the package shares."""

import os
import stat

import pytest

from skillbook import files


def test_a_write_makes_folders_keeps_permissions_and_leaves_nothing_beside_the_file(tmp_path):
    path = tmp_path / "new" / "settings.json"
    files.write_atomically(path, b"one")
    path.chmod(0o600)
    mode = stat.S_IMODE(path.stat().st_mode)
    files.write_atomically(path, b"two", durable=True)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"two", mode)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("platform", "refusals", "content"),
    [("win32", 2, b"new"), ("win32", 99, b"old"), ("linux", 1, b"old")],
)
def test_only_windows_retries_a_refused_rename(tmp_path, monkeypatch, platform, refusals, content):
    path = tmp_path / "folder" / "file"
    files.write_atomically(path, b"old")
    replace, remaining = os.replace, iter(range(refusals))

    def refuse_at_first(source, target):
        if next(remaining, None) is not None:
            raise PermissionError
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(files.sys, "platform", platform)
        patch.setattr(files.os, "replace", refuse_at_first)
        patch.setattr(files.time, "sleep", lambda seconds: None)
        if content == b"new":
            files.write_atomically(path, b"new")
        else:
            with pytest.raises(PermissionError):
                files.write_atomically(path, b"new")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: content}
