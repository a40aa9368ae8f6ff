"""Find the skills that were deleted without skillbook, and read what git still has of them."""

import json
import logging
import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from skillbook.domain.record import Record, in_order, parse_records
from skillbook.git.changes import Blob
from skillbook.git.runner import Git, TreeEntry
from skillbook.store.catalog import Catalog
from skillbook.store.layout import Layout, is_safe_path
from skillbook.store.store import Store
from skillbook.store.versions import commits_changing, parse_version
from skillbook.store.worktree import is_editor_file

# An editor's save, or a move, takes a file away for an instant.
_SAVE_SECONDS = 0.3
# A slow save shows itself by the backup or the temporary file that it has just made.
_SLOW_SAVE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class DeletedFile:
    """A skill's main file that is gone from the working tree or from later commits."""

    path: str
    last_seen: str
    """A commit that still has it."""
    author: str | None
    """Who committed its deletion; None while that is uncommitted."""
    deleted_with: tuple[str, ...]
    """Every path of the book that went with it."""
    by_revert: bool = False


class DeletionFinder:
    """History is read once: a note in the git directory tells how far each branch is checked."""

    def __init__(self, store: Store) -> None:
        self._git, self._layout = store.git, store.layout
        self._note = store.local_folder / "deletions-checked.json"
        others = map(self._layout.folder, ("tombstones", "archive", "unmerged"))
        self._roots = (*self._layout.live_roots, *others)
        self._status = self._git.status(self._roots)

    def find(self) -> list[DeletedFile]:
        """The latest first. Some are only renamed or edited, which their IDs will show."""
        return [*self._uncommitted(), *self._committed()] if self._status.head else []

    def mark_checked(self) -> None:
        """Note that every deletion up to HEAD has been dealt with."""
        notes = self._notes() | {self._status.branch or "": self._status.head}
        with suppress(OSError):
            self._note.parent.mkdir(parents=True, exist_ok=True)
            self._note.write_text(json.dumps(notes), encoding="ascii")

    def _uncommitted(self) -> Iterator[DeletedFile]:
        changed = self._status.changed
        gone = tuple(path for path, letters in changed.items() if "D" in letters)
        by_git: set[str] = set()
        if any(map(self._layout.state_of, gone)):
            time.sleep(_SAVE_SECONDS)
            by_git = self._in_failed_merge().intersection(gone)
        # Another skill may have been moved over it.
        overwritten = (path for path, letters in changed.items() if "M" in letters)
        for path in filter(self._layout.state_of, dict.fromkeys((*gone, *overwritten))):
            if path in by_git:
                logging.getLogger("skillbook").warning(
                    "%s is missing, and a git pull or merge that changes it has failed. Sync or "
                    "merge again; if you deleted it, put it back and use `skillbook reject`",
                    path,
                )
            elif not self._is_being_saved(path):
                yield DeletedFile(path, self._status.head or "", None, gone)

    def _in_failed_merge(self) -> set[str]:
        """The files that a stopped `git merge` may have removed before it wrote their new version.

        It sets ORIG_HEAD first, and writes the index and moves HEAD last.
        """
        git, head = self._git, self._status.head or ""
        started = git.repository.git_dir / "ORIG_HEAD"
        began = started.read_text("ascii", "replace").strip() if started.exists() else None
        if not began or not git.is_ancestor(began, head):
            return set()
        # Our own writes may have moved HEAD since. Any other move, or a reset, ends the matter.
        since = f"--since=@{int(started.stat().st_mtime)} +0000"
        for move in git.text("log", "-g", "--no-show-signature", "--format=%H %gs", since).split(
            "\n"
        ):
            commit, _, what = move.partition(" ")
            if what.startswith("reset") or (
                move and commit != began and not what.startswith("skillbook")
            ):
                return set()
            if commit == began:
                break
        ahead = ("--branches", "--remotes", "--glob=refs/skillbook", "--not", head)
        options = ("-z", "--format=", "--name-only", "--no-renames", "--no-show-signature")
        removed, rewritten = (
            git.fields(
                "log", *options, "--relative", f"--diff-filter={how}", *ahead, "--", *self._roots
            )
            for how in "DM"
        )
        return {*removed, *(p for p in rewritten if (git.root / p).parent.exists())}

    def _is_being_saved(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        for sibling in self._layout.names_in(folder):
            if name in sibling and is_editor_file(sibling):
                with suppress(FileNotFoundError):
                    made = (self._layout.root / folder / sibling).lstat().st_ctime
                    if time.time() - made > _SLOW_SAVE_SECONDS:
                        continue
                return True
        return False

    def _committed(self) -> Iterator[DeletedFile]:
        notes, head = self._notes(), self._status.head or ""
        noted = map(notes.get, (self._status.branch or "", self._layout.config.trunk))
        clear = next(
            (c for c in noted if c and (c == head or self._git.is_ancestor(c, head))), None
        )
        if clear == head:
            return
        span = f"{clear}..{head}" if clear else head
        for commit in commits_changing(self._git, span, self._roots, "--diff-filter=D"):
            by_revert = commit.subject.startswith('Revert "')
            for path in filter(self._layout.state_of, commit.paths):
                yield DeletedFile(path, commit.parent, commit.author, commit.paths, by_revert)

    def _notes(self) -> dict[str, str | None]:
        try:
            return dict(json.loads(self._note.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


class DeletedContent:
    """Their files and records. A reverted import deletes hundreds, so they are read in bulk."""

    def __init__(self, git: Git, layout: Layout, skills: Sequence[tuple[DeletedFile, str]]) -> None:
        self._layout = layout
        self._trees: dict[tuple[str, str], dict[str, TreeEntry]] = {}
        self._records: dict[tuple[str, str], list[Record]] = {}
        for commit in dict.fromkeys(gone.last_seen for gone, _ in skills):
            together = [(gone, skill_id) for gone, skill_id in skills if gone.last_seen == commit]
            self._read_folders(git, commit, {posixpath.dirname(g.path) for g, _ in together})
            paths = [layout.evidence(skill_id) for _, skill_id in together]
            paths += (path for path in together[0][0].deleted_with if path.endswith(".jsonl"))
            for data in git.blobs(f"{commit}:./{path}" for path in paths).values():
                for record in parse_records(data)[0]:
                    self._records.setdefault((commit, record.skill), []).append(record)
        self._blobs = git.blobs(e.sha for tree in self._trees.values() for e in tree.values())

    def records(self, gone: DeletedFile, skill_id: str) -> list[Record]:
        return in_order(self._records.get((gone.last_seen, skill_id), ()))

    def files(self, gone: DeletedFile) -> dict[str, Blob]:
        folder = posixpath.dirname(gone.path)
        tree = self._trees.get((gone.last_seen, folder), {})
        paths = self._layout.own_files(folder, tree)
        present = ((path, tree[path]) for path in paths if tree[path].sha in self._blobs)
        return {path: Blob(self._blobs[entry.sha], entry.mode) for path, entry in present}

    def _read_folders(self, git: Git, commit: str, folders: set[str]) -> None:
        for path, entry in git.tree(commit, sorted(folders)).items():
            folder = posixpath.dirname(path)
            while folder and folder not in folders:
                folder = posixpath.dirname(folder)
            if folder and is_safe_path(path):
                self._trees.setdefault((commit, folder), {})[path] = entry


def skills_outside_book(catalog: Catalog, git: Git) -> dict[str, list[str]]:
    """The SKILL.md files that git sees outside the book's skills folders."""
    found_by_id: dict[str, list[str]] = {}
    for path in git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"):
        if path.lower().endswith("/skill.md") and not catalog.layout.state_of(path):
            is_link = (catalog.layout.root / path).is_symlink()
            if not is_link and (found := parse_version(catalog, catalog.layout.read(path), path)):
                found_by_id.setdefault(found.skill.id, []).append(path)
    return found_by_id
