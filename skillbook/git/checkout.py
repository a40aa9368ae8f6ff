"""Work out what a checkout or a merge would do to the working files, without touching them.

Git rewrites files in place, so a kill or a full disk leaves some missing and some cut short.
A `Transaction` can make the same changes whole or not at all. Paths start at the repository's top.
"""

import posixpath
import shutil
from collections.abc import Callable, Collection

from skillbook.domain.ids import random_token
from skillbook.git.changes import FileChanges, read_blob
from skillbook.git.runner import Git, GitStatus, TreeEntry, nul_list

SUBMODULE = "160000"
_ABSENT = "000000"
_MOST_BYTES = 100_000_000  # The journal holds the old files, and memory the new ones.
_DISK_BLOCK = 4096


def merged_tree(top: Git, theirs: str) -> tuple[str, list[str]] | None:
    """Git's merge with HEAD, and the paths that conflict. None before git 2.38."""
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    done = top.attempt("merge-tree", *options, "HEAD", theirs)
    tree, *conflicts = done.stdout.decode(errors="surrogateescape").rstrip("\0").split("\0")
    return (tree, conflicts) if tree and done.returncode == bool(conflicts) else None


def changes_to(
    top: Git, tree: str, wanted: Callable[[str], bool] = lambda path: True
) -> FileChanges | None:
    """From HEAD to the tree. None if only git knows how to check that out."""
    fields = top.fields("diff-tree", "-r", "-z", "--no-renames", "HEAD", tree)
    entries: dict[str, TreeEntry | None] = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, _, sha, _ = details.removeprefix(":").split()
        if SUBMODULE in (old_mode, mode):
            return None
        if wanted(path):
            entries[path] = None if mode == _ABSENT else TreeEntry(mode, sha)
    if _names_collide(entries) or (entries and top.enabled("core.sparsecheckout")):
        return None
    return _checked_out(top, tree, entries)


def unsaved_work(top: Git, changes: FileChanges, status: GitStatus) -> str | None:
    """A file whose uncommitted edits the changes would destroy.

    What an interrupted `git pull` left of the same changes is no edit.
    """
    for path, blob in changes.files.items():
        if how := status.changed.get(path):
            now, new = read_blob(top.root / path), blob.data if blob else b""
            cut_short = now and len(now.data) % _DISK_BLOCK == 0 and new.startswith(now.data)
            if how[0] not in ".?" or not (now is None or now == blob or cut_short):
                return path
    return None


def _names_collide(paths: Collection[str]) -> bool:
    """A file becomes a folder or the reverse, or a name changes only its letter case."""
    names = {path.casefold() for path in paths}
    spellings: dict[str, str] = {}
    for path in paths:
        while path := posixpath.dirname(path):
            if path.casefold() in names or spellings.setdefault(path.casefold(), path) != path:
                return True
    return len(names) < len(paths)


def _checked_out(top: Git, tree: str, entries: dict[str, TreeEntry | None]) -> FileChanges | None:
    """Git writes the files to a scratch folder, so that its line ends and filters apply."""
    scratch = top.repository.git_dir / "skillbook" / "checkout"
    folder = scratch / random_token(8)  # The git of a killed write may still use the last one.
    folder.mkdir(parents=True)
    try:
        env = {"GIT_INDEX_FILE": str(folder / "index")}
        new = [path for path, entry in entries.items() if entry]
        top.output("read-tree", tree, env=env)
        prefix = f"--prefix={folder.as_posix()}/files/"
        top.output("checkout-index", prefix, "-z", "--stdin", stdin=nul_list(new), env=env)
        both = (root / path for root in (folder / "files", top.root) for path in entries)
        if sum(file.lstat().st_size for file in both if file.exists()) > _MOST_BYTES:
            return None
        return FileChanges({p: read_blob(folder / "files" / p) for p in entries}, entries=entries)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
