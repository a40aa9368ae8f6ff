"""Write a file so that no reader sees half of it, and tell when a file has changed.

Hooks import this on every tool call, so it loads nothing that Python has not loaded already.
"""

import os
import stat
import sys
import time

_WINDOWS_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)

FileStamp = tuple[int, ...]


def write_atomically(path: str | os.PathLike[str], data: bytes, *, durable: bool = False) -> None:
    """Create or replace the file and any missing folders. An existing file keeps its permissions.

    A symbolic link is itself replaced, so resolve the path first to write through one. With
    `durable`, the data reaches the disk before the rename, and so survives a power cut.
    """
    folder, name = os.path.split(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(path):  # Before the data, which may hold tokens.
                os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        replace_file(temporary, path)
    finally:
        if os.path.lexists(temporary):
            os.unlink(temporary)


def replace_file(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """`os.replace`, which Windows refuses while a reader or a virus scanner has the file open."""
    for seconds in _WINDOWS_RETRY_SECONDS if sys.platform == "win32" else ():
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(seconds)
    return os.replace(source, target)


def file_stamp(path: str) -> FileStamp:
    """A value that changes whenever the file does."""
    found = os.stat(path)
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


def stamp_if_any(path: str) -> FileStamp | None:
    try:
        return file_stamp(path)
    except OSError:
        return None
