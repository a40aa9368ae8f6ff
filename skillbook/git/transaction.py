"""Put changes on disk and in one commit, whole or not at all. The caller holds the write lock.

The order is: journal, working files, a commit built on a copy of the index, the branch, and
last the real index. The user's staged files are in no step of it.
"""

import contextlib
import logging
import os
import posixpath
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from skillbook.domain.ids import random_token
from skillbook.errors import GitError
from skillbook.files import FileStamp, file_stamp, replace_file, stamp_if_any
from skillbook.git import locks
from skillbook.git.changes import LINK, FileChanges, write_blob
from skillbook.git.journal import Journal, PendingWrite
from skillbook.git.packing import start_packing
from skillbook.git.runner import Git, GitStatus, TreeEntry, error_text, nul_list

DETACHED_WRITE = "skillbook on no branch"
"""How the reflog names a write on a detached HEAD."""

_COMMITS_BETWEEN_CHECKS = 32


class Transaction:
    def __init__(
        self,
        git: Git,
        journal: Journal,
        *,
        run_hooks: bool = False,
        tell: Callable[[FileStamp | None, FileStamp, list[str]], None] = lambda *_: None,
    ) -> None:
        """`tell` gets the index's stamps around a commit, and its files, unless hooks ran."""
        self._tell = tell
        self._git = git
        self._journal = journal
        self._run_hooks = run_hooks
        self._index = git.repository.git_dir / "index"

    def at_top(self) -> "Transaction":
        """For changes whose paths start at the top of the working tree."""
        return Transaction(self._git.top, self._journal, run_hooks=self._run_hooks)

    def commit(
        self,
        changes: FileChanges,
        message: str,
        status: GitStatus,
        merging: Sequence[str] = (),
        then: Callable[[], FileChanges] | None = None,
    ) -> str:
        """`then` looks at the files once `changes` are made, and gives more for the same commit."""
        with self._journalled(changes, status) as plan:
            if then:
                more = then()
                plan = self._put(plan, more)
                changes = changes.followed_by(more)
            carried = changes.entries | self._carried(changes, status.head)
            before, after = stamp_if_any(str(self._index)), self._index_copy()
            self._stage(after, changes, carried)
            committed = after
            if self._anything_staged(status.head):
                committed = self._scratch_index()
                self._run(committed, "read-tree", status.head or "--empty")
                self._stage(committed, changes, carried)
            commit = self._commit_object(committed, message, [status.head, *merging])
            self._publish(plan, commit, message.partition("\n")[0], after)
            if not self._run_hooks:
                stamp = file_stamp(str(self._index))
                self._tell(before, stamp, list(changes.files))
                if committed == after:
                    self._git.unstaged_at = commit, stamp
        self._afterwards(commit)
        return commit

    def fast_forward(self, changes: FileChanges, commit: str, status: GitStatus) -> None:
        """Move the branch to a later commit, which differs from HEAD by the changes."""
        with self._journalled(changes, status) as plan:
            after = self._index_copy()
            self._set_entries(after, changes.entries)
            self._publish(plan, commit, "fast-forward", after)
        self._pack_now_and_then(commit)

    def commit_merge(self, status: GitStatus) -> None:
        """Let git commit the merge that it has under way, with locks that recovery can clear."""
        with self._journalled(FileChanges(), status):
            env = {**self._git.identity, "GIT_INDEX_FILE": str(index := self._index_copy())}
            self._journal.write_commit("")
            options = ("--no-edit", "--cleanup=strip")
            self._git.output("commit", *options, env=env, hooks=self._run_hooks, detached=True)
            replace_file(index, self._index)

    def stage(self, changes: FileChanges, status: GitStatus) -> None:
        """Change the files and the index, and leave the commit to a merge that is under way."""
        with self._journalled(changes, status):
            after = self._index_copy()
            self._stage(after, changes, {})
            replace_file(after, self._index)

    def recover(self) -> None:
        """Finish or undo whatever write the journal tells of."""
        locks.unlock_index(self._git.repository)
        if plan := self._journal.read_plan():
            self._git = Git(plan.root, self._git.repository)
            commit = self._journal.read_commit()
            if started := self._journal.commit_time():
                locks.clear_ref_locks(self._git.repository, plan.ref, commit, started)
            if commit and self._finish_ref(plan, commit):
                self._refresh_index(plan)
            else:
                self._undo(plan)
            locks.unlock_index(self._git.repository)
        self._journal.close()

    @contextlib.contextmanager
    def _journalled(self, changes: FileChanges, status: GitStatus) -> Iterator[PendingWrite]:
        ref = f"refs/heads/{status.branch}" if status.branch else "HEAD"
        self._journal.open()
        try:
            locks.lock_index(self._git.repository, self._journal.folder)
            yield self._put(PendingWrite(self._git.root, ref, status.head, {}, {}), changes)
        except BaseException:
            # If this fails as well, the journal stays and the next command tries again.
            with contextlib.suppress(OSError, GitError):
                self.recover()
            raise
        locks.unlock_index(self._git.repository)
        self._journal.close()

    def _put(self, plan: PendingWrite, changes: FileChanges) -> PendingWrite:
        _refuse_links(plan.root, changes)
        plan = self._journal.write_plan(plan.extended(changes))
        # Deletions go last, so that a skill on the move is always somewhere.
        for path, blob in sorted(changes.files.items(), key=lambda item: item[1] is None):
            write_blob(plan.root, path, blob)
        return plan

    def _carried(self, changes: FileChanges, head: str | None) -> dict[str, TreeEntry | None]:
        sources = list(changes.carried.values())
        tree = self._git.tree(head, sources) if head and sources else {}
        return {path: tree.get(source) for path, source in changes.carried.items()}

    def _stage(
        self, index: Path, changes: FileChanges, carried: Mapping[str, TreeEntry | None]
    ) -> None:
        paths = nul_list(path for path in changes.files if path not in carried)
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        self._run(index, "update-index", *options, stdin=paths)
        if carried:
            self._set_entries(index, carried)

    def _set_entries(self, index: Path, entries: Mapping[str, TreeEntry | None]) -> None:
        kept = {path: entry for path, entry in entries.items() if entry}
        lines = (f"{e.mode} {e.sha}\t{self._git.prefix}{path}" for path, e in kept.items())
        if gone := entries.keys() - kept.keys():
            self._run(
                index, "update-index", "--force-remove", "-z", "--stdin", stdin=nul_list(gone)
            )
        self._run(index, "update-index", "-z", "--index-info", stdin=nul_list(lines))
        self._git.attempt("update-index", "-q", "--refresh", env={"GIT_INDEX_FILE": str(index)})

    def _anything_staged(self, head: str | None) -> bool:
        if self._index.exists() and self._git.unstaged_at == (head, file_stamp(str(self._index))):
            return False
        check = ("diff-index", "--cached", "--quiet", "--ignore-submodules=none")
        return head is None or self._git.attempt(*check, head, "--").returncode != 0

    def _commit_object(self, index: Path, message: str, parents: Sequence[str | None]) -> str:
        text = message.encode(errors="replace")
        if self._run_hooks:
            file = self._journal.folder / "COMMIT_EDITMSG"
            file.write_bytes(text)
            self._hook(index, "pre-commit")
            self._hook(index, "prepare-commit-msg", str(file), "message")
            self._hook(index, "commit-msg", str(file))
            text = file.read_bytes()
        options = [argument for parent in parents if parent for argument in ("-p", parent)]
        options += ["-S"] if self._git.enabled("commit.gpgsign") else []
        tree = self._run(index, "write-tree")
        return self._git.text("commit-tree", *options, tree, stdin=text, env=self._git.identity)

    def _hook(self, index: Path, name: str, *args: str) -> None:
        env = {**self._git.identity, "GIT_INDEX_FILE": str(index), "SKILLBOOK_WRITING": "1"}
        done = self._git.attempt(
            "hook", "run", "--ignore-missing", name, "--", *args, env=env, hooks=True
        )
        if done.returncode:
            raise GitError(
                f"the repository's {name} hook refused the commit: {error_text(done)}\n"
                "Fix what the hook reports, or set run_hooks = false in skillbook.toml."
            )

    def _publish(self, plan: PendingWrite, commit: str, subject: str, index: Path) -> None:
        self._journal.write_commit(commit)
        if failure := self._move_ref(plan, commit, subject):
            # A git that was killed leaves its locks, and may have moved the ref first.
            started = self._journal.commit_time() or 0
            locks.clear_ref_locks(self._git.repository, plan.ref, commit, started)
            if self._git.resolve(plan.ref) != commit:
                self._journal.forget_commit()
                raise GitError(f"git could not move {plan.ref} ({failure}); try again")
        replace_file(index, self._index)

    def _move_ref(self, plan: PendingWrite, commit: str, subject: str) -> str | None:
        writer = DETACHED_WRITE if plan.ref == "HEAD" else "skillbook"
        args = ("-m", f"{writer}: {subject}", plan.ref, commit, plan.parent or "")
        done = self._git.attempt("update-ref", *args, env=self._git.identity, detached=True)
        return error_text(done) if done.returncode else None

    def _finish_ref(self, plan: PendingWrite, commit: str) -> bool:
        if self._git.resolve(plan.ref) == plan.parent:
            self._move_ref(plan, commit, "finish an interrupted write")
        return self._git.is_ancestor(commit, plan.ref)

    def _refresh_index(self, plan: PendingWrite) -> None:
        locks.lock_index(self._git.repository, self._journal.folder)
        tree = self._git.tree("HEAD", list(plan.after))
        after = self._index_copy()
        self._set_entries(after, {path: tree.get(path) for path in plan.after})
        replace_file(after, self._index)

    def _undo(self, plan: PendingWrite) -> None:
        paths = list(plan.before)
        if self._git.resolve("HEAD") != plan.parent:
            # Someone has committed since, perhaps these very files.
            changed = self._git.status(paths).changed
            paths = [path for path in paths if path in changed]
        plan.roll_back(paths)
        self._journal.note_undone()

    def _afterwards(self, commit: str) -> None:
        """The commit stands whatever happens here."""
        if self._run_hooks:
            try:
                self._hook(self._index, "post-commit")
            except GitError:
                logging.getLogger("skillbook").warning("the post-commit hook failed")
        self._pack_now_and_then(commit)

    def _pack_now_and_then(self, commit: str) -> None:
        if int(commit[:4], 16) % _COMMITS_BETWEEN_CHECKS == 0:
            start_packing(self._git)

    def _scratch_index(self) -> Path:
        # A fresh name, because the git of a killed write may still be using the last one.
        return self._journal.folder / f"index-{random_token(8)}"

    def _index_copy(self) -> Path:
        copy = self._scratch_index()
        if self._index.exists():
            shutil.copy2(self._index, copy)  # Git trusts entries by the index's own timestamp.
        return copy

    def _run(self, index: Path, *args: str, stdin: bytes = b"") -> str:
        return self._git.text(*args, stdin=stdin, env={"GIT_INDEX_FILE": str(index)})


def _refuse_links(root: Path, changes: FileChanges) -> None:
    new_links = {path for path, blob in changes.files.items() if blob and blob.mode == LINK}
    for folder in {posixpath.dirname(path) for path in changes.files}:
        full = str(root / folder)
        new_link = any(f"{folder}/".startswith(f"{link}/") for link in new_links)
        if new_link or os.path.realpath(full) != full:
            raise GitError(f"{full} leads through a link; replace it with a real folder")
