"""Take git's index lock, and clear the lock files that a killed write of ours left."""

import contextlib
import os
import time
from pathlib import Path

from skillbook.errors import GitError
from skillbook.git.repository import Repository

_SIGNATURE = b"Held by skillbook. If that was killed, any skillbook command clears this.\n"
_INDEX_WAIT_SECONDS = 5
_REF_WAIT_SECONDS = 1
_GIT_START_SECONDS = 10
_ABANDONED_SECONDS = 2


def lock_index(repository: Repository, scratch: Path) -> None:
    """Git locks its index with an anonymous file. Ours is signed, so we know it later."""
    lock, signed = repository.git_dir / "index.lock", scratch / "signed-lock"
    signed.write_bytes(_SIGNATURE)
    deadline = time.monotonic() + _INDEX_WAIT_SECONDS
    while not _create(lock, signed):
        if time.monotonic() > deadline:
            raise GitError(
                f"another git program holds {lock}; try again when it has finished, "
                "or delete that file if none is running"
            )
        time.sleep(0.02)


def unlock_index(repository: Repository) -> None:
    lock = repository.git_dir / "index.lock"
    with contextlib.suppress(FileNotFoundError):
        if lock.stat().st_size == len(_SIGNATURE) and lock.read_bytes() == _SIGNATURE:
            lock.unlink()


def clear_ref_locks(repository: Repository, ref: str, commit: str | None, started: float) -> None:
    """Remove what our own git, started at that time to move the ref, left when it was killed."""
    deadline = time.monotonic() + _REF_WAIT_SECONDS
    locks = {repository.git_dir / "HEAD.lock"}
    if ref != "HEAD":
        locks.add(repository.common_dir / f"{ref}.lock")
    for lock in locks:
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        with contextlib.suppress(FileNotFoundError):
            content = lock.read_bytes().strip()
            made_then = 0 <= lock.stat().st_mtime - started < _GIT_START_SECONDS
            if (content == commit.encode()) if content and commit else made_then:
                lock.unlink()


def clear_abandoned(lock: Path) -> None:
    """For a lock that git holds only for an instant, and that a killed git would leave for good."""
    deadline = time.monotonic() + _ABANDONED_SECONDS
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        while time.time() - lock.stat().st_mtime < _ABANDONED_SECONDS:
            if time.monotonic() > deadline:
                return
            time.sleep(0.02)
        lock.unlink()


def _create(lock: Path, signed: Path) -> bool:
    try:
        try:
            os.link(signed, lock)
        except (FileExistsError, FileNotFoundError):
            raise
        except OSError:  # The file system has no hard links.
            with lock.open("xb") as file:
                file.write(_SIGNATURE)
    except FileExistsError:
        return False
    return True
