"""Keep changes to a book in its git directory, and read the book as if they were made.

`new/` has each changed file, and `old/` what the checkout had at that path. A file that is only in
`old/` is deleted. A change counts for as long as the checkout has what it was made from.
"""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillbook.domain.ids import random_token
from skillbook.domain.skill import State
from skillbook.files import FileStamp, stamp_if_any, write_atomically
from skillbook.git.changes import TEMPORARY_SUFFIX, Blob, FileChanges, read_blob, write_blob
from skillbook.store.layout import Layout
from skillbook.store.locate import QUEUE_MARK


class QueuedFile(NamedTuple):
    old: Blob | None
    new: Blob | None


@dataclass(frozen=True, slots=True)
class QueuedLayout(Layout):
    queued: dict[str, bool]
    """The paths whose change counts, each with whether it is a file afterwards."""
    new_root: Path
    added_names: dict[str, set[str]]
    """By folder."""
    made_from: dict[str, FileStamp | None]
    """The stamps of the checkout's files that the queue changes."""

    def is_outdated(self) -> bool:
        return any(stamp_if_any(f"{self.root}/{p}") != was for p, was in self.made_from.items())

    def place(self, path: str) -> str:
        return f"{self.new_root if path in self.queued else self.root}/{path}"

    def main_files(self) -> Iterator[tuple[str, State]]:
        found = dict(Layout.main_files(self))
        found |= {path: state for path in self.queued if (state := self.state_of(path))}
        return ((path, state) for path, state in found.items() if self.queued.get(path, True))

    def names_in(self, folder: str, *, in_order: bool = True) -> list[str]:
        names = {*Layout.names_in(self, folder), *self.added_names.get(folder, ())}
        return sorted(name for name in names if self.queued.get(f"{folder}/{name}", True))

    def is_folder(self, path: str) -> bool:
        return path in self.added_names or Layout.is_folder(self, path)


class QueueFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._old, self._new = folder / "old", folder / "new"

    def files(self) -> dict[str, QueuedFile]:
        return {p: QueuedFile(read_blob(self._old / p), read_blob(self._new / p)) for p in self}

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*_paths_in(self._old), *_paths_in(self._new)}))

    def over(self, layout: Layout) -> QueuedLayout:
        old, new = _paths_in(self._old), _paths_in(self._new)
        made_from = {path: stamp_if_any(layout.place(path)) for path in old}
        queued = {p: p in new for p in sorted(new - old) if not os.path.lexists(layout.place(p))}
        for path in sorted(old):
            if same_text(read_blob(self._old / path), read_blob(layout.root / path)):
                queued[path] = path in new
        added_names: dict[str, set[str]] = {}
        for path in new & queued.keys():
            while path:
                path, name = posixpath.split(path)
                added_names.setdefault(path or ".", set()).add(name)
        return QueuedLayout(layout.root, layout.config, queued, self._new, added_names, made_from)

    def save(self, root: Path, changes: FileChanges) -> None:
        """A run's note goes last, so that a session whose write was killed is learned again."""
        for path in sorted(changes.files, key=lambda path: path.endswith(".json")):
            old, new = read_blob(root / path), changes.files[path]
            if same_text(old, new):
                self.forget([path])
            else:
                write_blob(self._new, path, new)
                write_blob(self._old, path, old)
        self._mark()

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            write_blob(self._old, path, None)
            write_blob(self._new, path, None)
        self._mark()

    def rewrite(self, change: Callable[[str, bytes], tuple[str, bytes]]) -> None:
        """`change` gives each file's new path and content."""
        for root in (self._old, self._new):
            for path in _paths_in(root):
                if blob := read_blob(root / path):
                    new_path, data = change(path, blob.data)
                    write_blob(root, new_path, Blob(data, blob.mode))
                    if new_path != path:
                        write_blob(root, path, None)
        self._mark()

    def _mark(self) -> None:
        """Readers look at this one file to see whether there is a queue, and if it has changed."""
        if next(iter(self), None):
            write_atomically(self._folder / QUEUE_MARK, random_token(14).encode())
        else:
            (self._folder / QUEUE_MARK).unlink(missing_ok=True)


def same_text(one: Blob | None, other: Blob | None) -> bool:
    """Votes change a skill's file too, but its records tell those."""
    if one == other or not (one and other):
        return one == other
    from skillbook.store.merge.texts import without_counters

    return one.mode == other.mode and without_counters(one.data) == without_counters(other.data)


def _paths_in(root: Path) -> set[str]:
    start = len(str(root)) + 1
    return {
        f"{folder}/{name}"[start:].replace(os.sep, "/")
        for folder, _, names in os.walk(root)
        for name in names
        if not name.endswith(TEMPORARY_SUFFIX)
    }
