"""Record what a write is about to do, so that the next command can finish or undo it."""

import base64
import contextlib
import hashlib
import json
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from skillbook.files import write_atomically
from skillbook.git.changes import TEMPORARY_SUFFIX, Blob, FileChanges, read_blob, write_blob


@dataclass(frozen=True, slots=True)
class PendingWrite:
    root: Path
    ref: str
    parent: str | None
    before: dict[str, Blob | None]
    after: dict[str, list[str | None]]
    """Digests of each file as the steps of the write leave it."""

    def extended(self, changes: FileChanges) -> "PendingWrite":
        before = {path: read_blob(self.root / path) for path in changes.files} | self.before
        after = {p: [*self.after.get(p, ()), _digest(blob)] for p, blob in changes.files.items()}
        return replace(self, before=before, after=self.after | after)

    def roll_back(self, paths: list[str]) -> None:
        """Put back the files that the write changed, unless someone has changed them since."""
        for path in sorted(paths, key=lambda path: self.before[path] is None):
            current = read_blob(self.root / path)
            if current != self.before[path] and _digest(current) in self.after[path]:
                write_blob(self.root, path, self.before[path])
            elif current is None:
                write_blob(self.root, path, None)
            else:  # Writing it again would need space, which may be what ran out.
                (self.root / f"{path}{TEMPORARY_SUFFIX}").unlink(missing_ok=True)


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def exists(self) -> bool:
        return self.folder.exists()

    def open(self) -> None:
        self.folder.mkdir(parents=True)
        self._save("writer", str(os.getpid()))

    def is_orphaned(self) -> bool:
        """Whether the process that opened it is known to be dead."""
        if os.name == "nt":  # Signal 0 is Ctrl-C there.
            return False
        try:
            os.kill(int(self._load("writer")), 0)
        except ProcessLookupError:
            return True
        except (PermissionError, ValueError):
            pass
        return False

    def close(self) -> None:
        # Without its plan, what is left of a journal asks for nothing.
        (self.folder / "plan").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def note_undone(self) -> None:
        """For a reader that keeps what it saw during the write, since git's index tells nothing."""
        with contextlib.suppress(OSError):  # A full disk must not keep the journal open.
            self.folder.with_name("undone").touch()

    def write_plan(self, plan: PendingWrite) -> PendingWrite:
        encoded = {
            path: blob and (base64.b64encode(blob.data).decode(), blob.mode)
            for path, blob in plan.before.items()
        }
        book = os.path.relpath(plan.root, self.folder)
        self._save("plan", json.dumps([book, plan.ref, plan.parent, encoded, plan.after]))
        return plan

    def read_plan(self) -> PendingWrite | None:
        saved = self._load("plan")
        if not saved:
            return None
        book, ref, parent, encoded, after = json.loads(saved)
        before = {
            path: Blob(base64.b64decode(blob[0]), blob[1]) if blob else None
            for path, blob in encoded.items()
        }
        return PendingWrite((self.folder / book).resolve(), ref, parent, before, after)

    def write_commit(self, commit: str) -> None:
        """From here on, recovery finishes the write instead of undoing it.

        It is empty if `git commit` is to make the commit.
        """
        self._save("commit", commit)

    def read_commit(self) -> str | None:
        return self._load("commit") or None

    def forget_commit(self) -> None:
        (self.folder / "commit").unlink(missing_ok=True)

    def commit_time(self) -> float | None:
        """When git was about to move the branch, if the write came that far."""
        file = self.folder / "commit"
        return file.stat().st_mtime if file.exists() else None

    def _save(self, name: str, text: str) -> None:
        write_atomically(self.folder / name, text.encode("ascii"))

    def _load(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(encoding="ascii")
        except FileNotFoundError:
            return ""


def _digest(blob: Blob | None) -> str | None:
    return hashlib.sha256(blob.data).hexdigest() if blob else None
