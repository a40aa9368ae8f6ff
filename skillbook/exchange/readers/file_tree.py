"""List and read the files of a folder or a ZIP, within size limits and without unpacking."""

import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillbook.errors import InvalidError
from skillbook.git.changes import EXECUTABLE, PLAIN, Blob
from skillbook.store.layout import NEVER_SKILLS, is_safe_path

MEGABYTE = 1024 * 1024
FILE_BYTES = 64 * MEGABYTE
ZIP_BYTES = 256 * MEGABYTE
ZIP_FILES = 50_000
# Text shrinks to about a fifth. Far beyond that, a large file is there to fill the disk.
ZIP_RATIO, ZIP_RATIO_FROM_BYTES = 200, 4 * MEGABYTE

_IGNORED_NAMES = frozenset({*NEVER_SKILLS, "__MACOSX", ".DS_Store", "Thumbs.db"})


@dataclass(frozen=True, slots=True)
class SourceFile:
    size: int
    read: Callable[[], Blob]
    """Raises InvalidError, with a message that leaves naming the file to the caller."""
    on_disk: Path | None = None


FileTree = dict[str, SourceFile]


def folder_tree(root: Path, *, linked_skills: bool = True) -> FileTree:
    """A link is followed to a file inside `root`, and to a skill, as installers link those."""
    tree, top = {}, root.resolve()

    def unlisted(error: OSError) -> None:
        name = Path(error.filename).relative_to(root).as_posix()
        tree[name] = _unreadable(f"cannot be read ({error.strerror}); check its permissions")

    for folder, folders, names in os.walk(root, onerror=unlisted):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        folders[:] = sorted(name for name in folders if name not in _IGNORED_NAMES)
        for path in (Path(folder, name) for name in sorted({*names, *links} - _IGNORED_NAMES)):
            name = path.relative_to(root).as_posix()
            if not path.is_symlink() or (path.is_file() and path.resolve().is_relative_to(top)):
                tree[name] = disk_file(path)
            elif linked_skills and os.path.isfile(path / "SKILL.md"):
                inner = folder_tree(path, linked_skills=False)
                tree |= {f"{name}/{below}": file for below, file in inner.items()}
            else:
                tree[name] = _unreadable("is a link that is not followed; import its target itself")
    return tree


def disk_file(path: Path) -> SourceFile:
    if not path.is_file():
        return _unreadable("is not a regular file; save its text in one")
    found = path.stat()

    def read() -> Blob:
        _check_size(found.st_size)
        try:
            return Blob(path.read_bytes(), _mode(found.st_mode))
        except OSError as error:
            raise InvalidError(
                f"cannot be read ({error.strerror}); check its permissions"
            ) from None

    return SourceFile(found.st_size, read, path)


@contextmanager
def zip_tree(path: Path, name: str) -> Iterator[FileTree]:
    """Judged by its directory alone, before anything is inflated."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InvalidError(f"{name} is not a complete ZIP file ({error}); save it again") from None
    with archive:
        if problem := next(_zip_problems(archive.infolist()), None):
            raise InvalidError(f"{name} is refused, because {problem}")
        members = {_member_path(member): member for member in archive.infolist()}
        yield {
            inner: SourceFile(member.file_size, partial(_inflate, archive, member))
            for inner, member in sorted(members.items())
            if not (inner.endswith("/") or not inner or _IGNORED_NAMES & {*inner.split("/")})
        }


def _zip_problems(members: list[zipfile.ZipInfo]) -> Iterator[str]:
    unpack = "if you trust it, unpack it and import the folder"
    if len(members) > ZIP_FILES:
        yield f"it holds more than {ZIP_FILES:,} files, the limit; {unpack}"
    size, packed = (sum(getattr(m, key) for m in members) for key in ("file_size", "compress_size"))
    if size > ZIP_BYTES:
        yield f"it unpacks to more than the limit of {ZIP_BYTES // MEGABYTE} MB; {unpack}"
    if size > max(ZIP_RATIO_FROM_BYTES, ZIP_RATIO * packed):
        yield f"it unpacks to more than the limit of {ZIP_RATIO} times its size; {unpack}"
    seen = set()
    for member in members:
        inner = _member_path(member)
        if inner.startswith("/") or inner[1:2] == ":" or ".." in inner.split("/"):
            yield f"{member.filename!r} points outside the ZIP; make the ZIP again without it"
        if stat.S_ISLNK(member.external_attr >> 16):
            yield f"{member.filename!r} is a link; put the file itself in the ZIP"
        if member.flag_bits & 1:
            yield f"it has a password; {unpack}"
        # The other methods inflate without bound before the stated size can be enforced.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield f"it is not compressed with deflate; {unpack}"
        if inner in seen and not inner.endswith("/"):
            yield f"it holds {member.filename!r} twice; make the ZIP again"
        seen.add(inner)


def _member_path(member: zipfile.ZipInfo) -> str:
    """Some Windows tools write backslashes."""
    return "/".join(part for part in member.filename.replace("\\", "/").split("/") if part != ".")


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Blob:
    _check_size(member.file_size)
    try:
        with archive.open(member) as stream:
            # With a count, a member that understates its size is not inflated whole.
            return Blob(stream.read(member.file_size + 1), _mode(member.external_attr >> 16))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError):
        raise InvalidError("is damaged in the ZIP; save the ZIP again") from None


def is_portable(path: str) -> bool:
    """Whether git, and every clone's file system, will take this path."""
    parts = path.split("/")
    odd = any(not c.isprintable() or c in '\\:*?"<>|' for c in path if not c.isspace() or c < " ")
    aliases_git = any(part.lower().rstrip(". ") in (".git", "git~1") for part in parts)
    fits = not odd and all(len(part.encode()) <= 240 for part in parts)
    return fits and is_safe_path(path) and not aliases_git


def _check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise InvalidError(f"is over the limit of {FILE_BYTES // MEGABYTE} MB for a file; split it")


def _mode(bits: int) -> str:
    return EXECUTABLE if bits & stat.S_IXUSR else PLAIN


def _unreadable(reason: str) -> SourceFile:
    def read() -> Blob:
        raise InvalidError(reason)

    return SourceFile(0, read)
