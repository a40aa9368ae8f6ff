"""The files that one write changes, and how each is put on disk whole."""

import contextlib
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillbook.files import replace_file

if TYPE_CHECKING:
    from skillbook.git.runner import TreeEntry

PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
TEMPORARY_SUFFIX = ".skillbook-tmp"


class Blob(NamedTuple):
    data: bytes
    mode: str = PLAIN


@dataclass(slots=True)
class FileChanges:
    files: dict[str, Blob | None] = field(default_factory=dict)
    """None deletes."""
    carried: dict[str, str] = field(default_factory=dict)
    """New path to old. The commit takes the committed file, so unsaved work stays uncommitted."""
    entries: dict[str, "TreeEntry | None"] = field(default_factory=dict)
    """What the commit takes for files that were checked out of git."""

    def followed_by(self, later: "FileChanges") -> "FileChanges":
        entries = {path: entry for path, entry in self.entries.items() if path not in later.files}
        return FileChanges(
            self.files | later.files, self.carried | later.carried, entries | later.entries
        )

    def below(self, prefix: str) -> "FileChanges":
        """The same changes, as seen from a folder further up."""
        return FileChanges(
            {prefix + path: blob for path, blob in self.files.items()},
            {prefix + path: prefix + old for path, old in self.carried.items()},
            {prefix + path: entry for path, entry in self.entries.items()},
        )

    def write(self, path: str, data: bytes, mode: str = PLAIN) -> None:
        self.files[path] = Blob(data, mode)
        self.carried.pop(path, None)

    def delete(self, path: str) -> None:
        self.files[path] = None
        self.carried.pop(path, None)


def read_blob(path: Path) -> Blob | None:
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return Blob(os.fsencode(os.readlink(path)), LINK)
        if stat.S_ISDIR(mode):
            return None
        return Blob(path.read_bytes(), EXECUTABLE if mode & stat.S_IXUSR else PLAIN)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_blob(root: Path, path: str, blob: Blob | None) -> None:
    """Write beside the file and rename, under a name that recovery can find and remove."""
    target = os.path.join(root, path)
    folder, temporary = os.path.dirname(target), target + TEMPORARY_SUFFIX
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if os.path.lexists(temporary):
            os.unlink(temporary)
        if blob is None and os.path.lexists(target):
            os.unlink(target)
    if blob is None:
        _remove_empty_folders(root, Path(folder))
        return
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    if blob.mode == LINK:
        os.symlink(os.fsdecode(blob.data), temporary)
    else:
        permissions = 0o777 if blob.mode == EXECUTABLE else 0o666
        with open(
            temporary, "wb", opener=lambda name, how: os.open(name, how, permissions)
        ) as file:
            file.write(blob.data)
    replace_file(temporary, target)


def _remove_empty_folders(root: Path, folder: Path) -> None:
    with contextlib.suppress(OSError):
        while folder != root:
            folder.rmdir()
            folder = folder.parent
