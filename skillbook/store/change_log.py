"""Read, add and pack the changes to sessions, features and state.

Each change is a file, `<topic>/<key>/<record-id>.json`, that is never edited.
"""

import hashlib
import logging
from typing import Any
from weakref import WeakKeyDictionary

from skillbook.domain.change import Change, Topic, in_order, key_folder, parse_changes, time_after
from skillbook.domain.ids import new_id
from skillbook.git.changes import FileChanges
from skillbook.store.draft import Draft
from skillbook.store.layout import Layout

_MAX_LISTINGS = 5

MIN_FILES_TO_PACK = 16

_PACK_PREFIX = "pack-"
_GIT_CHUNK = 64


class ChangeLog:
    """Reads a topic's changes, and keeps those that a write has added."""

    def __init__(self, layout: Layout, topic: Topic) -> None:
        self._layout = layout
        self._top = layout.folder(topic)
        self._histories: dict[str, list[Change]] = {}

    def history(self, key: str) -> list[Change]:
        """Every change of one key, in order."""
        if key not in self._histories:
            files = self.files(self._folder(key)).values()
            self._histories[key] = in_order(c for changes in files for c in changes if c.key == key)
        return self._histories[key]

    def histories(self) -> dict[str, list[Change]]:
        """By key, in the order of keys."""
        by_key: dict[str, list[Change]] = {}
        for folder in self.folders():
            for path, changes in self.files(folder).items():
                if any(self._folder(change.key) != folder for change in changes):
                    _warn(path, "it is not in the folder of its key; move it back")
                    continue
                for change in changes:
                    by_key.setdefault(change.key, []).append(change)
        return {key: in_order(by_key[key]) for key in sorted(by_key)}

    def folders(self) -> list[str]:
        return [f"{self._top}/{name}" for name in self._layout.names_in(self._top)]

    def files(self, folder: str) -> dict[str, list[Change]]:
        """The changes in each readable file of a key's folder, by path."""
        found = {}
        for path, data in self._contents(folder).items():
            try:
                found[path] = parse_changes(data)
            except ValueError as error:
                _warn(path, f"{error}; restore it from git history, or delete it")
        return found

    def add(
        self, draft: Draft, key: str, op: str, details: dict[str, Any], after: str = ""
    ) -> Change:
        """Its time is later than that of the key's other changes, and than `after`."""
        history = self.history(key)
        at = time_after(max(after, history[-1].at if history else ""))
        change = Change(new_id("rec", 14), key, op, str(draft.actor), at, draft.id, details)
        draft.changes.write(f"{self._folder(key)}/{change.id}.json", change.to_line() + b"\n")
        history.append(change)
        return change

    def _folder(self, key: str) -> str:
        return f"{self._top}/{key_folder(key)}"

    def _contents(self, folder: str) -> dict[str, bytes]:
        """Reads take no lock, so files may be packed under us. Then the pack is there to read."""
        contents: dict[str, bytes | None] = {}
        for _ in range(_MAX_LISTINGS):
            names = (name for name in self._layout.names_in(folder) if name.endswith(".json"))
            unread = [path for name in names if (path := f"{folder}/{name}") not in contents]
            if not unread:
                break
            contents |= {path: self._read(path) for path in unread}
        return {path: data for path, data in contents.items() if data is not None}

    def _read(self, path: str) -> bytes | None:
        try:
            return self._layout.read(path)
        except (PermissionError, IsADirectoryError) as error:
            _warn(path, f"it cannot be read ({error.strerror}); check its permissions")
            return None


_of_drafts: WeakKeyDictionary[Draft, dict[Topic, ChangeLog]] = WeakKeyDictionary()


def log_of(draft: Draft, topic: Topic) -> ChangeLog:
    """The same log for every operation of a write, so that each sees those before it."""
    return _of_drafts.setdefault(draft, {}).setdefault(topic, ChangeLog(draft.layout, topic))


def _warn(path: str, cause: str) -> None:
    logging.getLogger("skillbook").warning("%s is not counted, because %s", path, cause)


def pack_folder(log: ChangeLog, folder: str, changes: FileChanges) -> list[Change]:
    """Join a key's many small files into one. Returns the changes whose own files go.

    A pack keeps every change whole, because a late branch may bring a `set` that belongs between
    two of them, and `undo` may name any. It is named after its content and never touched again, so
    two clones that both pack make the same file or two files, and readers drop repeats by ID.
    """
    files = log.files(folder)
    packs = {path for path in files if path.startswith(f"{folder}/{_PACK_PREFIX}")}
    packed = {change.id for path in packs for change in files[path]}
    loose = {
        path: found[0]
        for path, found in files.items()
        if path not in packs and len(found) == 1 and _resembles_no_other_file(found[0])
    }
    fresh = in_order(change for change in loose.values() if change.id not in packed)
    if len(fresh) >= MIN_FILES_TO_PACK:
        data = b"[\n" + b",\n".join(change.to_line() for change in fresh) + b"\n]\n"
        changes.write(f"{folder}/{_PACK_PREFIX}{hashlib.sha256(data).hexdigest()[:16]}.json", data)
        packed |= {change.id for change in fresh}
    gone = {path: change for path, change in loose.items() if change.id in packed}
    for path in gone:
        changes.delete(path)
    return list(gone.values())


def _resembles_no_other_file(change: Change) -> bool:
    """Git takes a deleted file for renamed if half of its 64-byte chunks recur in a new one.

    Two clones that both packed it would then conflict, and git would write markers into their
    new records. So a file goes only if most of it lies in chunks that hold something random.
    """
    line = change.to_line() + b"\n"
    marks = (change.id[-5:], change.at[-7:], change.delta[-10:-5], change.delta[-5:])
    chunks = (line[start : start + _GIT_CHUNK] for start in range(0, len(line), _GIT_CHUNK))
    unique = sum(len(chunk) for chunk in chunks if any(mark.encode() in chunk for mark in marks))
    return unique * 2 > len(line)
