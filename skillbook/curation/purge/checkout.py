"""Take a text out of a checkout: its last commit, its uncommitted files and its local data."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from skillbook.curation.writer import LockedWriter
from skillbook.domain.ids import new_id
from skillbook.errors import InvalidError
from skillbook.files import write_atomically
from skillbook.git.changes import Blob, FileChanges, read_blob, write_blob
from skillbook.git.runner import nul_list
from skillbook.store.history import commit_message
from skillbook.store.purging.files import FileCleaner, skill_id_in, structure_of
from skillbook.store.store import Store

File = tuple[str, bytes]
"""A path and one version of its content."""


class Checkout:
    """The book's files as they are committed, and those that differ on disk."""

    def __init__(self, store: Store) -> None:
        self._store, git = store, store.git
        self.status = git.status((".",))
        tree = {path: entry for path, entry in git.tree("HEAD").items() if self._owns(path)}
        blobs = git.blobs(entry.sha for entry in tree.values())
        self.committed = {p: Blob(blobs[e.sha], e.mode) for p, e in tree.items() if e.sha in blobs}
        ignored = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        # An editor's backup in a skill's folder may be ignored, and hold the text all the same.
        paths = (*filter(self._owns, self.status.changed), *filter(store.layout.owns, ignored))
        self.uncommitted = {path: read_blob(store.root / path) for path in paths}

    def files(self) -> Iterator[File]:
        for path, blob in (*self.committed.items(), *self.uncommitted.items()):
            if blob:
                yield path, blob.data

    def commit(
        self, locked: LockedWriter, cleaner: FileCleaner, extra: Mapping[str, bytes]
    ) -> str | None:
        """Uncommitted edits lose the text too, and stay uncommitted: the gate has not seen them."""
        git, changes, commit = self._store.git, self.changes(cleaner), None
        for path, data in extra.items():
            changes.write(path, data)
        on_disk: dict[str, Blob | None] = {}
        for path, blob in self.uncommitted.items():
            known = blob or self.committed.get(path) or Blob(b"")
            new_path, data = cleaner.clean(path, known.data)
            if path in changes.files or (new_path, data) != (path, known.data):
                on_disk |= {path: None, new_path: blob and Blob(data, blob.mode)}
        try:
            if changes.files:
                message = commit_message("Purge a text", (), new_id("dlt"), locked.writer.actor())
                commit = locked.transaction.commit(changes, message, self.status)
        finally:
            if commit or not changes.files:
                for path, blob in on_disk.items():
                    write_blob(git.root, path, blob)
        if staged := [path for path in on_disk if self.status.changed.get(path, ".")[0] in "AM"]:
            options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
            git.output("reset", *options, stdin=nul_list(staged))
        return commit

    def changes(self, cleaner: FileCleaner) -> FileChanges:
        """Raises if the book would not be sound afterwards."""
        layout, changes = self._store.layout, FileChanges()
        for path, blob in self.committed.items():
            new_path, data = cleaner.clean(path, blob.data)
            if (new_path, data) == (path, blob.data):
                continue
            if structure_of(layout, path, blob.data) != structure_of(layout, new_path, data) or (
                layout.owns(path) != layout.owns(new_path) and "." not in layout.config.skills
            ):
                raise InvalidError(
                    "the text is part of the book's own format, such as an ID, a date or a "
                    "field's name, so nothing was purged; give a longer text"
                )
            if new_path != path:
                if new_path in self.committed or new_path in changes.files:
                    raise InvalidError(
                        f"two files would be named {new_path}, so nothing was purged; "
                        "rename one of them first"
                    )
                changes.delete(path)
            changes.write(new_path, data, blob.mode)
        return changes

    def _owns(self, path: str) -> bool:
        return not self._store.in_tree or self._store.layout.owns(path)


def files_holding(cleaner: FileCleaner, files: Iterator[File]) -> list[File]:
    return [file for file in files if cleaner.clean(*file) != file]


def skills_among(store: Store, files: list[File]) -> set[str]:
    return set(filter(None, (skill_id_in(store.layout, *file) for file in files)))


def clean_local_data(store: Store, cleaner: FileCleaner, *, dry_run: bool = False) -> int:
    """Quotes, queues, logs, saved replies and caches. Gives how many files held the text."""
    from skillbook.links.folders import refresh_links

    if not dry_run:
        refresh_links(store)  # First, while its list still has the old names.
        store.queue.files.rewrite(cleaner.clean)  # A folder may be named after the text.
    held, common = 0, store.git.repository.common_dir
    for file in (*common.glob("skillbook/**/*"), *common.glob("worktrees/*/skillbook/**/*")):
        if file.suffix == ".lock" or file.is_symlink() or not file.is_file():
            continue
        with suppress(FileNotFoundError):
            data, is_json = file.read_bytes(), file.suffix in (".json", ".jsonl")
            cleaned = (cleaner.clean_json if is_json else cleaner.spellings.replace_in_bytes)(data)
            named = cleaner.spellings.replace(file.name) != file.name
            held += named or cleaned != data
            if dry_run:
                continue
            # The vectors of a text tell much about it, though they do not spell it.
            if named or ".sqlite" in file.name:
                file.unlink()
            elif cleaned != data:
                write_atomically(file, cleaned)
    return held
